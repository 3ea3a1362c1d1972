package verdicts

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"

	"github.com/rollout-guard/rollout-guard/e2e/harness/fixture"
	"github.com/rollout-guard/rollout-guard/e2e/harness/guard"
	"github.com/rollout-guard/rollout-guard/e2e/harness/scenario"
	"github.com/rollout-guard/rollout-guard/e2e/harness/suite"
)

// shortBudgets repeats the guard's flags as annotations, which the commands read too.
var shortBudgets = fixture.Budgets(3*time.Second, 6*time.Second)

// When an update supersedes one whose pod is Pending, the controller can complete setWeight
// and pause before it scales the new ReplicaSet up. The pause is then no evidence of a pod.
func TestSecondBadCanaryIsAborted(t *testing.T) {
	t.Parallel()
	directAbort := fixture.CombineOptions(fixture.NoAnalysis(), fixture.Mode("abort"))
	for name, c := range map[string]struct {
		replicas int32
		options  fixture.Option
		cpuQuota string
	}{
		"2 replicas":             {replicas: 2, options: fixture.PauseAt(50)},
		"2 replicas direct":      {replicas: 2, options: fixture.CombineOptions(fixture.PauseAt(50), directAbort)},
		"2 replicas timed pause": {replicas: 2, options: fixture.PauseFor(50, time.Hour)},
		"2 replicas quota":       {replicas: 2, options: fixture.PauseAt(50), cpuQuota: "2"},
		"4 replicas":             {replicas: 4, options: fixture.PauseAt(25)},
		"4 replicas direct":      {replicas: 4, options: fixture.CombineOptions(fixture.PauseFor(50, time.Hour), directAbort)},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			app := s.NewDeployedApp(t, fixture.Replicas(c.replicas), c.options)
			expectedCause := "InsufficientResources"
			if c.cpuQuota != "" {
				app.SetQuota(c.cpuQuota)
				expectedCause = "QuotaExceeded"
			}
			releaseWithLongBudget(app)

			app.ApplyRelease(fixture.CPU("65"), shortBudgets)

			result := app.RunCLI("wait", fixture.Name, "--timeout=2m")
			require.Equal(t, 1, result.ExitCode, result.Stdout+result.Stderr)
			verdict := app.AwaitAbortVerdict()
			assert.Equal(t, 3, verdict.Revision)
			assert.Equal(t, expectedCause, verdict.Cause)
		})
	}
}

func TestSecondBadCanaryIsAbortedAfterGuardRestart(t *testing.T) {
	t.Parallel()
	app := deployWithDedicatedGuard(t, fixture.Replicas(2), fixture.PauseAt(50))
	releaseWithLongBudget(app)
	app.ApplyRelease(fixture.CPU("65"), fixture.Budgets(longBudget, longBudget))
	app.AwaitVerdict("a finding for revision 3", func(v guard.Verdict) bool { return v.Revision == 3 && v.Cause == "InsufficientResources" })

	require.NoError(t, app.Guard.Restart(t.Context()))
	app.AnnotateRollout("rollout-guard/hopeless-after", "1s")

	app.Timeout = time.Minute
	assert.Equal(t, "InsufficientResources", app.AwaitMetricAbort().Cause)
}

func TestPausedCanaryThatWasScheduledIsNotAborted(t *testing.T) {
	t.Parallel()
	app := deployWithDedicatedGuard(t, fixture.Replicas(2), fixture.PauseAt(50), shortBudgets)
	largeNode := app.AddNode(fixture.LargeNode())
	app.ApplyRelease(fixture.OversizedCPU())
	hash := app.AwaitPaused().Status.CurrentPodHash
	app.AwaitVerdict("a ready canary pod", func(v guard.Verdict) bool { return v.Hash == hash && v.Pods.Ready == 1 })

	evictCanaryFromNode(app, largeNode)

	app.AssertNotAborted(observationPeriod)

	// After the restart, the Scheduled Event of the deleted pod is the only evidence.
	require.NoError(t, app.Guard.Restart(t.Context()))
	app.AwaitWaiting(guard.Hopeless)
	app.AssertNotAborted(observationPeriod)
	assert.Equal(t, guard.Waiting, app.GetVerdict().Status)
}

// evictCanaryFromNode removes node from the pool and deletes the canary's pods, whose replacements are unschedulable.
// It does not delete the node, because that alone would make the fault hopeful.
func evictCanaryFromNode(app *scenario.App, node *corev1.Node) {
	hash := app.GetRollout().Status.CurrentPodHash
	removeFromPool(app, node)
	app.WaitUntil("an unschedulable replacement pod", func() bool {
		// The scheduler can bind a replacement before its cache has the node's new label.
		for _, pod := range app.ListPods(hash) {
			if pod.Spec.NodeName != "" {
				app.Delete(&pod)
			}
		}
		return app.GetVerdict().Cause == "InsufficientResources"
	})
}

// deployWithDedicatedGuard returns a stable App whose web metric calls a guard that the test may restart.
func deployWithDedicatedGuard(t *testing.T, options ...fixture.Option) *scenario.App {
	t.Helper()
	namespace := suite.NewNamespaceName(t)
	env := s.Env
	env.Guard = s.StartGuard(t, guard.Options{Namespace: suite.NewNamespaceName(t), Args: append([]string{"--namespace=" + namespace}, budgetFlags...)})
	app := env.NewApp(t, namespace, options...)
	app.DeployStable()
	return app
}
