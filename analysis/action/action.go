// Package action decides what is done about an update: whether it is stalled, whether it is aborted and by whom, and when it is retried.
package action

import (
	"slices"
	"time"

	"github.com/rollout-guard/rollout-guard/analysis/attribution"
	"github.com/rollout-guard/rollout-guard/analysis/config"
	"github.com/rollout-guard/rollout-guard/analysis/diagnose"
	"github.com/rollout-guard/rollout-guard/analysis/model"
	"github.com/rollout-guard/rollout-guard/analysis/timeout"
)

// followThroughAfter is how long Argo Rollouts has to act on a failed metric before the guard aborts directly.
const followThroughAfter = 10 * time.Second

// Input is what the stage reads.
type Input struct {
	*model.Update
	Config config.Config
	// Faults are in the order in which they stall.
	Faults   []timeout.Fault
	Diagnose func(*model.PodGroup) diagnose.Diagnosis
	// Stored is the guard's condition on this revision.
	Stored StoredStall
}

// StoredStall is the decoded content of the guard's condition.
type StoredStall struct {
	// Cause is empty unless the condition records a stall.
	Cause     model.Cause
	Text      string
	StalledAt time.Time
	// RetryAt is the planned retry; zero for none.
	RetryAt time.Time
}

// Decision is the output of Decide.
type Decision struct {
	// UnknownReason is set if there can be no verdict.
	UnknownReason string
	// Restored is set if the update is aborted, and the stall is the stored one.
	Stalled, Restored bool
	// Abort is set if the update should be aborted. Otherwise Withheld explains why a stalled one is not.
	Abort    bool
	Withheld model.Withheld
	RetryAt  time.Time
	// Enforce is set if the guard itself must abort now, and Retry if it must retry now. Edit is the next spec write of either.
	Enforce, Retry bool
	Edit           *model.Edit
}

// Decide returns the decision on an update.
func Decide(in Input) (d Decision) {
	switch inconsistency := in.FindInconsistency(); {
	case inconsistency != "":
		d.UnknownReason = inconsistency
	case in.Stored.Cause != "" && (in.Workload.Aborted || in.isBeingAborted()):
		d.Stalled, d.Restored, d.Withheld = true, true, model.AlreadyAborted
		d.RetryAt, d.Retry = in.checkPlannedRetry()
	case len(in.Faults) == 0 || !in.Faults[0].StallsAt.IsReached(in.Clock):
	case in.HasUnobservedChange(): // the change may be the fix, or a retry
		d.UnknownReason = "its controller has not yet seen the latest change"
	default:
		d.Stalled, d.Withheld = true, findAbortBlocker(in)
		if d.Abort = d.Withheld == ""; d.Abort {
			d.RetryAt, d.Enforce = in.planRetry().UTC(), in.Config.Mode == config.Abort || in.isMetricIgnored()
		}
	}
	if in.Config.CanAbort {
		d.Edit = in.Strategy.NextEdit(in.Update, in.measureHealth, d.Enforce, d.Retry)
	}
	return d
}

// measureHealth is a model.HealthFunc.
func (in Input) measureHealth(g *model.PodGroup) (readyCount int32, mostCrash bool) {
	d := in.Diagnose(g)
	return int32(d.Ready), attribution.MostPodsCrash(d, in.Clock) //nolint:gosec // a count of pods
}

// isMetricIgnored detects a Rollout that ignores the guard's failed metric, as
// one under Istio subset routing does while its canary is unavailable.
func (in Input) isMetricIgnored() bool {
	return slices.ContainsFunc(in.FailedMetrics, func(m *model.FailedMetric) bool {
		// A failure from before this fault belongs to an earlier attempt.
		return m.Hash == in.Hash() && !m.At.Before(in.Faults[0].Since) && in.Clock.Reached(m.At.Add(followThroughAfter))
	})
}

// isBeingAborted covers the moment when the controller has scaled the canary down for a failed metric, and has yet to set status.abort.
func (in Input) isBeingAborted() bool {
	return in.DesiredPods() == 0 && slices.ContainsFunc(in.FailedMetrics, func(m *model.FailedMetric) bool {
		return m.Hash == in.Workload.Hash && in.Clock.Before(m.At.Add(followThroughAfter))
	})
}
