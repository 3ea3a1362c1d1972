// Package process runs the programs of a local cluster, and kills them when the parent process exits.
package process

import (
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"time"
)

// gracePeriod is the delay between SIGTERM and SIGKILL in Stop. It equals a pod's default.
const gracePeriod = 30 * time.Second

// Process is a program that can be started, stopped and started again.
type Process struct {
	// Name identifies the process in errors and is the base name of its log file.
	Name string
	Path string
	Args []string
	// Env is appended to PATH and HOME. No other variable is inherited, so the program cannot find the
	// user's kubeconfig, cloud credentials or proxy.
	Env []string
	// Dir is the working and home directory, and holds the log.
	Dir string

	mu        sync.Mutex
	execution *execution
}

type execution struct {
	pid    int
	exited chan struct{}
	err    error // Set before exited is closed.
}

// Start starts the program. Its output is appended to that of earlier runs.
func (p *Process) Start() error {
	if p.IsRunning() {
		return fmt.Errorf("%s is already running", p.Name)
	}
	log, err := os.OpenFile(p.logFile(), os.O_CREATE|os.O_APPEND|os.O_WRONLY, 0o600)
	if err != nil {
		return err
	}
	defer log.Close()

	cmd := newDetachedCommand(p.Path, p.Args...)
	cmd.Dir, cmd.Stdout, cmd.Stderr = p.Dir, log, log
	cmd.Env = append([]string{"PATH=" + os.Getenv("PATH"), "HOME=" + p.Dir}, p.Env...)
	if err := cmd.Start(); err != nil {
		return fmt.Errorf("starting %s: %w", p.Name, err)
	}
	watchdog, err := newWatchdog(`kill -s KILL -- "-$1"`, strconv.Itoa(cmd.Process.Pid))
	if err != nil {
		_ = cmd.Process.Kill() // The watchdog error takes precedence.
		return fmt.Errorf("starting the watchdog of %s: %w", p.Name, err)
	}

	current := &execution{pid: cmd.Process.Pid, exited: make(chan struct{})}
	go func() {
		current.err = cmd.Wait()
		watchdog.cancel()
		close(current.exited)
	}()
	p.mu.Lock()
	defer p.mu.Unlock()
	p.execution = current
	return nil
}

// Stop sends SIGTERM and waits. It returns an error unless the program exits with status 0.
func (p *Process) Stop() error {
	current := p.signalGroup(syscall.SIGTERM)
	if current == nil {
		return nil
	}
	select {
	case <-current.exited:
		return current.err
	case <-time.After(gracePeriod):
		p.Kill()
		return fmt.Errorf("%s ignored SIGTERM for %s", p.Name, gracePeriod)
	}
}

// Kill sends SIGKILL to the program's process group and waits for the program to exit.
func (p *Process) Kill() {
	if current := p.signalGroup(syscall.SIGKILL); current != nil {
		<-current.exited
	}
}

// Suspend sends SIGSTOP. The program's connections stay open, but it stops responding.
func (p *Process) Suspend() { p.signalGroup(syscall.SIGSTOP) }

// Resume sends SIGCONT.
func (p *Process) Resume() { p.signalGroup(syscall.SIGCONT) }

// IsRunning reports whether the program has been started and has not exited.
func (p *Process) IsRunning() bool { return p.getActiveExecution() != nil }

// PID returns the process ID, or 0 if the program is not running.
func (p *Process) PID() int {
	if current := p.getActiveExecution(); current != nil {
		return current.pid
	}
	return 0
}

// ReadLog returns the program's combined stdout and stderr.
func (p *Process) ReadLog() string {
	content, err := os.ReadFile(p.logFile())
	if err != nil {
		return err.Error()
	}
	return string(content)
}

// TailLog returns the last n log lines that contain text.
func (p *Process) TailLog(n int, text string) string {
	var lines []string
	for line := range strings.Lines(p.ReadLog()) {
		if strings.Contains(line, text) {
			lines = append(lines, line)
		}
	}
	return strings.Join(lines[max(0, len(lines)-n):], "")
}

func (p *Process) logFile() string { return filepath.Join(p.Dir, p.Name+".log") }

func (p *Process) getActiveExecution() *execution {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.execution == nil {
		return nil
	}
	select {
	case <-p.execution.exited:
		return nil
	default:
		return p.execution
	}
}

// signalGroup sends sig to the program's process group. It returns nil if the program is not running.
func (p *Process) signalGroup(sig syscall.Signal) *execution {
	current := p.getActiveExecution()
	if current != nil {
		_ = syscall.Kill(-current.pid, sig) // It fails only if the program has just exited.
	}
	return current
}
