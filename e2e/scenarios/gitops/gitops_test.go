// Package gitops tests releases that the real Argo CD syncs.
package gitops

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"

	"github.com/rollout-guard/rollout-guard/e2e/harness/argocd"
	"github.com/rollout-guard/rollout-guard/e2e/harness/cluster"
	"github.com/rollout-guard/rollout-guard/e2e/harness/fixture"
	"github.com/rollout-guard/rollout-guard/e2e/harness/guard"
	"github.com/rollout-guard/rollout-guard/e2e/harness/scenario"
	"github.com/rollout-guard/rollout-guard/e2e/harness/suite"
)

var s suite.Suite

func TestMain(m *testing.M) {
	s.Main(m, cluster.Options{}, &guard.Options{Args: []string{"--abort-deployments"}})
}

func TestArgoCD(t *testing.T) {
	stop, err := argocd.Start(t.Context(), s.Cluster)
	require.NoError(t, err)
	t.Cleanup(stop)

	for name, runTest := range map[string]func(*testing.T, *scenario.App, *argocd.Application){
		"unschedulable commit": testUnschedulableCommit,
		"rolling Deployment":   newStalledDeploymentTest(fixture.CombineOptions()),
		"Recreate":             newStalledDeploymentTest(fixture.Recreate()),
		"first deploy":         testFirstDeploy,
		"refused ReplicaSet":   testRejectedReplicaSet,
		"wait for a node":      testWaitForNode,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			app := s.NewTestApp(t)
			runTest(t, app, argocd.NewApplication(t, app))
		})
	}
}

func testUnschedulableCommit(t *testing.T, app *scenario.App, application *argocd.Application) {
	application.Commit(app.BuildNextRelease())
	application.AwaitHealth("Healthy", "")

	committedAt := time.Now()
	application.Commit(app.BuildNextRelease(fixture.OversizedCPU()))
	degraded := application.AwaitHealth("Degraded", "Aborted: ")
	t.Logf("aborted and Degraded %s after the commit", time.Since(committedAt).Round(100*time.Millisecond))
	assert.Contains(t, degraded.Resources[0].Health.Message, "InsufficientResources")
	app.AwaitAborted()
	app.AwaitStableReady()

	assertStatusUnchanged(app, application, degraded)

	application.Commit(app.BuildNextRelease(fixture.Steps()))
	assert.Len(t, application.AwaitHealth("Healthy", "").History, 3)
	app.AwaitHealthy()
}

// assertStatusUnchanged observes the Application for several self-heal attempts, the first of which is after 2 s.
func assertStatusUnchanged(app *scenario.App, application *argocd.Application, before argocd.Status) {
	app.AssertNever("another sync, or a change of state", 15*time.Second, func() bool {
		current := application.GetStatus()
		return current.OperationState != before.OperationState || current.Sync != before.Sync || current.Health != before.Health
	})
}

func newStalledDeploymentTest(strategy fixture.Option) func(*testing.T, *scenario.App, *argocd.Application) {
	return func(t *testing.T, app *scenario.App, application *argocd.Application) {
		app.Kind = fixture.KindDeployment
		commitNextRelease := func(change ...fixture.Option) {
			application.Commit(app.BuildNextRelease(strategy, fixture.Mode("abort"), fixture.CombineOptions(change...)))
		}
		commitNextRelease()
		application.AwaitHealth("Healthy", "")
		// The next release's timestamps must be later than stable's, and their resolution is 1 s.
		app.AssertNever("a pause", time.Second, func() bool { return app.GetDeployment().Spec.Paused })

		committedAt := time.Now()
		commitNextRelease(fixture.OversizedCPU())
		app.AwaitRestoredTo("1")
		t.Logf("stable restored %s after the commit", time.Since(committedAt).Round(100*time.Millisecond))
		degraded := application.AwaitHealth("Degraded", "kubectl rollout resume")
		assert.Regexp(t, `^Aborted: .* InsufficientResources: `, degraded.Resources[0].Health.Message)
		generation, condition := app.GetDeployment().Generation, app.GetStalledCondition()
		assertStatusUnchanged(app, application, degraded)
		assert.Equal(t, generation, app.GetDeployment().Generation)
		assert.Equal(t, condition, app.GetStalledCondition())

		commitNextRelease()
		assert.Len(t, application.AwaitHealth("Healthy", "").History, 3)
		app.AwaitHealthy()
	}
}

func testFirstDeploy(_ *testing.T, app *scenario.App, application *argocd.Application) {
	application.Commit(app.BuildNextRelease(fixture.OversizedCPU()))
	application.AwaitHealth("Degraded", "InsufficientResources")
	app.AssertNotAborted(time.Second)

	application.Commit(app.BuildNextRelease(fixture.Steps()))
	application.AwaitHealth("Healthy", "")
}

func testRejectedReplicaSet(_ *testing.T, app *scenario.App, application *argocd.Application) {
	application.Commit(app.BuildNextRelease())
	application.AwaitHealth("Healthy", "")

	// The Rollouts controller accepts this template, and this API server rejects it.
	application.Commit(app.BuildNextRelease(fixture.MutatePodSpec(func(p *corev1.PodSpec) {
		p.Containers[0].SecurityContext = &corev1.SecurityContext{Privileged: new(true)}
	})))
	application.AwaitHealth("Degraded", "AdmissionDenied")

	application.Commit(app.BuildNextRelease(fixture.Steps()))
	application.AwaitHealth("Healthy", "")
}

func testWaitForNode(_ *testing.T, app *scenario.App, application *argocd.Application) {
	application.Commit(app.BuildNextRelease())
	application.AwaitHealth("Healthy", "")

	application.Commit(app.BuildNextRelease(fixture.OversizedCPU(), fixture.Budgets(5*time.Minute, 5*time.Minute), fixture.Steps()))
	application.AwaitHealth("Progressing", "InsufficientResources")
	app.AddNode(fixture.LargeNode())
	application.AwaitHealth("Healthy", "")
}
