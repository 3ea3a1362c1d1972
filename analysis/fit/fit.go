// Package fit evaluates the scheduler's filters for a pod on a node, for the verdict, explain and preflight.
// Requirements.Check needs only the pod and the node. A Simulation adds the filters
// that depend on other pods and on volumes, and returns the details of each rejection.
package fit

import (
	"iter"
	"slices"

	"github.com/go-logr/logr"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	podresource "k8s.io/component-helpers/resource"
	scheduling "k8s.io/component-helpers/scheduling/corev1"
	"k8s.io/component-helpers/scheduling/corev1/nodeaffinity"
	"k8s.io/utils/ptr"
)

// Filters is the set of filters that reject a pod on one node.
type Filters uint16

// The filters that depend only on the pod and the node.
const (
	// Selector: the node's labels do not match nodeSelector or required affinity.
	Selector Filters = 1 << iota
	// Taint: the node has a permanent taint that the pod does not tolerate.
	Taint
	// Size: a request exceeds the node's allocatable.
	Size
	// Unavailable: the node is cordoned, unhealthy, booting or being removed.
	Unavailable
)

// The filters that only a Simulation applies.
const (
	// InsufficientCapacity: a request exceeds what the node's other pods leave unrequested.
	InsufficientCapacity Filters = Unavailable << (iota + 1)
	// PodCount: the node is at its pod limit.
	PodCount
	// HostPort: another pod uses the host port.
	HostPort
	// PodAffinity: no pod in the node's domain matches the pod's affinity.
	PodAffinity
	// PodAntiAffinity: a pod in the node's domain matches the pod's anti-affinity.
	PodAntiAffinity
	// Repelled: the anti-affinity of a pod in the node's domain matches this pod.
	ExistingAntiAffinity
	// Spread: the node's domain would exceed maxSkew, or the node lacks the topology key.
	Spread
	// VolumeZone: one of the pod's volumes is not accessible from the node.
	VolumeZone
)

// Has reports whether any of the given filters is in the set.
func (f Filters) Has(filters Filters) bool { return f&filters != 0 }

// Requirements are a pod's constraints on a node.
type Requirements struct {
	NodeSelector map[string]string
	Affinity     *corev1.NodeSelector // the required terms only
	Tolerations  []corev1.Toleration
	Requests     Resources // with init containers, sidecars and overhead

	required nodeaffinity.RequiredNodeAffinity
}

// NewRequirements extracts the requirements of pod, and keeps no reference to pod itself.
func NewRequirements(pod *corev1.Pod) *Requirements {
	r := &Requirements{
		NodeSelector: pod.Spec.NodeSelector,
		Tolerations:  pod.Spec.Tolerations,
		Requests:     NewResources(podresource.PodRequests(pod, podresource.PodResourcesOptions{})),
		required:     nodeaffinity.GetRequiredNodeAffinity(pod),
	}
	if a := pod.Spec.Affinity; a != nil && a.NodeAffinity != nil {
		r.Affinity = a.NodeAffinity.RequiredDuringSchedulingIgnoredDuringExecution
	}
	return r
}

// Node is the part of a node that the filters read.
type Node struct {
	// Node has only the name, labels and taints, in the type that component-helpers takes.
	*corev1.Node
	Allocatable Resources
}

// NewNode converts node. It adds the taint for spec.unschedulable, which the node controller adds only after a delay.
func NewNode(node *corev1.Node) Node {
	taints, cordon := node.Spec.Taints, corev1.Taint{Key: corev1.TaintNodeUnschedulable, Effect: corev1.TaintEffectNoSchedule}
	if node.Spec.Unschedulable && !slices.ContainsFunc(taints, func(t corev1.Taint) bool { return t.MatchTaint(&cordon) }) {
		taints = append(slices.Clip(taints), cordon)
	}
	return Node{
		Node: &corev1.Node{
			Name: node.Name, Labels: node.Labels,
			Spec: corev1.NodeSpec{Taints: taints},
		},
		Allocatable: NewResources(node.Status.Allocatable),
	}
}

// Check returns every filter that rejects the pod on node if it is empty. The scheduler stops at the first.
func (r *Requirements) Check(node Node) Filters {
	var filters Filters
	// A term that does not parse matches nothing, as in the scheduler.
	if matches, _ := r.required.Match(node.Node); !matches {
		filters |= Selector
	}
	for taint := range r.UntoleratedTaints(node) {
		filters |= classifyTaint(taint)
	}
	if !node.Allocatable.SatisfiesAll(r.Requests) {
		filters |= Size
	}
	return filters
}

// UntoleratedTaints yields the NoSchedule and NoExecute taints of node that the pod does not tolerate.
func (r *Requirements) UntoleratedTaints(node Node) iter.Seq[*corev1.Taint] {
	// The API server admits Lt and Gt tolerations only if the feature is enabled.
	const comparisonOperators = true
	return func(yield func(*corev1.Taint) bool) {
		for i := range node.Spec.Taints {
			taint := &node.Spec.Taints[i]
			blocks := taint.Effect != corev1.TaintEffectPreferNoSchedule &&
				!scheduling.TolerationsTolerateTaint(logr.Discard(), r.Tolerations, taint, comparisonOperators)
			if blocks && !yield(taint) {
				return
			}
		}
	}
}

// WithoutResources returns the requirements without the requests for the resources in names.
func (r *Requirements) WithoutResources(names []corev1.ResourceName) *Requirements {
	if len(names) == 0 {
		return r
	}
	rest := *r
	rest.Requests = slices.DeleteFunc(slices.Clone(r.Requests), func(requested Amount) bool { return slices.Contains(names, requested.Name) })
	return &rest
}

// TargetNode returns the only node that the affinity selects by metadata.name, as for a DaemonSet's pod, or "".
func (r *Requirements) TargetNode() (node string) {
	for _, term := range ptr.Deref(r.Affinity, corev1.NodeSelector{}).NodeSelectorTerms {
		byName := slices.IndexFunc(term.MatchFields, func(field corev1.NodeSelectorRequirement) bool {
			return field.Key == metav1.ObjectNameField && field.Operator == corev1.NodeSelectorOpIn && len(field.Values) == 1
		})
		if byName < 0 || node != "" && node != term.MatchFields[byName].Values[0] {
			return ""
		}
		node = term.MatchFields[byName].Values[0]
	}
	return node
}
