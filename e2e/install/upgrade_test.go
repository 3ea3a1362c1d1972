package install

import (
	"os"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rollout-guard/rollout-guard/e2e/harness/cluster"
	"github.com/rollout-guard/rollout-guard/e2e/harness/fixture"
	"github.com/rollout-guard/rollout-guard/e2e/harness/guard"
	"github.com/rollout-guard/rollout-guard/e2e/harness/kubelet"
	"github.com/rollout-guard/rollout-guard/e2e/harness/manifests"
	"github.com/rollout-guard/rollout-guard/e2e/harness/scenario"
)

func TestRolloutsAreGuardedUnderPreviousRBAC(t *testing.T) {
	content, err := os.ReadFile("testdata/rbac-0.1.0.yaml")
	require.NoError(t, err)
	rbac, err := manifests.Parse(content)
	require.NoError(t, err)
	c := startCluster(t, cluster.Options{})
	kubeconfig := grantRBAC(t, c, append(renderKustomize(t, "").FilterByKind("Namespace"), rbac...))
	g, err := guard.Start(t.Context(), c, guard.Options{Kubeconfig: kubeconfig, Args: []string{"--hopeless-after=3s", "--doubtful-after=6s"}})
	require.NoError(t, err)
	app := scenario.Env{Cluster: c, Guard: g}.NewApp(t, "shop")
	app.DeployStable()

	app.ApplyRelease(fixture.KubeletFault(kubelet.Fault{Kind: kubelet.Crash, Backoff: time.Second}))

	assert.Equal(t, "CrashLoop", app.AwaitMetricAbort().Cause)
	v, err := g.GetVerdict(t.Context(), app.Namespace, "statefulset", "db")
	require.NoError(t, err)
	assert.Contains(t, v.Message, "may not watch statefulsets")
	assert.Equal(t, 1, strings.Count(g.ReadLog(), `"resource":"statefulsets"`), "the missing permission is logged once")

	// That RBAC also allows reading the status ConfigMap of an autoscaler outside kube-system.
	status := fixture.AutoscalerStatus()
	status.Namespace = app.Namespace
	app.Apply(status)
	app.ApplyRelease(fixture.OversizedCPU())
	assert.Contains(t, app.AwaitWaiting(guard.Hopeful).Message, "Cluster Autoscaler is present")
}
