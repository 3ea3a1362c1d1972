// Package resilience injects failures into the guard and its dependencies. No healthy canary
// may be aborted during a failure, and no stall may be missed after it.
package resilience

import (
	"net/http"
	"strings"
	"testing"

	rolloutsv1 "github.com/argoproj/argo-rollouts/pkg/apis/rollouts/v1alpha1"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/rollout-guard/rollout-guard/e2e/harness/cluster"
	"github.com/rollout-guard/rollout-guard/e2e/harness/fixture"
	"github.com/rollout-guard/rollout-guard/e2e/harness/guard"
	"github.com/rollout-guard/rollout-guard/e2e/harness/manifests"
	"github.com/rollout-guard/rollout-guard/e2e/harness/scenario"
	"github.com/rollout-guard/rollout-guard/e2e/harness/suite"
)

var s suite.Suite

func TestMain(m *testing.M) { s.Main(m, cluster.Options{}, nil) }

// testEnv is a guard that belongs to one test, with two workloads.
type testEnv struct {
	t       *testing.T
	options guard.Options
	guard   *guard.Guard
	// apiProxy is between the guard and the API server, and serviceProxy between Argo Rollouts and the guard.
	apiProxy, serviceProxy *proxy
	// healthy is a paused canary. faulty is stable until a test applies a bad release.
	healthy, faulty *scenario.App
}

// newTestEnv runs the guard with the ServiceAccount of the base install.
func newTestEnv(t *testing.T, changes ...func(*guard.Options)) *testEnv {
	t.Helper()
	guardNamespace, other := suite.NewNamespaceName(t), suite.NewNamespaceName(t)
	require.NoError(t, s.Cluster.Apply(t.Context(), "", fixture.Namespace(guardNamespace, nil), fixture.Namespace(other, nil)))

	install, err := manifests.RenderBase("")
	require.NoError(t, err)
	// Concurrent guards need separate Leases, so the Role is copied to each guard's namespace.
	for _, object := range install.FilterByKind("Role", "RoleBinding") {
		object = object.DeepCopy()
		object.SetNamespace(guardNamespace)
		install = append(install, object)
	}

	env := &testEnv{t: t, options: guard.Options{
		Namespace: guardNamespace,
		Args:      []string{"--hopeless-after=3s", "--namespace=" + guardNamespace, "--namespace=" + other},
	}}
	for _, change := range changes {
		change(&env.options)
	}
	env.start(install)
	env.faulty = env.deploy(guardNamespace)
	env.healthy = env.deploy(other)
	env.healthy.ApplyRelease()
	env.healthy.AwaitPaused()
	env.awaitMeasurement()
	return env
}

func (env *testEnv) start(install manifests.Objects) {
	env.t.Helper()
	token, err := install.ApplyRBAC(env.t.Context(), s.Cluster)
	require.NoError(env.t, err)
	env.apiProxy = newProxy(env.t, trimScheme(s.Cluster.Config.Host))
	env.options.Kubeconfig, err = s.Cluster.WriteKubeconfig(cluster.KubeconfigOptions{Server: "https://" + env.apiProxy.address, Token: token})
	require.NoError(env.t, err)
	env.guard = s.StartGuard(env.t, env.options)
	env.serviceProxy = newProxy(env.t, trimScheme(env.guard.ClusterURL))
}

func (env *testEnv) deploy(namespace string) *scenario.App {
	env.t.Helper()
	app := scenario.Env{Cluster: s.Cluster, Guard: env.guard}.NewApp(env.t, namespace, fixture.BackgroundAnalysis("http://"+env.serviceProxy.address))
	app.DeployStable()
	return app
}

// assertRecovered checks that the faulty release is aborted with the expected cause,
// and that the healthy canary is not aborted and is still measured.
func (env *testEnv) assertRecovered() {
	env.t.Helper()
	env.faulty.AwaitAborted()
	env.faulty.AwaitStableReady()
	assert.Equal(env.t, "InsufficientResources", env.faulty.AwaitCondition(metav1.ConditionTrue).Reason)

	env.healthy.AwaitStatus(guard.OK)
	env.awaitMeasurement()
	assert.False(env.t, env.healthy.GetRollout().Status.Abort)
	assert.Zero(env.t, env.getMetricResult().Failed)
}

func (env *testEnv) assertReady() {
	env.t.Helper()
	for _, probe := range []string{"/healthz", "/readyz"} {
		status, _, err := env.guard.Get(env.t.Context(), probe)
		require.NoError(env.t, err)
		assert.Equal(env.t, http.StatusOK, status, probe)
	}
}

// awaitMeasurement waits for a new successful measurement of the healthy canary.
func (env *testEnv) awaitMeasurement() {
	env.t.Helper()
	before := env.getMetricResult().Successful
	env.healthy.WaitUntil("a successful measurement", func() bool { return env.getMetricResult().Successful > before })
}

// getMetricResult returns the counters of the healthy canary's web metric.
func (env *testEnv) getMetricResult() rolloutsv1.MetricResult {
	env.t.Helper()
	runs, err := s.Cluster.Rollouts.ArgoprojV1alpha1().AnalysisRuns(env.healthy.Namespace).List(env.t.Context(), metav1.ListOptions{})
	require.NoError(env.t, err)
	if len(runs.Items) == 0 || len(runs.Items[0].Status.MetricResults) == 0 {
		return rolloutsv1.MetricResult{}
	}
	return runs.Items[0].Status.MetricResults[0]
}

func trimScheme(url string) string {
	_, address, _ := strings.Cut(url, "://")
	return address
}
