package kube_test

import (
	"context"
	"crypto/tls"
	"encoding/pem"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"testing/synctest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/rest"
	"k8s.io/utils/clock"

	"github.com/rollout-guard/rollout-guard/analysis/model"
	"github.com/rollout-guard/rollout-guard/guard/kube"
)

func TestPaginationRequests(t *testing.T) {
	// Each of five pages has one pod, whose name describes the request.
	server := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		assert.Equal(t, "Bearer token", r.Header.Get("Authorization"))
		query := r.URL.Query()
		fmt.Fprintf(w, `{"metadata": {"continue": %q}, "items": [{"metadata": {"name": "%s %s %s"}}]}`,
			strings.TrimSuffix(query.Get("continue")+".", "....."), r.Proto, query.Get("limit"), query.Get("resourceVersion"))
	}))
	server.EnableHTTP2, server.TLS = true, &tls.Config{NextProtos: []string{"h2", "http/1.1"}}
	server.StartTLS()
	defer server.Close()
	authority := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw})
	client, err := kube.Connect(&rest.Config{Host: server.URL, BearerToken: "token", CAData: authority}, clock.RealClock{})
	require.NoError(t, err)

	for query, expectedFirst := range map[kube.ListQuery]string{
		{Resource: model.Pods}:                                  "HTTP/2.0 1000 ",
		{Resource: model.Pods, Cached: true}:                    "HTTP/1.1 1000 0",
		{Resource: model.Pods, Cached: true, Namespace: "shop"}: "HTTP/2.0 1000 0",
	} {
		var requests []string
		_, err := client.ForEach(t.Context(), query, func(object runtime.Object) { requests = append(requests, object.(*corev1.Pod).Name) })
		require.NoError(t, err)
		assert.Equal(t, []string{expectedFirst, "HTTP/1.1 2000 ", "HTTP/1.1 4000 ", "HTTP/1.1 8000 ", "HTTP/1.1 8000 "}, requests)
	}
}

func TestListTimesOutOnHungServer(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		wrap := func(http.RoundTripper) http.RoundTripper { return hangingTransport{} }
		client, err := kube.Connect(&rest.Config{Host: "http://127.0.0.1", WrapTransport: wrap}, clock.RealClock{})
		require.NoError(t, err)
		_, err = client.ForEach(t.Context(), kube.ListQuery{Resource: model.Pods}, nil)
		assert.ErrorIs(t, err, context.DeadlineExceeded)
	})
}

type hangingTransport struct{}

func (hangingTransport) RoundTrip(request *http.Request) (*http.Response, error) {
	<-request.Context().Done()
	return nil, request.Context().Err()
}

func TestCachedListFallsBackToPagination(t *testing.T) {
	const complete = `{"metadata": {"resourceVersion": "200"}, "items": [{"metadata": {"name": "current"}}]}`
	for name, c := range map[string]struct {
		status   int
		body     string
		expected []string
	}{
		"complete":     {http.StatusOK, `{"items": [{"metadata": {"name": "cached"}}]}`, []string{"cached"}},
		"truncated":    {http.StatusOK, `{"items": [{"metadata": {"name": "deleted"}}, `, []string{"current"}},
		"timeout":      {http.StatusGatewayTimeout, "", []string{"current"}},
		"error status": {http.StatusInternalServerError, "", nil},
	} {
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if r.URL.Query().Has("resourceVersion") {
				w.WriteHeader(c.status)
				fmt.Fprint(w, c.body)
			} else {
				fmt.Fprint(w, complete)
			}
		}))
		t.Cleanup(server.Close)
		client, err := kube.Connect(&rest.Config{Host: server.URL}, clock.RealClock{})
		require.NoError(t, err)

		names, _, err := kube.List(t.Context(), client, kube.ListQuery{Resource: model.Pods, Cached: true}, "",
			func(object runtime.Object) string { return object.(*corev1.Pod).Name })

		assert.Equal(t, c.expected, names, name)
		assert.Equal(t, c.expected == nil, err != nil, name)
	}
}
