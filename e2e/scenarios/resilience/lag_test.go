package resilience

import (
	"io"
	"net/http"
	"net/http/httputil"
	"path"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rollout-guard/rollout-guard/e2e/harness/fixture"
	"github.com/rollout-guard/rollout-guard/e2e/harness/guard"
	"github.com/rollout-guard/rollout-guard/e2e/harness/scenario"
	"github.com/rollout-guard/rollout-guard/e2e/harness/suite"
)

// watchDelayProxy can delay the watch events of one resource. It forwards all other requests.
type watchDelayProxy struct {
	kubeconfig string
	// held is write-locked while the events are delayed.
	held sync.RWMutex
}

func newWatchDelayProxy(t *testing.T, resource string) *watchDelayProxy {
	t.Helper()
	l := &watchDelayProxy{}
	l.kubeconfig = s.StartProxy(t, func(relay *httputil.ReverseProxy) http.Handler {
		relay.ModifyResponse = func(response *http.Response) error {
			if request := response.Request.URL; path.Base(request.Path) == resource && request.Query().Has("watch") {
				response.Body = delayedBody{response.Body, l}
			}
			return nil
		}
		return relay
	})
	return l
}

type delayedBody struct {
	io.ReadCloser
	*watchDelayProxy
}

func (b delayedBody) Read(p []byte) (int, error) {
	n, err := b.ReadCloser.Read(p)
	b.held.RLock()
	defer b.held.RUnlock()
	return n, err
}

func TestDelayedScaleUpEventFailsConfirmation(t *testing.T) {
	t.Parallel()
	namespace, events := suite.NewNamespaceName(t), newWatchDelayProxy(t, "events")
	g := s.StartGuard(t, guard.Options{Namespace: namespace, Kubeconfig: events.kubeconfig, Args: []string{"--namespace=" + namespace}})
	app := scenario.Env{Cluster: s.Cluster, Guard: g}.NewApp(t, namespace, fixture.Mode("abort"))
	app.DeployStable()
	releaseEvents := sync.OnceFunc(events.held.Unlock)
	events.held.Lock()
	defer releaseEvents()

	app.ApplyRelease(fixture.OversizedCPU())
	app.PostAutoscalerEvent(fixture.ScaleUpTriggered)

	app.WaitUntil("the guard to log failed confirmations", func() bool {
		app.AssertNotAborted(0)
		return g.TailLog(1, "keeps failing to confirm") != ""
	})
	stalls, err := g.SumMetric(t.Context(), "rollout_guard_stalls_total")
	require.NoError(t, err)
	assert.Zero(t, stalls)
	releaseEvents()
	app.AwaitWaiting(guard.Hopeful)
}
