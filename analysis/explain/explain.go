// Package explain lists every filter that rejects a pod on each node, and the fewest
// changes after which it fits. The scheduler reports only the first failed filter per node.
package explain

import (
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/utils/ptr"

	"github.com/rollout-guard/rollout-guard/analysis/fit"
)

// Answer is a three-valued result.
type Answer string

// The values of Answer.
const (
	Yes Answer = "yes"
	No  Answer = "no"
	// Unknown means that some node passes every filter that could be evaluated.
	Unknown Answer = "unknown"
)

// Placement is the result of simulating one pod on all nodes.
type Placement struct {
	Pod  string `json:"pod"`
	Fits Answer `json:"fits"`
	// Nodes is the node count, and Open the number of nodes with no known rejection.
	Nodes int `json:"nodes"`
	Open  int `json:"open"`
	// Holds are the messages of the volume blockers, which apply to every node.
	Holds     []string    `json:"holds,omitempty"`
	Groups    []Group     `json:"groups,omitempty"`
	Unmatched []Unmatched `json:"unmatched,omitempty"`
	Nearest   []Candidate `json:"nearest,omitempty"`
	Notes     []string    `json:"notes,omitempty"`
	// Unchecked names the filters that could not be evaluated.
	Unchecked []string `json:"unchecked,omitempty"`
}

// Unmatched is a nodeSelector or node affinity rule that no node satisfies.
type Unmatched struct {
	Rule string `json:"rule"`
	// Values are up to maxValues of the values that nodes have for the rule's label key.
	Values []string `json:"values,omitempty"`
}

const (
	maxNearest = 3
	maxValues  = 8
)

// Explain simulates pod on every node in state.
func Explain(pod *corev1.Pod, state *fit.ClusterState) *Placement {
	simulation := fit.NewSimulation(pod, state)
	nodes := state.Nodes
	if state.Sampled {
		nodes = slices.DeleteFunc(slices.Clone(nodes), func(n fit.Node) bool {
			return !state.IsListed(fit.Query{Node: n.Name}) && len(simulation.FindRejections(n)) == 0
		})
	}
	groups := GroupNodes(simulation, nodes)
	p := &Placement{Pod: pod.Name, Fits: Unknown, Nodes: len(state.Nodes), Groups: groups, Unchecked: simulation.Unchecked, Notes: buildNotes(pod)}
	if skipped := len(state.Nodes) - len(nodes); skipped > 0 {
		p.Unchecked = append(p.Unchecked, fmt.Sprintf("the pods on %d more nodes that could hold it if empty; the scheduler has refused those too", skipped))
	}
	for _, hold := range simulation.VolumeBlockers {
		p.Holds = append(p.Holds, hold.Message)
	}
	if len(state.Nodes) > 0 {
		p.Unmatched = findUnmatchedRules(simulation, state.Nodes)
	}
	if name := pod.Spec.SchedulerName; name != "" && name != corev1.DefaultSchedulerName {
		p.Unchecked = append(p.Unchecked, fmt.Sprintf("the rules of its scheduler, %q: these are the default scheduler's", name))
	}
	hasPodsListed := func(n rankedNode) bool { return state.IsListed(fit.Query{Node: n.Name}) }
	certain := len(p.Unchecked) == 0
	var examined []rankedNode
	if len(groups) > 0 && groups[0].IsFeasible() {
		p.Open, examined = groups[0].Count, groups[0].members
		certain = certain && slices.ContainsFunc(examined, hasPodsListed)
	} else {
		examined = selectNearest(groups, maxNearest, hasPodsListed)
		p.Nearest = buildCandidates(pod, examined, state)
	}
	if slices.ContainsFunc(examined, func(n rankedNode) bool { return !hasPodsListed(n) }) {
		p.Unchecked = append(p.Unchecked, "free room, host ports and other pods' anti-affinity: not all the pods on those nodes were read")
	}
	if p.Open == 0 || len(p.Holds) > 0 {
		p.Fits = No
	} else if certain {
		p.Fits = Yes
	}
	return p
}

// SelectRelevantNodes returns the nodes whose pods Explain needs: all on which pod
// would fit if they were empty, and the few with the lowest cost.
func SelectRelevantNodes(pod *corev1.Pod, state *fit.ClusterState) (names []string) {
	const sparesPerCandidate = 3 // the node with the most free capacity is not known yet
	groups := GroupNodes(fit.NewSimulation(pod, state.WithNoPodsListed()), state.Nodes)
	if len(groups) > 0 && groups[0].IsFeasible() {
		for _, node := range groups[0].members {
			names = append(names, node.Name)
		}
	}
	for _, node := range selectNearest(groups, maxNearest*sparesPerCandidate, func(rankedNode) bool { return true }) {
		if node.cost > 0 {
			names = append(names, node.Name)
		}
	}
	return names
}

// IsUnschedulable reports whether the scheduler has marked pod Unschedulable.
func IsUnschedulable(pod *corev1.Pod) bool {
	return slices.ContainsFunc(pod.Status.Conditions, func(c corev1.PodCondition) bool {
		return c.Type == corev1.PodScheduled && c.Reason == corev1.PodReasonUnschedulable
	})
}

// IsBlockedByExistingAntiAffinity reports whether the scheduler's message names existing pods' anti-affinity.
// Those pods can be on any node of the topology domain, and in any namespace.
func IsBlockedByExistingAntiAffinity(pod *corev1.Pod) bool {
	return slices.ContainsFunc(pod.Status.Conditions, func(c corev1.PodCondition) bool {
		return c.Type == corev1.PodScheduled && strings.Contains(c.Message, "existing pods anti-affinity")
	})
}

func findUnmatchedRules(simulation *fit.Simulation, nodes []fit.Node) (all []Unmatched) {
	for _, rule := range simulation.FindUnmatchedRules(nodes) {
		values := sets.New[string]()
		for _, node := range nodes {
			if value, has := node.Labels[rule.Key]; has {
				values.Insert(value)
			}
		}
		all = append(all, Unmatched{rule.Rule, sets.List(values)[:min(len(values), maxValues)]})
	}
	return all
}

func buildNotes(pod *corev1.Pod) (all []string) {
	for _, gate := range pod.Spec.SchedulingGates {
		all = append(all, fmt.Sprintf("No scheduler will look at it until the gate %s is removed.", gate.Name))
	}
	if node := pod.Status.NominatedNodeName; node != "" {
		all = append(all, fmt.Sprintf("Node %s is being cleared for it.", node))
	} else if priority := ptr.Deref(pod.Spec.Priority, 0); priority > 0 && ptr.Deref(pod.Spec.PreemptionPolicy, "") != corev1.PreemptNever {
		all = append(all, fmt.Sprintf("It may preempt pods with a priority below %d; they are counted here as staying.", priority))
	}
	return all
}
