package explain

import (
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/rollout-guard/rollout-guard/analysis/fit"
)

// Candidate is a node and the changes after which the pod fits it.
type Candidate struct {
	Node string `json:"node"`
	// Changes are all required, in this order.
	Changes []Change `json:"changes"`
	// Balances has an entry for each insufficient resource.
	Balances []Balance `json:"balances,omitempty"`
}

// buildCandidates omits a node that needs the same changes as an earlier one.
func buildCandidates(pod *corev1.Pod, nodes []rankedNode, state *fit.ClusterState) (all []Candidate) {
	for _, node := range nodes {
		c, reachable := planChanges(pod, node.Node, state)
		if reachable && !slices.ContainsFunc(all, c.hasSameChanges) {
			all = append(all, c)
		}
	}
	return all
}

func (c Candidate) hasSameChanges(other Candidate) bool {
	return slices.EqualFunc(c.Changes, other.Changes, func(a, b Change) bool { return a.Text == b.Text })
}

// trial holds copies of the pod, the node and the cluster state with the changes so far applied.
type trial struct {
	pod      *corev1.Pod
	requests fit.Resources
	node     fit.Node
	state    *fit.ClusterState
}

// planChanges simulates again after each change, because one change can require another: a wider
// selector adds spread domains, and a removed pod may be the one that pod affinity selects.
func planChanges(pod *corev1.Pod, node fit.Node, state *fit.ClusterState) (c Candidate, reachable bool) {
	const maxChanges = 32
	t := trial{pod: pod.DeepCopy(), requests: fit.NewRequirements(pod).WithoutResources(state.DeviceResources).Requests, node: node, state: state}
	c.Node = node.Name
	for range maxChanges {
		simulation := fit.NewSimulation(t.pod, t.state)
		simulation.Requests = t.requests
		rejections := simulation.FindRejections(t.node)
		if len(rejections) == 0 {
			return c, true
		}
		if c.Changes == nil {
			c.Balances = buildBalances(rejections, simulation.Requests, node, state)
		}
		change, possible := t.resolveRejection(rejections[0])
		if !possible {
			break
		}
		c.Changes = append(c.Changes, change)
	}
	return c, false
}

func (t *trial) removeTaint(key string) {
	t.node.Node = t.node.DeepCopy()
	t.node.Spec.Taints = slices.DeleteFunc(t.node.Spec.Taints, func(taint corev1.Taint) bool { return taint.Key == key })
	state := *t.state
	state.Nodes = slices.Clone(state.Nodes)
	state.Nodes[slices.IndexFunc(state.Nodes, func(n fit.Node) bool { return n.Name == t.node.Name })] = t.node
	t.state = &state
}

// dropRequirement removes key from the node affinity term at index. An empty term
// matches no node, so removing its last requirement removes the whole affinity.
func (t *trial) dropRequirement(index int, key string) {
	affinity := t.pod.Spec.Affinity.NodeAffinity
	if terms := affinity.RequiredDuringSchedulingIgnoredDuringExecution.NodeSelectorTerms; index < len(terms) {
		term, hasKey := &terms[index], func(r corev1.NodeSelectorRequirement) bool { return r.Key == key }
		term.MatchExpressions, term.MatchFields = slices.DeleteFunc(term.MatchExpressions, hasKey), slices.DeleteFunc(term.MatchFields, hasKey)
		if len(term.MatchExpressions)+len(term.MatchFields) > 0 {
			return
		}
	}
	affinity.RequiredDuringSchedulingIgnoredDuringExecution = nil
}

func (t *trial) removePods(pods []*fit.PlacedPod) (names []string) {
	t.state = t.state.WithoutPods(func(pod *fit.PlacedPod) bool { return slices.Contains(pods, pod) })
	for _, pod := range pods {
		names = append(names, pod.String())
	}
	return slices.Compact(names)
}
