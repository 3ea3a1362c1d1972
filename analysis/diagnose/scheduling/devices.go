package scheduling

import (
	"regexp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/rollout-guard/rollout-guard/analysis/fit"
	"github.com/rollout-guard/rollout-guard/analysis/model"
)

// ListDeviceClassResources returns the extended resources that p gets from a DeviceClass: those that no node's
// allocatable has and that the scheduler does not report as insufficient.
func ListDeviceClassResources(p *model.Pending, cluster *model.Cluster) (names []corev1.ResourceName) {
	for _, request := range p.Requirements.Requests {
		isOffered := func(node *model.Node) bool { return node.Allocatable.Get(request.Name).Value > 0 }
		if isExtended(request.Name) && p.Refusal.Present && !strings.Contains(p.Refusal.Message, "Insufficient "+string(request.Name)) &&
			!slices.ContainsFunc(cluster.Nodes, isOffered) {
			names = append(names, request.Name)
		}
	}
	return names
}

func isExtended(name corev1.ResourceName) bool { return strings.Contains(string(name), "/") }

// needsDevices reports whether p has a ResourceClaim, or an extended resource that a DeviceClass may provide.
func needsDevices(p *model.Pending) bool {
	return p.HasDevices || slices.ContainsFunc(p.Requirements.Requests, func(request fit.Amount) bool { return isExtended(request.Name) })
}

// acceleratorLabel matches the label keys that clouds and device operators set on nodes with an accelerator.
var acceleratorLabel = regexp.MustCompile(`(?i)gpu|accelerator|nvidia|neuron|habana|\btpu\b`)

// IsDiagnosticLabel reports whether the node label key affects a diagnosis even if no pod selects by it.
func IsDiagnosticLabel(key string) bool {
	return acceleratorLabel.MatchString(key) || model.IsKarpenterLabel(key)
}

// mayRegisterDevices reports whether node lacks only an extended resource and appears intended to
// provide it. A node is ready before its device plugin is.
func (n *candidates) mayRegisterDevices(node *model.Node) bool {
	for _, request := range n.requirements.Requests {
		if !node.Allocatable.Satisfies(request) && (!isExtended(request.Name) || node.Allocatable.Get(request.Name).Value > 0) {
			return false
		}
	}
	for key := range node.Labels {
		_, selected := n.requirements.NodeSelector[key]
		if selected && key != corev1.LabelOSStable && key != corev1.LabelArchStable || acceleratorLabel.MatchString(key) {
			return true
		}
	}
	// The node is a candidate, so it matches the pod's affinity and the pod tolerates its taints.
	return n.requirements.Affinity != nil || slices.ContainsFunc(node.Spec.Taints, func(t corev1.Taint) bool { return !fit.IsTransientTaint(t.Key) })
}
