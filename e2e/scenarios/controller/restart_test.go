package controller

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/rollout-guard/rollout-guard/e2e/harness/fixture"
	"github.com/rollout-guard/rollout-guard/e2e/harness/guard"
	"github.com/rollout-guard/rollout-guard/e2e/harness/kubelet"
	"github.com/rollout-guard/rollout-guard/e2e/harness/scenario"
	"github.com/rollout-guard/rollout-guard/e2e/harness/suite"
)

func TestRestartsDuringSharedOutageAbortNothing(t *testing.T) {
	t.Parallel()
	const (
		rolloutCount, restartCount = 4, 4
		budget                     = 3 * time.Second
	)
	for _, replicaCount := range []int{1, 2} {
		t.Run(fmt.Sprint(replicaCount, " replicas"), func(t *testing.T) {
			t.Parallel()
			options := guard.Options{Namespace: suite.NewNamespaceName(t), Args: []string{"--default-mode=abort", "--doubtful-after=" + budget.String(), "--hopeless-after=2s", "--lease-duration=5s"}}
			apps := make([]*scenario.App, rolloutCount)
			for i := range apps {
				apps[i] = scenario.Env{Cluster: s.Cluster}.NewApp(t, suite.NewNamespaceName(t), fixture.Replicas(1), fixture.KubeletFault(kubelet.Fault{}))
				apps[i].Repository = options.Namespace + ".example/web"
				options.Args = append(options.Args, "--namespace="+apps[i].Namespace)
				apps[i].DeployStable()
			}
			for _, app := range apps {
				s.Cluster.Kubelet.InjectOutage(app.Namespace, kubelet.Fault{Kind: kubelet.ImageUnauthorized, Backoff: time.Second})
				app.ApplyRelease()
			}
			// The guards start last, so that a slow machine cannot end the first budget before the other faults begin.
			for _, app := range apps {
				awaitFailedPullsFor(t, app, budget)
			}
			replicas := make([]*guard.Guard, replicaCount)
			for i := range replicas {
				replicas[i] = s.StartGuard(t, options)
			}

			for i := range restartCount {
				replica := replicas[i%replicaCount]
				require.NoError(t, replica.Stop())
				require.NoError(t, replica.Restart(t.Context()))
				awaitSharedFault(t, replica, apps)
				apps[0].AssertNotAborted(3 * time.Second)
			}

			for _, app := range apps {
				app.AssertNotAborted(0)
			}
			for _, replica := range replicas {
				assert.NotRegexp(t, `"msg":"(stalled|abort confirmed)"`, replica.ReadLog())
			}
		})
	}
}

// awaitFailedPullsFor waits until a series of failed pulls spans more than duration.
func awaitFailedPullsFor(t *testing.T, app *scenario.App, duration time.Duration) {
	t.Helper()
	app.WaitUntil("a failed pull after the budget", func() bool {
		events, err := s.Cluster.Kube.CoreV1().Events(app.Namespace).List(t.Context(), metav1.ListOptions{FieldSelector: "reason=Failed"})
		return err == nil && slices.ContainsFunc(events.Items, func(e corev1.Event) bool {
			return strings.HasPrefix(e.Message, "Failed to pull") && e.LastTimestamp.Sub(e.FirstTimestamp.Time) > duration
		})
	})
}

// awaitSharedFault fails if replica reports a stall before it reports the shared fault of each app.
func awaitSharedFault(t *testing.T, replica *guard.Guard, apps []*scenario.App) {
	t.Helper()
	for _, app := range apps {
		app.Guard = replica
		app.AwaitVerdict("the shared fault", func(v guard.Verdict) bool {
			require.NotEqual(t, guard.Stalled, v.Status, v.Message)
			return strings.Contains(v.Message, "3 other workloads")
		})
	}
}
