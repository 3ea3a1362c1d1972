package compact

import (
	"fmt"
	"slices"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"

	"github.com/rollout-guard/rollout-guard/analysis/fit"
	"github.com/rollout-guard/rollout-guard/analysis/model"
)

// Pod compacts a pod.
func Pod(p *corev1.Pod) *model.Pod {
	pod := &model.Pod{
		Name: p.Name, UID: p.UID, Node: Intern(p.Spec.NodeName), Hash: Intern(p.Labels[appsv1.ControllerRevisionHashLabelKey]),
		Created: p.CreationTimestamp.Time, Terminating: p.DeletionTimestamp != nil, HasRun: hasRun(p),
	}
	switch {
	case p.Status.Phase == corev1.PodFailed || p.Status.Phase == corev1.PodSucceeded:
		pod.Termination = &model.Termination{Message: p.Status.Message, At: findEndTime(p)}
		return pod
	case pod.Node == "":
		pod.Pending = compactPending(p)
	default:
		pod.Bound = pod.Created
		pod.Containers = slices.Concat(
			compactContainers(p.Spec.InitContainers, p.Status.InitContainerStatuses, true),
			compactContainers(p.Spec.Containers, p.Status.ContainerStatuses, false))
		attributeImageVolumeErrors(pod.Containers, p.Spec.Volumes)
		for i := range pod.Containers {
			pod.Containers[i].Sidecars = findSidecars(p, &pod.Containers[i])
		}
		pod.Started = findStartTime(p)
		pod.Starting = len(pod.Containers) == 0 && p.Status.Phase == corev1.PodPending && !pod.HasRun
	}
	for _, c := range p.Status.Conditions {
		applyPodCondition(pod, c)
	}
	// A run-to-completion pod turns unready when a container terminates, which is no fault.
	if RunsToCompletion(p) {
		pod.Ready = pod.Ready || slices.ContainsFunc(p.Status.ContainerStatuses, func(s corev1.ContainerStatus) bool { return s.State.Terminated != nil })
	}
	if pod.Pending == nil && !pod.Ready {
		pod.Unready = compactUnready(p)
	}
	return pod
}

// RunsToCompletion reports whether p runs to completion, as a Job's pod does.
func RunsToCompletion(p *corev1.Pod) bool {
	return p.Spec.RestartPolicy == corev1.RestartPolicyNever || p.Spec.RestartPolicy == corev1.RestartPolicyOnFailure
}

func applyPodCondition(pod *model.Pod, c corev1.PodCondition) {
	isTrue, changed := c.Status == corev1.ConditionTrue, c.LastTransitionTime.Time
	switch {
	case c.Type == corev1.PodReady:
		pod.Ready, pod.ReadyChanged = isTrue, changed
	case c.Type == corev1.PodInitialized && isTrue:
		pod.Initialized = changed
	case c.Type == corev1.DisruptionTarget && isTrue:
		pod.Terminating = true
	case c.Type == corev1.PodScheduled && isTrue && changed.After(pod.Created):
		pod.Bound = changed
	case c.Type == corev1.PodScheduled && !isTrue && pod.Pending != nil:
		pod.Pending.Refusal = Condition(c.Status, c.Reason, c.Message, c.LastTransitionTime, c.LastTransitionTime)
	}
}

func compactPending(p *corev1.Pod) *model.Pending {
	pending := &model.Pending{
		Requirements: fit.NewRequirements(p), Claims: fit.ListClaimNames(p),
		Scheduler: p.Spec.SchedulerName, Nominated: p.Status.NominatedNodeName != "", HasDevices: len(p.Spec.ResourceClaims) > 0,
	}
	if group := p.Spec.SchedulingGroup; group != nil {
		pending.SchedulingGroup = ptr.Deref(group.PodGroupName, "")
	}
	pending.PinnedNode = pending.Requirements.TargetNode()
	for _, gate := range p.Spec.SchedulingGates {
		pending.Gates = append(pending.Gates, gate.Name)
	}
	for _, claim := range p.Spec.ResourceClaims {
		isCreated := slices.ContainsFunc(p.Status.ResourceClaimStatuses, func(s corev1.PodResourceClaimStatus) bool { return s.Name == claim.Name })
		if name := claim.ResourceClaimName; name != nil {
			pending.DeviceClaims = append(pending.DeviceClaims, fmt.Sprintf("ResourceClaim %q", *name))
		} else if !isCreated {
			pending.DeviceClaims = append(pending.DeviceClaims, fmt.Sprintf("ResourceClaimTemplate %q", ptr.Deref(claim.ResourceClaimTemplateName, "")))
		}
	}
	return pending
}

func hasRun(p *corev1.Pod) bool {
	started := func(s corev1.ContainerStatus) bool {
		return s.State.Running != nil || s.State.Terminated != nil || s.RestartCount > 0
	}
	return slices.ContainsFunc(p.Status.InitContainerStatuses, started) || slices.ContainsFunc(p.Status.ContainerStatuses, started)
}

// findStartTime returns the latest container start; zero unless every container is on its first run.
func findStartTime(p *corev1.Pod) (at time.Time) {
	for _, s := range p.Status.ContainerStatuses {
		if s.State.Running == nil || s.RestartCount > 0 {
			return time.Time{}
		}
		at = model.Latest(at, s.State.Running.StartedAt.Time)
	}
	return at
}

// findEndTime returns the latest timestamp in p's status.
func findEndTime(p *corev1.Pod) time.Time {
	at := p.CreationTimestamp.Time
	for _, c := range p.Status.Conditions {
		at = model.Latest(at, c.LastTransitionTime.Time)
	}
	for _, s := range p.Status.ContainerStatuses {
		if ended := s.State.Terminated; ended != nil {
			at = model.Latest(at, ended.FinishedAt.Time)
		}
	}
	return at
}
