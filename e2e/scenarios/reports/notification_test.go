package reports

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/yaml"

	"github.com/rollout-guard/rollout-guard/e2e/harness/fixture"
	"github.com/rollout-guard/rollout-guard/e2e/harness/tool"
)

func TestArgoRolloutsSendsTheCause(t *testing.T) {
	t.Parallel()
	var (
		mu       sync.Mutex
		messages []string
	)
	hook := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		mu.Lock()
		defer mu.Unlock()
		messages = append(messages, string(body))
	}))
	defer hook.Close()
	getMessages := func() []string {
		mu.Lock()
		defer mu.Unlock()
		return messages
	}
	path, err := tool.ResolveCheckoutPath("manifests", "argo-rollouts", "notifications.yaml")
	require.NoError(t, err)
	shipped, err := os.ReadFile(path)
	require.NoError(t, err)
	var config corev1.ConfigMap
	require.NoError(t, yaml.UnmarshalStrict(shipped, &config))
	config.Data["service.webhook.owner"] = fmt.Sprintf("url: %s", hook.URL)
	require.NoError(t, s.Cluster.Apply(t.Context(), "argo-rollouts", fixture.Namespace("argo-rollouts", nil), &config))
	app, _ := deployWithGuards(t, 1, fixture.Mode("abort"), fixture.NoAnalysis(), fixture.Annotation("notifications.argoproj.io/subscribe.on-guard-stalled.owner", ""))

	app.ApplyRelease(fixture.OversizedCPU())
	app.WaitUntil("a notification", func() bool { return len(getMessages()) == 1 })
	app.AssertNever("another", 3*time.Second, func() bool { return len(getMessages()) > 1 })
	app.ApplyRelease(crashLoop)
	app.WaitUntil("one on the next release", func() bool { return len(getMessages()) == 2 })

	assert.Regexp(t, `/web has stalled, and is aborted\.\n\[\w+\] InsufficientResources: .* Lower the CPU request`, getMessages()[0])
	assert.Contains(t, getMessages()[1], "CrashLoop")
	assert.NotContains(t, getMessages()[1], "kubectl logs")
}
