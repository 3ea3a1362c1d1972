package deployments

import (
	"fmt"
	"testing"
	"time"

	rolloutsv1 "github.com/argoproj/argo-rollouts/pkg/apis/rollouts/v1alpha1"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/rollout-guard/rollout-guard/e2e/harness/fixture"
	"github.com/rollout-guard/rollout-guard/e2e/harness/guard"
	"github.com/rollout-guard/rollout-guard/e2e/harness/kubelet"
	"github.com/rollout-guard/rollout-guard/e2e/harness/scenario"
)

func TestFromAbortToNextRelease(t *testing.T) {
	t.Parallel()
	for name, strategy := range strategies {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			app := newAbortedApp(t, strategy)

			verdict := app.AwaitVerdict("the verdict on the abort", func(v guard.Verdict) bool { return v.AbortWithheld == "AlreadyAborted" })
			assert.Equal(t, "InsufficientResources", verdict.Cause)
			assert.Equal(t, "rollout-guard", verdict.AbortedBy)
			assert.Equal(t, verdict.Message, app.ReplaySnapshot().Message)
			assert.Contains(t, app.AwaitCondition(metav1.ConditionTrue).Message, "`kubectl rollout resume deployment/web -n "+app.Namespace+"`")
			app.WaitUntil("a GuardAborted Event", func() bool { return len(app.ListEvents("GuardAborted")) == 1 })
			waitResult := app.RunCLI("wait", app.Name())
			assert.Equal(t, 1, waitResult.ExitCode)
			assert.Contains(t, waitResult.Stdout, "InsufficientResources")

			// When scaled up from 0 replicas, the controller selects the newest ReplicaSet.
			for _, replicas := range []int{6, 0, 2} {
				app.PatchDeployment(fmt.Sprintf(`{"spec":{"replicas":%d}}`, replicas))
				app.AwaitRestoredTo("1")
			}

			// A second abort restores the last available revision (1), not the previous revision (2).
			app.ApplyRelease(fixture.OversizedCPU())
			app.AwaitVerdict("the next abort", func(v guard.Verdict) bool { return v.Revision == 3 && v.AbortWithheld == "AlreadyAborted" })
			app.AwaitRestoredTo("1")

			app.ApplyRelease()
			shippedAt := time.Now()
			app.PollInterval = 50 * time.Millisecond
			app.WaitUntil("spec.paused to be false", func() bool { return !app.GetDeployment().Spec.Paused })
			t.Logf("resumed %s after the new template", time.Since(shippedAt).Round(10*time.Millisecond))
			assert.Zero(t, app.RunCLI("wait", app.Name()).ExitCode)
			assert.NotContains(t, app.GetDeployment().Annotations, scenario.PauseMarkerAnnotation)
			app.AwaitCondition("")
		})
	}
}

func TestRevert(t *testing.T) {
	t.Parallel()
	app := newGuardedApp(t)
	good := app.DeployStable()
	app.ApplyRelease(fixture.OversizedCPU())
	app.AwaitRestoredTo("2")
	_, getMinReadyCount := app.WatchReadyPodCount()

	app.Apply(fixture.Deployment(good))

	app.WaitUntil("spec.paused to be false", func() bool { return !app.GetDeployment().Spec.Paused })
	app.AwaitHealthy()
	assert.Equal(t, 4, getMinReadyCount())
}

func TestManualResumeOverridesAbort(t *testing.T) {
	t.Parallel()
	app := newAbortedApp(t)

	app.PatchDeployment(`{"spec":{"paused":null}}`)

	assertWithheld(t, app, "OperatorOverride")
	app.AddNode(fixture.LargeNode())
	app.AwaitHealthy()
}

func TestManualPauseIsNeverResumed(t *testing.T) {
	t.Parallel()
	for name, pause := range map[string]func(*scenario.App){
		"after a resume": func(app *scenario.App) {
			app.PatchDeployment(`{"spec":{"paused":false}}`)
			app.PatchDeployment(`{"spec":{"paused":true}}`)
		},
		"from Git": func(app *scenario.App) {
			release := fixture.Deployment(app.BuildNextRelease())
			release.Spec.Paused = true
			app.Apply(release)
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			app := newAbortedApp(t)
			app.Guard.Kill()

			pause(app)
			app.PatchDeployment(`{"spec":{"template":{"metadata":{"annotations":{"fixed":"yes"}}}}}`)
			startGuard(t, app, "")

			app.WaitUntil("the pause marker to be removed", func() bool { return app.GetDeployment().Annotations[scenario.PauseMarkerAnnotation] == "" })
			app.AssertNever("a resume", 2*time.Second, func() bool { return !app.GetDeployment().Spec.Paused })
		})
	}
}

