package fit

import (
	"cmp"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	podresource "k8s.io/component-helpers/resource"
	"k8s.io/utils/ptr"
)

// PlacedPod is the part of a scheduled pod that affects other pods' placement.
type PlacedPod struct {
	Namespace, Name string
	Labels          labels.Set
	Requests        Resources
	Priority        int32
	// Terminating is set if the pod has a deletionTimestamp. Its requests still count.
	Terminating bool
	// NodeBound is set for a DaemonSet's pod or a static pod, which cannot move to another node.
	NodeBound bool

	ports             []hostPort
	antiAffinityTerms []affinityTerm
	claims            []string
}

func newPlacedPod(pod *corev1.Pod) *PlacedPod {
	owner := ptr.Deref(metav1.GetControllerOfNoCopy(pod), metav1.OwnerReference{})
	placed := &PlacedPod{
		Namespace: pod.Namespace, Name: pod.Name, Labels: pod.Labels,
		// During an in-place resize, the larger of the spec's and the status's requests counts.
		Requests:    NewResources(podresource.PodRequests(pod, podresource.PodResourcesOptions{UseStatusResources: true})),
		Priority:    ptr.Deref(pod.Spec.Priority, 0),
		Terminating: pod.DeletionTimestamp != nil,
		NodeBound:   owner.Kind == "DaemonSet" || owner.Kind == "Node",
		ports:       listHostPorts(pod),
		claims:      ListClaimNames(pod),
	}
	if a := pod.Spec.Affinity; a != nil && a.PodAntiAffinity != nil {
		placed.antiAffinityTerms = newAffinityTerms(pod, a.PodAntiAffinity.RequiredDuringSchedulingIgnoredDuringExecution)
	}
	return placed
}

// String returns "namespace/name".
func (p *PlacedPod) String() string { return p.Namespace + "/" + p.Name }

// SumRequests sums the requests of pods for the resource name. For "pods" it returns their count.
func SumRequests(pods []*PlacedPod, name corev1.ResourceName) Amount {
	if name == corev1.ResourcePods {
		return Amount{name, int64(len(pods))}
	}
	total := Amount{Name: name}
	for _, pod := range pods {
		total.Value += pod.Requests.Get(name).Value
	}
	return total
}

type hostPort struct {
	address  string
	protocol corev1.Protocol
	number   int32
}

const anyAddress = "0.0.0.0"

// listHostPorts ignores init containers other than sidecars, as the scheduler does.
func listHostPorts(pod *corev1.Pod) (ports []hostPort) {
	for i, c := range slices.Concat(pod.Spec.InitContainers, pod.Spec.Containers) {
		for _, p := range c.Ports {
			if p.HostPort > 0 && (i >= len(pod.Spec.InitContainers) || IsSidecar(&c)) {
				ports = append(ports, hostPort{cmp.Or(p.HostIP, anyAddress), cmp.Or(p.Protocol, corev1.ProtocolTCP), p.HostPort})
			}
		}
	}
	return ports
}

func (p hostPort) String() string { return fmt.Sprintf("%d/%s", p.number, p.protocol) }

func (p *PlacedPod) usesHostPort(requested hostPort) bool {
	return slices.ContainsFunc(p.ports, func(used hostPort) bool {
		return used.number == requested.number && used.protocol == requested.protocol &&
			(used.address == requested.address || used.address == anyAddress || requested.address == anyAddress)
	})
}

// IsSidecar reports whether the init container c has restartPolicy Always.
func IsSidecar(c *corev1.Container) bool {
	return ptr.Deref(c.RestartPolicy, "") == corev1.ContainerRestartPolicyAlways
}
