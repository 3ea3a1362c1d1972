package fit_test

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/rollout-guard/rollout-guard/analysis/fit"
	"github.com/rollout-guard/rollout-guard/analysis/fit/fittest"
)

// newFourNodeState has the nodes a and b in one zone, c in another, and d in none.
func newFourNodeState(more ...runtime.Object) *fit.ClusterState {
	return fittest.NewState(slices.Concat([]runtime.Object{
		fittest.NewNode("a", "zone: one", ""), fittest.NewNode("b", "zone: one", ""), fittest.NewNode("c", "zone: two", ""), fittest.NewNode("d", "", ""),
	}, more)...)
}

// listRejectingNodes concatenates the names of the nodes on which filter fails.
func listRejectingNodes(simulation *fit.Simulation, state *fit.ClusterState, filter fit.Filters) (names string) {
	for _, node := range state.Nodes {
		if fit.UnionFilters(simulation.FindRejections(node)).Has(filter) {
			names += node.Name
		}
	}
	return names
}

func newPodOnNodeA(name, cpu, spec string, changes ...func(*corev1.Pod)) *corev1.Pod {
	pod := fittest.NewPod(name, cpu, spec)
	pod.Spec.NodeName = "a"
	for _, change := range changes {
		change(pod)
	}
	return pod
}

func setOtherNamespace(pod *corev1.Pod) { pod.Namespace = "other" }
func setTerminating(pod *corev1.Pod)    { pod.DeletionTimestamp = &metav1.Time{} }
func setSucceeded(pod *corev1.Pod)      { pod.Status.Phase = corev1.PodSucceeded }

func hostPortSpec(fields string) string {
	return "containers: [{ports: [{hostPort: 80, " + fields + "}]}]"
}

func spreadByZone(more string) string {
	return `topologySpreadConstraints: [{topologyKey: zone, maxSkew: 1, whenUnsatisfiable: DoNotSchedule, labelSelector: {matchLabels: {app: web}}, ` + more + `}]`
}

func TestSimulationAppliesInterPodFilters(t *testing.T) {
	const podAffinity, podAntiAffinity = "podAffinity", "podAntiAffinity"
	affinity := fittest.FormatAffinity
	for name, c := range map[string]struct {
		spec     string
		other    *corev1.Pod
		filter   fit.Filters
		expected string
	}{
		"exactly enough capacity":      {"", newPodOnNodeA("db", "7", ""), fit.InsufficientCapacity, ""},
		"full":                         {"", newPodOnNodeA("db", "7001m", ""), fit.InsufficientCapacity, "a"},
		"terminating pod counts":       {"", newPodOnNodeA("db", "8", "", setTerminating), fit.InsufficientCapacity, "a"},
		"succeeded pod does not count": {"", newPodOnNodeA("db", "8", "", setSucceeded), fit.InsufficientCapacity, ""},
		"port taken":                   {hostPortSpec("hostIP: 10.0.0.1"), newPodOnNodeA("db", "1", hostPortSpec("")), fit.HostPort, "a"},
		"port on another address":      {hostPortSpec("hostIP: 10.0.0.1"), newPodOnNodeA("db", "1", hostPortSpec("hostIP: 10.0.0.2")), fit.HostPort, ""},
		"port of another protocol":     {hostPortSpec("protocol: UDP"), newPodOnNodeA("db", "1", hostPortSpec("")), fit.HostPort, ""},
		"affinity":                     {affinity(podAffinity, "db", "zone"), newPodOnNodeA("db", "1", ""), fit.PodAffinity, "cd"},
		"affinity, wrong namespace":    {affinity(podAffinity, "db", "zone"), newPodOnNodeA("db", "1", "", setOtherNamespace), fit.PodAffinity, "abcd"},
		"affinity, any namespace":      {affinity(podAffinity, "db", "zone", "namespaceSelector: {}"), newPodOnNodeA("db", "1", "", setOtherNamespace), fit.PodAffinity, "cd"},
		"first pod with self-affinity": {affinity(podAffinity, "web", "zone"), newPodOnNodeA("db", "1", ""), fit.PodAffinity, "d"},
		"anti-affinity":                {affinity(podAntiAffinity, "db", "zone"), newPodOnNodeA("db", "1", ""), fit.PodAntiAffinity, "ab"},
		"mismatchLabelKeys":            {affinity(podAntiAffinity, "web", "zone", "mismatchLabelKeys: [app]"), newPodOnNodeA("web-1", "1", ""), fit.PodAntiAffinity, ""},
		"existing anti-affinity":       {"", newPodOnNodeA("db", "1", affinity(podAntiAffinity, "web", "zone")), fit.ExistingAntiAffinity, "ab"},
		"spread":                       {spreadByZone(""), newPodOnNodeA("web-1", "1", ""), fit.Spread, "abd"},
		"spread, terminating pod":      {spreadByZone(""), newPodOnNodeA("web-1", "1", "", setTerminating), fit.Spread, "d"},
		"spread, selected zone":        {spreadByZone("") + ", nodeSelector: {zone: one}", newPodOnNodeA("web-1", "1", ""), fit.Spread, "d"},
		"spread, too few domains":      {spreadByZone("minDomains: 2") + ", nodeSelector: {zone: one}", newPodOnNodeA("web-1", "1", ""), fit.Spread, "abd"},
	} {
		// A pod that is added twice counts once.
		state := newFourNodeState(c.other, c.other)
		assert.Equal(t, c.expected, listRejectingNodes(fit.NewSimulation(fittest.NewPod("web", "1", c.spec), state), state, c.filter), name)
	}
}

func TestUnlistedPodsLeaveFiltersUnchecked(t *testing.T) {
	state := newFourNodeState(newPodOnNodeA("web-1", "1", ""))
	state.Listed.Clear()

	simulation := fit.NewSimulation(fittest.NewPod("web", "1", fittest.FormatAffinity("podAffinity", "db", "zone")+", "+spreadByZone("")), state)

	assert.Equal(t, "d", listRejectingNodes(simulation, state, fit.PodAffinity|fit.Spread))
	assert.Len(t, simulation.Unchecked, 2)
}

func TestOverlaysApplyInOrder(t *testing.T) {
	state := newFourNodeState(newPodOnNodeA("db", "8", fittest.FormatAffinity("podAntiAffinity", "web", "zone")))
	onC := map[string][]*fit.PlacedPod{"c": state.PodsOn("a")}
	all := func(*fit.PlacedPod) bool { return true }
	for expected, overlaid := range map[string]*fit.ClusterState{
		"ab": state, "abc": state.WithPods(onC), "c": state.WithoutPods(all).WithPods(onC), "": state.WithPods(onC).WithoutPods(all),
	} {
		assert.Equal(t, expected, listRejectingNodes(fit.NewSimulation(fittest.NewPod("web", "1", ""), overlaid), overlaid, fit.ExistingAntiAffinity|fit.InsufficientCapacity))
	}
}

func TestCapacity(t *testing.T) {
	for spec, expected := range map[string]int{
		"":               7,
		hostPortSpec(""): 3,
		spreadByZone(""): 5,
		fittest.FormatAffinity("podAntiAffinity", "web", "zone") + ", nodeSelector: {zone: one}": 1,
	} {
		simulation := fit.NewSimulation(fittest.NewPod("web", "3", spec), newFourNodeState(newPodOnNodeA("db", "3", ""), fittest.NewPod("dns", "0", hostPortSpec("")+", nodeName: d")))
		assert.Equal(t, expected, simulation.PlaceReplicas(100, func(b fit.Filters) bool { return b == 0 }), spec)
	}
}
