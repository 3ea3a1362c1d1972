package kubelet

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	typedcorev1 "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/tools/record"
)

// podWorker simulates the lifecycle of one pod. The fault applies to its first container.
type podWorker struct {
	Fault
	pod      *corev1.Pod
	pods     typedcorev1.PodInterface
	recorder record.EventRecorder
	boundAt  metav1.Time
	// container is the state of the first container.
	container          corev1.ContainerStatus
	readinessGateUnmet bool
}

// runLifecycle returns when the pod has reached its final state or ctx is cancelled.
func (w *podWorker) runLifecycle(ctx context.Context, o *outage) {
	templateFault := w.Fault
	select {
	case <-o.started:
		w.simulateFault(ctx, o.Fault)
	default:
	}
	w.simulateFault(ctx, templateFault)
	w.becomeReady(ctx)
	select {
	case <-ctx.Done():
	case <-o.started:
		if w.Fault = o.Fault; w.Kind == Crash && w.isFaultActive(ctx) {
			w.simulateFault(ctx, o.Fault)
			w.Fault = templateFault
			w.becomeReady(ctx)
		}
	}
}

// simulateFault returns at the first retry after fault has resolved.
func (w *podWorker) simulateFault(ctx context.Context, fault Fault) {
	switch w.Fault = fault; w.Kind {
	case "", ReadinessGateUnmet:
	case Crash, PostStartHookFailure:
		w.simulateCrashLoop(ctx, "Error", map[Kind]int32{Crash: 1, PostStartHookFailure: 137}[w.Kind])
	case OutOfMemory:
		w.simulateCrashLoop(ctx, "OOMKilled", 137)
	case NotReady, Migration:
		w.failProbes(ctx, w.isFaultActive)
	default:
		w.failToStart(ctx, startFailures[w.Kind])
	}
}

func (w *podWorker) becomeReady(ctx context.Context) {
	if ready := time.Now().Add(w.StartupDelay); w.StartupDelay > 0 {
		w.failProbes(ctx, func(ctx context.Context) bool { return ctx.Err() == nil && time.Now().Before(ready) })
	}
	if w.readinessGateUnmet = w.Kind == ReadinessGateUnmet; w.readinessGateUnmet {
		for w.setRunning(ctx, true); w.isFaultActive(ctx); {
			sleep(ctx, time.Second)
		}
		w.readinessGateUnmet = false
	}
	w.setRunning(ctx, true)
}

func (w *podWorker) isFaultActive(ctx context.Context) bool {
	return ctx.Err() == nil && (w.ResolvesAfter == 0 || time.Since(w.boundAt.Time) < w.ResolvesAfter) && (w.ResolvesAt.IsZero() || time.Now().Before(w.ResolvesAt))
}

func (w *podWorker) initialBackoff() time.Duration { return cmp.Or(w.Backoff, 10*time.Second) }

// syncPeriod is the kubelet's resync interval for a failing pod, including jitter.
func (w *podWorker) syncPeriod() time.Duration { return w.initialBackoff() * 5 / 4 }

// computeBackoff returns the retry delay after failureCount earlier failures.
func (w *podWorker) computeBackoff(failureCount int32) time.Duration {
	return min(w.initialBackoff()<<min(failureCount, 10), 5*time.Minute)
}

// waitForBackoff returns at the first sync after delay, and calls report at each earlier sync.
func (w *podWorker) waitForBackoff(ctx context.Context, delay time.Duration, report func()) {
	for end := time.Now().Add(delay); ctx.Err() == nil && time.Now().Before(end); sleep(ctx, w.syncPeriod()) {
		report()
	}
}

func (w *podWorker) simulateCrashLoop(ctx context.Context, reason string, exitCode int32) {
	name := w.pod.Spec.Containers[0].Name
	for w.isFaultActive(ctx) && (w.CrashCount == 0 || w.container.RestartCount < w.CrashCount) {
		w.setRunning(ctx, w.ReadyWhileRunning)
		started := w.container.State.Running.StartedAt
		sleep(ctx, cmp.Or(w.RunDuration, time.Second))
		if w.Kind == PostStartHookFailure {
			w.recordWarning("FailedPostStartHook", "PostStartHook failed")
		}
		terminated := corev1.ContainerState{Terminated: &corev1.ContainerStateTerminated{
			Reason: reason, ExitCode: exitCode, Message: w.TerminationMessage, StartedAt: started, FinishedAt: metav1.Now(),
		}}
		w.container.State, w.container.Ready = terminated, false
		w.updateStatus(ctx)

		w.container.LastTerminationState = terminated
		// The first restart is immediate.
		if restarts := w.container.RestartCount; restarts > 0 {
			delay := w.computeBackoff(restarts - 1)
			w.setWaiting(ctx, "CrashLoopBackOff", fmt.Sprintf("back-off %s restarting failed container=%s pod=%s", delay, name, w.formatPodName()))
			w.waitForBackoff(ctx, delay, func() {
				w.recordWarning("BackOff", fmt.Sprintf("Back-off restarting failed container %s in pod %s", name, w.formatPodName()))
			})
		}
		w.container.RestartCount++
	}
}

func (w *podWorker) failProbes(ctx context.Context, shouldFail func(context.Context) bool) {
	w.setRunning(ctx, false)
	for probe := 0; shouldFail(ctx); probe++ {
		if probe%10 == 0 {
			w.recordWarning("Unhealthy", fmt.Sprint("Readiness probe failed: HTTP probe failed with statuscode: ", cmp.Or(w.ProbeStatusCode, http.StatusServiceUnavailable)))
		}
		sleep(ctx, time.Second)
	}
}

// finishDeletion removes a terminating pod after TerminationDelay.
func (w *podWorker) finishDeletion(ctx context.Context) {
	sleep(ctx, w.TerminationDelay)
	retryWrite(ctx, func() error {
		// A conflict means that a pod with another UID has the same name.
		options := metav1.DeleteOptions{GracePeriodSeconds: new(int64), Preconditions: metav1.NewUIDPreconditions(string(w.pod.UID))}
		if err := w.pods.Delete(ctx, w.pod.Name, options); !apierrors.IsConflict(err) {
			return err
		}
		return nil
	})
}

func (w *podWorker) formatPodName() string {
	return fmt.Sprintf("%s_%s(%s)", w.pod.Name, w.pod.Namespace, w.pod.UID)
}

func sleep(ctx context.Context, duration time.Duration) {
	select {
	case <-ctx.Done():
	case <-time.After(duration):
	}
}
