package tools

import (
	"fmt"
	"math/rand/v2"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/rollout-guard/rollout-guard/e2e/harness/fixture"
)

const (
	zoneKey = corev1.LabelTopologyZone
	gpu     = "example.com/gpu"
)

var (
	zones = []string{"a", "b", "c"}
	apps  = []string{"red", "green", "blue"}
)

// generator builds random nodes and pods from small sets of values, so that they often conflict.
type generator struct{ *rand.Rand }

func (g generator) oneIn(n int) bool { return g.IntN(n) == 0 }

func pick[T any](g generator, choices ...T) T { return choices[g.IntN(len(choices))] }

func (g generator) newNode(name string) *corev1.Node {
	options := []fixture.NodeOption{
		fixture.Allocatable(corev1.ResourceCPU, pick(g, "2", "4", "8")),
		fixture.Allocatable(corev1.ResourceMemory, pick(g, "4Gi", "7800Mi", "16Gi")),
		fixture.Allocatable(corev1.ResourcePods, pick(g, "2", "4", "110", "110")),
		fixture.NodeLabel("disk", pick(g, "ssd", "hdd")),
		fixture.NodeLabel("generation", fmt.Sprint(1+g.IntN(5))),
	}
	if !g.oneIn(8) {
		options = append(options, fixture.NodeLabel(zoneKey, pick(g, zones...)))
	}
	if g.oneIn(4) {
		options = append(options, fixture.Allocatable(gpu, "2"))
	}
	if g.oneIn(3) {
		options = append(options, fixture.NodeTaint("team", pick(g, "x", "y")))
	}
	node := fixture.Node(name, "random", options...)
	if g.oneIn(5) {
		node.Spec.Taints = append(node.Spec.Taints, corev1.Taint{Key: "spot", Effect: corev1.TaintEffectPreferNoSchedule})
	}
	node.Spec.Unschedulable = g.oneIn(8)
	return node
}

func (g generator) newContainer(name string, cpu, memory []string) corev1.Container {
	c := corev1.Container{Name: name, Image: "registry.example/app:1", Resources: corev1.ResourceRequirements{Requests: corev1.ResourceList{
		corev1.ResourceCPU: resource.MustParse(pick(g, cpu...)), corev1.ResourceMemory: resource.MustParse(pick(g, memory...)),
	}}}
	if g.oneIn(4) {
		c.Ports = []corev1.ContainerPort{{
			ContainerPort: 80, HostPort: pick[int32](g, 80, 80, 443), HostIP: pick(g, "", "", "10.0.0.1", "10.0.0.2"),
			Protocol: pick(g, corev1.ProtocolTCP, corev1.ProtocolTCP, corev1.ProtocolUDP),
		}}
	}
	return c
}

// newBoundPod returns a pod that is bound to node, whether or not it fits there.
func (g generator) newBoundPod(name, node string, inOtherNamespace bool) *corev1.Pod {
	pod := &corev1.Pod{
		Name: name, Labels: map[string]string{"app": pick(g, apps...)},
		Spec: corev1.PodSpec{NodeName: node, Containers: []corev1.Container{
			g.newContainer("main", []string{"100m", "500m", "1", "2"}, []string{"256Mi", "1Gi", "3Gi"}),
		}},
	}
	if g.oneIn(5) {
		term := g.newAffinityTerm()
		// explain finds the anti-affinity of a pod in another namespace and on another node only through the
		// scheduler's message, which a gated pod lacks. TestExplainFindsAntiAffinityFromOtherNamespace covers that case.
		if inOtherNamespace {
			term.TopologyKey, term.NamespaceSelector = corev1.LabelHostname, &metav1.LabelSelector{}
		}
		pod.Spec.Affinity = &corev1.Affinity{PodAntiAffinity: &corev1.PodAntiAffinity{RequiredDuringSchedulingIgnoredDuringExecution: []corev1.PodAffinityTerm{term}}}
	}
	return pod
}

func (g generator) newLabelSelector() *metav1.LabelSelector {
	if g.oneIn(4) {
		return &metav1.LabelSelector{MatchExpressions: []metav1.LabelSelectorRequirement{
			{Key: "app", Operator: pick(g, metav1.LabelSelectorOpIn, metav1.LabelSelectorOpNotIn), Values: []string{pick(g, apps...), "absent"}},
		}}
	}
	return &metav1.LabelSelector{MatchLabels: map[string]string{"app": pick(g, apps...)}}
}

