package scheduling

import (
	"slices"
	"strings"

	"github.com/rollout-guard/rollout-guard/analysis/model"
	"github.com/rollout-guard/rollout-guard/analysis/safetext"
)

// diagnoseRefusal compares the scheduler's refusal r with nodes. A fault is hopeless only if both show that no node could
// hold the pod. Faults of volume claims are returned separately, because no node affects them.
func diagnoseRefusal(r refusal, nodes *nodeFit, nodesAreKnown bool) (nodeFaults, claimFaults []model.Fault) {
	var reasons []reason
	switch isRecognized := r.hasReason(func(r reason) bool { return r.cause != Unschedulable }); {
	case !nodesAreKnown || !isRecognized:
		return convertReasonsToFaults(dropUnlessAll(r.reasons, reason.isPrefilter))
	case nodes.feasibleCount == 0 && !r.hasReason(reason.followsResourceFilter):
		_, claimFaults = convertReasonsToFaults(model.Filter(r.reasons, reason.isClaimReason))
		return []model.Fault{nodes.infeasibleFault}, claimFaults
	default:
		reasons = dropUnlessAll(dropUnlessAll(r.reasons, reason.isNodeReason), nodes.isOnlyUndersizedNodes)
	}
	nodeFaults, claimFaults = convertReasonsToFaults(reasons)
	for i := range nodeFaults {
		if f := &nodeFaults[i]; f.Cause == InsufficientResources && nodes.feasibleCount > 0 {
			f.Description = describeShortage(nodes.requirements, r)
		}
	}
	return nodeFaults, claimFaults
}

// convertReasonsToFaults returns one fault per cause in reasons, without checking the nodes.
func convertReasonsToFaults(reasons []reason) (nodeFaults, claimFaults []model.Fault) {
	for _, cause := range Causes {
		matching := model.Filter(reasons, func(r reason) bool { return r.cause == cause })
		if len(matching) == 0 {
			continue
		}
		var items []string
		for _, r := range matching {
			items = append(items, r.text) // omit the counts, which change with every node and are in the evidence
		}
		f := newFault(cause, model.Doubtful, safetext.SanitizeExcerpt(strings.Join(items, ", ")))
		if cause == Unschedulable {
			f.Outlook = model.Hopeful
		}
		if slices.ContainsFunc(matching, reason.isClaimReason) {
			claimFaults = append(claimFaults, f)
		} else {
			nodeFaults = append(nodeFaults, f)
		}
	}
	return nodeFaults, claimFaults
}

// dropUnlessAll removes the uninformative reasons, unless none would remain.
func dropUnlessAll(reasons []reason, isUninformative func(reason) bool) []reason {
	if others := model.Filter(reasons, func(r reason) bool { return !isUninformative(r) }); len(others) > 0 {
		return others
	}
	return reasons
}
