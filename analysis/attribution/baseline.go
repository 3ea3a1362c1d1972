package attribution

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/rollout-guard/rollout-guard/analysis/diagnose"
	"github.com/rollout-guard/rollout-guard/analysis/model"
)

const (
	// baselineFactor times stable's duration in a phase is the minimum budget of a doubtful fault in that phase.
	baselineFactor = 1.5
	// probeFactor times stable's time to ready is the minimum budget of a misconfigured probe.
	probeFactor = 3
)

// startupBaseline has the longest durations among stable's first pods.
type startupBaseline struct {
	byPhase [model.Running + 1]time.Duration
	// timeToReady is from binding to ready. It is valid if known is set.
	timeToReady time.Duration
	known       bool
}

// measureBaseline accepts a nil stable. It ignores durations longer than deadline.
func measureBaseline(stable *model.PodGroup, deadline time.Duration) (b startupBaseline) {
	if stable == nil || len(stable.Pods) == 0 {
		return b
	}
	measure := func(from, to time.Time) time.Duration {
		if elapsed := to.Sub(from); elapsed > 0 && elapsed <= deadline {
			return elapsed
		}
		return 0
	}
	firstCreated := slices.MinFunc(stable.Pods, func(a, b *model.Pod) int { return a.Created.Compare(b.Created) }).Created
	// An abort and a retry leave a gap before the first pod, whichever phase had failed.
	gap := measure(stable.Created, firstCreated)
	for _, pod := range stable.Pods {
		if pod.Created.Sub(firstCreated) > model.BatchWindow || !pod.Ready {
			continue
		}
		started := cmp.Or(pod.Started, pod.Bound)
		for phase, elapsed := range []time.Duration{
			model.Scheduling: measure(pod.Created, pod.Bound),
			model.Starting:   measure(pod.Bound, started),
			model.Running:    measure(started, pod.ReadyChanged),
		} {
			b.byPhase[phase] = max(b.byPhase[phase], gap+elapsed)
		}
		if pod.ReadyChanged.Sub(pod.Bound) <= deadline {
			b.timeToReady, b.known = max(b.timeToReady, measure(pod.Bound, pod.ReadyChanged)), true
		}
	}
	return b
}

var phaseDescriptions = []string{model.Creating: "to be created", model.Scheduling: "to get a node", model.Starting: "to start", model.Running: "to turn ready"}

// baselineRule gives a doubtful fault more time than stable's pods spent in the same phase.
type baselineRule struct{ *Input }

func newBaselineRule(in *Input) rule { return baselineRule{in} }

func (r baselineRule) apply(f *Fault) string {
	if f.Outlook != model.Doubtful || !r.InProgress() {
		return ""
	}
	if f.Cause == diagnose.NotReady {
		f.MinBudget = probeFactor * r.baseline.timeToReady // an application may answer 404 while it loads
	}
	elapsed := r.baseline.byPhase[f.Phase]
	if budget := time.Duration(baselineFactor * float64(elapsed)).Round(time.Second); budget > max(f.MinBudget, r.Config.Budget(f.Fault)) {
		f.MinBudget = budget
		f.AppendReason(fmt.Sprintf("stable's pods took %s %s", elapsed, phaseDescriptions[f.Phase]))
	}
	return ""
}
