package watch

import (
	"io"
	"log/slog"
	"net/http"
	"path"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/client-go/rest"
	"k8s.io/utils/clock"

	"github.com/rollout-guard/rollout-guard/analysis/model"
	"github.com/rollout-guard/rollout-guard/guard/inventory"
	"github.com/rollout-guard/rollout-guard/guard/kube"
)

type roundTripFunc func(*http.Request) (*http.Response, error)

func (f roundTripFunc) RoundTrip(request *http.Request) (*http.Response, error) { return f(request) }

func respondWith(code int, body string) roundTripFunc {
	return func(*http.Request) (*http.Response, error) {
		return &http.Response{StatusCode: code, Header: http.Header{"Content-Type": {"application/json"}}, Body: io.NopCloser(strings.NewReader(body))}, nil
	}
}

func hang(request *http.Request) (*http.Response, error) {
	<-request.Context().Done()
	return nil, request.Context().Err()
}

// serveEmptyCluster returns empty lists, and watches that end after 10 seconds.
func serveEmptyCluster(request *http.Request) (*http.Response, error) {
	if !request.URL.Query().Has("watch") {
		return respondWith(http.StatusOK, `{"metadata": {"resourceVersion": "1"}}`)(request)
	}
	body, writer := io.Pipe()
	time.AfterFunc(10*time.Second, func() { _ = writer.Close() })
	return &http.Response{StatusCode: http.StatusOK, Body: body}, nil
}

// runWatcher starts a watcher on an empty cluster. While isBroken is set, failure serves the paths that end in name.
func runWatcher(t *testing.T, name string, failure roundTripFunc) (_ *Watcher, isBroken *atomic.Bool) {
	t.Helper()
	isBroken = new(atomic.Bool)
	isBroken.Store(true)
	transport := roundTripFunc(func(request *http.Request) (*http.Response, error) {
		if path.Base(request.URL.Path) == name && isBroken.Load() {
			return failure(request)
		}
		return serveEmptyCluster(request)
	})
	client, err := kube.Connect(&rest.Config{Host: "http://127.0.0.1", WrapTransport: func(http.RoundTripper) http.RoundTripper { return transport }}, clock.RealClock{})
	require.NoError(t, err)
	w := New(client, inventory.New(""), Scope{}, clock.RealClock{}, slog.New(slog.DiscardHandler))
	stopped := make(chan struct{})
	go func() { w.Run(t.Context()); close(stopped) }()
	t.Cleanup(func() { <-stopped; time.Sleep(time.Minute) })
	return w, isBroken
}

var streamFailures = map[string]roundTripFunc{
	"500":         respondWith(http.StatusInternalServerError, "conversion webhook failed"),
	"429":         respondWith(http.StatusTooManyRequests, "storage is (re)initializing"),
	"undecodable": respondWith(http.StatusOK, `{"items": [{"metadata": 7}]}`),
	"hang":        hang,
	"watch hangs": func(request *http.Request) (*http.Response, error) {
		if request.URL.Query().Has("watch") {
			return hang(request)
		}
		return serveEmptyCluster(request)
	},
}

func TestFailedOptionalStreamIsUnread(t *testing.T) {
	for name, failure := range streamFailures {
		for _, resource := range []model.Resource{model.NodePools, model.Nodes, model.Jobs} {
			t.Run(name+"/"+string(resource), func(t *testing.T) {
				synctest.Test(t, func(t *testing.T) {
					w, isBroken := runWatcher(t, string(resource), failure)
					time.Sleep(unavailableAfter + 2*time.Second)
					assert.True(t, w.isSynced())
					assert.Empty(t, w.StaleReason(rollout))
					assert.Equal(t, sets.New(resource), w.inventory.Unread())
					assert.False(t, w.Health()[resource])

					isBroken.Store(false)
					for elapsed := time.Duration(0); elapsed < 11*time.Minute && len(w.inventory.Unread()) > 0; elapsed += time.Second {
						time.Sleep(time.Second)
					}
					assert.Empty(t, w.inventory.Unread())
					assert.True(t, w.Health()[resource])

					isBroken.Store(true)
					for range 40 {
						time.Sleep(time.Second)
						require.Empty(t, w.StaleReason(rollout))
					}
					assert.Equal(t, sets.New(resource), w.inventory.Unread())
				})
			})
		}
	}
}

func TestFailedRequiredStreamBlocksVerdicts(t *testing.T) {
	for _, resource := range []string{"namespaces", "rollouts", "statefulsets", "pods", "events"} {
		synctest.Test(t, func(t *testing.T) {
			w, _ := runWatcher(t, resource, streamFailures["500"])
			time.Sleep(55 * time.Second)
			assert.False(t, w.isSynced(), resource)
			assert.Contains(t, w.StaleReason(rollout), resource)
		})
	}
}

func TestContactDependsOnWhoResponds(t *testing.T) {
	for name, c := range map[string]struct {
		version  roundTripFunc
		expected bool
	}{
		"429":                     {respondWith(http.StatusTooManyRequests, "Too many requests"), true},
		"401":                     {respondWith(http.StatusUnauthorized, "Unauthorized"), true},
		"500":                     {respondWith(http.StatusInternalServerError, "panic"), true},
		"503 from the API server": {respondWith(http.StatusServiceUnavailable, `{"kind": "Status", "apiVersion": "v1", "status": "Failure", "code": 503}`), true},
		"502 from a proxy":        {respondWith(http.StatusBadGateway, "Bad Gateway"), false},
		"503 from a proxy":        {respondWith(http.StatusServiceUnavailable, "no healthy upstream"), false},
		"504 from a proxy":        {respondWith(http.StatusGatewayTimeout, ""), false},
		"hang":                    {hang, false},
	} {
		synctest.Test(t, func(t *testing.T) {
			w, _ := runWatcher(t, "version", c.version)
			time.Sleep(time.Minute)
			assert.Equal(t, c.expected, w.IsServerReachable(), name)
			assert.Equal(t, c.expected && name != "401", w.client.Ping(t.Context()) == nil, name)
		})
	}
}
