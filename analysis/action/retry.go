package action

import (
	"slices"
	"time"

	"github.com/rollout-guard/rollout-guard/analysis/config"
	"github.com/rollout-guard/rollout-guard/analysis/diagnose"
	"github.com/rollout-guard/rollout-guard/analysis/diagnose/scheduling"
	"github.com/rollout-guard/rollout-guard/analysis/model"
)

// planRetry returns when the guard will retry its abort: one budget before the
// deadline, once per revision, and only if no new container has run. It returns zero for no retry.
func (in Input) planRetry() time.Time {
	// A retry's Event expires, but the controller's Progressing condition then starts later than the revision.
	isFirstAttempt := in.RetriedAt().IsZero() && (in.New.Reused || in.RestartedAt().Sub(in.New.Created) <= model.BatchWindow)
	if !isFirstAttempt {
		return time.Time{}
	}
	if !in.Config.Retry {
		return in.Stored.RetryAt // a command need not know the service's flags
	}
	f, start := in.Faults[0], in.New.Created
	if in.New.Reused {
		start = f.Since
	}
	by, _ := FindEnforcement(in.Update, in.Config)
	if at := start.Add(in.Deadline - f.BaseBudget); by != ByNobody && !in.HasRun() && at.After(f.StallsAt.Time()) && in.Clock.Before(at) {
		return at
	}
	return time.Time{}
}

// checkPlannedRetry returns the stored retry time of an aborted update if it still applies, and whether the retry is due.
func (in Input) checkPlannedRetry() (at time.Time, isDue bool) {
	w, c, at := in.Workload, in.Config, in.Stored.RetryAt
	hasCrashed := func(pod *model.Pod) bool { // the abort itself stops the terminating pods
		return !pod.Terminating && slices.ContainsFunc(pod.Containers, func(c model.Container) bool { return c.Last != nil })
	}
	if at.IsZero() || in.New == nil || w.Abort != nil && !IsOwnAbort(in.Snapshot) || in.AnyNewPod(hasCrashed) || c.RetryDisabled || c.Suspended || c.Mode == config.Off ||
		in.Clock.Reached(model.Latest(at.Add(c.HopelessAfter), in.New.Created.Add(in.Deadline))) {
		return time.Time{}, false
	}
	// A pod that outlives the abort and then starts shows that the cause is gone.
	return at.UTC(), c.Retry && w.Aborted && w.Traits.AbortFinished && w.Observed && !w.Paused &&
		(in.Clock.Reached(at) || in.HasRun() || Recheck(in.Snapshot, in.Stored.Cause) == model.RuleRemoved)
}

// Recheck returns whether the cause of an abort still exists, as far as nodes, quotas and admission rules show without a pod.
func Recheck(s *model.Snapshot, cause model.Cause) model.RuleState {
	g := s.Groups.WithRole(model.New)
	if g == nil || s.Workload.Abort == nil || s.Workload.Abort.At.IsZero() {
		return model.RuleUnchecked
	}
	if event := s.EventsOf(g.UID, model.EventFailedCreate).Newest(); event != nil {
		if f := diagnose.ClassifyCreationError(event.Message, &s.Evidence); f.Cause == cause {
			return f.Retry.Rule
		}
	}
	if details := s.WorkloadDetails; details != nil && details.Requirements != nil && scheduling.HasNewCapacity(cause, details.Requirements, s.Cluster, s.Workload.Abort.At) {
		return model.RuleRemoved
	}
	return model.RuleUnchecked
}
