package tools

import (
	"strings"
	"testing"

	rolloutsv1 "github.com/argoproj/argo-rollouts/pkg/apis/rollouts/v1alpha1"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/rollout-guard/rollout-guard/e2e/harness/fixture"
	"github.com/rollout-guard/rollout-guard/e2e/harness/guard"
	"github.com/rollout-guard/rollout-guard/e2e/harness/scenario"
)

// runWait runs the wait command. Callers apply a release immediately before it, to race the controller.
func runWait(t *testing.T, app *scenario.App, flags ...string) guard.Result {
	t.Helper()
	result := app.RunCLI(append([]string{"wait", app.Name(), "--timeout=2m", "--hopeless-after=3s"}, flags...)...)
	t.Log("\n" + result.Stdout + result.Stderr)
	assert.NotContains(t, result.Stdout, "\x1b")
	return result
}

func TestWaitFollowsEachRevision(t *testing.T) {
	t.Parallel()
	for _, kind := range []fixture.Kind{fixture.KindRollout, fixture.KindDeployment} {
		t.Run(string(kind), func(t *testing.T) {
			t.Parallel()
			app := s.NewTestApp(t, fixture.Steps())
			app.Kind = kind
			app.DeployStable()

			app.ApplyRelease(fixture.OversizedCPU())
			bad := runWait(t, app)
			app.ApplyRelease()
			good := runWait(t, app)

			assert.Equal(t, 1, bad.ExitCode)
			assert.Contains(t, bad.Stdout, "is stalled (revision 2")
			assert.Contains(t, bad.Stdout, "Lower the CPU request, or add a larger node")
			assert.Zero(t, good.ExitCode)
			assert.Contains(t, good.Stdout, "is complete: 4 of 4 pods updated, 4 of them ready")
		})
	}
}

func TestWaitReturnsOnlyAtIndefinitePause(t *testing.T) {
	t.Parallel()
	app := s.NewDeployedApp(t)
	kubeconfig := createTenantKubeconfig(t, app)
	app.ApplyRelease(fixture.Steps(
		rolloutsv1.CanaryStep{SetWeight: new(int32(25))}, rolloutsv1.CanaryStep{Pause: &rolloutsv1.RolloutPause{Duration: rolloutsv1.DurationFromInt(5)}},
		rolloutsv1.CanaryStep{SetWeight: new(int32(50))}, rolloutsv1.CanaryStep{Pause: &rolloutsv1.RolloutPause{}}))

	result, err := guard.Run(t.Context(), kubeconfig, nil, "wait", "web", "--timeout=2m")

	require.NoError(t, err)
	assert.Zero(t, result.ExitCode, result.Stderr)
	assert.Contains(t, result.Stdout, "is paused for a person: step 4 of 4")
}

func TestWaitReportsAbortCause(t *testing.T) {
	t.Parallel()
	app := s.NewDeployedApp(t, fixture.Mode("abort"))
	s.StartGuard(t, guard.Options{Namespace: app.Namespace, Args: []string{"--namespace=" + app.Namespace, "--hopeless-after=2s"}})
	app.ApplyRelease(fixture.OversizedCPU())

	aborted := runWait(t, app, "--hopeless-after=9m")
	app.ApplyRelease()
	next := runWait(t, app)

	assert.Equal(t, 1, aborted.ExitCode)
	_, end, _ := strings.Cut(aborted.Stdout, "is aborted")
	assert.Contains(t, end, "it requests 64 CPUs")
	assert.Zero(t, next.ExitCode)
}

// Argo Rollouts keeps this Rollout's phase Healthy.
func TestWaitReportsRejectedReplicaSet(t *testing.T) {
	t.Parallel()
	app := s.NewDeployedApp(t)
	app.ApplyYAML([]byte(`{apiVersion: v1, kind: ResourceQuota, metadata: {name: none}, spec: {hard: {count/replicasets.apps: "0"}}}`))
	app.WaitUntil("the quota's status", func() bool {
		quota, err := s.Cluster.Kube.CoreV1().ResourceQuotas(app.Namespace).Get(t.Context(), "none", metav1.GetOptions{})
		return err == nil && len(quota.Status.Used) > 0
	})
	app.ApplyRelease()

	result := runWait(t, app)

	assert.Equal(t, 1, result.ExitCode)
	assert.Contains(t, result.Stdout, "the new ReplicaSet cannot be created")
}

func TestWaitReportsInvalidSpec(t *testing.T) {
	t.Parallel()
	app := s.NewDeployedApp(t)
	app.ApplyRelease(fixture.MutatePodSpec(func(p *corev1.PodSpec) { p.Containers[0].ReadinessProbe = &corev1.Probe{} }))

	result := runWait(t, app)

	assert.Equal(t, 1, result.ExitCode)
	assert.Contains(t, result.Stdout, "must specify a handler type")
}

func TestWaitTimesOut(t *testing.T) {
	t.Parallel()
	app := s.NewDeployedApp(t)
	app.ApplyRelease(fixture.SchedulingGate())

	result := runWait(t, app, "--timeout=8s")

	assert.Equal(t, 2, result.ExitCode)
	assert.Contains(t, result.Stderr, "timed out after 8s")
}
