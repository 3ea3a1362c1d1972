package fit

import (
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
)

// domain is a topology domain: the nodes with one value of a topology key.
type domain struct{ key, value string }

// affinityState indexes, by domain, the pods that matter to the simulated pod's inter-pod affinity.
type affinityState struct {
	affinityTerms []affinityTerm
	// hasUnlistedPods is set if affinityTerms may match pods that were not listed.
	hasUnlistedPods, matchesSelf bool
	affinityDomains              map[domain]bool
	// antiAffinityPods has the matching pods for each anti-affinity term of the simulated pod.
	antiAffinityPods         []map[domain][]*PlacedPod
	existingAntiAffinityPods map[string]map[string][]*PlacedPod // by topology key and value
}

func (sim *Simulation) prepareAffinity(pod *corev1.Pod) {
	a := affinityState{affinityDomains: map[domain]bool{}, existingAntiAffinityPods: map[string]map[string][]*PlacedPod{}}
	if spec := pod.Spec.Affinity; spec != nil && spec.PodAffinity != nil {
		a.affinityTerms = newAffinityTerms(pod, spec.PodAffinity.RequiredDuringSchedulingIgnoredDuringExecution)
	}
	a.matchesSelf = a.matchesAllTerms(sim.self, sim.state)
	for range sim.self.antiAffinityTerms {
		a.antiAffinityPods = append(a.antiAffinityPods, map[domain][]*PlacedPod{})
	}
	isUnknown := func(term affinityTerm) bool { return !term.isListed(sim.state) }
	if a.hasUnlistedPods = slices.ContainsFunc(a.affinityTerms, isUnknown); a.hasUnlistedPods {
		sim.Unchecked = append(sim.Unchecked, "pod affinity: not all the pods that it selects were read")
	}
	if slices.ContainsFunc(sim.self.antiAffinityTerms, isUnknown) {
		sim.Unchecked = append(sim.Unchecked, "pod anti-affinity: not all the pods that it selects were read")
	}
	sim.affinity = a
}

// PeerQueries returns queries for the pods, on any node, that affect this pod's placement:
// those in its namespace, and those in other namespaces that its terms select.
func (sim *Simulation) PeerQueries() (queries []Query, needsNamespaces bool) {
	queries = []Query{{Namespace: sim.self.Namespace}}
	for _, term := range slices.Concat(sim.affinity.affinityTerms, sim.self.antiAffinityTerms) {
		queries = append(queries, slices.DeleteFunc(term.buildQueries(), func(q Query) bool { return q.Namespace == sim.self.Namespace })...)
		needsNamespaces = needsNamespaces || term.needsNamespaces()
	}
	return queries, needsNamespaces
}

// matchesAllTerms reports whether pod matches every affinity term, as the scheduler requires.
func (a *affinityState) matchesAllTerms(pod *PlacedPod, state *ClusterState) bool {
	return !slices.ContainsFunc(a.affinityTerms, func(term affinityTerm) bool { return !term.matches(pod, state) })
}

func (a *affinityState) addPod(self, other *PlacedPod, node Node, state *ClusterState) {
	if a.matchesAllTerms(other, state) {
		for _, term := range a.affinityTerms {
			if value, has := node.Labels[term.key]; has {
				a.affinityDomains[domain{term.key, value}] = true
			}
		}
	}
	for i, term := range self.antiAffinityTerms {
		if value, has := node.Labels[term.key]; has && term.matches(other, state) {
			a.antiAffinityPods[i][domain{term.key, value}] = append(a.antiAffinityPods[i][domain{term.key, value}], other)
		}
	}
	for _, term := range other.antiAffinityTerms {
		if value, has := node.Labels[term.key]; has && term.matches(self, state) {
			if a.existingAntiAffinityPods[term.key] == nil {
				a.existingAntiAffinityPods[term.key] = map[string][]*PlacedPod{}
			}
			a.existingAntiAffinityPods[term.key][value] = append(a.existingAntiAffinityPods[term.key][value], other)
		}
	}
}

func (a *affinityState) findRejections(self *PlacedPod, node Node) (rejections []Rejection) {
	// As in the scheduler, the first pod of a group with affinity to itself may use any domain.
	isExempt := a.hasUnlistedPods || a.matchesSelf && len(a.affinityDomains) == 0
	for i, term := range a.affinityTerms {
		if value, has := node.Labels[term.key]; !has || !isExempt && !a.affinityDomains[domain{term.key, value}] {
			rejections = append(rejections, Rejection{Filter: PodAffinity, Rule: term.formatRule(), Key: term.key, Term: i})
		}
	}
	for i, term := range self.antiAffinityTerms {
		if value, has := node.Labels[term.key]; has && a.antiAffinityPods[i][domain{term.key, value}] != nil {
			rejections = append(rejections, Rejection{Filter: PodAntiAffinity, Rule: term.formatRule(), Key: term.key, Term: i, Pods: a.antiAffinityPods[i][domain{term.key, value}]})
		}
	}
	for _, key := range slices.Sorted(maps.Keys(a.existingAntiAffinityPods)) {
		if value, has := node.Labels[key]; has && a.existingAntiAffinityPods[key][value] != nil {
			rejections = append(rejections, Rejection{Filter: ExistingAntiAffinity, Key: key, Pods: a.existingAntiAffinityPods[key][value]})
		}
	}
	return rejections
}
