package scenario

import (
	"encoding/json/v2"

	rolloutsv1 "github.com/argoproj/argo-rollouts/pkg/apis/rollouts/v1alpha1"

	"github.com/rollout-guard/rollout-guard/e2e/harness/guard"
)

// AwaitAbortVerdict waits for the latest release to be aborted, and returns its AlreadyAborted
// verdict.
func (a *appWaiter) AwaitAbortVerdict() guard.Verdict {
	a.t.Helper()
	hash := a.AwaitAborted().Status.CurrentPodHash
	return a.AwaitVerdict("the verdict on the abort", func(v guard.Verdict) bool {
		return v.Hash == hash && v.AbortWithheld == "AlreadyAborted"
	})
}

// AwaitWaiting returns the first verdict with status waiting and the given outlook. It fails
// immediately if the Rollout is aborted first.
func (a *appWaiter) AwaitWaiting(outlook string) guard.Verdict {
	a.t.Helper()
	return a.AwaitVerdict("a verdict that is waiting and "+outlook, func(v guard.Verdict) bool {
		a.failIfAborted(a.GetRollout())
		return v.Status == guard.Waiting && v.Outlook == outlook
	})
}

func (a *appWaiter) failIfAborted(rollout *rolloutsv1.Rollout) {
	a.t.Helper()
	if rollout.Status.Abort && a.isObserved(rollout) {
		a.t.Fatalf("the release was aborted\n%s", a.Describe())
	}
}

// AwaitPausedWithoutAbort waits until the latest release has reached a pause. It fails immediately if
// the release is aborted first.
func (a *appWaiter) AwaitPausedWithoutAbort() {
	a.t.Helper()
	a.AwaitRollout("a pause", func(r *rolloutsv1.Rollout) bool {
		a.failIfAborted(r)
		return len(r.Status.PauseConditions) > 0
	})
}

// AwaitMetricAbort waits for the web metric to abort the latest release, and returns the verdict in
// the failed measurement.
func (a *appWaiter) AwaitMetricAbort() (verdict guard.Verdict) {
	a.t.Helper()
	hash := a.AwaitAborted().Status.CurrentPodHash
	for _, measurement := range a.ListMeasurements(hash) {
		if measurement.Phase == rolloutsv1.AnalysisPhaseFailed {
			Must(a.t, json.Unmarshal([]byte(measurement.Value), &verdict))
			return verdict
		}
	}
	a.t.Fatalf("the release was aborted, but not by the web metric\n%s", a.Describe())
	return verdict
}
