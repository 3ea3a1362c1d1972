package verdicts

import (
	"testing"

	"github.com/rollout-guard/rollout-guard/e2e/harness/fixture"
	"github.com/rollout-guard/rollout-guard/e2e/harness/guard"
	"github.com/rollout-guard/rollout-guard/e2e/harness/kubelet"
	"github.com/rollout-guard/rollout-guard/e2e/harness/scenario"
)

// Neither canary has reached its pause when the only node that fits it is deleted.
func TestCanaryWaitsForReplacementOfDeletedNode(t *testing.T) {
	t.Parallel()
	for name, releaseAndDeleteNode := range map[string]func(app *scenario.App, nodeName string){
		"while the pod starts": func(app *scenario.App, nodeName string) {
			app.ApplyRelease(fixture.OversizedCPU(), fixture.KubeletFault(kubelet.Fault{Kind: kubelet.NotReady, MaxPods: 1}))
			awaitStartedCanaryPod(app)
			app.DeleteNode(nodeName)
		},
		"before the release": func(app *scenario.App, nodeName string) {
			app.DeleteNode(nodeName)
			app.ApplyRelease(fixture.OversizedCPU())
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			app := s.NewDeployedApp(t, fixture.Mode("abort"))
			spotNode := app.AddNode(fixture.LargeNode())

			releaseAndDeleteNode(app, spotNode.Name)

			app.AwaitUnschedulable()
			app.AssertNotAborted(faultDuration)
			app.AwaitWaiting(guard.Hopeful)
			app.AddNode(fixture.LargeNode())
			app.AwaitPausedWithoutAbort()
		})
	}
}
