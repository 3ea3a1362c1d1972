// Package analysis decides whether an update can still recover by itself. It has no client, clock or I/O.
package analysis

import (
	"time"

	"github.com/rollout-guard/rollout-guard/analysis/action"
	"github.com/rollout-guard/rollout-guard/analysis/attribution"
	"github.com/rollout-guard/rollout-guard/analysis/change"
	"github.com/rollout-guard/rollout-guard/analysis/config"
	"github.com/rollout-guard/rollout-guard/analysis/diagnose"
	"github.com/rollout-guard/rollout-guard/analysis/message"
	"github.com/rollout-guard/rollout-guard/analysis/model"
	"github.com/rollout-guard/rollout-guard/analysis/timeout"
)

// Evaluate returns the verdict on a snapshot, and the history for the next evaluation of the same workload.
func Evaluate(s *model.Snapshot, policy config.Policy, history History, now model.Instant) (Verdict, History) {
	cfg := config.Resolve(policy, s)
	history, skew := history.observe(s, now)
	update := model.NewUpdate(s, cfg.ProgressDeadline, history.resumedAt, now.Time.Add(-skew))
	history.timeouts.HasPrevious = history.isOpen && history.hash == update.Hash()
	release, diagnoseGroup := change.NewRelease(&update.Details), newDiagnoser(update, cfg)

	stages := stageResults{release: release}
	for _, part := range update.SplitByGroup() {
		attributed := attribution.Attribute(attribution.Input{
			Update: part, Config: cfg, Release: release, Diagnose: diagnoseGroup, WasScheduled: history.wasScheduled(part.New),
		})
		history.timeouts = history.timeouts.Observe(attributed.Faults, update.Clock)
		stages.attributed = append(stages.attributed, attributed.Faults...)
		stages.faults = append(stages.faults, timeout.Assign(timeout.Input{Update: part, Result: attributed, Config: cfg, HopefulUntil: history.timeouts.HopefulUntil})...)
	}
	stages.faults = timeout.Merge(stages.faults, update.Clock)
	history.timeouts = history.timeouts.Debounce(stages.faults, update.Clock)

	stages.stored = message.DecodeCondition(update)
	stages.decision = action.Decide(action.Input{Update: update, Config: cfg, Faults: stages.faults, Diagnose: diagnoseGroup, Stored: stages.stored})

	verdict := buildVerdict(update, cfg, stages, diagnoseGroup)
	if expires := update.Clock.Expires(); !expires.IsZero() {
		verdict.Expires = expires.Add(skew)
	}
	history.hash, history.isOpen = verdict.Hash, verdict.Status == OK || verdict.Status == Waiting
	return verdict, history
}

// EvaluateOnce is Evaluate without a history.
func EvaluateOnce(s *model.Snapshot, policy config.Policy, now time.Time) Verdict {
	verdict, _ := Evaluate(s, policy, History{}, model.Instant{Time: now})
	return verdict
}

// newDiagnoser returns a function that diagnoses each group once. For nil, which stands for
// the revision of a rejected workload, it returns that rejection.
func newDiagnoser(u *model.Update, cfg config.Config) func(*model.PodGroup) diagnose.Diagnosis {
	cache := map[*model.PodGroup]diagnose.Diagnosis{}
	return func(g *model.PodGroup) diagnose.Diagnosis {
		if g == nil {
			return diagnose.Diagnosis{Faults: []model.Fault{diagnose.RejectedWorkload(u.Workload, &u.Evidence)}}
		}
		if _, cached := cache[g]; !cached {
			options := diagnose.Options{Autoscaler: cfg.Autoscaler, GracePeriod: cfg.DoubtfulAfter, LastSteps: u.Details.LastSteps}
			if g.Role == model.New {
				options.ScheduledPods = u.Details.ScheduledPods
			}
			cache[g] = diagnose.AnalyzeGroup(g, u.Groups, &u.Evidence, options, u.Clock)
		}
		return cache[g]
	}
}
