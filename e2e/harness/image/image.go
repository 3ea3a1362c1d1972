// Package image builds the Dockerfile with buildah, as root. The builder image contains only a shell
// and mounts the host's GOROOT and Go caches, so no image is pulled.
package image

import (
	"bytes"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/rollout-guard/rollout-guard/e2e/harness/tool"
)

// The image's tag in the Store, and the version that its binary reports.
const (
	Name    = "guard"
	Version = "v0.0.0-image"
)

// Store is the buildah command and flags that select the storage containing the image.
type Store []string

// RunBuildah runs buildah with args and returns its stdout.
func (s Store) RunBuildah(t *testing.T, args ...string) string {
	t.Helper()
	checkout, err := tool.ResolveCheckoutPath()
	require.NoError(t, err)
	return RunCommand(t, checkout, nil, slices.Concat(s, args)...)
}

// Build builds the checkout's image in a Store that is removed at test cleanup.
func Build(t *testing.T) Store {
	t.Helper()
	checkout, err := tool.ResolveCheckoutPath()
	require.NoError(t, err)
	dir := t.TempDir()
	s := Store{"buildah", "--storage-driver=vfs", "--root=" + dir + "/root", "--runroot=" + dir + "/run"}

	builder := s.RunBuildah(t, "from", "scratch")
	libraries := regexp.MustCompile(`/\S+`).FindAllString(RunCommand(t, "/", nil, "ldd", "/bin/sh"), -1)
	for _, file := range append(libraries, "/bin/sh", "/etc/ssl/certs/ca-certificates.crt") {
		content, err := filepath.EvalSymlinks(file)
		require.NoError(t, err)
		s.RunBuildah(t, "copy", builder, content, file)
	}
	build := []string{"build", "--isolation=chroot", "--pull-never", "--tag=" + Name, "--build-arg=BUILDER_IMAGE=localhost/builder", "--build-arg=VERSION=" + Version}
	for _, name := range []string{"GOROOT", "GOMODCACHE", "GOCACHE"} {
		build = append(build, "--volume="+RunCommand(t, checkout, nil, "go", "env", name)+":/"+name)
		s.RunBuildah(t, "config", "--env="+name+"=/"+name, builder)
	}
	s.RunBuildah(t, "config", "--env=PATH=/GOROOT/bin", "--env=GOPROXY=off", "--env=GOTMPDIR=/", builder)
	s.RunBuildah(t, "commit", builder, "builder")
	RunCommand(t, checkout, nil, "go", "mod", "download")
	s.RunBuildah(t, append(build, ".")...)
	return s
}

// RunCommand runs command in dir and returns its stdout. It fails t on a nonzero exit code.
func RunCommand(t *testing.T, dir string, env []string, command ...string) string {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), command[0], command[1:]...)
	var stderr bytes.Buffer
	cmd.Dir, cmd.Env, cmd.Stderr = dir, append(os.Environ(), env...), &stderr
	out, err := cmd.Output()
	require.NoError(t, err, "%s\n%s%s", command, out, &stderr)
	return strings.TrimSpace(string(out))
}
