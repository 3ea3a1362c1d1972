package install

import (
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	rolloutsv1 "github.com/argoproj/argo-rollouts/pkg/apis/rollouts/v1alpha1"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/rollout-guard/rollout-guard/e2e/harness/cluster"
	"github.com/rollout-guard/rollout-guard/e2e/harness/fixture"
	"github.com/rollout-guard/rollout-guard/e2e/harness/guard"
	"github.com/rollout-guard/rollout-guard/e2e/harness/image"
	"github.com/rollout-guard/rollout-guard/e2e/harness/manifests"
	"github.com/rollout-guard/rollout-guard/e2e/harness/process"
	"github.com/rollout-guard/rollout-guard/e2e/harness/scenario"
	"github.com/rollout-guard/rollout-guard/e2e/harness/tool"
)

// startCluster starts a cluster for one test, since an install is cluster-wide.
func startCluster(t *testing.T, options cluster.Options) *cluster.Cluster {
	t.Helper()
	c, err := cluster.Start(t.Context(), options)
	require.NoError(t, err)
	t.Cleanup(c.Stop)
	return c
}

// startAppWithoutTemplate returns an app on two nodes of a cluster with no ClusterAnalysisTemplate.
// Its web metric never gets a response, because the simulated pods run no guard.
func startAppWithoutTemplate(t *testing.T) *scenario.App {
	t.Helper()
	c := startCluster(t, cluster.Options{NoReports: true})
	require.NoError(t, c.Delete(t.Context(), "", &rolloutsv1.ClusterAnalysisTemplate{Name: "rollout-guard"}))
	unusedAddress, err := process.AllocateAddress(t.Context())
	require.NoError(t, err)
	app := scenario.Env{Cluster: c}.NewApp(t, "shop", fixture.BackgroundAnalysis("http://"+unusedAddress))
	app.AddNode()
	return app
}

func TestKustomizeInstall(t *testing.T) {
	app := startAppWithoutTemplate(t)
	install := renderKustomize(t, "", "network-policy")
	require.NoError(t, install.Apply(t.Context(), app.Cluster))
	pods := awaitPods(t, app, "rollout-guard", 2)
	assert.NotEqual(t, pods[0].Spec.NodeName, pods[1].Spec.NodeName)
	assertLeastPrivilege(t, app.Cluster)
	app.DeployStable()

	// Delete every object, including the template, as `kubectl delete -k` does without the documented selector.
	for _, object := range slices.Backward(install) {
		require.NoError(t, app.Cluster.Delete(t.Context(), "", object))
	}
	awaitPods(t, app, "rollout-guard", 0)
	assertUpdateCompletes(app)

	require.NoError(t, renderKustomize(t, app.Namespace, "namespace-scoped").Apply(t.Context(), app.Cluster))
	awaitPods(t, app, app.Namespace, 2)

	// Without the finalizer the template is deleted, and the Rollout's spec becomes invalid.
	_, err := app.Cluster.Rollouts.ArgoprojV1alpha1().ClusterAnalysisTemplates().
		Patch(t.Context(), "rollout-guard", types.MergePatchType, []byte(`{"metadata":{"finalizers":null}}`), metav1.PatchOptions{})
	require.NoError(t, err)
	app.ApplyRelease()
	app.WaitUntil("a Degraded Rollout", func() bool { return app.GetRollout().Status.Phase == rolloutsv1.RolloutPhaseDegraded })
	assert.Contains(t, app.GetRollout().Status.Message, "InvalidSpec")
}

func TestHelmInstall(t *testing.T) {
	app := startAppWithoutTemplate(t)
	helm := func(args ...string) {
		t.Helper()
		_, err := manifests.RunHelm(t.Context(), append(args, "--namespace=rollout-guard", "--kubeconfig="+app.Cluster.Kubeconfig)...)
		require.NoError(t, err)
	}

	runReadmeInstall(t, app.Cluster)
	awaitPods(t, app, "rollout-guard", 2)
	app.DeployStable()
	helm("upgrade", "rollout-guard", ".", "--set=replicas=3,networkPolicy.enabled=true,tls.secretName=serving,tolerations[0].operator=Exists", "--wait")
	awaitPods(t, app, "rollout-guard", 3)

	helm("uninstall", "rollout-guard")
	assert.Empty(t, app.ListReports(), "their CRD is still served")
	awaitPods(t, app, "rollout-guard", 0)
	assertUpdateCompletes(app)

	// A new install adopts the remaining template.
	helm("install", "rollout-guard", ".")
	awaitPods(t, app, "rollout-guard", 2)
}

