package scheduling

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/rollout-guard/rollout-guard/analysis/fit"
	"github.com/rollout-guard/rollout-guard/analysis/model"
	"github.com/rollout-guard/rollout-guard/analysis/safetext"
)

// newInfeasibleFault describes a pod without a feasible node, from the nodes that passed the most filters.
func (n *candidates) newInfeasibleFault() model.Fault {
	switch {
	case len(n.unavailable) > 0:
		return newFault(NodeUnavailable, model.Doubtful,
			fmt.Sprintf("every node that could hold it (%s) is cordoned, unready or still starting", formatList(n.unavailable, func(node *model.Node) string { return node.Name }, "and")))
	case len(n.undersized) > 0:
		return n.newUndersizedFault()
	case len(n.tainted) > 0:
		return n.newTaintFault()
	case len(n.all) > 0:
		return n.newAffinityFault()
	default:
		return newFault(NoNodes, model.Hopeless, "the cluster has no nodes")
	}
}

func (n *candidates) newUndersizedFault() model.Fault {
	f := newFault(InsufficientResources, model.Hopeless, "")
	for _, request := range n.requirements.Requests {
		largest := slices.MaxFunc(n.undersized, func(a, b *model.Node) int {
			return cmp.Compare(a.Allocatable.Get(request.Name).Value, b.Allocatable.Get(request.Name).Value)
		}).Allocatable.Get(request.Name)
		switch {
		case largest.Value == 0:
			f.Description = fmt.Sprintf("it requests %s, no node it may use has any", request)
			f.Remedy = fmt.Sprintf("Add a node that offers %s and let the pod use it, or correct the resource's name.", request.Name)
			return f
		case largest.Value < request.Value:
			f.Description = fmt.Sprintf("it requests %s, the largest node it may use has %s", request, largest.FormatValue())
			f.Remedy = FormatLowerRequestRemedy(request.Name) + ", or add a larger node."
			return f
		}
	}
	f.Description = fmt.Sprintf("it requests %s, no node it may use has all of that", formatList(n.requirements.Requests, fit.Amount.String, "and"))
	f.Remedy = "Lower one of the requests, or add a larger node."
	return f
}

// describeShortage lists the requests that r reports as insufficient.
func describeShortage(requirements *fit.Requirements, r refusal) string {
	insufficient := model.Filter(requirements.Requests, func(request fit.Amount) bool {
		return r.hasReason(func(r reason) bool { return r.text == "Insufficient "+string(request.Name) })
	})
	return fmt.Sprintf("the nodes that could hold it are too full for its %s", cmp.Or(formatList(insufficient, fit.Amount.String, "and"), "requests"))
}

// newTaintFault lists the taints, which newer schedulers omit from their message.
func (n *candidates) newTaintFault() model.Fault {
	seen := map[string]bool{}
	for _, node := range n.tainted {
		for taint := range n.requirements.UntoleratedTaints(node.Node) {
			if !fit.IsTransientTaint(taint.Key) {
				seen[taint.ToString()] = true
			}
		}
	}
	taints := safetext.JoinList(slices.Sorted(maps.Keys(seen)), "or")
	f := newFault(UntoleratedTaint, model.Hopeless, fmt.Sprintf("every node it selects has the taint %s, which it does not tolerate", taints))
	f.Remedy = FormatTolerationRemedy(taints) + "; or select other nodes."
	return f
}

func (n *candidates) newAffinityFault() model.Fault {
	f := newFault(NodeAffinity, model.Hopeless, "")
	var labels []string
	for _, key := range slices.Sorted(maps.Keys(n.requirements.NodeSelector)) {
		value := n.requirements.NodeSelector[key]
		labels = append(labels, key+"="+value)
		if !slices.ContainsFunc(n.all, func(node *model.Node) bool { actual, has := node.Labels[key]; return has && actual == value }) {
			f.Description = fmt.Sprintf("no node has the label %s=%s", key, value)
			return f
		}
	}
	if n.requirements.Affinity != nil {
		labels = append(labels, "its required node affinity ("+formatAffinity(n.requirements.Affinity)+")")
	}
	f.Description = "no node matches " + safetext.JoinList(labels, "and")
	return f
}

func formatAffinity(affinity *corev1.NodeSelector) string {
	formatTerm := func(term corev1.NodeSelectorTerm) string {
		return formatList(slices.Concat(term.MatchExpressions, term.MatchFields), fit.DescribeRequirement, "and")
	}
	return safetext.SanitizeExcerpt(formatList(affinity.NodeSelectorTerms, formatTerm, "or"))
}

// formatList joins the formatted items with safetext.List.
func formatList[T any](items []T, format func(T) string, conjunction string) string {
	formatted := make([]string, len(items))
	for i, item := range items {
		formatted[i] = format(item)
	}
	return safetext.JoinList(formatted, conjunction)
}
