package verdicts

import (
	"testing"
	"time"

	rolloutsv1 "github.com/argoproj/argo-rollouts/pkg/apis/rollouts/v1alpha1"
	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/rollout-guard/rollout-guard/e2e/harness/fixture"
	"github.com/rollout-guard/rollout-guard/e2e/harness/scenario"
)

// soakTemplate is a post-promotion analysis that keeps the update in progress after the
// cutover. Its initialDelay prevents any measurement.
const soakTemplate = `
apiVersion: argoproj.io/v1alpha1
kind: AnalysisTemplate
metadata: {name: soak}
spec:
  metrics:
    - name: soak
      initialDelay: 1h
      provider: {web: {url: "http://127.0.0.1:1"}}
`

func TestBlueGreenPodDeletedAfterCutover(t *testing.T) {
	t.Parallel()
	app := s.NewDeployedApp(t, fixture.BlueGreen(), fixture.Mode("abort"))
	app.ApplyYAML([]byte(soakTemplate))
	app.ApplyRelease(func(r *rolloutsv1.Rollout) {
		r.Spec.Strategy.BlueGreen.PostPromotionAnalysis = &rolloutsv1.RolloutAnalysis{
			Templates: []rolloutsv1.AnalysisTemplateRef{{TemplateName: "soak"}},
		}
	})
	hash := app.AwaitRollout("the cutover", func(r *rolloutsv1.Rollout) bool {
		return r.Status.BlueGreen.ActiveSelector == r.Status.CurrentPodHash
	}).Status.CurrentPodHash

	deletePodAndDenyReplacement(app, hash)

	requireWithheld(t, app, "TrafficSwitched")
	requireServing(t, app, hash)
}

func TestBlueGreenServiceSwitchesBeforeStatus(t *testing.T) {
	t.Parallel()
	app := s.NewDeployedApp(t, fixture.BlueGreen(), fixture.Mode("abort"))
	app.ApplyRelease(func(r *rolloutsv1.Rollout) { r.Spec.Strategy.BlueGreen.AutoPromotionEnabled = new(false) })
	hash := app.AwaitPaused().Status.CurrentPodHash

	// The Service and the status normally differ for milliseconds. To keep them different, assign
	// the Rollout to a controller instance that does not exist, and update the Service's selector.
	app.PatchRollout(`{"spec":{"progressDeadlineSeconds":10}}`)
	app.AwaitPaused()
	app.PatchRollout(`{"metadata":{"labels":{"argo-rollouts.argoproj.io/controller-instance-id":"absent"}}}`)
	app.AssertNotAborted(2 * time.Second)
	app.PatchRollout(`{"status":{"pauseConditions":null,"conditions":null}}`, "status")
	active := fixture.Service(fixture.ActiveService)
	active.Spec.Selector[rolloutsv1.DefaultRolloutUniqueLabelKey] = hash
	app.Apply(active)
	deletePodAndDenyReplacement(app, hash)

	requireWithheld(t, app, "TrafficSwitched")
	require.NotEqual(t, hash, app.GetRollout().Status.BlueGreen.ActiveSelector, "precondition: status.blueGreen.activeSelector must lag behind the Service")
	requireServing(t, app, hash)
}

func deletePodAndDenyReplacement(app *scenario.App, hash string) {
	// The fault is not attributed to the release, so it stalls only at the progress deadline.
	app.PatchRollout(`{"spec":{"progressDeadlineSeconds":10}}`)
	denyPodCreation(app)
	app.WaitUntil("a pod that is not replaced", func() bool {
		// A replacement pod can be admitted before the API server's cache has the new Pod Security level.
		if pods := app.ListPods(hash); len(pods) == 4 {
			app.Delete(&pods[0])
		}
		return app.GetVerdict().Cause == "AdmissionDenied"
	})
}

func requireServing(t *testing.T, app *scenario.App, hash string) {
	t.Helper()
	active, err := s.Cluster.Kube.CoreV1().Services(app.Namespace).Get(t.Context(), fixture.ActiveService, metav1.GetOptions{})
	require.NoError(t, err)
	require.Equal(t, hash, active.Spec.Selector[rolloutsv1.DefaultRolloutUniqueLabelKey])
	require.Equal(t, 3, app.CountReadyPods(hash))
}
