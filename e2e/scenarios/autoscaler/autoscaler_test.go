// Package autoscaler tests releases under a simulated Cluster Autoscaler, whose Events and
// status ConfigMap the tests write.
package autoscaler

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rollout-guard/rollout-guard/e2e/harness/cluster"
	"github.com/rollout-guard/rollout-guard/e2e/harness/fixture"
	"github.com/rollout-guard/rollout-guard/e2e/harness/guard"
	"github.com/rollout-guard/rollout-guard/e2e/harness/scenario"
	"github.com/rollout-guard/rollout-guard/e2e/harness/suite"
)

// observationPeriod exceeds both budgets plus the web metric's interval.
const observationPeriod = 12 * time.Second

var s suite.Suite

func TestMain(m *testing.M) {
	s.Main(m, cluster.Options{}, &guard.Options{Args: []string{"--hopeless-after=3s", "--doubtful-after=5s"}})
}

// This test is not parallel: it must run before any other creates the autoscaler's status ConfigMap.
func TestCloudNodesImplyPossibleAutoscaler(t *testing.T) {
	app := s.NewDeployedApp(t)
	app.AddNode(fixture.CloudProviderID())

	app.ApplyRelease(fixture.OversizedCPU(), fixture.Mode("abort"))

	app.AwaitWaiting(guard.Hopeful)
	app.AssertNotAborted(7 * time.Second)
}

// newPendingApp returns an App with two unschedulable canary pods that have no autoscaler Event. It calls t.Parallel.
func newPendingApp(t *testing.T) *scenario.App {
	t.Parallel()
	require.NoError(t, s.Cluster.Apply(t.Context(), "", fixture.AutoscalerStatus()))
	app := s.NewDeployedApp(t)
	app.ApplyRelease(fixture.OversizedCPU(), fixture.PauseAt(50))
	app.AwaitWaiting(guard.Hopeful)
	return app
}

func TestNoAutoscalerEvent(t *testing.T) {
	newPendingApp(t).AssertNotAborted(observationPeriod)
}

func TestScaleUpInProgress(t *testing.T) {
	t.Parallel()
	for expectedMessage, event := range map[string]fixture.AutoscalerEvent{
		"workers 1->2": fixture.ScaleUpTriggered,
		"backoff":      fixture.ScaleUpInBackoff,
	} {
		t.Run(expectedMessage, func(t *testing.T) {
			app := newPendingApp(t)

			app.PostAutoscalerEvent(event)

			app.AwaitVerdict("a message that contains "+expectedMessage, func(v guard.Verdict) bool { return strings.Contains(v.Message, expectedMessage) })
			app.AssertNotAborted(observationPeriod)
			app.AddNode(fixture.LargeNode())
			app.AwaitPausedWithoutAbort()
		})
	}
}

func TestScaleUpRefused(t *testing.T) {
	t.Parallel()
	for outlook, event := range map[string]fixture.AutoscalerEvent{
		guard.Hopeless: fixture.ScaleUpRefused,
		guard.Doubtful: fixture.ScaleUpAtLimit,
	} {
		t.Run(outlook, func(t *testing.T) {
			app := newPendingApp(t)

			app.PostAutoscalerEvent(event)

			verdict := app.AwaitMetricAbort()
			assert.Equal(t, "InsufficientResources", verdict.Cause)
			assert.Equal(t, outlook, verdict.Outlook)
		})
	}
}

func TestLatestEventTakesPrecedence(t *testing.T) {
	app := newPendingApp(t)
	app.AnnotateRollout("rollout-guard/doubtful-after", "15s")
	app.PostAutoscalerEvent(fixture.ScaleUpAtLimit)
	refused := app.AwaitWaiting(guard.Doubtful)
	// The Events' timestamps must differ, and their resolution is 1 s.
	app.AssertNotAborted(time.Second)

	app.PostAutoscalerEvent(fixture.ScaleUpTriggered)

	app.AwaitWaiting(guard.Hopeful)
	app.AssertNotAborted(time.Until(refused.StallsAt) + 6*time.Second)
}
