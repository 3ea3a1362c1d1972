// Package measure provides the measurement and report functions that the benchmarks share. It reads
// /proc, so it requires Linux.
package measure

import (
	"fmt"
	"runtime"
	"time"

	"github.com/prometheus/procfs"
)

// Bytes is an amount of memory.
type Bytes float64

// The units of Bytes.
const (
	KiB Bytes = 1 << (10 * (iota + 1))
	MiB
	GiB
)

func (b Bytes) String() string {
	switch {
	case b < MiB:
		return fmt.Sprintf("%.1f KiB", b/KiB)
	case b < 100*MiB:
		return fmt.Sprintf("%.1f MiB", b/MiB)
	}
	return fmt.Sprintf("%.0f MiB", b/MiB)
}

// Usage is the resource usage of a process since it started.
type Usage struct {
	// Peak is the maximum resident set size (VmHWM).
	Peak Bytes
	CPU  time.Duration
}

// ReadUsage reads the usage of a running process.
func ReadUsage(pid int) (Usage, error) {
	process, err := procfs.NewProc(pid)
	if err != nil {
		return Usage{}, err
	}
	status, err := process.NewStatus()
	if err != nil {
		return Usage{}, err
	}
	stat, err := process.Stat()
	return Usage{Peak: Bytes(status.VmHWM), CPU: time.Duration(stat.CPUTime() * float64(time.Second))}, err
}

// DescribeMachine describes the hardware and the Go release.
func DescribeMachine() (string, error) {
	proc, err := procfs.NewDefaultFS()
	if err != nil {
		return "", err
	}
	cpus, err := proc.CPUInfo()
	if err != nil {
		return "", err
	}
	memory, err := proc.Meminfo()
	if err != nil {
		return "", err
	}
	return fmt.Sprintf("%d cores (%s), %.0f GiB, %s/%s, %s",
		runtime.NumCPU(), cpus[0].ModelName, Bytes(*memory.MemTotalBytes)/GiB, runtime.GOOS, runtime.GOARCH, runtime.Version()), nil
}

// CPUTimes is the machine's cumulative CPU time since boot, in seconds.
type CPUTimes struct{ busy, idle float64 }

// ReadCPUTimes reads the current CPUTimes from /proc/stat.
func ReadCPUTimes() (CPUTimes, error) {
	proc, err := procfs.NewDefaultFS()
	if err != nil {
		return CPUTimes{}, err
	}
	stat, err := proc.Stat()
	cpu := stat.CPUTotal
	return CPUTimes{busy: cpu.User + cpu.Nice + cpu.System + cpu.IRQ + cpu.SoftIRQ + cpu.Steal, idle: cpu.Idle + cpu.Iowait}, err
}

// UtilizationSince returns the fraction of CPU time that was not idle between earlier and t.
func (t CPUTimes) UtilizationSince(earlier CPUTimes) float64 {
	busy := t.busy - earlier.busy
	return busy / (busy + t.idle - earlier.idle)
}
