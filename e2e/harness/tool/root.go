package tool

import (
	"errors"
	"os"
	"path/filepath"
)

// ResolveCheckoutPath joins elem to the root of the checkout that contains the working directory.
func ResolveCheckoutPath(elem ...string) (string, error) {
	dir, err := os.Getwd()
	if err != nil {
		return "", err
	}
	for {
		if _, err := os.Stat(filepath.Join(dir, "e2e", "tools")); err == nil {
			return filepath.Join(append([]string{dir}, elem...)...), nil
		}
		parent := filepath.Dir(dir)
		if parent == dir {
			return "", errors.New("the working directory is not inside a checkout of rollout-guard")
		}
		dir = parent
	}
}
