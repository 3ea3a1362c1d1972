package file

import (
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/rollout-guard/rollout-guard/guard/kinds"
)

// listTimestamps omits those that can be in the future, such as deletionTimestamp.
func listTimestamps(object runtime.Object) (times []metav1.Time) {
	if o, is := object.(metav1.Object); is {
		times = append(times, o.GetCreationTimestamp())
	}
	if workload, is := kinds.Wrap(object); is {
		times = append(times, metav1.NewTime(workload.Compact().StatusChanged))
	}
	switch o := object.(type) {
	case *appsv1.ReplicaSet:
		for _, c := range o.Status.Conditions {
			times = append(times, c.LastTransitionTime)
		}
	case *corev1.Node:
		for _, c := range o.Status.Conditions {
			times = append(times, c.LastTransitionTime, c.LastHeartbeatTime)
		}
	case *corev1.Event:
		times = append(times, o.LastTimestamp, metav1.Time(o.EventTime))
		if o.Series != nil {
			times = append(times, metav1.Time(o.Series.LastObservedTime))
		}
	case *corev1.Pod:
		times = append(times, listPodTimestamps(o)...)
	}
	return times
}

func listPodTimestamps(pod *corev1.Pod) (times []metav1.Time) {
	for _, c := range pod.Status.Conditions {
		times = append(times, c.LastTransitionTime)
	}
	for _, s := range slices.Concat(pod.Status.InitContainerStatuses, pod.Status.ContainerStatuses) {
		for _, state := range []corev1.ContainerState{s.State, s.LastTerminationState} {
			if state.Running != nil {
				times = append(times, state.Running.StartedAt)
			} else if state.Terminated != nil {
				times = append(times, state.Terminated.FinishedAt)
			}
		}
	}
	return times
}
