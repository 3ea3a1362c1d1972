package action

import (
	"slices"

	"github.com/rollout-guard/rollout-guard/analysis/change"
	"github.com/rollout-guard/rollout-guard/analysis/config"
	"github.com/rollout-guard/rollout-guard/analysis/diagnose"
	"github.com/rollout-guard/rollout-guard/analysis/diagnose/scheduling"
	"github.com/rollout-guard/rollout-guard/analysis/model"
	"github.com/rollout-guard/rollout-guard/analysis/timeout"
)

// blockers are the reasons why an abort would be useless or harmful, in the order of docs/decision.md.
// Each may assume that the earlier ones do not apply.
var blockers = []func(Input) model.Withheld{
	blockIf(model.NotARollout, func(in Input) bool { return !in.Config.CanAbort }),
	blockIf(model.AlreadyAborted, func(in Input) bool { return in.Workload.Aborted }),
	blockIf(model.NoUpdateInProgress, func(in Input) bool { return !in.InProgress() }),
	blockIf(model.TrafficSwitched, func(in Input) bool { return in.Strategy.IsAtCutover(in.Update, in.Faults[0].Group != nil) }),
	blockIf(model.OperatorOverride, func(in Input) bool { return in.Workload.Traits.Overridden || in.Workload.Paused }),
	blockIf(model.RollingBack, isRollingBack),
	func(in Input) model.Withheld { return in.Strategy.FindBlocker(in.Update, in.measureHealth) },
	blockIf(model.StableUnavailable, isStableUnavailable),
	blockIf(model.DryRun, func(in Input) bool { return in.Faults[0].Group.OriginOrZero().DryRun }),
	blockIf(model.Disabled, isDisabled),
}

func blockIf(reason model.Withheld, applies func(Input) bool) func(Input) model.Withheld {
	return func(in Input) model.Withheld {
		if applies(in) {
			return reason
		}
		return ""
	}
}

// findAbortBlocker returns the first blocker that applies; empty if an abort is safe.
func findAbortBlocker(in Input) model.Withheld {
	for _, check := range blockers {
		if reason := check(in); reason != "" {
			return reason
		}
	}
	return ""
}

// isRollingBack detects a revert, whose abort would restore the release that it replaces.
// Creation times are whole seconds, so the ReplicaSet's revision history breaks a tie.
func isRollingBack(in Input) bool {
	return in.Stable != nil && (in.New.Created.Before(in.Stable.Created) || in.New.Created.Equal(in.Stable.Created) && in.New.Reused)
}

func isStableUnavailable(in Input) bool {
	if in.Stable == nil {
		return true
	}
	stable := in.Diagnose(in.Stable)
	// The status counts a crash-looping pod as available during each of its runs.
	if in.Stable.Desired > 0 && (in.Stable.Available == 0 || stable.Ready == 0) {
		return true
	}
	mustGrow := in.Stable.Desired < in.Workload.Replicas
	return in.Strategy.NewPodsServe(in.Workload, in.Diagnose(in.New).Ready) && slices.ContainsFunc(in.Faults, func(f timeout.Fault) bool {
		return stable.HasCause(f.Cause) || mustGrow && !affectsOnlyTest(f) && couldAffectStable(f, in.Workload)
	})
}

// couldAffectStable reports whether stable's replacements for the serving new pods could have f too.
// Those new pods did not have it, so the cluster has changed, and possibly for stable as well.
func couldAffectStable(f timeout.Fault, w *model.Workload) bool {
	if f.InsufficientCapacity {
		return w.Traits.GrowsStableFirst
	}
	// Only an object that stable does not refer to is known not to affect it.
	isNewReference := f.Subject.Name != "" && f.Subject.Dependency.Name == "" && f.Origin == change.Changed
	return f.Phase != model.Running && !isNewReference
}

// affectsOnlyTest is false for a fault of an analysis Job that any pod could have: admission, capacity, its node or its registry.
func affectsOnlyTest(f timeout.Fault) bool {
	nodeCauses := []model.Cause{scheduling.NodeUnavailable, scheduling.NoNodes, diagnose.Sandbox}
	return f.Group != nil && f.Group.Role == model.Test &&
		f.Phase != model.Creating && !f.InsufficientCapacity && f.Subject.Dependency.Name == "" && !slices.Contains(nodeCauses, f.Cause)
}

func isDisabled(in Input) bool {
	// The deadline must not abort for a cause that is exempt.
	byDeadline := in.Faults[0].Cause == diagnose.ProgressDeadlineExceeded
	return in.Config.Mode == config.Off || in.Config.Suspended || in.Config.SkipHash == in.Hash() ||
		slices.ContainsFunc(in.Faults, func(f timeout.Fault) bool {
			return slices.Contains(in.Config.NeverAbortFor, f.Cause) && (byDeadline || f.StallsAt.IsReached(in.Clock))
		})
}
