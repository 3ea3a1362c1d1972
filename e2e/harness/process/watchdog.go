package process

import (
	"os"
	"os/exec"
	"syscall"
)

// A watchdog is a shell that runs a command after this process exits. It blocks on a pipe that the
// kernel closes on any exit, including SIGKILL.
type watchdog struct {
	cmd *exec.Cmd
}

func newWatchdog(script, arg string) (*watchdog, error) {
	cmd := newDetachedCommand("/bin/sh", "-c", "read -r _; "+script, "watchdog", arg)
	if _, err := cmd.StdinPipe(); err != nil {
		return nil, err
	}
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	// Wait keeps the pipe reachable, so the garbage collector does not close it. Its error only
	// indicates that cancel killed the shell.
	go func() { _ = cmd.Wait() }()
	return &watchdog{cmd: cmd}, nil
}

// cancel kills the watchdog without running its command.
func (w *watchdog) cancel() {
	_ = w.cmd.Process.Kill() // It fails only if the shell has already exited.
}

// newDetachedCommand returns a command in its own process group, so Ctrl-C signals only this process,
// which then stops its children in order.
func newDetachedCommand(path string, args ...string) *exec.Cmd {
	cmd := exec.Command(path, args...) //nolint:noctx // The process outlives the call that starts it.
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	return cmd
}

// TempDir creates a directory that is deleted when remove is called or this process exits.
func TempDir(pattern string) (dir string, remove func(), err error) {
	dir, err = os.MkdirTemp("", pattern)
	if err != nil {
		return "", nil, err
	}
	// The delay lets the other watchdogs kill the processes that still write to dir.
	watchdog, err := newWatchdog(`sleep 1; rm -rf "$1"`, dir)
	if err != nil {
		return "", nil, err
	}
	return dir, func() {
		if os.RemoveAll(dir) == nil {
			watchdog.cancel()
		}
	}, nil
}
