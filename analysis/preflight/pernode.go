package preflight

import (
	"fmt"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/rollout-guard/rollout-guard/analysis/diagnose/scheduling"
	"github.com/rollout-guard/rollout-guard/analysis/fit"
	"github.com/rollout-guard/rollout-guard/analysis/model"
	"github.com/rollout-guard/rollout-guard/analysis/safetext"
)

// listEligibleNodes returns the nodes that the pod selects and tolerates, regardless of size.
func (f *Facts) listEligibleNodes() []fit.Node {
	requirements := fit.NewRequirements(f.Pod)
	return model.Filter(f.State.Nodes, func(node fit.Node) bool { return !requirements.Check(node).Has(fit.Selector | fit.Taint) })
}

// checkEachNode checks node-pinned pods, which a new node cannot help. Undersized nodes are an error if they are at least half.
func (c *check) checkEachNode() {
	nodes := c.listEligibleNodes()
	if len(nodes) == 0 {
		c.addProblem(Warning, scheduling.NodeAffinity, "it selects and tolerates no node, so it runs nowhere", "Correct its nodeSelector, affinity or tolerations.")
		return
	}
	simulation := fit.NewSimulation(c.Pod, c.buildPlannedState().WithoutPods(func(other *fit.PlacedPod) bool {
		return other.Terminating || c.Strategy.Type == InPlace && other.Namespace == c.Namespace && c.Selects(other.Labels)
	}))
	var undersized, blocked []string
	for _, node := range nodes {
		if filters := fit.UnionFilters(simulation.FindRejections(node)); filters.Has(fit.Size) {
			undersized = append(undersized, node.Name)
		} else if filters&^fit.Unavailable != 0 {
			blocked = append(blocked, node.Name)
		}
	}
	report := func(severity Severity, names []string, description, remedy string) {
		if len(names) > 0 {
			c.addProblem(severity, scheduling.InsufficientResources, fmt.Sprintf("%d of its %d nodes %s: %s", len(names), len(nodes), description, safetext.JoinList(names, "and")), remedy)
		}
	}
	report(chooseSeverity(2*len(undersized) >= len(nodes)), undersized, "are too small for its pod", scheduling.RemedyAvoidSmallNodes)
	report(Warning, blocked, "have no room or no free port for its pod", scheduling.RemedyFreeNodeCapacity)
}

// Selects reports whether Selector matches podLabels.
func (r *Release) Selects(podLabels labels.Set) bool {
	selector, err := metav1.LabelSelectorAsSelector(r.Selector)
	return err == nil && selector.Matches(podLabels)
}
