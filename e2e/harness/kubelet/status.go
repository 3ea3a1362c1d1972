package kubelet

import (
	"context"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

func (w *podWorker) setRunning(ctx context.Context, ready bool) {
	if w.container.State.Running == nil {
		w.container.State = corev1.ContainerState{Running: &corev1.ContainerStateRunning{StartedAt: metav1.Now()}}
	}
	w.container.Ready = ready
	w.updateStatus(ctx)
}

func (w *podWorker) setWaiting(ctx context.Context, reason, message string) {
	w.container.State = corev1.ContainerState{Waiting: &corev1.ContainerStateWaiting{Reason: reason, Message: message}}
	w.updateStatus(ctx)
}

func (w *podWorker) updateStatus(ctx context.Context) {
	container := w.container
	container.Name, container.Image = w.pod.Spec.Containers[0].Name, w.pod.Spec.Containers[0].Image
	container.Started = new(container.State.Running != nil)
	phase := corev1.PodRunning
	if container.State.Waiting != nil && container.LastTerminationState.Terminated == nil {
		phase = corev1.PodPending
	}
	hasSandbox := container.State.Waiting == nil || container.State.Waiting.Reason != "ContainerCreating"

	retryWrite(ctx, func() error {
		pod, err := w.pods.Get(ctx, w.pod.Name, metav1.GetOptions{})
		if err != nil {
			return err
		}
		pod.Status.Phase, pod.Status.StartTime = phase, &w.boundAt
		pod.Status.ContainerStatuses = []corev1.ContainerStatus{container}
		setCondition(pod, corev1.PodReadyToStartContainers, hasSandbox)
		setCondition(pod, corev1.PodInitialized, true)
		if w.readinessGateUnmet {
			setCondition(pod, corev1.ContainersReady, container.Ready)
			setCondition(pod, corev1.PodReady, false)
		} else {
			SetReady(pod, container.Ready)
		}
		for _, gate := range pod.Spec.ReadinessGates {
			if container.Ready && !w.readinessGateUnmet {
				setCondition(pod, gate.ConditionType, true)
			}
		}
		_, err = w.pods.UpdateStatus(ctx, pod, metav1.UpdateOptions{})
		return err
	})
}

// SetReady sets the container statuses and readiness conditions of pod to ready.
func SetReady(pod *corev1.Pod, ready bool) {
	for i := range pod.Status.ContainerStatuses {
		pod.Status.ContainerStatuses[i].Ready = ready
	}
	setCondition(pod, corev1.ContainersReady, ready)
	setCondition(pod, corev1.PodReady, ready)
}

func setCondition(pod *corev1.Pod, kind corev1.PodConditionType, isTrue bool) {
	condition := corev1.PodCondition{Type: kind, Status: corev1.ConditionTrue, LastTransitionTime: metav1.Now()}
	if !isTrue {
		condition.Status = corev1.ConditionFalse
		if kind == corev1.PodReady && len(pod.Status.ContainerStatuses) > 0 && pod.Status.ContainerStatuses[0].Ready {
			condition.Reason = "ReadinessGatesNotReady"
		} else if kind == corev1.ContainersReady || kind == corev1.PodReady {
			condition.Reason = "ContainersNotReady"
			condition.Message = "containers with unready status: [" + pod.Spec.Containers[0].Name + "]"
		}
	}
	conditions := pod.Status.Conditions
	switch i := slices.IndexFunc(conditions, func(c corev1.PodCondition) bool { return c.Type == kind }); {
	case i < 0:
		pod.Status.Conditions = append(pod.Status.Conditions, condition)
	case conditions[i].Status != condition.Status:
		conditions[i] = condition
	}
}

// recordWarning records a Warning Event for the first container.
func (w *podWorker) recordWarning(reason, message string) {
	w.recordEvent(corev1.EventTypeWarning, w.containerPath(), reason, message)
}

func (w *podWorker) recordNormal(reason, message string) {
	w.recordEvent(corev1.EventTypeNormal, w.containerPath(), reason, message)
}

func (w *podWorker) containerPath() string {
	return "spec.containers{" + w.pod.Spec.Containers[0].Name + "}"
}

func (w *podWorker) recordPodWarning(reason, message string) {
	w.recordEvent(corev1.EventTypeWarning, "", reason, message)
}

func (w *podWorker) recordEvent(eventType, fieldPath, reason, message string) {
	w.recorder.Event(&corev1.ObjectReference{
		APIVersion: "v1", Kind: "Pod", Namespace: w.pod.Namespace, Name: w.pod.Name, UID: w.pod.UID, FieldPath: fieldPath,
	}, eventType, reason, message)
}

// retryWrite retries write until it succeeds, returns NotFound or ctx is cancelled, as a kubelet does.
func retryWrite(ctx context.Context, write func() error) {
	for ctx.Err() == nil {
		if err := write(); err == nil || apierrors.IsNotFound(err) {
			return
		}
		sleep(ctx, 200*time.Millisecond)
	}
}
