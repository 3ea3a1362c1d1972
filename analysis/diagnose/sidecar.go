package diagnose

import (
	"strings"
	"time"

	"github.com/rollout-guard/rollout-guard/analysis/model"
)

const (
	// probePeriod is the assumed time from a sidecar's last failed probe to its readiness.
	probePeriod = 15 * time.Second
	// throttledEventInterval is the time between a pod's Events once the kubelet has used its burst of 25.
	throttledEventInterval = 5 * time.Minute
)

// applySidecars makes the crash loop f of c hopeful while a sidecar is on its first run and unready.
// Once all are ready it sets f.BlockedUntil, so that only a later crash counts.
func applySidecars(f *model.Fault, pod *model.Pod, c model.Container, evidence *model.Evidence) {
	// No sidecar explains an OOM kill, an error of the runtime, or a crash after the pod was ready.
	if f.Cause != CrashLoop || c.Last.Message != "" || wasReady(pod, c) {
		return
	}
	for _, sidecar := range c.Sidecars {
		if !sidecar.Ready {
			f.MarkHopeful("its sidecar " + sidecar.Name + " is not ready yet")
			f.Remedy, f.Crash = "If this lasts, read the sidecar's output with "+formatLogsCommand(sidecar.Name)+". "+f.Remedy, nil
			return
		}
		f.BlockedUntil = model.Latest(f.BlockedUntil, estimateReadyTime(pod, sidecar, evidence))
	}
	if c.Last.Finished.Before(f.BlockedUntil) {
		f.Crash = nil
	}
}

// estimateReadyTime returns the latest time at which sidecar can have turned ready, which no status field
// records. It is zero if nothing indicates that the sidecar was unready.
func estimateReadyTime(pod *model.Pod, sidecar model.Sidecar, evidence *model.Evidence) time.Time {
	if evidence.Unread.Has(model.Events) {
		return sidecar.Started.Add(sidecar.ProbeDelay + throttledEventInterval)
	}
	warnings := evidence.EventsOf(pod.UID, model.EventUnhealthy, model.EventBackOff)
	lastFailure := warnings.Filter(func(e *model.Event) bool {
		return e.Container == sidecar.Name && !strings.HasPrefix(e.Message, "Liveness")
	}).Last()
	switch {
	case lastFailure.IsZero() && sidecar.ProbeDelay == 0:
		return time.Time{}
	case lastFailure.IsZero():
		return sidecar.Started.Add(sidecar.ProbeDelay + probePeriod)
	case warnings.Last().After(lastFailure.Add(probePeriod)):
		return lastFailure.Add(probePeriod)
	default:
		// All of the pod's warnings end together, so the kubelet may have dropped later probe failures.
		return lastFailure.Add(throttledEventInterval)
	}
}
