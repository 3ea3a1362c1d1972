package scenario

import (
	"slices"
	"sync/atomic"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apimachinery/pkg/watch"

	"github.com/rollout-guard/rollout-guard/e2e/harness/fixture"
)

// PauseMarkerAnnotation is the annotation that the guard sets on a Deployment that it pauses.
const PauseMarkerAnnotation = "rollout-guard/pause"

// PatchDeployment sends a merge patch with the field manager kubectl.
func (a *appWriter) PatchDeployment(patch string) {
	a.t.Helper()
	_, err := a.Cluster.Kube.AppsV1().Deployments(a.Namespace).
		Patch(a.t.Context(), fixture.Name, types.MergePatchType, []byte(patch), metav1.PatchOptions{FieldManager: "kubectl"})
	Must(a.t, err)
}

// IsRestoredTo reports whether the Deployment is paused and all its pods are available and run the
// image tag.
func (a *appReader) IsRestoredTo(tag string) bool {
	a.t.Helper()
	d := a.GetDeployment()
	return d.Spec.Paused && !slices.ContainsFunc(a.ListReplicaSets(), func(rs appsv1.ReplicaSet) bool {
		var desired int32
		if rs.Spec.Template.Spec.Containers[0].Image == a.Repository+":"+tag {
			desired = *d.Spec.Replicas
		}
		return *rs.Spec.Replicas != desired || rs.Status.Replicas != desired || rs.Status.AvailableReplicas != desired
	})
}

// AwaitRestoredTo waits until IsRestoredTo(tag) returns true.
func (a *appWaiter) AwaitRestoredTo(tag string) {
	a.t.Helper()
	a.WaitUntil("a paused Deployment with all pods available on tag "+tag, func() bool { return a.IsRestoredTo(tag) })
}

// WatchReadyPodCount returns the current number of ready pods, and a function that returns the minimum
// since this call.
func (a *appReader) WatchReadyPodCount() (current int, getMinimum func() int) {
	a.t.Helper()
	pods, options := a.Cluster.Kube.CoreV1().Pods(a.Namespace), metav1.ListOptions{LabelSelector: "app=" + fixture.Name}
	list, err := pods.List(a.t.Context(), options)
	Must(a.t, err)
	options.ResourceVersion = list.ResourceVersion
	watcher, err := pods.Watch(a.t.Context(), options)
	Must(a.t, err)

	readyPods := sets.New[string]()
	updateReadySet := func(pod *corev1.Pod, exists bool) {
		if readyPods.Delete(pod.Name); exists && pod.DeletionTimestamp == nil && IsPodReady(*pod) {
			readyPods.Insert(pod.Name)
		}
	}
	for _, pod := range list.Items {
		updateReadySet(&pod, true)
	}
	var minimum atomic.Int64
	current = readyPods.Len()
	minimum.Store(int64(current))
	go func() {
		for event := range watcher.ResultChan() {
			if pod, isPod := event.Object.(*corev1.Pod); isPod {
				updateReadySet(pod, event.Type != watch.Deleted)
				minimum.Store(min(minimum.Load(), int64(readyPods.Len())))
			}
		}
	}()
	return current, func() int { return int(minimum.Load()) }
}
