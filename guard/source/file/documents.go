package file

import (
	"bufio"
	"bytes"
	"encoding/json/jsontext"
	"errors"
	"fmt"
	"io"
	"iter"
	"regexp"

	yamltree "go.yaml.in/yaml/v3"
	kubeyaml "k8s.io/apimachinery/pkg/util/yaml"
	"sigs.k8s.io/yaml"
)

// maxExpansion is how many bytes the aliases of one input may add to it.
const maxExpansion = 16 << 20

// stripLogs removes, in place, the container logs that `kubectl cluster-info dump` puts between its lists.
func stripLogs(text []byte) []byte {
	const start, end = "==== START logs for container ", "==== END logs for container "
	kept, inLog := text[:0], false
	for line := range bytes.Lines(text) {
		// A log need not end with a line break.
		if inLog = inLog || bytes.HasPrefix(line, []byte(start)); !inLog {
			kept = append(kept, line...)
		} else if bytes.Contains(line, []byte(end)) {
			inLog = false
		}
	}
	return kept
}

// splitDocuments yields each document of text as JSON, and stops after an error.
func splitDocuments(text []byte) iter.Seq2[jsontext.Value, error] {
	return func(yield func(jsontext.Value, error) bool) {
		sections, remainingBytes := kubeyaml.NewYAMLReader(bufio.NewReader(bytes.NewReader(text))), maxExpansion
		for {
			section, err := sections.Read()
			if errors.Is(err, io.EOF) {
				return
			}
			values := splitJSON(section)
			if err == nil && values == nil {
				values = make([]jsontext.Value, 1)
				values[0], err = convertYAML(section, &remainingBytes)
			}
			if err != nil {
				yield(nil, err)
				return
			}
			for _, value := range values {
				if !yield(value, nil) {
					return
				}
			}
		}
	}
}

// splitJSON returns nil unless text is a stream of JSON values.
func splitJSON(text []byte) (values []jsontext.Value) {
	if !kubeyaml.IsJSONBuffer(text) {
		return nil
	}
	for decoder := jsontext.NewDecoder(bytes.NewReader(text), lenientOptions); ; {
		value, err := decoder.ReadValue()
		if errors.Is(err, io.EOF) {
			return values
		} else if err != nil {
			return nil
		}
		values = append(values, value.Clone())
	}
}

var duplicateKey = regexp.MustCompile(`line \d+: key "[^\n]*" already set`)

func newDuplicateKeyError(detail string) error {
	return fmt.Errorf("%s; if two manifests meet there, put a line with --- between them", detail)
}

// convertYAML rejects duplicate keys, and subtracts alias expansions from remainingBytes. YAMLToJSONStrict also rejects
// a key that overrides a merged one, and does not limit aliases, so a document that may have either is validated as a tree.
func convertYAML(text []byte, remainingBytes *int) (jsontext.Value, error) {
	if !bytes.Contains(text, []byte("<<")) && (!bytes.ContainsRune(text, '&') || !bytes.ContainsRune(text, '*')) {
		converted, err := yaml.YAMLToJSONStrict(text)
		if err != nil && duplicateKey.MatchString(err.Error()) {
			err = newDuplicateKeyError(duplicateKey.FindString(err.Error()))
		}
		return converted, err
	}
	var root yamltree.Node
	if err := yamltree.Unmarshal(text, &root); err != nil {
		return nil, err
	}
	if _, err := (&treeValidator{map[*yamltree.Node]int{}, remainingBytes}).validateNode(&root); err != nil {
		return nil, err
	}
	return yaml.YAMLToJSON(text)
}

type treeValidator struct {
	// anchorSizes holds the size of each anchored node that has been visited.
	anchorSizes    map[*yamltree.Node]int
	remainingBytes *int
}

// validateNode returns the approximate size of node in memory, with aliases expanded.
func (c *treeValidator) validateNode(node *yamltree.Node) (size int, _ error) {
	const overhead = 16
	if node.Kind == yamltree.AliasNode {
		if *c.remainingBytes -= c.anchorSizes[node.Alias]; *c.remainingBytes < 0 {
			return 0, fmt.Errorf("line %d: its aliases expand to more than the limit of %d MiB", node.Line, maxExpansion>>20)
		}
		return c.anchorSizes[node.Alias], nil
	}
	size = overhead + len(node.Value)
	keys := map[string]bool{}
	for i, child := range node.Content {
		if node.Kind == yamltree.MappingNode && i%2 == 0 && child.Kind == yamltree.ScalarNode && child.Value != "<<" {
			if keys[child.Value] {
				return 0, newDuplicateKeyError(fmt.Sprintf("line %d: key %q already set", child.Line, child.Value))
			}
			keys[child.Value] = true
		}
		childSize, err := c.validateNode(child)
		if err != nil {
			return 0, err
		}
		size += childSize
	}
	if node.Anchor != "" {
		c.anchorSizes[node] = size
	}
	return size, nil
}