func (g generator) newAffinityTerm() corev1.PodAffinityTerm {
	term := corev1.PodAffinityTerm{TopologyKey: pick(g, corev1.LabelHostname, zoneKey), LabelSelector: g.newLabelSelector()}
	if g.oneIn(4) {
		term.NamespaceSelector = pick(g, &metav1.LabelSelector{}, &metav1.LabelSelector{MatchLabels: otherNamespaceLabels})
	}
	return term
}

func (g generator) newNodeRequirement() corev1.NodeSelectorRequirement {
	return pick(g,
		corev1.NodeSelectorRequirement{Key: zoneKey, Operator: pick(g, corev1.NodeSelectorOpIn, corev1.NodeSelectorOpNotIn), Values: []string{pick(g, zones...)}},
		corev1.NodeSelectorRequirement{Key: "generation", Operator: pick(g, corev1.NodeSelectorOpGt, corev1.NodeSelectorOpLt), Values: []string{"3"}},
		corev1.NodeSelectorRequirement{Key: pick(g, zoneKey, "arm"), Operator: pick(g, corev1.NodeSelectorOpExists, corev1.NodeSelectorOpDoesNotExist)})
}

// generateUpToTwo returns 0 to 2 values. Each further value has the probability 1/oneIn.
func generateUpToTwo[T any](g generator, oneIn int, generate func() T) (values []T) {
	for len(values) < 2 && g.oneIn(oneIn) {
		values = append(values, generate())
	}
	return values
}

func (g generator) newPodSpec() corev1.PodSpec {
	spec := corev1.PodSpec{
		Containers: []corev1.Container{g.newContainer("main", []string{"100m", "500m", "1", "1500m", "3", "10"}, []string{"128Mi", "512Mi", "2Gi", "2Gi", "6Gi", "20Gi"})},
		Affinity: &corev1.Affinity{
			PodAffinity:     &corev1.PodAffinity{RequiredDuringSchedulingIgnoredDuringExecution: generateUpToTwo(g, 5, g.newAffinityTerm)},
			PodAntiAffinity: &corev1.PodAntiAffinity{RequiredDuringSchedulingIgnoredDuringExecution: generateUpToTwo(g, 4, g.newAffinityTerm)},
		},
		Tolerations: generateUpToTwo(g, 3, func() corev1.Toleration {
			return pick(g, corev1.Toleration{Key: "team", Value: "x"}, corev1.Toleration{Key: "team", Operator: corev1.TolerationOpExists}, corev1.Toleration{Operator: corev1.TolerationOpExists})
		}),
	}
	if g.oneIn(6) {
		initContainer := g.newContainer("helper", []string{"50m", "1"}, []string{"64Mi", "1Gi"})
		initContainer.Ports, initContainer.RestartPolicy = nil, pick(g, nil, new(corev1.ContainerRestartPolicyAlways))
		spec.InitContainers = []corev1.Container{initContainer}
	}
	if g.oneIn(10) {
		spec.Containers[0].Resources.Limits = corev1.ResourceList{gpu: resource.MustParse(pick(g, "1", "4"))}
	}
	if g.oneIn(4) {
		spec.NodeSelector = pick(g, map[string]string{"disk": "ssd"}, map[string]string{"disk": "nvme"}, map[string]string{"disk": "hdd", zoneKey: "a"})
	}
	if terms := generateUpToTwo(g, 4, func() corev1.NodeSelectorTerm {
		return corev1.NodeSelectorTerm{MatchExpressions: append(generateUpToTwo(g, 3, g.newNodeRequirement), g.newNodeRequirement())}
	}); terms != nil {
		spec.Affinity.NodeAffinity = &corev1.NodeAffinity{RequiredDuringSchedulingIgnoredDuringExecution: &corev1.NodeSelector{NodeSelectorTerms: terms}}
	}
	for _, key := range []string{zoneKey, corev1.LabelHostname} {
		if g.oneIn(5) {
			policy := func() *corev1.NodeInclusionPolicy {
				return pick(g, nil, new(corev1.NodeInclusionPolicyHonor), new(corev1.NodeInclusionPolicyIgnore))
			}
			spec.TopologySpreadConstraints = append(spec.TopologySpreadConstraints, corev1.TopologySpreadConstraint{
				TopologyKey: key, MaxSkew: pick[int32](g, 1, 1, 2), WhenUnsatisfiable: corev1.DoNotSchedule, LabelSelector: g.newLabelSelector(),
				MinDomains: pick(g, nil, nil, new(int32(4))), NodeAffinityPolicy: policy(), NodeTaintsPolicy: policy(),
			})
		}
	}
	if g.oneIn(8) {
		claim := &corev1.PersistentVolumeClaimVolumeSource{ClaimName: pick(g, zones...)}
		spec.Volumes = []corev1.Volume{{Name: "data", PersistentVolumeClaim: claim}}
	}
	return spec
}
