package verdicts

import (
	"slices"
	"testing"
	"time"

	rolloutsv1 "github.com/argoproj/argo-rollouts/pkg/apis/rollouts/v1alpha1"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/rollout-guard/rollout-guard/e2e/harness/fixture"
	"github.com/rollout-guard/rollout-guard/e2e/harness/guard"
	"github.com/rollout-guard/rollout-guard/e2e/harness/kubelet"
)

func TestHealthyCanaryPausesAndCompletes(t *testing.T) {
	t.Parallel()
	app := s.NewDeployedApp(t)

	app.ApplyRelease()
	app.AwaitPausedWithoutAbort()
	app.AssertNotAborted(observationPeriod)

	assert.Equal(t, guard.OK, app.GetVerdict().Status)
	app.WaitUntil("a successful measurement", func() bool {
		return slices.ContainsFunc(app.ListMeasurements(app.GetVerdict().Hash), func(m rolloutsv1.Measurement) bool {
			return m.Phase == rolloutsv1.AnalysisPhaseSuccessful
		})
	})
	app.Promote()
	app.AwaitHealthy()
}

func TestNodeAddedWithinBudget(t *testing.T) {
	t.Parallel()
	app := s.NewDeployedApp(t)

	app.ApplyRelease(fixture.OversizedCPU(), fixture.Budgets(40*time.Second, time.Minute))
	verdict := app.AwaitWaiting(guard.Hopeless)
	app.AddNode(fixture.LargeNode())

	app.AwaitPausedWithoutAbort()
	app.AssertNotAborted(time.Until(verdict.StallsAt) + 6*time.Second)
}

// Until the scheduler retries, the pod's condition reports no feasible node although the new
// node fits. The guard must not classify that as a doubtful fault whose budget has expired.
func TestNodeAddedAfterDoubtfulBudget(t *testing.T) {
	t.Parallel()
	app := s.NewDeployedApp(t, fixture.Mode("abort"))
	app.ApplyRelease(fixture.OversizedCPU(), fixture.Budgets(longBudget, 2*time.Second))
	app.AwaitWaiting(guard.Hopeless)
	app.AssertNotAborted(observationPeriod)

	app.AddNode(fixture.LargeNode())

	app.AwaitPausedWithoutAbort()
}

func TestFixForUnavailableStable(t *testing.T) {
	t.Parallel()
	app := s.NewTestApp(t)
	app.ApplyRelease(fixture.OversizedCPU())
	app.AwaitStatus(guard.Stalled)

	app.ApplyRelease()

	app.AwaitVerdict("an ok verdict for revision 2", func(v guard.Verdict) bool { return v.Revision == 2 && v.Status == guard.OK })
	app.AssertNotAborted(observationPeriod)
}

func TestRevertToOlderRevision(t *testing.T) {
	t.Parallel()
	app := s.NewTestApp(t)
	first := app.ApplyRelease()
	app.AwaitHealthy()
	app.DeployStable()

	app.Apply(first)

	app.AwaitPausedWithoutAbort()
	app.AssertNotAborted(observationPeriod)
}

func TestManualRetryAfterFaultResolves(t *testing.T) {
	t.Parallel()
	app := s.NewDeployedApp(t)
	app.ApplyRelease(fixture.OversizedCPU())
	app.AwaitAbortVerdict()

	app.AddNode(fixture.LargeNode())
	app.Retry()

	app.AwaitPausedWithoutAbort()
	app.AssertNotAborted(observationPeriod)
	app.AwaitCondition("")
}

func TestNewRevisionSupersedesStalledRevision(t *testing.T) {
	t.Parallel()
	app := s.NewDeployedApp(t)
	// Without the analysis template nothing aborts it, and its pod stays Pending.
	app.ApplyRelease(fixture.OversizedCPU(), fixture.NoAnalysis())
	require.True(t, app.AwaitStatus(guard.Stalled).Abort)
	app.AwaitCondition(metav1.ConditionTrue)

	app.ApplyRelease()

	app.AwaitPausedWithoutAbort()
	app.AssertNotAborted(observationPeriod)
	app.AwaitCondition("")
}

func TestPausedCanaryLosesNode(t *testing.T) {
	t.Parallel()
	app := s.NewDeployedApp(t)
	large := app.AddNode(fixture.LargeNode())
	app.ApplyRelease(fixture.OversizedCPU())
	app.AwaitPausedWithoutAbort()

	app.DeleteNode(large.Name)

	app.AwaitStatus(guard.Waiting)
	app.AssertNotAborted(observationPeriod)
	assert.Equal(t, "InsufficientResources", app.GetVerdict().Cause)
}

// The pause is longer than the progress deadline, as a 1 h pause is with the default deadline.
func TestTransientUnreadinessLateInPause(t *testing.T) {
	t.Parallel()
	const deadline = 30 * time.Second
	app := s.NewDeployedApp(t, fixture.Mode("abort"))
	app.ApplyRelease(fixture.ProgressDeadline(deadline))
	pod := app.ListPods(app.AwaitPaused().Status.CurrentPodHash)[0].Name
	app.AssertNotAborted(deadline + time.Second)
	setReady := func(ready bool) {
		pods := s.Cluster.Kube.CoreV1().Pods(app.Namespace)
		live, err := pods.Get(t.Context(), pod, metav1.GetOptions{})
		require.NoError(t, err)
		kubelet.SetReady(live, ready)
		_, err = pods.UpdateStatus(t.Context(), live, metav1.UpdateOptions{})
		require.NoError(t, err)
	}

	setReady(false)
	app.AwaitVerdict("a verdict with 0 ready pods", func(v guard.Verdict) bool { return v.Pods.Ready == 0 })
	app.AssertNotAborted(7 * time.Second)
	setReady(true)

	app.AwaitVerdict("a verdict with 1 ready pod", func(v guard.Verdict) bool { return v.Pods.Ready == 1 })
	app.AssertNotAborted(time.Second)
}
