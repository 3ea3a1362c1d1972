// Package file reads Kubernetes objects from users' YAML and JSON files.
package file

import (
	"errors"
	"fmt"
	"io"
	"os"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
)

// Stdin is the path of standard input.
const Stdin = "-"

// MaxBytes is the size limit of one input.
const MaxBytes = 128 << 20

var errTooLarge = fmt.Errorf("is larger than the limit of %d MiB; save one namespace, or use `rollout-guard snapshot`", MaxBytes>>20)

// Read visits the objects in paths, in order. It flattens Lists and skips empty documents.
// An object of a kind that is not in apis.Scheme is visited as a preflight.Foreign.
func Read(paths []string, stdin io.Reader, visit func(runtime.Object)) (err error) {
	for _, path := range paths {
		if path == Stdin {
			path, err = "standard input", readStream(stdin, visit)
		} else {
			err = readFile(path, visit)
		}
		if err != nil {
			return fmt.Errorf("%s: %w", path, err)
		}
	}
	return nil
}

func readFile(path string, visit func(runtime.Object)) error {
	f, err := os.Open(path) //nolint:gosec // the user chooses path
	if err != nil {
		return fmt.Errorf("cannot be opened: %w; check the path", errors.Unwrap(err))
	}
	defer f.Close()
	if info, err := f.Stat(); err == nil && info.Size() > MaxBytes {
		return errTooLarge
	}
	return readStream(f, visit)
}

func readStream(input io.Reader, visit func(runtime.Object)) error {
	content, err := io.ReadAll(io.LimitReader(input, MaxBytes+1))
	if err != nil {
		return fmt.Errorf("cannot be read: %w", err)
	} else if len(content) > MaxBytes {
		return errTooLarge
	}
	text, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), content)
	if err != nil {
		return err
	}
	documentNumber := 0
	for document, err := range splitDocuments(stripLogs(text)) {
		if documentNumber++; err == nil {
			err = decodeObject(document, metav1.TypeMeta{}, 0, visit)
		}
		if err != nil {
			return fmt.Errorf("document %d: %w", documentNumber, err)
		}
	}
	return nil
}
