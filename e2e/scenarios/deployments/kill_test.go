package deployments

import (
	"net/http"
	"net/http/httputil"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rollout-guard/rollout-guard/e2e/harness/fixture"
	"github.com/rollout-guard/rollout-guard/e2e/harness/kubelet"
	"github.com/rollout-guard/rollout-guard/e2e/harness/scenario"
)

// runGuardForOneWrite runs a guard until it has patched one Deployment or ReplicaSet, or until
// done returns true, and kills it. It returns the patched path, or "" if there is none.
func runGuardForOneWrite(t *testing.T, app *scenario.App, done func() bool) string {
	t.Helper()
	var (
		writeMutex  sync.Mutex
		writtenPath atomic.Pointer[string]
	)
	isWrite := func(r *http.Request) bool {
		return r.Method == http.MethodPatch && strings.HasPrefix(r.URL.Path, "/apis/apps/")
	}
	startGuard(t, app, s.StartProxy(t, func(proxy *httputil.ReverseProxy) http.Handler {
		proxy.ModifyResponse = func(response *http.Response) error {
			if isWrite(response.Request) && response.StatusCode == http.StatusOK {
				writtenPath.Store(&response.Request.URL.Path)
			}
			return nil
		}
		return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if isWrite(r) {
				writeMutex.Lock()
				defer writeMutex.Unlock()
				if writtenPath.Load() != nil {
					w.WriteHeader(http.StatusServiceUnavailable)
					return
				}
			}
			proxy.ServeHTTP(w, r)
		})
	}))
	app.WaitUntil("a write", func() bool { return writtenPath.Load() != nil || done() })
	app.Guard.Kill()
	if path := writtenPath.Load(); path != nil {
		return strings.TrimPrefix(*path, "/apis/apps/v1/namespaces/"+app.Namespace+"/")
	}
	return ""
}

// releasePartiallyReady applies a release of which only two pods become ready.
func releasePartiallyReady(app *scenario.App) {
	app.ApplyRelease(fixture.KubeletFault(kubelet.Fault{Kind: kubelet.NotReady, SkipPods: 2}))
	app.WaitUntil("two ready pods of the new revision", func() bool { return app.GetDeployment().Status.UpdatedReplicas == 3 })
}

func TestKilledAfterEachWrite(t *testing.T) {
	t.Parallel()
	releaseOversized := func(app *scenario.App) { app.ApplyRelease(fixture.OversizedCPU()) }
	for name, c := range map[string]struct {
		strategy     fixture.Option
		applyRelease func(*scenario.App)
	}{
		"rolling":  {fixture.CombineOptions(), releaseOversized},
		"recreate": {fixture.Recreate(), releaseOversized},
		"no surge": {disableSurge, releaseOversized},
		"some new pods are ready": {fixture.CombineOptions(fixture.Replicas(8), fixture.ZeroMaxUnavailable(), fixture.MaxSurge("1")), func(app *scenario.App) {
			app.ApplyRelease(fixture.KubeletFault(kubelet.Fault{Kind: kubelet.NotReady, ProbeStatusCode: http.StatusNotFound, SkipPods: 1}), fixture.ReadinessProbe("/redy", 80),
				fixture.Annotation("rollout-guard/ready-within", "4s"))
		}},
		"several old ReplicaSets": {fixture.CombineOptions(fixture.Replicas(6), fixture.ZeroMaxUnavailable(), fixture.MaxSurge("1")), func(app *scenario.App) {
			releasePartiallyReady(app)
			releaseOversized(app)
		}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			app := newStableApp(t, c.strategy)
			c.applyRelease(app)
			app.AssertNever("a pause", 3*time.Second, func() bool { return app.GetDeployment().Spec.Paused })
			before, getMinReadyCount := app.WatchReadyPodCount()

			var writes []string
			for isRestored := func() bool { return app.IsRestoredTo("1") }; !isRestored(); {
				writes = append(writes, runGuardForOneWrite(t, app, isRestored))
				require.Less(t, len(writes), 15, "the guard's writes do not converge: %q", writes)
			}

			t.Log(writes)
			assert.Contains(t, writes, "deployments/web")
			assert.Equal(t, before, getMinReadyCount(), "minimum ready pod count")
		})
	}
}

func TestInterruptedAbortIsCancelledWhenNewPodsAreReady(t *testing.T) {
	t.Parallel()
	app := newStableApp(t, fixture.Recreate())
	app.ApplyRelease(fixture.OversizedCPU())
	for !app.GetDeployment().Spec.Paused {
		runGuardForOneWrite(t, app, func() bool { return false })
	}

	app.AddNode(fixture.LargeNode())
	app.WaitUntil("4 ready pods", func() bool { return app.CountReadyPods("") == 4 })
	_, getMinReadyCount := app.WatchReadyPodCount()
	startGuard(t, app, "")

	app.WaitUntil("spec.paused to be false", func() bool { return !app.GetDeployment().Spec.Paused })
	app.AwaitHealthy()
	assert.Equal(t, 4, getMinReadyCount())
}
