package twin

import (
	"errors"
	"fmt"
	"slices"
	"time"
)

// succeedsUnguarded reports whether the unguarded release became ready within deadline and stayed
// ready.
func (tr *trial) succeedsUnguarded(deadline time.Duration) bool {
	return tr.Unguarded.stayedReady() && tr.Unguarded.ReadyAt <= int(deadline.Seconds())
}

func (h *history) stayedReady() bool {
	return h.ReadyAt > 0 && len(h.Serving) >= h.ReadyAt+minReadyStreakSeconds
}

// isLost reports whether r was aborted and never became ready, although its unguarded twin did.
func (tr *trial) isLost(r *release, deadline time.Duration) bool {
	return r != nil && tr.succeedsUnguarded(deadline) && r.AbortedAt > 0 && (!r.stayedReady() || !tr.Workload.isAbortable())
}

// comparisonDelay returns the seconds after an abort by which all stable pods must be ready again.
func (tr *trial) comparisonDelay() int {
	const batches = 2
	return recoverySeconds + batches*int((tr.Workload.StartupDelay+tr.Workload.MinReady).Seconds())
}

// hasFewerServingPods reports whether r has fewer serving pods after its abort than its unguarded twin
// at the same time.
func (tr *trial) hasFewerServingPods(r *release) bool {
	from := r.AbortedAt + tr.comparisonDelay()
	isRetriedFirst := r.AbortedAt < r.RetriedAt && r.RetriedAt <= from+comparisonSeconds
	return r.AbortedAt > 0 && !isRetriedFirst && r.findMinServing(from) < tr.Unguarded.findMinServing(from)
}

// findMinServing returns the minimum of Serving in the comparisonSeconds that start at second from.
// Seconds after the last sample have the last sample's value.
func (h *history) findMinServing(from int) int32 {
	return slices.Min(h.Serving[min(from, len(h.Serving))-1 : min(from+comparisonSeconds, len(h.Serving))])
}

// computePodSecondsLost sums the non-serving replicas of r for each second until deadline.
func (tr *trial) computePodSecondsLost(r *release, deadline time.Duration) (lost int) {
	for second := range int(deadline.Seconds()) {
		lost += int(tr.Workload.Replicas - r.Serving[min(second, len(r.Serving)-1)])
	}
	return lost
}

// isPromotedAfterCrashLoop reports whether a revision was promoted after its second crash and never
// stayed ready.
func (h *history) isPromotedAfterCrashLoop() bool {
	return h.CrashLoopAt > 0 && h.PromotedAt > h.CrashLoopAt && !h.stayedReady()
}

// isPromotedBeforeCrashLoop reports whether a crashing revision was promoted before its crash loop was
// observable.
func (h *history) isPromotedBeforeCrashLoop() bool {
	return h.PromotedAt > 0 && h.PromotedAt <= h.CrashLoopAt && !h.stayedReady()
}

func (tr *trial) isHarmed(r *release) bool {
	return r != nil && (tr.hasFewerServingPods(r) || r.isPromotedAfterCrashLoop())
}

// Err returns the invariant violations: each harmed release, each release that was lost although the
// cluster showed a reason to wait, and each that the retry should have recovered.
func (r *Results) Err() error {
	var violations []error
	for _, tr := range r.Trials {
		for _, guarded := range tr.listGuardedReleases() {
			fail := func(description string) {
				violations = append(violations, fmt.Errorf("%s %s: aborted at %d s, promoted at %d s; its twin was ready at %d s: %s",
					guarded, description, guarded.AbortedAt, guarded.PromotedAt, tr.Unguarded.ReadyAt, guarded.Message))
			}
			switch lost := tr.isLost(guarded, r.Deadline); {
			case tr.isHarmed(guarded):
				fail("was harmed")
			case lost && tr.waitReason != noReason:
				fail("was aborted although the cluster showed a reason to wait")
			case lost && guarded == tr.Retrying && (guarded.FirstRunAt == 0 || guarded.FirstRunAt >= int(tr.ResolvesAfter.Seconds())):
				fail("was lost despite the retry")
			}
		}
	}
	return errors.Join(violations...)
}
