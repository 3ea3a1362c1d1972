package deployments

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/rollout-guard/rollout-guard/e2e/harness/cluster"
	"github.com/rollout-guard/rollout-guard/e2e/harness/fixture"
	"github.com/rollout-guard/rollout-guard/e2e/harness/guard"
	"github.com/rollout-guard/rollout-guard/e2e/harness/manifests"
	"github.com/rollout-guard/rollout-guard/e2e/harness/scenario"
)

const helmReleaseName = "storefront"

// A helmRelease installs an App's Deployment from a chart with one template.
type helmRelease struct {
	t        *testing.T
	app      *scenario.App
	chartDir string
	// setsPaused makes the chart set spec.paused to false.
	setsPaused bool
}

// installHelmRelease returns a release in mode abort that is available on tag 1, and has no guard.
func installHelmRelease(t *testing.T, setsPaused bool) *helmRelease {
	t.Helper()
	r := &helmRelease{t: t, app: s.NewTestApp(t, fixture.Mode("abort")), chartDir: t.TempDir(), setsPaused: setsPaused}
	r.app.Kind = fixture.KindDeployment
	require.NoError(t, os.Mkdir(filepath.Join(r.chartDir, "templates"), 0o700))
	require.NoError(t, os.WriteFile(filepath.Join(r.chartDir, "Chart.yaml"), []byte("{apiVersion: v2, name: web, version: 1.0.0}"), 0o600))
	r.writeTemplate()
	require.NoError(t, r.upgrade("--install"))
	r.app.AwaitHealthy()
	return r
}

// writeTemplate writes the App's next release to the chart.
func (r *helmRelease) writeTemplate(options ...fixture.Option) {
	r.t.Helper()
	manifest, err := cluster.Encode(fixture.Deployment(r.app.BuildNextRelease(options...)))
	require.NoError(r.t, err)
	if r.setsPaused {
		// The typed Deployment omits a false value.
		manifest = bytes.Replace(manifest, []byte(`"spec":{`), []byte(`"spec":{"paused":false,`), 1)
	}
	require.NoError(r.t, os.WriteFile(filepath.Join(r.chartDir, "templates", "web.yaml"), manifest, 0o600))
}

func (r *helmRelease) upgrade(flags ...string) error {
	args := []string{"upgrade", helmReleaseName, r.chartDir, "--namespace=" + r.app.Namespace, "--kubeconfig=" + s.Cluster.Kubeconfig}
	_, err := manifests.RunHelm(r.t.Context(), append(args, flags...)...)
	return err
}

func TestHelmDeploymentIsNotPaused(t *testing.T) {
	t.Parallel()
	for name, setsPaused := range map[string]bool{"chart omits paused": false, "chart sets paused": true} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			release := installHelmRelease(t, setsPaused)
			app := release.app
			startGuard(t, app, "")
			release.writeTemplate(fixture.OversizedCPU())

			require.ErrorContains(t, release.upgrade("--wait", "--timeout=8s"), "not ready")

			verdict := assertManagedByOwner(t, app)
			assert.Contains(t, verdict.Message, "helm rollback "+helmReleaseName+" -n "+app.Namespace)
			// Helm's wait skips a paused Deployment, so a pause would make this upgrade succeed.
			require.ErrorContains(t, release.upgrade("--wait", "--timeout=8s"), "not ready")

			release.writeTemplate()
			require.NoError(t, release.upgrade("--wait", "--timeout=90s"))
			app.AwaitHealthy()
			app.AwaitStatus(guard.OK)
		})
	}
}