// runReadmeInstall runs the README's IMAGE= and helm install lines in a shell.
func runReadmeInstall(t *testing.T, c *cluster.Cluster) {
	t.Helper()
	helm, err := manifests.Helm.Build(t.Context())
	require.NoError(t, err)
	checkout, err := tool.ResolveCheckoutPath()
	require.NoError(t, err)
	lines := regexp.MustCompile(`(?m)^(IMAGE=|helm install ).*$`).FindAllString(readCheckoutFile(t, "README.md"), -1)
	require.Len(t, lines, 2)
	image.RunCommand(t, checkout, []string{"PATH=" + filepath.Dir(helm), "HOME=" + t.TempDir(), "KUBECONFIG=" + c.Kubeconfig}, "sh", "-euc", strings.Join(lines, "\n"))
}

func TestInstalledBeforeArgoRollouts(t *testing.T) {
	c := startCluster(t, cluster.Options{NoRollouts: true, NoReports: true})
	g, err := guard.StartAsync(t.Context(), c, guard.Options{Kubeconfig: grantRBAC(t, c, renderKustomize(t, "")), Args: []string{"--hopeless-after=3s"}})
	require.NoError(t, err)
	require.NoError(t, g.AwaitURL(t.Context(), g.URL+"/healthz"))
	app := scenario.Env{Cluster: c, Guard: g}.NewApp(t, "shop")
	app.WaitUntil("a log line about Argo Rollouts", func() bool { return g.TailLog(1, "Argo Rollouts") != "" })

	require.NoError(t, c.InstallRollouts(t.Context()))
	require.NoError(t, g.AwaitReady(t.Context()))
	app.DeployStable()
	app.ApplyRelease()
	app.AwaitPaused()
	app.AwaitStatus(guard.OK)
	app.AssertNotAborted(6 * time.Second)
	app.ApplyRelease(fixture.OversizedCPU())
	app.AwaitAborted()
	app.WaitUntil("a log line about the StallReport CRD", func() bool { return g.TailLog(1, "StallReport CRD") != "" })

	require.NoError(t, renderKustomize(t, "").FilterByKind("CustomResourceDefinition").Apply(t.Context(), c))
	app.ApplyRelease(fixture.OversizedCPU())
	app.AwaitReportOutcomes("Aborted")
}

// grantRBAC applies the RBAC of install and returns a kubeconfig for its ServiceAccount.
func grantRBAC(t *testing.T, c *cluster.Cluster, install manifests.Objects) string {
	t.Helper()
	token, err := install.ApplyRBAC(t.Context(), c)
	require.NoError(t, err)
	kubeconfig, err := c.WriteKubeconfig(cluster.KubeconfigOptions{Token: token})
	require.NoError(t, err)
	return kubeconfig
}

// awaitPods waits until namespace has exactly count guard pods, all Running.
func awaitPods(t *testing.T, app *scenario.App, namespace string, count int) (pods []corev1.Pod) {
	t.Helper()
	app.WaitUntil("the guard's pods", func() bool {
		list, err := app.Cluster.Kube.CoreV1().Pods(namespace).List(t.Context(), metav1.ListOptions{LabelSelector: "app.kubernetes.io/name=rollout-guard"})
		require.NoError(t, err)
		pods = list.Items
		return len(pods) == count && !slices.ContainsFunc(pods, func(p corev1.Pod) bool { return p.Status.Phase != corev1.PodRunning })
	})
	return pods
}

func assertUpdateCompletes(app *scenario.App) {
	app.ApplyRelease()
	app.AwaitPaused()
	app.Promote()
	app.AwaitHealthy()
}
