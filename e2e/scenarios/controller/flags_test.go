package controller

import (
	"testing"
	"time"

	rolloutsv1 "github.com/argoproj/argo-rollouts/pkg/apis/rollouts/v1alpha1"
	"github.com/stretchr/testify/assert"

	"github.com/rollout-guard/rollout-guard/e2e/harness/fixture"
	"github.com/rollout-guard/rollout-guard/e2e/harness/guard"
)

func TestDefaultSettingsAbortThroughTheWebMetric(t *testing.T) {
	t.Parallel()
	app := deployWithGuard(t)

	app.ApplyRelease(fixture.OversizedCPU())

	waiting := app.AwaitWaiting(guard.Hopeless)
	assert.Equal(t, 15*time.Second, waiting.StallsAt.Sub(waiting.Since))
	assert.False(t, waiting.Abort)
	aborted := app.AwaitAborted()
	assert.Contains(t, aborted.Status.Message, `Metric "rollout-guard" assessed Failed`)
	app.AwaitStableReady()
	app.WaitUntil("the abort to be counted", func() bool {
		return readMetric(t, app.Guard, "rollout_guard_aborts_total", "via=metric") == 1
	})
}

func TestShortWaitCausesNoWrite(t *testing.T) {
	t.Parallel()
	app := deployWithGuard(t, "--hopeless-after=5m", "--doubtful-after=5m")

	app.ApplyRelease(fixture.OversizedCPU())
	app.AwaitWaiting(guard.Hopeless)
	app.AddNode(fixture.LargeNode())
	app.AwaitPausedWithoutAbort()
	app.AwaitStatus(guard.OK)

	assert.Equal(t, 1, readMetric(t, app.Guard, "rollout_guard_leader"), "only a leader would write")
	assert.Zero(t, readMetric(t, app.Guard, "rollout_guard_api_requests_total", "method=patch"))
	assert.Positive(t, readMetric(t, app.Guard, "rollout_guard_api_requests_total", "method=get"))
	assert.Empty(t, app.ListEvents("GuardWaiting"))
	assert.Empty(t, app.ListEvents("GuardRecovered"))
}

func TestSuspendBlocksAbortsUntilRemoved(t *testing.T) {
	t.Parallel()
	app := deployWithGuard(t, "--default-mode=abort")
	app.Apply(fixture.Namespace(app.Guard.Namespace, map[string]string{"rollout-guard/suspend": "true"}))

	app.ApplyRelease(fixture.OversizedCPU())

	assert.Equal(t, "Disabled", app.AwaitStatus(guard.Stalled).AbortWithheld)
	app.AssertNotAborted(7 * time.Second)
	app.Apply(fixture.Namespace(app.Guard.Namespace, nil))
	app.AwaitAborted()
}

func TestAutoscalerFlagOverridesDetection(t *testing.T) {
	t.Parallel()
	app := deployWithGuard(t, "--autoscaler=present", "--default-mode=abort", "--hopeless-after=2s", "--doubtful-after=2s")

	app.ApplyRelease(fixture.OversizedCPU())

	app.AwaitWaiting(guard.Hopeful)
	app.AssertNotAborted(6 * time.Second)
}

func TestDeploymentsFlagDisablesWatch(t *testing.T) {
	t.Parallel()
	app := deployWithGuard(t, "--deployments=false")
	app.Kind = fixture.KindDeployment

	app.DeployStable(func(r *rolloutsv1.Rollout) {
		// A different selector, so that it does not match the pods of the Rollout with the same name.
		r.Spec.Selector.MatchLabels["app"], r.Spec.Template.Labels["app"] = "other", "other"
	})

	assert.Equal(t, guard.Unknown, app.GetVerdict().Status)
}
