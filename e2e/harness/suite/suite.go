// Package suite starts one cluster that the tests of a package share.
package suite

import (
	"context"
	"flag"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/require"
	"k8s.io/client-go/rest"

	"github.com/rollout-guard/rollout-guard/e2e/harness/cluster"
	"github.com/rollout-guard/rollout-guard/e2e/harness/fixture"
	"github.com/rollout-guard/rollout-guard/e2e/harness/guard"
	"github.com/rollout-guard/rollout-guard/e2e/harness/scenario"
)

// Suite holds a test package's cluster and its optional shared guard.
type Suite struct {
	scenario.Env
}

// Main starts a cluster, and a guard unless shared is nil, and runs the tests.
// Call it from TestMain.
func (s *Suite) Main(m *testing.M, options cluster.Options, shared *guard.Options) {
	// Scenarios mostly wait, so parallelism is not limited to the CPU count. A -parallel flag is
	// parsed later and overrides this value.
	err := flag.Set("test.parallel", "64")
	if err == nil {
		err = s.start(options, shared)
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
	defer s.Cluster.Stop()
	m.Run()
}

func (s *Suite) start(options cluster.Options, shared *guard.Options) (err error) {
	ctx := context.Background()
	if s.Cluster, err = cluster.Start(ctx, options); err != nil || shared == nil {
		return err
	}
	s.Guard, err = guard.Start(ctx, s.Cluster, *shared)
	return err
}

// NewTestApp returns an App with no release, in a namespace named after the test.
func (s *Suite) NewTestApp(t *testing.T, options ...fixture.Option) *scenario.App {
	t.Helper()
	return s.NewApp(t, NewNamespaceName(t), options...)
}

// NewDeployedApp returns an App whose first release is stable.
func (s *Suite) NewDeployedApp(t *testing.T, options ...fixture.Option) *scenario.App {
	t.Helper()
	app := s.NewTestApp(t, options...)
	app.DeployStable()
	return app
}

// StartGuard starts a guard that is killed at test cleanup. Its log is printed if the test failed.
func (s *Suite) StartGuard(t *testing.T, options guard.Options) *guard.Guard {
	t.Helper()
	g, err := guard.Start(t.Context(), s.Cluster, options)
	require.NoError(t, err)
	t.Cleanup(func() {
		g.Kill()
		if t.Failed() {
			t.Logf("log of %s:\n%s", g.Name, g.TailLog(40, ""))
		}
	})
	return g
}

var (
	wordStart             = regexp.MustCompile(`([a-z])([A-Z])`)
	invalidNameCharacters = regexp.MustCompile(`[^a-z0-9]+`)
	namespaceCount        atomic.Int32
)

// NewNamespaceName returns a unique namespace name derived from t.Name().
func NewNamespaceName(t *testing.T) string {
	name := wordStart.ReplaceAllString(strings.TrimPrefix(t.Name(), "Test"), "$1-$2")
	name = invalidNameCharacters.ReplaceAllString(strings.ToLower(name), "-")
	// Keeps the last 40 characters, which distinguish subtests, so that suffixes fit in the limit of
	// 63.
	return fmt.Sprint(strings.Trim(name[max(0, len(name)-40):], "-"), "-", namespaceCount.Add(1))
}

// StartProxy serves a reverse proxy to the API server, with administrator credentials, until test
// cleanup. It returns the path of a kubeconfig for the proxy.
func (s *Suite) StartProxy(t *testing.T, wrapProxy func(*httputil.ReverseProxy) http.Handler) string {
	t.Helper()
	target, err := url.Parse(s.Cluster.Config.Host)
	require.NoError(t, err)
	proxy := httputil.NewSingleHostReverseProxy(target)
	proxy.Transport, err = rest.TransportFor(s.Cluster.Config)
	require.NoError(t, err)
	proxy.FlushInterval, proxy.ErrorLog = -1, log.New(io.Discard, "", 0)
	server := httptest.NewServer(wrapProxy(proxy))
	t.Cleanup(server.Close)
	kubeconfig := filepath.Join(t.TempDir(), "kubeconfig")
	require.NoError(t, os.WriteFile(kubeconfig, fmt.Appendf(nil,
		`{current-context: c, contexts: [{name: c, context: {cluster: c}}], clusters: [{name: c, cluster: {server: %q}}]}`, server.URL), 0o600))
	return kubeconfig
}
