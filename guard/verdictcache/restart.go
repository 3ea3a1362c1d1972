package verdictcache

import (
	"slices"
	"time"

	"github.com/rollout-guard/rollout-guard/analysis"
	"github.com/rollout-guard/rollout-guard/analysis/attribution"
	"github.com/rollout-guard/rollout-guard/analysis/config"
	"github.com/rollout-guard/rollout-guard/analysis/diagnose/scheduling"
	"github.com/rollout-guard/rollout-guard/analysis/model"
)

// recoverHistory handles the first known verdict v on a workload. If v is a stall and the stored
// condition says waiting, the previous leader may have delayed the stall because of its History, which
// is lost. It assumes the worst case: that whatever made the fault hopeful ended just now.
func (e *entry) recoverHistory(s *model.Snapshot, v analysis.Verdict, policy config.Policy, now model.Instant) (recovered bool) {
	if stored := s.Workload.Guard; !IsActiveStall(v) || !stored.Present || stored.True {
		return false
	}
	// Capacity may have just been freed, with the pod still in the scheduler's back-off.
	e.notBefore = time.Now().Add(scheduling.MaxBackOff)
	// A shared failure may have just ended, with this workload still in the kubelet's back-off.
	duringOutage := *s
	duringOutage.DependencyFailures = map[model.Dependency][]model.DependencyFailure{}
	for _, d := range v.SuspectDependencies {
		duringOutage.DependencyFailures[d] = slices.Repeat([]model.DependencyFailure{{Dependency: d, Since: now.Time}}, attribution.MaxDependencyFailures)
	}
	_, e.history = analysis.Evaluate(&duringOutage, policy, analysis.History{}, now)
	return true
}
