package verdicts

import (
	"testing"
	"time"

	rolloutsv1 "github.com/argoproj/argo-rollouts/pkg/apis/rollouts/v1alpha1"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/rollout-guard/rollout-guard/e2e/harness/fixture"
)

func TestDirectAbort(t *testing.T) {
	t.Parallel()
	for name, options := range map[string][]fixture.Option{
		"no template":        {fixture.NoAnalysis(), fixture.Mode("abort")},
		"blue-green preview": {fixture.BlueGreen(), fixture.Mode("abort")},
		"istio subsets":      {fixture.IstioSubsets(), fixture.NoAnalysis(), fixture.Mode("abort")},
		// The controller ignores the failed metric, so the guard sets status.abort.
		"istio subsets in mode observe": {fixture.IstioSubsets()},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			app := s.NewDeployedApp(t, options...)

			app.ApplyRelease(fixture.OversizedCPU())

			assert.Equal(t, "InsufficientResources", app.AwaitAbortVerdict().Cause)
			app.AwaitStableReady()
		})
	}
}

func TestModeIsInheritedFromNamespace(t *testing.T) {
	t.Parallel()
	app := s.NewDeployedApp(t, fixture.NoAnalysis())
	app.Apply(fixture.Namespace(app.Namespace, map[string]string{"rollout-guard/mode": "abort"}))

	app.ApplyRelease(fixture.OversizedCPU())

	app.AwaitAborted()
	app.WaitUntil("a GuardAborted Event", func() bool { return len(app.ListEvents("GuardAborted")) == 1 })
}

func TestObserveOnlyReports(t *testing.T) {
	t.Parallel()
	for name, option := range map[string]fixture.Option{
		"no template": fixture.NoAnalysis(),
		"dry run": func(r *rolloutsv1.Rollout) {
			r.Spec.Strategy.Canary.Analysis.DryRun = []rolloutsv1.DryRun{{MetricName: "rollout-guard"}}
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			app := s.NewDeployedApp(t, option)

			app.ApplyRelease(fixture.OversizedCPU())

			assert.Equal(t, "InsufficientResources", app.AwaitCondition(metav1.ConditionTrue).Reason)
			// The duration covers a failed measurement and a subsequent direct abort.
			app.AssertNotAborted(observationPeriod + 5*time.Second)
			assert.True(t, app.GetVerdict().Abort)
			events := app.ListEvents("GuardStalled")
			require.Len(t, events, 1)
			assert.EqualValues(t, 1, events[0].Count)

			app.AddNode(fixture.LargeNode())
			app.AwaitCondition("")
			app.WaitUntil("a GuardRecovered Event", func() bool { return len(app.ListEvents("GuardRecovered")) == 1 })
		})
	}
}

func TestWaitingConditionIsDebounced(t *testing.T) {
	t.Parallel()
	app := s.NewDeployedApp(t)
	verdict, _ := releaseWithLongBudget(app)

	condition := app.AwaitCondition(metav1.ConditionFalse)

	assert.Equal(t, "InsufficientResources", condition.Reason)
	app.WaitUntil("a GuardWaiting Event", func() bool { return len(app.ListEvents("GuardWaiting")) == 1 })
	// The threshold is 30 s. Timestamps have a resolution of 1 s, and the guard only
	// estimates the API server's clock.
	assert.GreaterOrEqual(t, app.ListEvents("GuardWaiting")[0].CreationTimestamp.Sub(verdict.Since), 29*time.Second)
}

func TestRemovedConditionIsRestored(t *testing.T) {
	t.Parallel()
	app := s.NewDeployedApp(t, fixture.NoAnalysis())
	app.ApplyRelease(fixture.OversizedCPU())
	before := app.AwaitCondition(metav1.ConditionTrue)

	app.PatchRollout(`{"status":{"conditions":null}}`, "status")

	assert.Equal(t, before.Reason, app.AwaitCondition(metav1.ConditionTrue).Reason)
}

func TestModeOffRemovesTheCondition(t *testing.T) {
	t.Parallel()
	app := s.NewDeployedApp(t, fixture.NoAnalysis())
	app.ApplyRelease(fixture.OversizedCPU())
	app.AwaitCondition(metav1.ConditionTrue)

	app.AnnotateRollout("rollout-guard/mode", "off")

	app.AwaitCondition("")
	assert.False(t, app.GetVerdict().Abort)
}
