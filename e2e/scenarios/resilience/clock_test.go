package resilience

import (
	"encoding/json/v2"
	"net/http"
	"net/http/httputil"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rollout-guard/rollout-guard/e2e/harness/fixture"
	"github.com/rollout-guard/rollout-guard/e2e/harness/guard"
	"github.com/rollout-guard/rollout-guard/e2e/harness/tool"
)

func TestClockAhead(t *testing.T) {
	t.Parallel()
	binary := buildWithFastClock(t)
	env := newTestEnv(t, func(o *guard.Options) { o.Binary = binary })

	// The budget is under a minute, so by the guard's local clock it would expire immediately.
	env.faulty.ApplyRelease(slowFault)
	waiting := env.faulty.AwaitVerdict("a hopeless verdict", func(v guard.Verdict) bool { return v.Outlook == guard.Hopeless })
	assert.Equal(t, guard.Waiting, waiting.Status)
	assert.GreaterOrEqual(t, env.faulty.AwaitAborted().Status.AbortedAt.Unix(), waiting.StallsAt.Unix()-1, "an HTTP date has whole seconds")
	env.assertRecovered()
}

func buildWithFastClock(t *testing.T) string {
	t.Helper()
	root, err := tool.ResolveCheckoutPath()
	require.NoError(t, err)
	source, err := filepath.Abs("testdata/ahead.go")
	require.NoError(t, err)
	content, err := json.Marshal(struct{ Replace map[string]string }{
		map[string]string{filepath.Join(root, "cmd", "rollout-guard", "ahead.go"): source},
	})
	require.NoError(t, err)
	dir := t.TempDir()
	overlay, binary := filepath.Join(dir, "overlay.json"), filepath.Join(dir, "rollout-guard")
	require.NoError(t, os.WriteFile(overlay, content, 0o600))
	_, err = tool.RunGo(t.Context(), root, "build", "-overlay", overlay, "-o", binary, "./cmd/rollout-guard")
	require.NoError(t, err)
	return binary
}

func TestBudgetElapsesBehindProxyWithFastDateHeader(t *testing.T) {
	t.Parallel()
	const budget, skew = 25 * time.Second, 5 * time.Minute
	kubeconfig := s.StartProxy(t, func(proxy *httputil.ReverseProxy) http.Handler {
		proxy.ModifyResponse = func(response *http.Response) error {
			response.Header.Set("Date", time.Now().Add(skew).UTC().Format(http.TimeFormat))
			return nil
		}
		return proxy
	})
	app := deployGuardedApp(t, kubeconfig, "--hopeless-after="+budget.String(), "--autoscaler=none")

	shippedAt := time.Now()
	app.ApplyRelease(fixture.OversizedCPU())
	app.AwaitAborted()
	assert.GreaterOrEqual(t, time.Since(shippedAt), budget-time.Second, "timestamps have whole seconds")
}
