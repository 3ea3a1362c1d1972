package process

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"strconv"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const envParent = "PROCESS_TEST_PARENT"

// With envParent set, TestMain starts a child process and sleeps until it is killed.
func TestMain(m *testing.M) {
	if os.Getenv(envParent) == "" {
		m.Run()
		return
	}
	dir, _, err := TempDir("rollout-guard-e2e-")
	if err != nil {
		panic(err)
	}
	child := &Process{Name: "child", Path: "sleep", Args: []string{"600"}, Dir: dir}
	if err := child.Start(); err != nil {
		panic(err)
	}
	fmt.Printf("%d %q\n", child.PID(), dir)
	time.Sleep(10 * time.Minute)
}

func TestChildAndTempDirAreRemovedWhenParentIsKilled(t *testing.T) {
	for _, signal := range []syscall.Signal{syscall.SIGTERM, syscall.SIGKILL} {
		t.Run(signal.String(), func(t *testing.T) {
			parent := exec.CommandContext(t.Context(), os.Args[0])
			parent.Env = append(os.Environ(), envParent+"=true")
			stdout, err := parent.StdoutPipe()
			require.NoError(t, err)
			require.NoError(t, parent.Start())
			var pid int
			var dir string
			_, err = fmt.Fscanf(stdout, "%d %q\n", &pid, &dir)
			require.NoError(t, err)
			require.True(t, isAlive(t, pid))

			require.NoError(t, parent.Process.Signal(signal))
			require.Error(t, parent.Wait())

			assert.Eventually(t, func() bool {
				_, err := os.Stat(dir)
				return os.IsNotExist(err) && !isAlive(t, pid)
			}, time.Minute, 100*time.Millisecond)
		})
	}
}

// isAlive returns false for a zombie, because a container may have no init process to reap it.
func isAlive(t *testing.T, pid int) bool {
	state, err := exec.CommandContext(t.Context(), "ps", "-o", "stat=", "-p", strconv.Itoa(pid)).Output()
	return err == nil && !bytes.Contains(state, []byte("Z"))
}

func TestWaitUntilReportsLogOfExitedProcess(t *testing.T) {
	t.Setenv("KUBECONFIG", "inherited-kubeconfig")
	p := &Process{Name: "child", Path: "sh", Args: []string{"-c", `echo "kubeconfig: ${KUBECONFIG:-none}"`}, Dir: t.TempDir()}
	require.NoError(t, p.Start())

	err := p.WaitUntil(t.Context(), func(context.Context) error { return errors.New("not ready") })

	require.ErrorContains(t, err, "child exited")
	require.ErrorContains(t, err, "kubeconfig: none")
}
