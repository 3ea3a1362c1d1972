package verdicts

import (
	"fmt"
	"testing"
	"time"

	rolloutsv1 "github.com/argoproj/argo-rollouts/pkg/apis/rollouts/v1alpha1"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/rollout-guard/rollout-guard/e2e/harness/fixture"
	"github.com/rollout-guard/rollout-guard/e2e/harness/guard"
	"github.com/rollout-guard/rollout-guard/e2e/harness/scenario"
)

// requireWithheld checks that a stalled Rollout is not aborted, and that abortWithheld is
// reason. Callers use mode abort, so that nothing else prevents the abort.
func requireWithheld(t *testing.T, app *scenario.App, reason string) {
	t.Helper()
	verdict := app.AwaitVerdict("an abort withheld for "+reason, func(v guard.Verdict) bool {
		app.AssertNotAborted(0)
		return v.Status == guard.Stalled && v.AbortWithheld == reason
	})
	require.False(t, verdict.Abort)
	app.AssertNotAborted(8 * time.Second)
	require.Empty(t, app.ListEvents("RolloutAborted"))
}

func TestWithheldOnFirstDeploy(t *testing.T) {
	t.Parallel()
	app := s.NewTestApp(t, fixture.Mode("abort"))

	app.ApplyRelease(fixture.OversizedCPU())

	requireWithheld(t, app, "NoUpdateInProgress")
	assert.Equal(t, "InsufficientResources", app.AwaitCondition(metav1.ConditionTrue).Reason)
}

func TestWithheldWhenReplicaSetIsRejected(t *testing.T) {
	t.Parallel()
	app := s.NewDeployedApp(t, fixture.Mode("abort"))

	app.ApplyRelease(fixture.MutatePodSpec(func(p *corev1.PodSpec) {
		// The Rollouts controller accepts this template, and this API server rejects it.
		p.Containers[0].SecurityContext = &corev1.SecurityContext{Privileged: new(true)}
	}))

	requireWithheld(t, app, "NoUpdateInProgress")
	assert.Regexp(t, fmt.Sprintf(`^\[generation %d\] AdmissionDenied: `, app.GetRollout().Generation), app.AwaitCondition(metav1.ConditionTrue).Message)
}

func TestWithheldUnderPromoteFull(t *testing.T) {
	t.Parallel()
	app := s.NewDeployedApp(t, fixture.Mode("abort"))
	_, expireBudget := releaseWithLongBudget(app)

	app.PromoteFull()
	expireBudget()

	requireWithheld(t, app, "OperatorOverride")
	// The controller clears status.abort under promoteFull, so a guard that set it again would
	// cause a write loop.
	version, changed := "", time.Now()
	app.WaitUntil("five seconds without a write", func() bool {
		if now := app.GetRollout().ResourceVersion; now != version {
			version, changed = now, time.Now()
		}
		return time.Since(changed) > 5*time.Second
	})
	assert.Empty(t, app.ListEvents("GuardAborted"))
}

func TestWithheldWhileManuallyPaused(t *testing.T) {
	t.Parallel()
	app := s.NewDeployedApp(t, fixture.Mode("abort"))
	_, expireBudget := releaseWithLongBudget(app)

	app.PatchRollout(`{"spec":{"paused":true}}`)
	expireBudget()

	requireWithheld(t, app, "OperatorOverride")
}

func TestWithheldWhileRollingBack(t *testing.T) {
	t.Parallel()
	app := s.NewTestApp(t, fixture.Mode("abort"))
	retired := fixture.Node(app.Namespace+"-retired", app.Namespace+"-retired")
	app.Apply(retired)
	first := app.ApplyRelease(fixture.OnPool(retired.Name), fixture.Budgets(longBudget, longBudget))
	app.AwaitHealthy()
	// The ReplicaSets' creation timestamps must differ, and their resolution is 1 s.
	app.AssertNotAborted(time.Second)
	app.DeployStable()
	removeFromPool(app, retired)

	app.Apply(first)
	app.AnnotateRollout("rollout-guard/hopeless-after", "1s")

	requireWithheld(t, app, "RollingBack")
}

func TestWithheldWhenStableIsUnavailable(t *testing.T) {
	t.Parallel()
	app := s.NewTestApp(t, fixture.Mode("abort"), fixture.OversizedCPU())
	app.ApplyRelease()
	app.AwaitStatus(guard.Stalled)

	app.ApplyRelease()

	requireWithheld(t, app, "StableUnavailable")
}

func TestWithheldWhenStableLacksCapacity(t *testing.T) {
	t.Parallel()
	app := s.NewDeployedApp(t, fixture.Mode("abort"), fixture.IstioHosts(), func(r *rolloutsv1.Rollout) {
		r.Spec.Strategy.Canary.DynamicStableScale = true
	})

	exceedPoolCapacity(t, app)

	requireWithheld(t, app, "StableUnavailable")
}

func TestWithheldByAnnotation(t *testing.T) {
	t.Parallel()
	for name, value := range map[string]func(guard.Verdict) string{
		"mode":            func(guard.Verdict) string { return "off" },
		"never-abort-for": func(v guard.Verdict) string { return "ImagePull, " + v.Cause },
		"skip-hash":       func(v guard.Verdict) string { return v.Hash },
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			app := s.NewDeployedApp(t, fixture.Mode("abort"))
			verdict, expireBudget := releaseWithLongBudget(app)

			app.AnnotateRollout("rollout-guard/"+name, value(verdict))
			expireBudget()

			requireWithheld(t, app, "Disabled")
		})
	}
}
