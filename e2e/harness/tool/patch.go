package tool

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"path/filepath"
)

// Patch replaces Old with New in one File of a tool's source. It is for settings that have no flag,
// such as binding to loopback.
type Patch struct {
	File, Old, New string
}

// apply patches a copy of source in tempDir, and returns the path of a go.mod that uses the copy.
func (p Patch) apply(ctx context.Context, source Source, module, tempDir string) (string, error) {
	if err := os.RemoveAll(tempDir); err != nil {
		return "", err
	}
	patched := filepath.Join(tempDir, "patched")
	if err := os.CopyFS(patched, os.DirFS(source.Dir)); err != nil {
		return "", err
	}
	file := filepath.Join(patched, p.File)
	content, err := os.ReadFile(file)
	if err != nil {
		return "", err
	}
	if !bytes.Contains(content, []byte(p.Old)) {
		return "", fmt.Errorf("%s of %s no longer contains %s", p.File, source.Path, p.Old)
	}
	if err := os.WriteFile(file, bytes.ReplaceAll(content, []byte(p.Old), []byte(p.New)), 0o600); err != nil {
		return "", err
	}

	for _, name := range moduleFiles {
		content, err := os.ReadFile(filepath.Join(module, name))
		if err != nil {
			return "", err
		}
		if err := os.WriteFile(filepath.Join(tempDir, name), content, 0o600); err != nil {
			return "", err
		}
	}
	_, err = RunGo(ctx, tempDir, "mod", "edit", "-replace", source.Path+"="+patched)
	return filepath.Join(tempDir, "go.mod"), err
}
