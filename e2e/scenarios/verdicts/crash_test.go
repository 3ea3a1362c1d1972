package verdicts

import (
	"testing"
	"time"

	rolloutsv1 "github.com/argoproj/argo-rollouts/pkg/apis/rollouts/v1alpha1"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rollout-guard/rollout-guard/e2e/harness/fixture"
	"github.com/rollout-guard/rollout-guard/e2e/harness/guard"
	"github.com/rollout-guard/rollout-guard/e2e/harness/kubelet"
)

// readyBetweenCrashes pods are ready for 3 s before each crash. Both budgets exceed the pauses.
var readyBetweenCrashes = fixture.CombineOptions(
	fixture.KubeletFault(kubelet.Fault{Kind: kubelet.Crash, RunDuration: 3 * time.Second, ReadyWhileRunning: true}),
	fixture.Budgets(time.Minute, 2*time.Minute))

func TestCrashingCanaryIsNeverPromoted(t *testing.T) {
	t.Parallel()
	var shortPauses []rolloutsv1.CanaryStep
	for _, weight := range []int32{10, 50, 90} {
		shortPauses = append(shortPauses, fixture.Rollout(fixture.PauseFor(weight, 8*time.Second)).Spec.Strategy.Canary.Steps...)
	}
	for name, c := range map[string]struct{ app, release fixture.Option }{
		"a timed pause": {fixture.CombineOptions(), fixture.PauseFor(25, 30*time.Second)},
		"short pauses":  {fixture.Replicas(10), fixture.Steps(shortPauses...)},
		"a blue-green": {fixture.CombineOptions(fixture.BlueGreen(), fixture.Mode("abort")), func(r *rolloutsv1.Rollout) {
			r.Spec.Strategy.BlueGreen.AutoPromotionSeconds = 30
		}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			app := s.NewDeployedApp(t, c.app)
			stable := app.GetRollout().Status.StableRS

			app.ApplyRelease(readyBetweenCrashes, c.release)

			end := app.AwaitRollout("an abort or a promotion", func(r *rolloutsv1.Rollout) bool { return r.Status.Abort || r.Status.StableRS != stable })
			require.Equal(t, stable, end.Status.StableRS)
			assert.Equal(t, "CrashLoop", app.AwaitAbortVerdict().Cause)
			app.AwaitStableReady()
		})
	}
}

func TestPromotedCrashingRevisionStalls(t *testing.T) {
	t.Parallel()
	// Use one pod with long runs: a promotion needs all pods ready at once, which several crashing pods may never be.
	app := s.NewDeployedApp(t, fixture.NoAnalysis(), fixture.Replicas(1))

	app.ApplyRelease(fixture.Steps(), fixture.Budgets(time.Second, 10*time.Second),
		fixture.KubeletFault(kubelet.Fault{Kind: kubelet.Crash, RunDuration: 12 * time.Second, ReadyWhileRunning: true, Backoff: time.Second}))

	verdict := app.AwaitVerdict("a stall after the promotion", func(v guard.Verdict) bool { return v.AbortWithheld == "NoUpdateInProgress" })
	assert.Contains(t, verdict.Findings[0].Remedy, "`kubectl argo rollouts undo web -n "+app.Namespace+"`")
}
