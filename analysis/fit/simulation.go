package fit

import (
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
)

// Simulation evaluates all filters for one pod, given the other pods in a ClusterState.
// A filter whose inputs were not read rejects no node, and is listed in Unchecked.
type Simulation struct {
	*Requirements
	// VolumeBlockers prevent scheduling on every node.
	VolumeBlockers []VolumeBlocker
	Unchecked      []string
	// OnePerNode limits PlaceReplicas to one replica per node.
	OnePerNode bool

	state *ClusterState
	self  *PlacedPod
	// placed counts, by node, the replicas that PlaceReplicas has placed.
	placed map[string]int

	rules             selectorRules
	affinity          affinityState
	spreads           []*spreadConstraint
	volumeConstraints []volumeConstraint
}

// Rejection is one failure of one filter on one node.
type Rejection struct {
	Filter Filters
	// Rule is the display text of the failed constraint: a label, taint, port, pod selector or claim.
	Rule string
	// Key is the label, taint or topology key, the resource, or the port's number.
	Key string
	// Term is the index of the term or constraint in the pod's spec, or NoTerm.
	Term int
	// Available is the node's allocatable amount or, for InsufficientCapacity, its unrequested amount.
	Available Amount
	// Pods are the conflicting pods.
	Pods []*PlacedPod
}

// NoTerm is the Term of a rejection that comes from the nodeSelector.
const NoTerm = -1

// NewSimulation precomputes the state that is the same for every node, like the scheduler's PreFilter.
func NewSimulation(pod *corev1.Pod, state *ClusterState) *Simulation {
	all := NewRequirements(pod)
	sim := NewEmptySimulation(all.WithoutResources(state.DeviceResources))
	sim.state, sim.self = state, newPlacedPod(pod)
	sim.prepareAffinity(pod)
	sim.prepareSpread(pod)
	sim.prepareVolumes(pod)
	if len(pod.Spec.ResourceClaims) > 0 || len(sim.Requests) < len(all.Requests) {
		sim.Unchecked = append(sim.Unchecked, "devices: resource claims are not evaluated")
	}
	// Without inter-pod constraints of its own, only other pods' anti-affinity can affect the pod.
	index := state.pods
	if len(sim.affinity.affinityTerms)+len(sim.self.antiAffinityTerms)+len(sim.spreads) == 0 {
		index = state.antiAffinityPods
	}
	for _, node := range state.Nodes {
		for _, other := range state.applyOverlays(index, node.Name) {
			sim.addPod(other, node)
		}
	}
	return sim
}

// NewEmptySimulation returns a simulation in which every node is empty.
func NewEmptySimulation(r *Requirements) *Simulation {
	return &Simulation{Requirements: r, state: NewClusterState(), self: &PlacedPod{}, placed: map[string]int{}, rules: newSelectorRules(r)}
}

func (sim *Simulation) addPod(other *PlacedPod, node Node) {
	sim.affinity.addPod(sim.self, other, node, sim.state)
	for _, s := range sim.spreads {
		s.addPod(sim.self, other, node)
	}
}

// FindRejections returns every rejection of the pod on node, in a fixed order.
func (sim *Simulation) FindRejections(node Node) (rejections []Rejection) {
	if sim.Check(node).Has(Selector) {
		rejections = sim.rules.findRejections(node)
	}
	for taint := range sim.UntoleratedTaints(node) {
		rejections = append(rejections, Rejection{Filter: classifyTaint(taint), Rule: taint.ToString(), Key: taint.Key})
	}
	rejections = slices.Concat(rejections, sim.checkResources(node), sim.checkHostPorts(node), sim.affinity.findRejections(sim.self, node))
	for _, s := range sim.spreads {
		if !s.hasDomain(node) {
			rejections = append(rejections, Rejection{Filter: Spread, Key: s.key, Term: s.index})
		} else if s.exceedsMaxSkew(node) {
			rejections = append(rejections, Rejection{Filter: Spread, Rule: fmt.Sprintf("maxSkew %d", s.maxSkew), Key: s.key, Term: s.index})
		}
	}
	for _, p := range sim.volumeConstraints {
		if !p.isReachable(node) {
			rejections = append(rejections, Rejection{Filter: VolumeZone, Rule: p.claim})
		}
	}
	return rejections
}

// podsOn includes the replicas that PlaceReplicas has placed.
func (sim *Simulation) podsOn(node Node) []*PlacedPod {
	return append(sim.state.PodsOn(node.Name), slices.Repeat([]*PlacedPod{sim.self}, sim.placed[node.Name])...)
}

func (sim *Simulation) checkResources(node Node) (rejections []Rejection) {
	pods := sim.podsOn(node)
	for _, requested := range sim.Requests {
		allocatable := node.Allocatable.Get(requested.Name)
		free := Amount{requested.Name, max(0, allocatable.Value-SumRequests(pods, requested.Name).Value)}
		if allocatable.Value < requested.Value {
			rejections = append(rejections, Rejection{Filter: Size, Key: string(requested.Name), Available: allocatable})
		} else if free.Value < requested.Value {
			rejections = append(rejections, Rejection{Filter: InsufficientCapacity, Key: string(requested.Name), Available: free})
		}
	}
	counted := len(pods) > 0 || sim.state.IsListed(Query{Node: node.Name})
	if maxPods := node.Allocatable.Get(corev1.ResourcePods); counted && int64(len(pods)) >= maxPods.Value {
		rejections = append(rejections, Rejection{Filter: PodCount, Key: string(maxPods.Name), Available: maxPods})
	}
	return rejections
}

func (sim *Simulation) checkHostPorts(node Node) (rejections []Rejection) {
	for _, requested := range sim.self.ports {
		pods := sim.podsOn(node)
		if i := slices.IndexFunc(pods, func(other *PlacedPod) bool { return other.usesHostPort(requested) }); i >= 0 {
			rejections = append(rejections, Rejection{Filter: HostPort, Rule: requested.String(), Key: fmt.Sprint(requested.number), Pods: pods[i : i+1]})
		}
	}
	return rejections
}

// PlaceReplicas places up to replicas copies of the pod on nodes whose failed filters
// pass accept, and returns how many it placed. They remain in the simulation.
func (sim *Simulation) PlaceReplicas(replicas int, accept func(Filters) bool) (placed int) {
	// Placing a pod in one domain can make another feasible, so repeat until a pass places none.
	for before := -1; before < placed && placed < replicas; {
		before = placed
		for _, node := range sim.state.Nodes {
			for placed < replicas && (!sim.OnePerNode || sim.placed[node.Name] == 0) && accept(UnionFilters(sim.FindRejections(node))) {
				sim.placed[node.Name]++
				sim.addPod(sim.self, node)
				placed++
			}
		}
	}
	return placed
}

// AddPlaced appends the placed replicas to pods, which is keyed by node name.
func (sim *Simulation) AddPlaced(pods map[string][]*PlacedPod) {
	for node, count := range sim.placed {
		pods[node] = append(pods[node], slices.Repeat([]*PlacedPod{sim.self}, count)...)
	}
}

// UnionFilters returns the set of the filters in rejections.
func UnionFilters(rejections []Rejection) (all Filters) {
	for _, rejection := range rejections {
		all |= rejection.Filter
	}
	return all
}