func TestAbortSurvivesReplacedAnnotations(t *testing.T) {
	t.Parallel()
	app := newAbortedApp(t)

	_, err := s.Cluster.Kube.AppsV1().Deployments(app.Namespace).Patch(t.Context(), fixture.Name, types.JSONPatchType,
		[]byte(`[{"op":"replace","path":"/metadata/annotations","value":{"rollout-guard/mode":"abort"}}]`), metav1.PatchOptions{FieldManager: "kubectl"})
	require.NoError(t, err)

	result := app.RunCLI("wait", app.Name(), "--timeout=60s")
	require.Equal(t, 1, result.ExitCode, result.Stdout+result.Stderr)
	app.AssertNever("an ok verdict", 3*time.Second, func() bool { return app.GetVerdict().Status == guard.OK })
	assert.Equal(t, "AlreadyAborted", app.AwaitStatus(guard.Stalled).AbortWithheld)
	assert.True(t, app.IsRestoredTo("1"))

	app.DeployStable()
	assert.False(t, app.GetDeployment().Spec.Paused)
}

// The controller compares templates semantically, so it creates no ReplicaSet for the new spelling.
func TestEquivalentQuantityIsNotANewRevision(t *testing.T) {
	t.Parallel()
	app := newGuardedApp(t, fixture.Request(corev1.ResourceMemory, "1Gi"))

	app.ApplyRelease(fixture.Image(app.Repository+":1"), fixture.Request(corev1.ResourceMemory, "1073741824"))

	require.Equal(t, "1073741824", app.GetDeployment().Spec.Template.Spec.Containers[0].Resources.Requests.Memory().String())
	result := app.RunCLI("wait", app.Name(), "--timeout=30s")
	require.Zero(t, result.ExitCode, result.Stdout+result.Stderr)
	replicaSets := app.ListReplicaSets()
	require.Len(t, replicaSets, 1)
	require.Equal(t, "1Gi", replicaSets[0].Spec.Template.Spec.Containers[0].Resources.Requests.Memory().String())
	app.AwaitStatus(guard.OK)
	app.AssertNever("a verdict other than ok", 3*time.Second, func() bool { return app.GetVerdict().Status != guard.OK })

	// A respelling must not count as an unobserved change, which would make a stalled verdict unknown.
	badRelease := fixture.CombineOptions(fixture.Image(app.Repository+":bad"), fixture.OversizedCPU())
	app.ApplyRelease(badRelease, fixture.Budgets(9*time.Minute, 9*time.Minute))
	app.AwaitStatus(guard.Waiting)
	app.ApplyRelease(badRelease, fixture.Request(corev1.ResourceMemory, "1073741824"))
	app.Timeout = time.Minute
	app.AwaitRestoredTo("1")
}

func TestRetry(t *testing.T) {
	t.Parallel()
	app := newAbortedApp(t, fixture.Annotation("rollout-guard/retry", "true"))
	assert.NotZero(t, app.GetVerdict().RetryAt)
	app.AssertNever("a retry", 2*time.Second, func() bool { return !app.GetDeployment().Spec.Paused })

	app.AddNode(fixture.LargeNode())

	assert.Zero(t, app.RunCLI("wait", app.Name()).ExitCode)
	app.WaitUntil("a GuardRetried Event", func() bool { return len(app.ListEvents("GuardRetried")) == 1 })
}

func TestWithheld(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		reason       string
		app, release fixture.Option
	}{
		"a container ran under Recreate": {"NewVersionHasRun", fixture.Recreate(), fixture.KubeletFault(kubelet.Fault{Kind: kubelet.Crash, Backoff: time.Second})},
		"one pod and no surge":           {"StableUnavailable", fixture.CombineOptions(fixture.Replicas(1), disableSurge), fixture.OversizedCPU()},
		"capacity exhausted mid-update":  {"TrafficSwitched", fixture.ZeroMaxUnavailable(), fixture.CPU("3")},
		"skipped cause":                  {"Disabled", fixture.Annotation("rollout-guard/never-abort-for", "InsufficientResources"), fixture.OversizedCPU()},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			app := newGuardedApp(t, c.app)
			app.ApplyRelease(c.release)
			assertWithheld(t, app, c.reason)
		})
	}
}

func TestWorkloadRefTargetIsNotPaused(t *testing.T) {
	t.Parallel()
	app := newGuardedApp(t)
	app.ApplyYAML([]byte(`{apiVersion: argoproj.io/v1alpha1, kind: Rollout, metadata: {name: referencing},
  spec: {replicas: 0, strategy: {canary: {}}, workloadRef: {apiVersion: apps/v1, kind: Deployment, name: web}}}`))

	app.ApplyRelease(fixture.OversizedCPU())

	assertWithheld(t, app, "WorkloadRef")
}

func disableSurge(r *rolloutsv1.Rollout) {
	r.Spec.Strategy.Canary.MaxSurge, r.Spec.Strategy.Canary.MaxUnavailable = new(intstr.FromInt32(0)), new(intstr.FromInt32(1))
}
