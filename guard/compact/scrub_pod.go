package compact

import (
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/rollout-guard/rollout-guard/analysis/safetext"
)

func scrubPod(o *corev1.Pod) *corev1.Pod {
	pod := &corev1.Pod{
		ObjectMeta: ScrubMeta(o),
		Spec:       scrubSpec(&o.Spec),
		Status: corev1.PodStatus{
			Phase: o.Status.Phase, Reason: o.Status.Reason, Message: safetext.Redact(o.Status.Message),
			NominatedNodeName: o.Status.NominatedNodeName, ResourceClaimStatuses: o.Status.ResourceClaimStatuses,
			Conditions:            slices.Clone(o.Status.Conditions),
			InitContainerStatuses: scrubStatuses(o.Status.InitContainerStatuses),
			ContainerStatuses:     scrubStatuses(o.Status.ContainerStatuses),
		},
	}
	RedactAll(pod.Status.Conditions, func(c *corev1.PodCondition) *string { return &c.Message })
	return pod
}

func scrubSpec(o *corev1.PodSpec) corev1.PodSpec {
	spec := corev1.PodSpec{
		NodeName: o.NodeName, SchedulerName: o.SchedulerName, SchedulingGates: o.SchedulingGates, SchedulingGroup: o.SchedulingGroup,
		NodeSelector: o.NodeSelector, Affinity: o.Affinity, Tolerations: o.Tolerations,
		TopologySpreadConstraints: o.TopologySpreadConstraints, Overhead: o.Overhead, Resources: o.Resources,
		InitContainers: scrubContainers(o.InitContainers), Containers: scrubContainers(o.Containers),
		ReadinessGates: o.ReadinessGates, ResourceClaims: o.ResourceClaims, HostNetwork: o.HostNetwork, RestartPolicy: o.RestartPolicy,
	}
	for _, v := range o.Volumes {
		source := corev1.VolumeSource{PersistentVolumeClaim: v.PersistentVolumeClaim, Ephemeral: ZeroIfSet(v.Ephemeral)}
		if v.Image != nil {
			source.Image = &corev1.ImageVolumeSource{Reference: safetext.Redact(v.Image.Reference)}
		}
		if source != (corev1.VolumeSource{}) {
			spec.Volumes = append(spec.Volumes, corev1.Volume{Name: v.Name, VolumeSource: source})
		}
	}
	return spec
}

func scrubProbe(o *corev1.Probe) *corev1.Probe {
	if o == nil {
		return nil
	}
	probe := &corev1.Probe{Exec: ZeroIfSet(o.Exec), TCPSocket: o.TCPSocket, GRPC: o.GRPC, InitialDelaySeconds: o.InitialDelaySeconds}
	if get := o.HTTPGet; get != nil {
		probe.HTTPGet = &corev1.HTTPGetAction{Path: removeQuery(get.Path), Port: get.Port}
	}
	return probe
}

func scrubLifecycle(o *corev1.Lifecycle) *corev1.Lifecycle {
	if o == nil {
		return nil
	}
	return &corev1.Lifecycle{PostStart: ZeroIfSet(o.PostStart)}
}

func scrubContainers(containers []corev1.Container) (scrubbed []corev1.Container) {
	for _, c := range containers {
		scrubbed = append(scrubbed, corev1.Container{
			Name: c.Name, Image: safetext.Redact(c.Image), Resources: c.Resources, Ports: c.Ports, RestartPolicy: c.RestartPolicy,
			ReadinessProbe: scrubProbe(c.ReadinessProbe), StartupProbe: scrubProbe(c.StartupProbe), Lifecycle: scrubLifecycle(c.Lifecycle),
		})
	}
	return scrubbed
}

func scrubStatuses(statuses []corev1.ContainerStatus) (scrubbed []corev1.ContainerStatus) {
	for _, s := range statuses {
		scrubbed = append(scrubbed, corev1.ContainerStatus{
			Name: s.Name, Image: safetext.Redact(s.Image), Ready: s.Ready, Started: s.Started, RestartCount: s.RestartCount,
			State: scrubState(s.State), LastTerminationState: scrubState(s.LastTerminationState),
		})
	}
	return scrubbed
}

func scrubState(original corev1.ContainerState) corev1.ContainerState {
	state := *original.DeepCopy()
	if waiting := state.Waiting; waiting != nil {
		waiting.Message = safetext.Redact(extractWaitingMessage(waiting))
	}
	if terminated := state.Terminated; terminated != nil {
		terminated.Message, terminated.ContainerID = safetext.Redact(extractRuntimeMessage(terminated)), ""
	}
	return state
}
