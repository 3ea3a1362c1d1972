package metrics_test

import (
	"net/http"
	"net/http/httptest"
	"os"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promhttp"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rollout-guard/rollout-guard/analysis"
	"github.com/rollout-guard/rollout-guard/analysis/diagnose"
	"github.com/rollout-guard/rollout-guard/analysis/model"
	"github.com/rollout-guard/rollout-guard/guard/metrics"
	"github.com/rollout-guard/rollout-guard/guard/verdictcache"
)

var stalled = analysis.Verdict{
	Status: analysis.Stalled, Cause: diagnose.ImagePull, Outlook: model.Doubtful, Since: time.Unix(1, 0),
	SharedFault: model.Dependency{Kind: model.Registry, Name: "example.com"},
}

// fakeService has a state in which every gauge has a series.
type fakeService struct{}

func (fakeService) Leading() bool           { return true }
func (fakeService) StuckCount() int         { return 1 }
func (fakeService) IsServerReachable() bool { return true }
func (fakeService) Health() map[model.Resource]bool {
	return map[model.Resource]bool{model.Pods: true}
}

func (fakeService) Workloads(string) []model.Ref {
	return []model.Ref{{Namespace: "shop", Kind: "Rollout", Name: "web"}, {Namespace: "shop", Kind: "Deployment", Name: "api"}}
}

func (fakeService) Current(ref model.Ref) (analysis.Verdict, bool) {
	v := stalled
	v.Ref = ref
	return v, true
}

func (fakeService) Get(ref model.Ref) (verdictcache.CachedVerdict, bool) {
	if ref.Kind == "Deployment" {
		return verdictcache.CachedVerdict{Workload: &model.Workload{Aborted: true, Traits: model.AbortTraits{PausedByGuard: true}}}, true
	}
	return verdictcache.CachedVerdict{Workload: &model.Workload{Aborted: true, CanaryWeight: 20}, Unanswered: true}, true
}

func TestDocsListExactlyTheExportedMetrics(t *testing.T) {
	registry := prometheus.NewPedanticRegistry()
	counters := metrics.NewCounters(registry, "test")
	registry.MustRegister(metrics.StateCollector{Cache: fakeService{}, Watcher: fakeService{}, Controller: fakeService{}})
	counters.ObserveStall(stalled, time.Minute)
	request := httptest.NewRequestWithContext(t.Context(), http.MethodGet, "/", nil)
	response, err := counters.CountRequests(promhttp.RoundTripperFunc(func(*http.Request) (*http.Response, error) {
		return httptest.NewRecorder().Result(), nil
	})).RoundTrip(request)
	require.NoError(t, err)
	require.NoError(t, response.Body.Close())

	families, err := registry.Gather()
	require.NoError(t, err)
	var exported, documented []string
	for _, family := range families {
		var labels []string
		for _, label := range family.GetMetric()[0].GetLabel() {
			labels = append(labels, label.GetName())
		}
		exported = append(exported, family.GetName()+" "+strings.ToLower(family.GetType().String())+" "+strings.Join(labels, ", "))
	}
	docs, err := os.ReadFile("../../docs/metrics.md")
	require.NoError(t, err)
	for _, row := range regexp.MustCompile("(?m)^\\| `(rollout_guard_\\w+)` \\| (\\w+) \\|([^|]*)\\|").FindAllStringSubmatch(string(docs), -1) {
		documented = append(documented, row[1]+" "+row[2]+" "+strings.TrimSpace(row[3]))
	}
	assert.ElementsMatch(t, exported, documented)
}
