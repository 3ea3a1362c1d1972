package install

import (
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/tools/clientcmd"

	"github.com/rollout-guard/rollout-guard/e2e/harness/cluster"
	"github.com/rollout-guard/rollout-guard/e2e/harness/fixture"
	"github.com/rollout-guard/rollout-guard/e2e/harness/guard"
	"github.com/rollout-guard/rollout-guard/e2e/harness/manifests"
	"github.com/rollout-guard/rollout-guard/e2e/harness/scenario"
)

// Fragments of merge patches.
const (
	markerAdded     = `"metadata":{"annotations":{"rollout-guard/pause":"{\"paused\":true,\"revision\":1}"}}`
	markerRemoved   = `"metadata":{"annotations":{"rollout-guard/pause":null}}`
	templateChanged = `"template":{"metadata":{"annotations":{"fixed":"yes"}}}`
	// applyHeader starts a server-side apply patch.
	applyHeader = `"apiVersion":"apps/v1","kind":"Deployment"`
)

var (
	asGuard        = metav1.PatchOptions{FieldManager: "rollout-guard"}
	asGuardDryRun  = metav1.PatchOptions{FieldManager: "rollout-guard", DryRun: []string{metav1.DryRunAll}}
	asGitOps       = metav1.PatchOptions{FieldManager: "git"}
	asGitOpsDryRun = metav1.PatchOptions{FieldManager: "git", DryRun: []string{metav1.DryRunAll}}
)

// deploymentFixture is a cluster with the RBAC and the validating policy of the abort-deployments component.
type deploymentFixture struct {
	cluster *cluster.Cluster
	// guardKubeconfig authenticates as the guard's ServiceAccount.
	guardKubeconfig string
}

func TestDeploymentAborts(t *testing.T) {
	c := startCluster(t, cluster.Options{NoRollouts: true})
	f := deploymentFixture{c, grantRBAC(t, c, renderKustomize(t, "", "abort-deployments"))}

	t.Run("a Helm release is never paused", f.testHelmRelease)
	t.Run("the limit policy checks who owns the pause", f.testLimitPolicy)
	t.Run("the guard recovers from a removed annotation", f.testRemovedAnnotation)
	// Last, because it installs a cluster-wide policy.
	t.Run("the resume policy", f.testResumePolicy)
}

func (f deploymentFixture) newApp(t *testing.T, namespace string) *scenario.App {
	t.Helper()
	app := scenario.Env{Cluster: f.cluster}.NewApp(t, namespace)
	app.Kind = fixture.KindDeployment
	return app
}

// newGuardedApp also starts a guard for namespace, under the guard's ServiceAccount.
func (f deploymentFixture) newGuardedApp(t *testing.T, namespace string) *scenario.App {
	t.Helper()
	app := f.newApp(t, namespace)
	g, err := guard.Start(t.Context(), f.cluster, guard.Options{
		Kubeconfig: f.guardKubeconfig, Args: []string{"--abort-deployments", "--default-mode=abort", "--hopeless-after=2s", "--namespace=" + namespace},
	})
	require.NoError(t, err)
	t.Cleanup(g.Kill)
	app.Guard = g
	return app
}

func patchDeployment(t *testing.T, client kubernetes.Interface, app *scenario.App, patchType types.PatchType, options metav1.PatchOptions, members string) (*appsv1.Deployment, error) {
	t.Helper()
	return client.AppsV1().Deployments(app.Namespace).Patch(t.Context(), fixture.Name, patchType, []byte("{"+members+"}"), options)
}

func (f deploymentFixture) testHelmRelease(t *testing.T) {
	app, chartDir := f.newGuardedApp(t, "helm"), t.TempDir()
	require.NoError(t, os.Mkdir(filepath.Join(chartDir, "templates"), 0o700))
	require.NoError(t, os.WriteFile(filepath.Join(chartDir, "Chart.yaml"), []byte("{apiVersion: v2, name: web, version: 1.0.0}"), 0o600))
	writeChart := func(options ...fixture.Option) {
		manifest, err := cluster.Encode(fixture.Deployment(app.BuildNextRelease(options...)))
		require.NoError(t, err)
		require.NoError(t, os.WriteFile(filepath.Join(chartDir, "templates", "web.yaml"), manifest, 0o600))
	}
	upgrade := func(waitStrategy string) error {
		_, err := manifests.RunHelm(t.Context(), "upgrade", "--install", "web", chartDir, "--wait="+waitStrategy, "--timeout=6s", "--namespace=helm", "--kubeconfig="+f.cluster.Kubeconfig)
		return err
	}
	writeChart()
	require.NoError(t, upgrade("hookOnly"))
	app.AwaitHealthy()

	writeChart(fixture.OversizedCPU())
	require.NoError(t, upgrade("hookOnly"))
	verdict := app.AwaitStatus(guard.Stalled)
	assert.Equal(t, "ManagedByOwner", verdict.AbortWithheld)
	assert.Contains(t, app.RunCLI("check", app.Name(), "--abort-deployments", "--default-mode=abort", "--hopeless-after=2s").Stdout, "helm rollback web")
	// Helm treats a paused Deployment as ready, so with a pause the same upgrade would succeed.
	require.Error(t, upgrade("watcher"))
	assert.False(t, app.GetDeployment().Spec.Paused)

	writeChart()
	require.NoError(t, upgrade("hookOnly"))
	app.AwaitHealthy()
}

