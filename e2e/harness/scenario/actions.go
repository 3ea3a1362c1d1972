package scenario

import (
	"fmt"
	"slices"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/rollout-guard/rollout-guard/e2e/harness/fixture"
)

// Promote, PromoteFull, Retry and Abort send the same patches as `kubectl argo rollouts`.

// Promote resumes the Rollout from its pause step.
func (a *appWriter) Promote() {
	a.t.Helper()
	a.PatchRollout(`{"status":{"pauseConditions":null}}`, "status")
}

// PromoteFull skips all remaining steps and analysis.
func (a *appWriter) PromoteFull() {
	a.t.Helper()
	a.PatchRollout(`{"status":{"promoteFull":true}}`, "status")
}

// Retry restarts an aborted update.
func (a *appWriter) Retry() { a.t.Helper(); a.PatchRollout(`{"status":{"abort":false}}`, "status") }

// Abort aborts the update as a user would.
func (a *appWriter) Abort() { a.t.Helper(); a.PatchRollout(`{"status":{"abort":true}}`, "status") }

// PatchRollout sends a merge patch to the Rollout or to its subresource.
func (a *appWriter) PatchRollout(patch string, subresource ...string) {
	a.t.Helper()
	_, err := a.Cluster.Rollouts.ArgoprojV1alpha1().Rollouts(a.Namespace).
		Patch(a.t.Context(), fixture.Name, types.MergePatchType, []byte(patch), metav1.PatchOptions{}, subresource...)
	Must(a.t, err)
}

// FinishJobs waits for running Job pods in the namespace and sets their status.phase to phase.
func (a *appWriter) FinishJobs(phase corev1.PodPhase) {
	a.t.Helper()
	pods := a.Cluster.Kube.CoreV1().Pods(a.Namespace)
	a.WaitUntil("a Job's pod to run", func() bool {
		running, err := pods.List(a.t.Context(), metav1.ListOptions{LabelSelector: batchv1.JobNameLabel, FieldSelector: "status.phase=Running"})
		Must(a.t, err)
		for _, pod := range running.Items {
			_, err = pods.Patch(a.t.Context(), pod.Name, types.MergePatchType, fmt.Appendf(nil, `{"status":{"phase":%q}}`, phase), metav1.PatchOptions{}, "status")
			Must(a.t, err)
		}
		return len(running.Items) > 0
	})
}

// CordonNode marks node unschedulable.
func (a *appWriter) CordonNode(node string) {
	a.t.Helper()
	_, err := a.Cluster.Kube.CoreV1().Nodes().
		Patch(a.t.Context(), node, types.MergePatchType, []byte(`{"spec":{"unschedulable":true}}`), metav1.PatchOptions{})
	Must(a.t, err)
}

// DeleteNode deletes node and the App's pods on it, as in a spot instance interruption.
func (a *appWriter) DeleteNode(node string) {
	a.t.Helper()
	core := a.Cluster.Kube.CoreV1()
	Must(a.t, core.Nodes().Delete(a.t.Context(), node, metav1.DeleteOptions{}))
	// The pod garbage collector would delete them only after a minute.
	onNode := metav1.ListOptions{FieldSelector: "spec.nodeName=" + node}
	Must(a.t, core.Pods(a.Namespace).DeleteCollection(a.t.Context(), *metav1.NewDeleteOptions(0), onNode))
}

// PostAutoscalerEvent waits for an unschedulable pod and posts event for it. Like Cluster Autoscaler,
// it may post nothing for the other pending pods.
func (a *appWriter) PostAutoscalerEvent(event fixture.AutoscalerEvent) {
	a.t.Helper()
	pod := a.AwaitUnschedulable()
	a.Apply(event.BuildForPod(&pod))
}

// AnnotateRollout sets the Rollout's annotation key to value.
func (a *appWriter) AnnotateRollout(key, value string) {
	a.t.Helper()
	a.PatchRollout(fmt.Sprintf(`{"metadata":{"annotations":{%q:%q}}}`, key, value))
}

// TriggerReplicaSetSync annotates each ReplicaSet that has a ReplicaFailure condition, so that its
// controller retries immediately. Otherwise the backoff doubles with each failure, up to 1,000 s.
func (a *appWriter) TriggerReplicaSetSync() {
	a.t.Helper()
	patch := fmt.Appendf(nil, `{"metadata":{"annotations":{"e2e.rollout-guard/sync-requested-at":%q}}}`, time.Now())
	for _, rs := range a.ListReplicaSets() {
		if slices.ContainsFunc(rs.Status.Conditions, func(c appsv1.ReplicaSetCondition) bool { return c.Type == appsv1.ReplicaSetReplicaFailure }) {
			_, err := a.Cluster.Kube.AppsV1().ReplicaSets(a.Namespace).Patch(a.t.Context(), rs.Name, types.MergePatchType, patch, metav1.PatchOptions{})
			Must(a.t, err)
		}
	}
}