func TestExistingPauseOfHelmDeploymentEndsWithRollback(t *testing.T) {
	t.Parallel()
	release := installHelmRelease(t, false)
	app := release.app
	stableHash := app.ListReplicaSets()[0].Labels[appsv1.DefaultDeploymentUniqueLabelKey]
	release.writeTemplate(fixture.OversizedCPU())
	require.NoError(t, release.upgrade())
	newReplicaSet := app.AwaitUnschedulable().OwnerReferences[0].Name

	// These are the writes of a guard version that pauses Helm's Deployments.
	now := time.Now().UTC().Format(time.RFC3339)
	marker := fmt.Sprintf(`{"paused":true,"revision":2,"stable":%q,"at":%q}`, stableHash, now)
	client, asGuard := s.Cluster.Kube.AppsV1(), metav1.PatchOptions{FieldManager: "rollout-guard"}
	_, err := client.Deployments(app.Namespace).Patch(t.Context(), fixture.Name, types.StrategicMergePatchType,
		fmt.Appendf(nil, `{"status":{"conditions":[{"type":"GuardStalled","status":"True","reason":"InsufficientResources","lastTransitionTime":%[1]q,"lastUpdateTime":%[1]q,
			"message":"[revision 2] InsufficientResources: 2 of 2 new pods cannot be scheduled: it requests 64 CPUs."}]}}`, now), asGuard, "status")
	require.NoError(t, err)
	_, err = client.Deployments(app.Namespace).Patch(t.Context(), fixture.Name, types.MergePatchType,
		fmt.Appendf(nil, `{"metadata":{"annotations":{%q:%q}},"spec":{"paused":true}}`, scenario.PauseMarkerAnnotation, marker), asGuard)
	require.NoError(t, err)
	app.WaitUntil("the controller to observe the pause", func() bool {
		deployment := app.GetDeployment()
		return deployment.Status.ObservedGeneration == deployment.Generation
	})
	_, err = client.ReplicaSets(app.Namespace).Patch(t.Context(), newReplicaSet, types.MergePatchType, []byte(`{"spec":{"replicas":0}}`), asGuard, "scale")
	require.NoError(t, err)
	app.AwaitRestoredTo("1")

	startGuard(t, app, "")

	// A resume would roll the failed release out again.
	assert.Equal(t, "AlreadyAborted", app.AwaitStatus(guard.Stalled).AbortWithheld)
	assert.Equal(t, 1, app.RunCLI("wait", app.Name(), "--timeout=60s").ExitCode)
	assert.True(t, app.IsRestoredTo("1"))

	_, err = manifests.RunHelm(t.Context(), "rollback", helmReleaseName, "--namespace="+app.Namespace, "--kubeconfig="+s.Cluster.Kubeconfig)
	require.NoError(t, err)

	app.WaitUntil("spec.paused to be false", func() bool { return !app.GetDeployment().Spec.Paused })
	app.AwaitHealthy()
	assert.NotContains(t, app.GetDeployment().Annotations, scenario.PauseMarkerAnnotation)

	release.writeTemplate(fixture.OversizedCPU())
	require.NoError(t, release.upgrade())
	assertManagedByOwner(t, app)
}

func TestDeploymentWithControllerOwnerIsNotPaused(t *testing.T) {
	t.Parallel()
	app := newGuardedApp(t)
	// The owner must exist, or the garbage collector deletes the Deployment.
	owner, err := s.Cluster.Kube.CoreV1().ConfigMaps(app.Namespace).
		Create(t.Context(), &corev1.ConfigMap{Name: "operator-state"}, metav1.CreateOptions{})
	require.NoError(t, err)
	app.PatchDeployment(fmt.Sprintf(`{"metadata":{"ownerReferences":[{"apiVersion":"v1","kind":"ConfigMap","name":%q,"uid":%q,"controller":true}]}}`, owner.Name, owner.UID))

	app.ApplyRelease(fixture.OversizedCPU())

	assert.Contains(t, assertManagedByOwner(t, app).Message, owner.Name)
}

func TestDeploymentWithAppliedPausedFieldIsNotPaused(t *testing.T) {
	t.Parallel()
	app := newGuardedApp(t)
	_, err := s.Cluster.Kube.AppsV1().Deployments(app.Namespace).Patch(t.Context(), fixture.Name, types.ApplyYAMLPatchType,
		[]byte(`{"apiVersion":"apps/v1","kind":"Deployment","spec":{"paused":false}}`), metav1.PatchOptions{FieldManager: "kustomize-controller"})
	require.NoError(t, err)

	app.ApplyRelease(fixture.OversizedCPU())

	assertManagedByOwner(t, app)
}

// assertManagedByOwner waits for a stalled verdict, checks that the Deployment stays unpaused, and returns the verdict.
func assertManagedByOwner(t *testing.T, app *scenario.App) guard.Verdict {
	t.Helper()
	verdict := app.AwaitVerdict("a stalled verdict with abortWithheld=ManagedByOwner", func(v guard.Verdict) bool {
		require.False(t, app.GetDeployment().Spec.Paused, "spec.paused")
		return v.Status == guard.Stalled && v.AbortWithheld == "ManagedByOwner"
	})
	assert.False(t, verdict.Abort)
	assert.Equal(t, "InsufficientResources", verdict.Cause)
	app.AssertNever("spec.paused", 3*time.Second, func() bool { return app.GetDeployment().Spec.Paused })
	return verdict
}
