package verdicts

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/rollout-guard/rollout-guard/e2e/harness/fixture"
	"github.com/rollout-guard/rollout-guard/e2e/harness/guard"
	"github.com/rollout-guard/rollout-guard/e2e/harness/scenario"
)

func TestPodSecurityRestrictedDuringPause(t *testing.T) {
	t.Parallel()
	app := s.NewDeployedApp(t, fixture.Replicas(20), fixture.Mode("abort"))
	app.ApplyRelease(fixture.PauseAt(80))
	hash := app.AwaitPaused().Status.CurrentPodHash
	denyPodCreation(app)

	app.Delete(&app.ListPods(hash)[0])

	app.AwaitVerdict("the cause AdmissionDenied", func(v guard.Verdict) bool { return v.Cause == "AdmissionDenied" })
	app.AssertNotAborted(observationPeriod)
	assert.Equal(t, 19, app.CountReadyPods(""))

	// After the pause the update stalls, but stable's pods would be denied too.
	app.PatchRollout(`{"spec":{"progressDeadlineSeconds":10}}`)
	app.Promote()
	requireWithheld(t, app, "StableUnavailable")
}

func TestResumeResetsBudget(t *testing.T) {
	t.Parallel()
	const budget = 12 * time.Second
	app := s.NewDeployedApp(t, fixture.Mode("abort"))
	releaseWithLongBudget(app)
	app.PatchRollout(`{"spec":{"paused":true}}`)
	app.AnnotateRollout("rollout-guard/hopeless-after", budget.String())
	app.AwaitStatus(guard.Stalled)

	resumed := time.Now()
	app.PatchRollout(`{"spec":{"paused":false}}`)

	assert.GreaterOrEqual(t, app.AwaitAborted().Status.AbortedAt.Sub(resumed), budget-2*time.Second)
}

// The ReplicaSet controller retries after about 20 s and 41 s. The 32 s budget expires between the two.
func TestAdmissionRuleRelaxedDuringBackOff(t *testing.T) {
	t.Parallel()
	limitsQuota := fixture.CPUQuota("9")
	limitsQuota.Spec.Hard[corev1.ResourceLimitsCPU] = resource.MustParse("9")
	for name, c := range map[string]struct {
		addRule, relaxRule func(*scenario.App)
		release            fixture.Option
	}{
		"limit range": {
			func(app *scenario.App) { app.Apply(fixture.CPULimitRange("2")) },
			func(app *scenario.App) { app.Apply(fixture.CPULimitRange("8")) }, fixture.CPULimit("4"),
		},
		"pod security": {
			func(app *scenario.App) { app.EnforcePodSecurity("baseline") },
			func(app *scenario.App) { app.EnforcePodSecurity("privileged") }, fixture.HostPID(),
		},
		"quota rule": {
			func(app *scenario.App) { app.ApplyQuota(limitsQuota) },
			func(app *scenario.App) { app.SetQuota("9") }, fixture.CombineOptions(),
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			app := s.NewTestApp(t, fixture.Mode("abort"), fixture.Budgets(32*time.Second, time.Minute))
			app.DeployStable(fixture.CPULimit("1"))
			c.addRule(app)
			app.ApplyRelease(c.release)
			since := app.AwaitWaiting(guard.Hopeless).Since
			app.AssertNotAborted(time.Until(since.Add(25 * time.Second)))

			c.relaxRule(app)

			app.AssertNotAborted(time.Until(since.Add(38 * time.Second)))
			app.AwaitPausedWithoutAbort()
		})
	}
}

func TestPausedCanaryScaledUpFromZero(t *testing.T) {
	t.Parallel()
	app := s.NewDeployedApp(t, fixture.Replicas(0))
	app.ApplyRelease(fixture.OversizedCPU())
	app.AwaitPaused()
	app.AssertNotAborted(2 * time.Second) // Timestamps have a resolution of 1 s.

	app.PatchRollout(`{"spec":{"replicas":4}}`)

	assert.Equal(t, "InsufficientResources", app.AwaitAbortVerdict().Cause)
}

// No step plugin is installed, so the test assigns the Rollout to a controller instance
// that does not exist, and patches it to the plugin step.
func TestCanaryLosesNodeAtPluginStep(t *testing.T) {
	t.Parallel()
	app := s.NewDeployedApp(t, fixture.Mode("abort"))
	large := app.AddNode(fixture.LargeNode())
	app.ApplyRelease(fixture.OversizedCPU())
	app.AwaitPaused()
	app.PatchRollout(`{"metadata":{"labels":{"argo-rollouts.argoproj.io/controller-instance-id":"absent"}}}`)
	app.AssertNotAborted(2 * time.Second)
	app.PatchRollout(`{"spec":{"strategy":{"canary":{"steps":[{"setWeight":25},{"plugin":{"name":"example/soak"}}]}}}}`)
	app.PatchRollout(fmt.Sprintf(`{"status":{"pauseConditions":null,"controllerPause":null,"conditions":null,"observedGeneration":"%d"}}`, app.GetRollout().Generation), "status")

	evictCanaryFromNode(app, large)

	app.AwaitWaiting(guard.Hopeless)
	app.AssertNotAborted(observationPeriod)
}

func TestQuotaUsageCausesNoWrite(t *testing.T) {
	t.Parallel()
	app := s.NewDeployedApp(t, fixture.NoAnalysis())
	app.SetQuota("2")
	app.ApplyRelease(fixture.CPU("1900m"))
	before := app.AwaitCondition(metav1.ConditionTrue)

	app.Apply(fixture.UnrelatedPod("batch", app.Namespace, "50m"))

	app.AssertNever("a changed condition", 5*time.Second, func() bool { return app.GetStalledCondition() != before })
}