func (f deploymentFixture) testLimitPolicy(t *testing.T) {
	app := f.newApp(t, "limit")
	app.DeployStable()
	config, err := clientcmd.BuildConfigFromFlags("", f.guardKubeconfig)
	require.NoError(t, err)
	guardClient, err := kubernetes.NewForConfig(config)
	require.NoError(t, err)
	patchAsGuard := func(options metav1.PatchOptions, members string) error {
		_, err := patchDeployment(t, guardClient, app, types.MergePatchType, options, members)
		return err
	}
	app.WaitUntil("the policy", func() bool { return patchAsGuard(asGuardDryRun, `"spec":{`+templateChanged+`}`) != nil })
	require.NoError(t, patchAsGuard(asGuard, markerAdded+`,"spec":{"paused":true}`))
	app.PatchDeployment("{" + markerRemoved + "}")

	require.NoError(t, patchAsGuard(asGuardDryRun, markerAdded), "adding the annotation while paused")
	require.NoError(t, patchAsGuard(asGuardDryRun, `"spec":{"paused":false}`), "resuming without the annotation")

	_, err = patchDeployment(t, f.cluster.Kube, app, types.ApplyYAMLPatchType, asGitOps, applyHeader+`,"spec":{"paused":true}`)
	require.NoError(t, err)
	require.ErrorContains(t, patchAsGuard(asGuardDryRun, `"spec":{"paused":false}`), "another field manager")
	require.NoError(t, patchAsGuard(asGuard, markerAdded))
	require.NoError(t, patchAsGuard(asGuard, markerRemoved), "removing the annotation while another manager owns the pause")
}

func (f deploymentFixture) testRemovedAnnotation(t *testing.T) {
	app := f.newGuardedApp(t, "annotation")
	app.DeployStable()
	app.ApplyRelease(fixture.OversizedCPU())
	app.AwaitRestoredTo("1")

	app.PatchDeployment("{" + markerRemoved + "}")
	app.WaitUntil("the annotation", func() bool { return app.GetDeployment().Annotations[scenario.PauseMarkerAnnotation] != "" })
	assert.True(t, app.GetDeployment().Spec.Paused)

	app.PatchDeployment(`{` + markerRemoved + `,"spec":{` + templateChanged + `}}`)
	app.WaitUntil("revision 3", func() bool { return app.GetDeployment().Annotations["deployment.kubernetes.io/revision"] == "3" })
}

func (f deploymentFixture) testResumePolicy(t *testing.T) {
	app := f.newGuardedApp(t, "resume")
	app.DeployStable()
	app.ApplyRelease(fixture.OversizedCPU())
	app.AwaitRestoredTo("1")
	app.Guard.Kill()
	app.ApplyRelease()
	assert.Contains(t, app.RunCLI("check", app.Name()).Stdout, "kubectl rollout resume deployment/web -n resume")
	app.AssertNever("a resume", time.Second, func() bool { return !app.GetDeployment().Spec.Paused })

	policy := renderKustomize(t, "", "resume-policy").FilterByKind("MutatingAdmissionPolicy", "MutatingAdmissionPolicyBinding")
	rendered, err := manifests.RunHelm(t.Context(), "template", ".", "--set=abortDeployments=true", "--api-versions=admissionregistration.k8s.io/v1/MutatingAdmissionPolicy")
	require.NoError(t, err)
	chartObjects, err := manifests.Parse(rendered)
	require.NoError(t, err)
	assertSameObjects(t, policy, chartObjects.FilterByKind("MutatingAdmissionPolicy", "MutatingAdmissionPolicyBinding"))
	require.NoError(t, policy.Apply(t.Context(), f.cluster))

	isPausedAfter := func(patchType types.PatchType, members string) bool {
		deployment, err := patchDeployment(t, f.cluster.Kube, app, patchType, asGitOpsDryRun, members)
		require.NoError(t, err)
		return deployment.Spec.Paused
	}
	app.WaitUntil("the policy", func() bool { return !isPausedAfter(types.MergePatchType, `"spec":{`+templateChanged+`}`) })
	assert.False(t, isPausedAfter(types.MergePatchType, `"metadata":{"annotations":null},"spec":{`+templateChanged+`}`), "all annotations are removed")
	assert.True(t, isPausedAfter(types.MergePatchType, `"spec":{"replicas":9}`))
	assert.True(t, isPausedAfter(types.ApplyYAMLPatchType, applyHeader+`,"spec":{"paused":true,`+templateChanged+`}`), "another manager applies the pause")

	app.DeployStable()
	assert.NotContains(t, app.GetDeployment().Annotations, scenario.PauseMarkerAnnotation)
}
