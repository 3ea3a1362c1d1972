package tools

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/rollout-guard/rollout-guard/e2e/harness/fixture"
	"github.com/rollout-guard/rollout-guard/e2e/harness/guard"
	"github.com/rollout-guard/rollout-guard/e2e/harness/scenario"
)

// releaseToFullPool applies a release that requests 4 CPUs to a pool whose first node is full,
// and whose second node is too small and tainted.
func releaseToFullPool(app *scenario.App) {
	app.DeployStable(fixture.Replicas(2))
	app.AddNode(fixture.NodeTaint("dedicated", "batch"), fixture.Allocatable(corev1.ResourceCPU, "2"))
	reports := fixture.UnrelatedPod("reports", app.Namespace, "6")
	reports.Spec.NodeName = app.Namespace + "-1"
	app.Apply(reports)
	app.ApplyRelease(fixture.Replicas(2), fixture.CPU("4"))
	app.AwaitUnschedulable()
}

func TestExplainNamesEveryBlocker(t *testing.T) {
	t.Parallel()
	app := s.NewApp(t, "shop")
	require.NoError(t, s.Cluster.ApplyFile(t.Context(), "", "testdata/usage-crds.yaml"))
	require.NoError(t, s.Cluster.ApplyFile(t.Context(), app.Namespace, "testdata/usage.yaml"))
	releaseToFullPool(app)
	app.PostAutoscalerEvent(fixture.ScaleUpAtLimit)

	result := app.RunCLI("explain", "web")

	t.Log("\n" + result.Stdout)
	assert.Regexp(t, `shop-1 +too full for 4 CPUs \(at most 1.8 free\)\n`, result.Stdout)
	assert.Regexp(t, `shop-2 +taint dedicated=batch:NoSchedule\n +too small for 4 CPUs \(at most 2\)\n`, result.Stdout)
	assert.Contains(t, result.Stdout, "cpu: 6.2 of 8 requested, 0.64 in use\n    6 by shop/reports, 0.3 in use\n")
	assert.Contains(t, result.Stdout, "0.35 CPUs and 256Mi of memory for container web")
	assert.Contains(t, result.Stdout, "Cluster Autoscaler says: "+fixture.ScaleUpAtLimit.Message+"\n")
	assert.NotContains(t, result.Stdout, "Not checked")
	assert.NotContains(t, result.Stdout, "Could not read")
}

func TestExplainReportsForbiddenReads(t *testing.T) {
	t.Parallel()
	app := s.NewTestApp(t)
	app.DeployStable()
	other := s.NewApp(t, app.Namespace+"-other")
	largePod := fixture.UnrelatedPod("hog", app.Namespace, "7")
	largePod.Spec.NodeName = app.Namespace + "-1"
	other.Apply(largePod)
	app.ApplyRelease(fixture.CPU("4"))
	app.AwaitUnschedulable()

	result, err := guard.Run(t.Context(), createTenantKubeconfig(t, app, "nodes"), nil, "explain", "web", "-o", "json")

	require.NoError(t, err)
	e := decodeStdout[explanation](t, result)
	assert.Equal(t, "unknown", e.Placement.Fits)
	assert.Contains(t, e.Unread, "pods of other namespaces")
	assert.Contains(t, strings.Join(e.Placement.Unchecked, "\n"), "free room")
	assert.Equal(t, "no", decodeStdout[explanation](t, app.RunCLI("explain", "web", "-o", "json")).Placement.Fits)
}

func TestExplainFindsAntiAffinityFromOtherNamespace(t *testing.T) {
	t.Parallel()
	app := s.NewTestApp(t)
	app.Apply(fixture.Node(app.Namespace+"-1", app.Namespace, fixture.NodeLabel("rack", app.Namespace)))
	other := s.NewApp(t, app.Namespace+"-other")
	antiAffinityPod := fixture.UnrelatedPod("loner", other.Namespace, "1")
	antiAffinityPod.Spec.NodeName = other.AddNode(fixture.NodeLabel("rack", app.Namespace)).Name
	antiAffinityPod.Spec.Affinity = &corev1.Affinity{PodAntiAffinity: &corev1.PodAntiAffinity{
		RequiredDuringSchedulingIgnoredDuringExecution: []corev1.PodAffinityTerm{{TopologyKey: "rack", Namespaces: []string{app.Namespace}, LabelSelector: &metav1.LabelSelector{}}},
	}}
	other.Apply(antiAffinityPod)
	app.ApplyRelease()
	app.AwaitUnschedulable()

	app.WaitUntil("explain to name the pod", func() bool {
		return strings.Contains(app.RunCLI("explain", "web").Stdout, "Move "+other.Namespace+"/loner, whose anti-affinity")
	})
}

func TestExplainAfterAbort(t *testing.T) {
	t.Parallel()
	app := s.NewDeployedApp(t)
	app.ApplyRelease(fixture.OversizedCPU())
	app.AwaitUnschedulable()
	saved := filepath.Join(t.TempDir(), "web.yaml")
	app.WaitUntil("a snapshot of the pending pod", func() bool {
		snapshot := app.RunCLI("snapshot", "web").Stdout
		require.NoError(t, os.WriteFile(saved, []byte(snapshot), 0o600))
		return strings.Contains(app.RunCLI("check", "web", "-f", saved).Stdout, "64 CPUs")
	})
	app.PatchRollout(`{"status":{"abort":true}}`, "status")
	hash := app.AwaitAborted().Status.CurrentPodHash
	app.WaitUntil("the canary pod to be deleted", func() bool { return len(app.ListPods(hash)) == 0 })

	live := app.RunCLI("explain", "web").Stdout
	fromFile, err := guard.Run(t.Context(), "", nil, "explain", "web", "-f", saved)

	require.NoError(t, err)
	assert.Contains(t, live, "too small for 64 CPUs (at most 8)")
	assert.Contains(t, live, "the ReplicaSet's template")
	assert.Contains(t, fromFile.Stdout, "too small for 64 CPUs (at most 8)")
	assert.Contains(t, fromFile.Stdout, "not all the pods on those nodes were read")
}
