package main

import (
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"k8s.io/utils/clock"

	"github.com/rollout-guard/rollout-guard/guard/kube/kubetest"
	"github.com/rollout-guard/rollout-guard/guard/source/file"
)

// startServer serves /version, and passes other requests to handler. It returns the --kubeconfig flag for the server.
func startServer(t *testing.T, handler http.HandlerFunc) (flag string, server *httptest.Server) {
	t.Helper()
	server = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path != "/version" {
			handler(w, r)
		}
	}))
	t.Cleanup(server.Close)
	path := filepath.Join(t.TempDir(), "kubeconfig")
	config := fmt.Sprintf(`{current-context: c, contexts: [{name: c, context: {cluster: c}}], clusters: [{name: c, cluster: {server: %q}}]}`, server.URL)
	require.NoError(t, os.WriteFile(path, []byte("# for a test\n"+config), 0o600))
	return " --kubeconfig " + path, server
}

// startCluster serves the objects of manifests. Its Date header is that of serverClock.
func startCluster(t *testing.T, serverClock clock.PassiveClock, manifests string) (flag string, api *kubetest.Server) {
	t.Helper()
	api = kubetest.New(t, serverClock)
	require.NoError(t, file.Read([]string{file.Stdin}, strings.NewReader(manifests), api.Put))
	flag, _ = startServer(t, func(w http.ResponseWriter, r *http.Request) {
		response, err := api.RoundTrip(r)
		if err != nil {
			http.Error(w, err.Error(), http.StatusNotFound)
			return
		}
		defer response.Body.Close()
		maps.Copy(w.Header(), response.Header)
		w.Header().Set("Date", serverClock.Now().UTC().Format(http.TimeFormat))
		w.WriteHeader(response.StatusCode)
		_, _ = io.Copy(w, response.Body)
	})
	return flag, api
}
