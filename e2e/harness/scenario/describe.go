package scenario

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/rollout-guard/rollout-guard/e2e/harness/fixture"
)

// Describe returns diagnostics for a failure message: the Rollout, ReplicaSets, Events, verdict and
// logs. It omits each section whose read fails.
func (a *appReader) Describe() string {
	// The test's context is already cancelled during cleanup.
	ctx, cancel := context.WithTimeout(context.WithoutCancel(a.t.Context()), 10*time.Second)
	defer cancel()
	var out strings.Builder
	fmt.Fprintf(&out, "--- namespace %s at %s\n", a.Namespace, time.Now().UTC().Format(time.TimeOnly))

	if rollout, err := a.Cluster.Rollouts.ArgoprojV1alpha1().Rollouts(a.Namespace).Get(ctx, fixture.Name, metav1.GetOptions{}); err == nil {
		status := rollout.Status
		fmt.Fprintf(&out, "--- Rollout: %s, current %s, stable %s, abort %t: %s\n", status.Phase, status.CurrentPodHash, status.StableRS, status.Abort, status.Message)
		for _, c := range status.Conditions {
			fmt.Fprintf(&out, "%s %s=%s %s: %s\n", c.LastUpdateTime.UTC().Format(time.TimeOnly), c.Type, c.Status, c.Reason, c.Message)
		}
	}
	if sets, err := a.Cluster.Kube.AppsV1().ReplicaSets(a.Namespace).List(ctx, metav1.ListOptions{}); err == nil {
		for _, rs := range sets.Items {
			fmt.Fprintf(&out, "--- ReplicaSet %s of %s: %d of %d available\n", rs.Name, rs.Spec.Template.Spec.Containers[0].Image, rs.Status.AvailableReplicas, *rs.Spec.Replicas)
		}
	}
	if events, err := a.Cluster.Kube.CoreV1().Events(a.Namespace).List(ctx, metav1.ListOptions{}); err == nil {
		out.WriteString("--- events\n")
		slices.SortStableFunc(events.Items, func(x, y corev1.Event) int { return getEventTime(x).Compare(getEventTime(y)) })
		for _, e := range events.Items[max(0, len(events.Items)-12):] {
			fmt.Fprintf(&out, "%s %s %s: %s\n", getEventTime(e).UTC().Format(time.TimeOnly), e.InvolvedObject.Name, e.Reason, e.Message)
		}
	}
	if a.Guard != nil {
		if verdict, err := a.Guard.GetVerdict(ctx, a.Namespace, string(a.Kind), fixture.Name); err == nil {
			fmt.Fprintf(&out, "--- verdict\n%+v\n", verdict)
		}
		fmt.Fprintf(&out, "--- guard's log\n%s", a.Guard.TailLog(10, a.Namespace))
	}
	return out.String() + a.Cluster.DescribeExitedPrograms()
}

// getEventTime returns the time of the last occurrence of event, which can be long before its
// creationTimestamp.
func getEventTime(event corev1.Event) time.Time {
	if event.LastTimestamp.IsZero() {
		return event.EventTime.Time
	}
	return event.LastTimestamp.Time
}
