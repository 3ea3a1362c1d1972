// Package deployments tests the abort of a Deployment. Each test starts a dedicated guard.
package deployments

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/rollout-guard/rollout-guard/e2e/harness/cluster"
	"github.com/rollout-guard/rollout-guard/e2e/harness/fixture"
	"github.com/rollout-guard/rollout-guard/e2e/harness/guard"
	"github.com/rollout-guard/rollout-guard/e2e/harness/scenario"
	"github.com/rollout-guard/rollout-guard/e2e/harness/suite"
)

var s suite.Suite

func TestMain(m *testing.M) { s.Main(m, cluster.Options{}, nil) }

// newStableApp returns a Deployment in mode abort that is available on tag 1, without a guard.
func newStableApp(t *testing.T, options ...fixture.Option) *scenario.App {
	t.Helper()
	app := s.NewTestApp(t, fixture.Mode("abort"), fixture.CombineOptions(options...))
	app.Kind = fixture.KindDeployment
	app.DeployStable()
	// The next release's timestamps must be later than stable's, and their resolution is 1 s.
	app.AssertNever("a pause", time.Second, func() bool { return app.GetDeployment().Spec.Paused })
	return app
}

// startGuard sets app.Guard to a new guard. It has its own namespace, so it does not wait for a killed guard's Lease.
func startGuard(t *testing.T, app *scenario.App, kubeconfig string) {
	t.Helper()
	app.Guard = s.StartGuard(t, guard.Options{
		Namespace: suite.NewNamespaceName(t), Kubeconfig: kubeconfig,
		Args: []string{"--abort-deployments", "--hopeless-after=2s", "--doubtful-after=4s", "--namespace=" + app.Namespace},
	})
}

func newGuardedApp(t *testing.T, options ...fixture.Option) *scenario.App {
	t.Helper()
	app := newStableApp(t, options...)
	startGuard(t, app, "")
	return app
}

// newAbortedApp returns a Deployment whose tag 2 is unschedulable, and that the guard has restored to tag 1.
func newAbortedApp(t *testing.T, options ...fixture.Option) *scenario.App {
	t.Helper()
	app := newGuardedApp(t, options...)
	app.ApplyRelease(fixture.OversizedCPU())
	app.AwaitRestoredTo("1")
	return app
}

// assertWithheld waits until abortWithheld is reason, and checks that the guard writes no pause marker.
func assertWithheld(t *testing.T, app *scenario.App, reason string) {
	t.Helper()
	app.AwaitVerdict("a stall withheld as "+reason, func(v guard.Verdict) bool { return v.AbortWithheld == reason })
	app.AssertNever("a pause marker", 2*time.Second, func() bool { return app.GetDeployment().Annotations[scenario.PauseMarkerAnnotation] != "" })
	assert.False(t, app.GetVerdict().Abort)
}

var strategies = map[string]fixture.Option{"rolling": fixture.CombineOptions(), "recreate": fixture.Recreate()}
