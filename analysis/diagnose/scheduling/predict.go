package scheduling

import (
	"strings"
	"time"

	"github.com/rollout-guard/rollout-guard/analysis/fit"
	"github.com/rollout-guard/rollout-guard/analysis/model"
)

// PredictInfeasibility returns a fault and true if no node could hold a future pod with requirements even if it were empty.
func PredictInfeasibility(requirements *fit.Requirements, evidence *model.Evidence, hint AutoscalerHint, now time.Time) (model.Fault, bool) {
	nodes := computeNodeFit(requirements, evidence.Cluster)
	if nodes.feasibleCount > 0 {
		return model.Fault{}, false
	}
	return predictOutlook(nodes.infeasibleFault, evidence, hint, now), true
}

// PredictShortage returns the fault of a future pod for which only an additional node would provide capacity.
func PredictShortage(cause model.Cause, description string, evidence *model.Evidence, hint AutoscalerHint, now time.Time) model.Fault {
	return predictOutlook(newFault(cause, model.Hopeless, description), evidence, hint, now)
}

func predictOutlook(f model.Fault, evidence *model.Evidence, hint AutoscalerHint, now time.Time) model.Fault {
	clock := model.NewClock(now)
	f.Since = now
	applyAutoscalers(&f, collectScaleUps(nil, evidence, hint), evidence, hint, clock)
	f.Outlook = f.EffectiveOutlook(clock)
	f.Remedy = strings.ReplaceAll(f.Remedy, explainCommand, "after the apply, explain")
	return f
}

// HasNewCapacity reports whether a node that resolves cause for requirements has become available after since.
func HasNewCapacity(cause model.Cause, requirements *fit.Requirements, cluster *model.Cluster, since time.Time) bool {
	nodes := computeNodeFit(requirements, cluster)
	switch cause {
	case NodeAffinity, UntoleratedTaint, NodeUnavailable, NoNodes:
		return nodes.feasibleCount > 0
	case InsufficientResources, TooManyPods:
		return nodes.newestFeasibleCreated.After(since)
	}
	return false
}
