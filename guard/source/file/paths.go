package file

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// IsManifestName reports whether path has a YAML or JSON extension.
func IsManifestName(path string) bool {
	return slices.Contains([]string{".yaml", ".yml", ".json"}, strings.ToLower(filepath.Ext(path)))
}

// ExpandDirectories replaces each directory in paths with its YAML and JSON files, as kubectl does.
func ExpandDirectories(paths []string, recursive bool) (files []string, _ error) {
	for _, path := range paths {
		if info, err := os.Stat(path); path == Stdin || err != nil || !info.IsDir() {
			files = append(files, path) // Read reports the error, if any
			continue
		}
		previousCount := len(files)
		err := fs.WalkDir(os.DirFS(path), ".", func(name string, entry fs.DirEntry, err error) error {
			switch {
			case err != nil:
				return err
			case entry.IsDir() && name != "." && (!recursive || strings.HasPrefix(entry.Name(), ".")):
				return fs.SkipDir
			case !entry.IsDir() && IsManifestName(name):
				files = append(files, filepath.Join(path, name))
			}
			return nil
		})
		if err != nil {
			return nil, fmt.Errorf("%s: %w", path, err)
		}
		if len(files) == previousCount {
			return nil, fmt.Errorf("%s has no .yaml, .yml or .json file; -R looks in its subdirectories too", path)
		}
	}
	return files, nil
}
