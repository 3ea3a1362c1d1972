package attribution

import (
	"github.com/rollout-guard/rollout-guard/analysis/change"
	"github.com/rollout-guard/rollout-guard/analysis/model"
)

// holdRule covers pods that cannot be created or scheduled while the update holds. A revision that has had a pod on a node is
// admitted and fits, so the cluster or the replica count has changed. The hold alone is no evidence of that: when one update
// overtakes another, or at 0 replicas, Argo Rollouts pauses before it creates a pod.
type holdRule struct{ holding, wasScheduled bool }

func newHoldRule(in *Input) rule {
	g := in.New
	if g == nil {
		return holdRule{}
	}
	hasEvent := g.Role == model.New && len(in.Details.ScheduledPods) > 0
	return holdRule{in.Workload.Holding, g.HasPodOnNode() || in.WasScheduled || hasEvent || !g.OriginOrZero().AvailableSince.IsZero()}
}

func (r holdRule) apply(f *Fault) string {
	switch {
	case !r.holding || f.Phase > model.Scheduling || f.inMinority:
	case r.wasScheduled:
		f.NeverStalls = true
	case f.Outlook == model.Doubtful, f.Outlook == model.Hopeless && f.Origin != change.Changed:
		return "the update is at a pause or analysis step, and may have had its pods before"
	}
	return ""
}
