// Package tool builds the programs pinned under e2e/tools, once, into a cache
// outside the checkout.
package tool

import (
	"context"
	"crypto/sha256"
	"encoding/json/v2"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"
)

// Tool is a program that a module under e2e/tools pins.
type Tool struct {
	// Module is the directory under e2e/tools.
	Module string
	// Name is the name of the binary.
	Name string
	// Package is the import path of the main package.
	Package string
	// VersionVar, if set, is the variable that -ldflags -X sets to the module version.
	VersionVar string
	// Patch, if set, changes the program's source before it is built.
	Patch *Patch
}

// Source is the upstream module that holds a Tool.
type Source struct {
	Path, Version string
	// Dir holds the module's files, such as its CRDs.
	Dir string
}

// Build returns the path of the binary, and builds it if the cache has none for the module's go.mod
// and go.sum. It is safe for concurrent use by several processes.
func (t Tool) Build(ctx context.Context) (string, error) {
	cache, err := t.createCacheDir()
	if err != nil {
		return "", err
	}
	binary := filepath.Join(cache, t.Name)
	lock := flock.New(binary + ".lock")
	if _, err := lock.TryLockContext(ctx, time.Second); err != nil {
		return "", fmt.Errorf("waiting for another build of %s: %w", t.Name, err)
	}
	defer lock.Close()
	if _, err := os.Stat(binary); err == nil {
		return binary, nil
	}

	defer showProgress(t.Name)()
	// Renaming after the build keeps later calls from using a partial binary.
	if err := t.compile(ctx, binary+".partial"); err != nil {
		return "", fmt.Errorf("building %s: %w", t.Name, err)
	}
	return binary, os.Rename(binary+".partial", binary)
}

// ResolveSource returns the tool's upstream module, and downloads it if it is not cached.
func (t Tool) ResolveSource(ctx context.Context) (Source, error) {
	var source Source
	dir, err := t.moduleDir()
	if err != nil {
		return source, err
	}
	out, err := RunGo(ctx, dir, "list", "-find", "-json=Module", t.Package)
	if err != nil {
		return source, err
	}
	err = json.Unmarshal([]byte(out), &struct{ Module *Source }{&source})
	return source, err
}

// compile passes flags to the linker only: a compiler flag would stop the tools
// from sharing the build cache with each other and with the guard.
func (t Tool) compile(ctx context.Context, output string) error {
	dir, err := t.moduleDir()
	if err != nil {
		return err
	}
	source, err := t.ResolveSource(ctx)
	if err != nil {
		return err
	}
	ldflags := "-s -w"
	if t.VersionVar != "" {
		ldflags += fmt.Sprintf(" -X %s=%s", t.VersionVar, source.Version)
	}
	args := []string{"build", "-ldflags", ldflags, "-o", output}
	if t.Patch != nil {
		tempDir := output + ".src"
		defer os.RemoveAll(tempDir)
		modfile, err := t.Patch.apply(ctx, source, dir, tempDir)
		if err != nil {
			return err
		}
		args = append(args, "-modfile", modfile)
	}
	_, err = RunGo(ctx, dir, append(args, t.Package)...)
	return err
}

func (t Tool) moduleDir() (string, error) {
	return ResolveCheckoutPath("e2e", "tools", t.Module)
}

func (t Tool) createCacheDir() (string, error) {
	module, err := t.moduleDir()
	if err != nil {
		return "", err
	}
	moduleHash := sha256.New()
	for _, name := range moduleFiles {
		content, err := os.ReadFile(filepath.Join(module, name))
		if err != nil {
			return "", err
		}
		moduleHash.Write(content)
	}
	cache, err := os.UserCacheDir()
	if err != nil {
		return "", err
	}
	dir := filepath.Join(cache, "rollout-guard", "tools", fmt.Sprintf("%s-%x", t.Module, moduleHash.Sum(nil)[:8]))
	return dir, os.MkdirAll(dir, 0o750)
}

var moduleFiles = []string{"go.mod", "go.sum"}
