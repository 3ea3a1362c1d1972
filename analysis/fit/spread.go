package fit

import (
	"fmt"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/utils/ptr"
)

// spreadConstraint is a topology spread constraint with whenUnsatisfiable: DoNotSchedule.
type spreadConstraint struct {
	index               int
	key                 string
	maxSkew, minDomains int
	pods                labels.Selector
	// selfMatchCount is 1 if the simulated pod matches the selector, and otherwise 0.
	selfMatchCount int
	// hasUnlistedPods is set if the selector may match pods that were not listed.
	hasUnlistedPods bool

	eligible sets.Set[string] // the nodes whose pods count
	counts   map[string]int   // by domain
	minCount *int             // cached minimum of counts; nil if not computed
}

func (sim *Simulation) prepareSpread(pod *corev1.Pod) {
	for i, c := range pod.Spec.TopologySpreadConstraints {
		if c.WhenUnsatisfiable != corev1.DoNotSchedule {
			continue
		}
		s := &spreadConstraint{
			index: i, key: c.TopologyKey, maxSkew: int(c.MaxSkew), minDomains: int(ptr.Deref(c.MinDomains, 1)),
			pods: newPodSelector(pod, c.LabelSelector, c.MatchLabelKeys, nil), hasUnlistedPods: !sim.state.IsListed(Query{Namespace: pod.Namespace}),
			eligible: sets.New[string](), counts: map[string]int{},
		}
		if s.pods.Matches(sim.self.Labels) {
			s.selfMatchCount = 1
		}
		if s.hasUnlistedPods {
			sim.Unchecked = append(sim.Unchecked, fmt.Sprintf("spread over %s: not all the pods of its namespace were read", s.key))
		}
		sim.spreads = append(sim.spreads, s)
	}
	if len(sim.spreads) == 0 {
		return
	}
	for _, node := range sim.state.Nodes {
		// A node that lacks any constraint's topology key is excluded from all constraints.
		if slices.ContainsFunc(sim.spreads, func(s *spreadConstraint) bool { return !s.hasDomain(node) }) {
			continue
		}
		filters := sim.Check(node)
		for _, s := range sim.spreads {
			if !filters.Has(exclusionFilters(pod.Spec.TopologySpreadConstraints[s.index])) {
				s.eligible.Insert(node.Name)
				s.counts[node.Labels[s.key]] = 0
			}
		}
	}
}

// exclusionFilters returns the filters that exclude a node from the skew calculation of c.
func exclusionFilters(c corev1.TopologySpreadConstraint) (filters Filters) {
	if ptr.Deref(c.NodeAffinityPolicy, corev1.NodeInclusionPolicyHonor) == corev1.NodeInclusionPolicyHonor {
		filters |= Selector
	}
	if ptr.Deref(c.NodeTaintsPolicy, corev1.NodeInclusionPolicyIgnore) == corev1.NodeInclusionPolicyHonor {
		filters |= Taint | Unavailable
	}
	return filters
}

func (s *spreadConstraint) hasDomain(node Node) bool {
	_, has := node.Labels[s.key]
	return has
}

func (s *spreadConstraint) addPod(self, other *PlacedPod, node Node) {
	// The scheduler counts no pod for an empty selector.
	if other.Namespace == self.Namespace && !other.Terminating && !s.pods.Empty() && s.pods.Matches(other.Labels) && s.eligible.Has(node.Name) {
		s.counts[node.Labels[s.key]]++
		s.minCount = nil
	}
}

func (s *spreadConstraint) exceedsMaxSkew(node Node) bool {
	if s.minCount == nil {
		s.minCount = new(0)
		if len(s.counts) >= max(1, s.minDomains) {
			*s.minCount = slices.Min(slices.Collect(maps.Values(s.counts)))
		}
	}
	return !s.hasUnlistedPods && s.counts[node.Labels[s.key]]+s.selfMatchCount-*s.minCount > s.maxSkew
}
