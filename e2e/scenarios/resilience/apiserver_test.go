package resilience

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/rollout-guard/rollout-guard/e2e/harness/fixture"
	"github.com/rollout-guard/rollout-guard/e2e/harness/guard"
	"github.com/rollout-guard/rollout-guard/e2e/harness/manifests"
	"github.com/rollout-guard/rollout-guard/e2e/harness/suite"
)

// Not parallel, because it restarts the shared API server.
func TestAPIServerRestarted(t *testing.T) {
	// The connected guard has the default namespace and observes the restart. The disconnected
	// one misses the restart and a release, and its resourceVersions expire.
	connected := newTestEnv(t, func(o *guard.Options) { o.Namespace, o.Args = "rollout-guard", []string{"--hopeless-after=3s"} })
	disconnected := newTestEnv(t)
	pods := s.Cluster.Kube.CoreV1().Pods(disconnected.faulty.Namespace)
	disconnected.apiProxy.pause()
	lastSeen, err := pods.List(t.Context(), metav1.ListOptions{})
	require.NoError(t, err)
	disconnected.faulty.ApplyRelease(fixture.OversizedCPU())
	disconnected.faulty.AwaitUnschedulable()

	require.NoError(t, s.Cluster.RestartAPIServer(t.Context()))
	disconnected.faulty.WaitUntil("the guard's last resourceVersion to expire", func() bool {
		watch, err := pods.Watch(t.Context(), metav1.ListOptions{ResourceVersion: lastSeen.ResourceVersion})
		if err != nil {
			return false
		}
		defer watch.Stop()
		event, open := <-watch.ResultChan()
		return open && apierrors.IsResourceExpired(apierrors.FromObject(event.Object))
	})
	disconnected.apiProxy.closeConnections()
	disconnected.apiProxy.resume()
	connected.faulty.ApplyRelease(fixture.OversizedCPU())

	for _, env := range []*testEnv{connected, disconnected} {
		env.assertReady()
		env.assertRecovered()
	}
}

func TestAPIServerUnresponsive(t *testing.T) {
	t.Parallel()
	for name, isBlackholed := range map[string]bool{"paused": false, "blackholed": true} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			env := newTestEnv(t)
			env.apiProxy.pause()
			pausedAt := time.Now()
			env.faulty.ApplyRelease(fixture.OversizedCPU())

			env.healthy.AwaitStatus(guard.Unknown)
			t.Logf("unknown after %s", time.Since(pausedAt).Round(100*time.Millisecond))
			env.awaitMeasurement()
			env.assertReady()

			if isBlackholed {
				env.apiProxy.blackholeConnections()
			}
			env.apiProxy.resume()
			env.assertRecovered()
		})
	}
}

// The fault is resolved while the guard is disconnected.
func TestNoAbortOnStaleData(t *testing.T) {
	t.Parallel()
	env := newTestEnv(t)
	env.faulty.ApplyRelease(slowFault)
	stallsAt := env.faulty.AwaitVerdict("a hopeless verdict", func(v guard.Verdict) bool { return v.Outlook == guard.Hopeless }).StallsAt
	// Disconnect late enough for the budget to end before the contact timeout.
	env.faulty.AssertNotAborted(time.Until(stallsAt) - 10*time.Second)
	env.apiProxy.pause()
	env.faulty.AddNode(fixture.LargeNode())
	env.faulty.AwaitPaused()
	env.faulty.AssertNotAborted(time.Until(stallsAt) + 15*time.Second)

	assert.Empty(t, env.guard.TailLog(1, `"msg":"stalled"`), "nothing is logged from stale data")

	env.apiProxy.resume()
	env.faulty.AwaitStatus(guard.OK)
	env.faulty.AssertNotAborted(10 * time.Second)
}

// A namespace-scoped install has its own ServiceAccount, so no other test is affected.
func TestPermissionRevoked(t *testing.T) {
	t.Parallel()
	namespace := suite.NewNamespaceName(t)
	require.NoError(t, s.Cluster.Apply(t.Context(), "", fixture.Namespace(namespace, nil)))
	install, err := manifests.RenderBase(namespace, "namespace-scoped")
	require.NoError(t, err)
	env := &testEnv{t: t, options: guard.Options{Namespace: namespace, Args: []string{
		"--namespace=" + namespace, "--hopeless-after=3s", "--doubtful-after=5s", "--autoscaler=none",
	}}}
	env.start(install)
	app := env.deploy(namespace)
	env.healthy = app
	app.ApplyRelease()
	app.AwaitPaused()

	require.NoError(t, s.Cluster.Kube.RbacV1().RoleBindings(namespace).Delete(t.Context(), "rollout-guard-workloads", metav1.DeleteOptions{}))
	// An open watch continues after its permission is revoked.
	app.WaitUntil("the guard's watches to be forbidden", func() bool {
		env.apiProxy.closeConnections()
		return env.guard.TailLog(1, "forbidden") != "" && app.GetVerdict().Status == guard.Unknown
	})
	app.AssertNever("a verdict", 10*time.Second, func() bool { return app.GetVerdict().Status != guard.Unknown })
	env.awaitMeasurement()
	env.assertReady()
	assert.False(t, app.GetRollout().Status.Abort)

	app.ApplyRelease(fixture.OversizedCPU())
	_, err = install.ApplyRBAC(t.Context(), s.Cluster)
	require.NoError(t, err)
	app.AwaitAborted()
	verdict := app.AwaitStatus(guard.Stalled)
	assert.Equal(t, "InsufficientResources", verdict.Cause)
	assert.NotEqual(t, guard.Hopeless, verdict.Outlook, "this install cannot read Nodes")
}
