package verdicts

import (
	"encoding/json/v2"
	"strings"
	"testing"

	rolloutsv1 "github.com/argoproj/argo-rollouts/pkg/apis/rollouts/v1alpha1"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/rollout-guard/rollout-guard/e2e/harness/fixture"
	"github.com/rollout-guard/rollout-guard/e2e/harness/guard"
	"github.com/rollout-guard/rollout-guard/e2e/harness/scenario"
)

func TestAbortRestoresStableAndRecordsCause(t *testing.T) {
	t.Parallel()
	app := s.NewDeployedApp(t)

	app.ApplyRelease(fixture.OversizedCPU())
	verdict := app.AwaitAbortVerdict()
	app.AwaitStableReady()
	app.WaitUntil("the canary's pods to be deleted", func() bool { return len(app.ListPods(verdict.Hash)) == 0 })

	app.AwaitRollout("the cause in the abort's message", func(r *rolloutsv1.Rollout) bool {
		return strings.Contains(r.Status.Message, "(rollout-guard: InsufficientResources: ")
	})
	condition := app.AwaitCondition(metav1.ConditionTrue)
	assert.Equal(t, "InsufficientResources", condition.Reason)
	assert.Regexp(t, `^\[`+verdict.Hash+`\] InsufficientResources: .*64 CPUs`, condition.Message)

	verdict = app.GetVerdict()
	assert.Equal(t, guard.Stalled, verdict.Status)
	assert.Equal(t, "InsufficientResources", verdict.Cause)
	assert.False(t, verdict.Abort)

	app.DeployStable()
	app.AwaitStatus(guard.OK)
	app.AwaitCondition("")
}

func TestAbortResetsCanaryWeight(t *testing.T) {
	t.Parallel()
	app := s.NewDeployedApp(t, fixture.IstioHosts())

	exceedPoolCapacity(t, app)

	assert.Equal(t, "InsufficientResources", app.AwaitAbortVerdict().Cause)
	app.WaitUntil("a canary weight of 0", func() bool { return getCanaryWeight(t, app) == 0 })
	app.AwaitStableReady()
}

// exceedPoolCapacity promotes a canary at weight 25 to weight 75, for which the pool lacks capacity.
func exceedPoolCapacity(t *testing.T, app *scenario.App) {
	pause := rolloutsv1.CanaryStep{Pause: &rolloutsv1.RolloutPause{}}
	app.ApplyRelease(fixture.CPU("5"), fixture.Steps(
		rolloutsv1.CanaryStep{SetWeight: new(int32(25))}, pause,
		rolloutsv1.CanaryStep{SetWeight: new(int32(75))}, pause,
	))
	app.AwaitPausedWithoutAbort()
	app.WaitUntil("a canary weight of 25", func() bool { return getCanaryWeight(t, app) == 25 })
	app.Promote()
}

// getCanaryWeight reads the canary route's weight from the VirtualService.
func getCanaryWeight(t *testing.T, app *scenario.App) int {
	virtualServices := schema.GroupVersionResource{Group: "networking.istio.io", Version: "v1alpha3", Resource: "virtualservices"}
	object, err := s.Cluster.Dynamic.Resource(virtualServices).Namespace(app.Namespace).Get(t.Context(), fixture.HostRoutes, metav1.GetOptions{})
	require.NoError(t, err)
	encoded, err := object.MarshalJSON()
	require.NoError(t, err)
	var routes struct {
		Spec struct {
			HTTP []struct{ Route []struct{ Weight int } }
		}
	}
	require.NoError(t, json.Unmarshal(encoded, &routes, json.MatchCaseInsensitiveNames(true)))
	return routes.Spec.HTTP[0].Route[1].Weight
}
