//go:build kubelet

package kubelet

import (
	"testing"
	"time"

	rolloutsv1 "github.com/argoproj/argo-rollouts/pkg/apis/rollouts/v1alpha1"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rollout-guard/rollout-guard/e2e/harness/fixture"
	"github.com/rollout-guard/rollout-guard/e2e/harness/guard"
)

// The Rollout equals the shipped example without its readiness probe.
func TestCrashingCanaryIsAbortedBeforePauseEnds(t *testing.T) {
	t.Parallel()
	app, _ := newApp(t)
	app.DeployStable()
	stable := app.GetRollout().Status.StableRS

	app.ApplyRelease(fixture.PauseFor(25, time.Minute), fixture.ShellCommand("sleep 8; exit 1"))

	end := app.AwaitRollout("an abort or a promotion", func(r *rolloutsv1.Rollout) bool { return r.Status.Abort || r.Status.StableRS != stable })
	require.Equal(t, stable, end.Status.StableRS)
	assert.Equal(t, "CrashLoop", app.AwaitMetricAbort().Cause)
	app.AwaitStableReady()
}

func TestCheckFailsOnPromotedCrashingRevision(t *testing.T) {
	t.Parallel()
	app, _ := newApp(t, fixture.NoAnalysis(), fixture.Replicas(2))
	app.DeployStable()

	app.ApplyRelease(fixture.Steps(), fixture.ShellCommand("sleep 8; exit 1"))

	app.Timeout = 2 * time.Minute
	app.AwaitStatus(guard.Stalled)
	result := app.RunCLI("check", fixture.Name)
	assert.Equal(t, 1, result.ExitCode)
	assert.Contains(t, result.Stdout, "kubectl argo rollouts undo")
}
