package verdicts

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	schedulingv1 "k8s.io/api/scheduling/v1"

	"github.com/rollout-guard/rollout-guard/e2e/harness/fixture"
	"github.com/rollout-guard/rollout-guard/e2e/harness/guard"
	"github.com/rollout-guard/rollout-guard/e2e/harness/kubelet"
	"github.com/rollout-guard/rollout-guard/e2e/harness/scenario"
)

// faultDuration is how long a transient fault lasts. It exceeds both budgets.
const faultDuration = 25 * time.Second

// transientFaults resolve without intervention. Each apply function takes an App with no
// release, and applies a stable release and then one that must not be aborted.
var transientFaults = map[string]struct {
	cause        string
	applyRelease func(*scenario.App)
}{
	"preemption": {"InsufficientResources", func(app *scenario.App) {
		app.DeployStable()
		lowPriorityPod := fixture.UnrelatedPod("batch", app.Namespace, "7")
		lowPriorityPod.Spec.NodeName = app.Namespace + "-1"
		kubelet.Fault{TerminationDelay: faultDuration}.AnnotatePod(&lowPriorityPod.ObjectMeta)
		app.Apply(lowPriorityPod, &schedulingv1.PriorityClass{Name: app.Namespace, Value: 1000})
		app.ApplyRelease(fixture.CPU("4"), fixture.PriorityClass(app.Namespace))
	}},
	"capacity held by terminating pods": {"InsufficientResources", func(app *scenario.App) {
		app.DeployStable(fixture.CPU("2"), fixture.KubeletFault(kubelet.Fault{TerminationDelay: faultDuration}))
		app.ApplyRelease(fixture.CPU("2"))
	}},
	"registry down":       {"ImagePull", releaseTransientFault(kubelet.RegistryDown)},
	"registry throttling": {"ImagePull", releaseTransientFault(kubelet.RegistryThrottling)},
	"no pod network":      {"Sandbox", releaseTransientFault(kubelet.NoPodNetwork)},
	"one bad pod among many": {"ContainerConfig", func(app *scenario.App) {
		app.DeployStable()
		fault := kubelet.Fault{Kind: kubelet.SecretMissing, MaxPods: 1, ResolvesAfter: faultDuration, Backoff: time.Second}
		app.ApplyRelease(fixture.Replicas(8), fixture.PauseAt(75), fixture.KubeletFault(fault))
	}},
}

func releaseTransientFault(kind kubelet.Kind) func(*scenario.App) {
	return func(app *scenario.App) {
		app.DeployStable()
		app.ApplyRelease(fixture.KubeletFault(kubelet.Fault{Kind: kind, ResolvesAfter: faultDuration, Backoff: 2 * time.Second}))
	}
}

func TestHopeful(t *testing.T) {
	t.Parallel()
	for name, fault := range transientFaults {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			app := s.NewTestApp(t)

			fault.applyRelease(app)

			assert.Equal(t, fault.cause, app.AwaitWaiting(guard.Hopeful).Cause)
			app.AwaitPausedWithoutAbort()
		})
	}
}

func TestSlowStart(t *testing.T) {
	t.Parallel()
	app := s.NewTestApp(t)

	releaseTransientFault(kubelet.NotReady)(app)

	app.AwaitPausedWithoutAbort()
}

func TestRecentlyCordonedNode(t *testing.T) {
	t.Parallel()
	app := s.NewDeployedApp(t)
	app.CordonNode(app.Namespace + "-1")

	app.ApplyRelease()

	assert.Equal(t, "NodeUnavailable", app.AwaitWaiting(guard.Hopeful).Cause)
	app.AssertNotAborted(observationPeriod)
}

func TestSchedulingGateIgnoresDeadline(t *testing.T) {
	t.Parallel()
	app := s.NewDeployedApp(t)

	app.ApplyRelease(fixture.SchedulingGate(), fixture.ProgressDeadline(8*time.Second))

	assert.Equal(t, "SchedulingGated", app.AwaitStatus(guard.Waiting).Cause)
	app.AssertNotAborted(observationPeriod)
}
