package guard

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"sync"

	"github.com/rollout-guard/rollout-guard/e2e/harness/tool"
)

// EnvBinary is the environment variable that names a prebuilt rollout-guard to test instead of the
// checkout.
const EnvBinary = "E2E_GUARD"

var binaryCache struct {
	sync.Mutex
	path string
}

// ResolveBinary returns the path of the rollout-guard under test. Unless EnvBinary is set, the first
// call builds it from the checkout.
func ResolveBinary(ctx context.Context) (string, error) {
	if path := os.Getenv(EnvBinary); path != "" {
		return filepath.Abs(path)
	}
	binaryCache.Lock()
	defer binaryCache.Unlock()
	if binaryCache.path != "" {
		return binaryCache.path, nil
	}
	root, err := tool.ResolveCheckoutPath()
	if err != nil {
		return "", err
	}
	// With a fixed output path, go build relinks only if the source has changed.
	path := filepath.Join(root, "bin", "e2e", "rollout-guard")
	if _, err := tool.RunGo(ctx, root, "build", "-o", path, "./cmd/rollout-guard"); err != nil {
		return "", err
	}
	binaryCache.path = path
	return path, nil
}

// NewCommand returns a rollout-guard command whose environment contains only KUBECONFIG. With an empty
// kubeconfig, the command has no cluster.
func NewCommand(ctx context.Context, kubeconfig string, args ...string) (*exec.Cmd, error) {
	path, err := ResolveBinary(ctx)
	if err != nil {
		return nil, err
	}
	cmd := exec.CommandContext(ctx, path, args...)
	cmd.Env = []string{"KUBECONFIG=" + cmp.Or(kubeconfig, os.DevNull)}
	return cmd, nil
}

// Result is the output and exit code of a command.
type Result struct {
	Stdout, Stderr string
	ExitCode       int
}

// Run runs NewCommand to completion. A nonzero exit code is not an error.
func Run(ctx context.Context, kubeconfig string, stdin io.Reader, args ...string) (Result, error) {
	cmd, err := NewCommand(ctx, kubeconfig, args...)
	if err != nil {
		return Result{}, err
	}
	var stdout, stderr bytes.Buffer
	cmd.Stdin, cmd.Stdout, cmd.Stderr = stdin, &stdout, &stderr
	if err := cmd.Run(); err != nil && !errors.As(err, new(*exec.ExitError)) {
		return Result{}, err
	}
	return Result{Stdout: stdout.String(), Stderr: stderr.String(), ExitCode: cmd.ProcessState.ExitCode()}, nil
}
