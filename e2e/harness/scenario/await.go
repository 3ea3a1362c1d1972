package scenario

import (
	"cmp"
	"context"
	"slices"
	"strconv"
	"time"

	rolloutsv1 "github.com/argoproj/argo-rollouts/pkg/apis/rollouts/v1alpha1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"

	"github.com/rollout-guard/rollout-guard/e2e/harness/fixture"
	"github.com/rollout-guard/rollout-guard/e2e/harness/guard"
)

// WaitUntil polls until done returns true. After a.Timeout it fails the scenario with description.
func (a *appWaiter) WaitUntil(description string, done func() bool) {
	a.t.Helper()
	if !a.pollUntil(a.Timeout, done) {
		a.t.Fatalf("timed out after %s waiting for %s\n%s", a.Timeout, description, a.Describe())
	}
}

// AssertNever fails the scenario if condition returns true within duration.
func (a *appWaiter) AssertNever(description string, duration time.Duration, condition func() bool) {
	a.t.Helper()
	if a.pollUntil(duration, condition) {
		a.t.Fatalf("unexpected: %s\n%s", description, a.Describe())
	}
}

func (a *appWaiter) pollUntil(duration time.Duration, check func() bool) bool {
	a.t.Helper()
	err := wait.PollUntilContextTimeout(a.t.Context(), cmp.Or(a.PollInterval, 500*time.Millisecond), duration, true, func(context.Context) (bool, error) {
		return check(), nil
	})
	Must(a.t, a.t.Context().Err())
	return err == nil
}

// AwaitRollout waits until the controller has observed the Rollout's latest spec and done returns
// true.
func (a *appWaiter) AwaitRollout(description string, done func(*rolloutsv1.Rollout) bool) (rollout *rolloutsv1.Rollout) {
	a.t.Helper()
	a.WaitUntil(description, func() bool {
		rollout = a.GetRollout()
		return a.isObserved(rollout) && done(rollout)
	})
	return rollout
}

// isObserved reports whether the status reflects the latest spec. observedGeneration can advance
// before currentPodHash, so the current ReplicaSet's image is compared too.
func (a *appWaiter) isObserved(rollout *rolloutsv1.Rollout) bool {
	if rollout.Status.ObservedGeneration != strconv.FormatInt(rollout.Generation, 10) {
		return false
	}
	name := rollout.Name + "-" + rollout.Status.CurrentPodHash
	current, err := a.Cluster.Kube.AppsV1().ReplicaSets(a.Namespace).Get(a.t.Context(), name, metav1.GetOptions{})
	return err == nil && current.Spec.Template.Spec.Containers[0].Image == rollout.Spec.Template.Spec.Containers[0].Image
}

// AwaitHealthy waits until the latest release is stable and available.
func (a *appWaiter) AwaitHealthy() {
	a.t.Helper()
	if a.Kind == fixture.KindRollout {
		a.AwaitRollout("a healthy Rollout", func(r *rolloutsv1.Rollout) bool { return r.Status.Phase == rolloutsv1.RolloutPhaseHealthy })
		return
	}
	a.WaitUntil("a complete "+string(a.Kind), func() bool {
		w := a.getWorkload()
		desired, status := w.Spec.Replicas+w.Status.DesiredNumberScheduled, w.Status
		return status.ObservedGeneration.IntValue() == int(w.Generation) && len(a.ListPods("")) == desired &&
			status.UpdatedReplicas+status.UpdatedNumberScheduled == desired && status.AvailableReplicas+status.NumberAvailable == desired
	})
}

// AwaitPaused waits until the latest release has reached a pause.
func (a *appWaiter) AwaitPaused() *rolloutsv1.Rollout {
	a.t.Helper()
	return a.AwaitRollout("a pause", func(r *rolloutsv1.Rollout) bool { return len(r.Status.PauseConditions) > 0 })
}

// AwaitAborted waits until the controller has acted on an abort of the latest
// release.
func (a *appWaiter) AwaitAborted() *rolloutsv1.Rollout {
	a.t.Helper()
	return a.AwaitRollout("an abort", func(r *rolloutsv1.Rollout) bool { return r.Status.Abort && r.Status.AbortedAt != nil })
}

// AwaitStableReady waits until the stable revision has spec.replicas ready pods.
func (a *appWaiter) AwaitStableReady() {
	a.t.Helper()
	a.WaitUntil("all stable pods to be ready", func() bool {
		r := a.GetRollout()
		return a.CountReadyPods(r.Status.StableRS) == int(*r.Spec.Replicas)
	})
}

// AssertNotAborted fails the scenario if the Rollout is already aborted or is aborted within duration.
func (a *appWaiter) AssertNotAborted(duration time.Duration) {
	a.t.Helper()
	a.AssertNever("an abort", duration, func() bool { return a.GetRollout().Status.Abort })
}

// AwaitUnschedulable waits for a pod with PodScheduled=False and returns it.
func (a *appWaiter) AwaitUnschedulable() (pod corev1.Pod) {
	a.t.Helper()
	a.WaitUntil("an unschedulable pod", func() bool {
		pods := a.ListPods("")
		i := slices.IndexFunc(pods, func(p corev1.Pod) bool { return hasCondition(p, corev1.PodScheduled, corev1.ConditionFalse) })
		if i >= 0 {
			pod = pods[i]
		}
		return i >= 0
	})
	return pod
}

// AwaitVerdict returns the first verdict for which done returns true. It retries while the guard is
// unavailable.
func (a *appWaiter) AwaitVerdict(description string, done func(guard.Verdict) bool) (verdict guard.Verdict) {
	a.t.Helper()
	a.WaitUntil(description, func() bool {
		var err error
		verdict, err = a.fetchVerdict()
		return err == nil && done(verdict)
	})
	return verdict
}

// AwaitStatus returns the first verdict that has the status.
func (a *appWaiter) AwaitStatus(status string) guard.Verdict {
	a.t.Helper()
	return a.AwaitVerdict("the verdict "+status, func(v guard.Verdict) bool { return v.Status == status })
}

// AwaitCondition waits until the GuardStalled condition has status, or is absent if status is "".
func (a *appWaiter) AwaitCondition(status metav1.ConditionStatus) (condition metav1.Condition) {
	a.t.Helper()
	a.WaitUntil("GuardStalled="+string(status), func() bool {
		condition = a.GetStalledCondition()
		return condition.Status == status
	})
	return condition
}
