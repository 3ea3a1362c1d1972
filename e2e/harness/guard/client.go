package guard

import (
	"context"
	"encoding/json/v2"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strings"

	dto "github.com/prometheus/client_model/go"
	"github.com/prometheus/common/expfmt"
	"github.com/prometheus/common/model"
)

// Get returns the HTTP status and body of path on g.URL.
func (g *Guard) Get(ctx context.Context, path string) (status int, body string, err error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, g.URL+path, nil)
	if err != nil {
		return 0, "", err
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return 0, "", err
	}
	defer response.Body.Close()
	content, err := io.ReadAll(response.Body)
	return response.StatusCode, string(content), err
}

// GetVerdict requests /verdict for a workload. kind is the query parameter, such as "rollout".
func (g *Guard) GetVerdict(ctx context.Context, namespace, kind, name string) (Verdict, error) {
	var verdict Verdict
	status, body, err := g.Get(ctx, "/verdict?"+url.Values{"namespace": {namespace}, kind: {name}}.Encode())
	if err != nil {
		return verdict, err
	}
	if status != http.StatusOK && status != http.StatusNotFound {
		return verdict, fmt.Errorf("/verdict returned status %d: %s", status, body)
	}
	err = json.Unmarshal([]byte(body), &verdict)
	return verdict, err
}

// GetMetrics returns the metric families of /metrics by name.
func (g *Guard) GetMetrics(ctx context.Context) (map[string]*dto.MetricFamily, error) {
	status, body, err := g.Get(ctx, "/metrics")
	if err != nil {
		return nil, err
	}
	if status != http.StatusOK {
		return nil, fmt.Errorf("/metrics returned status %d: %s", status, body)
	}
	parser := expfmt.NewTextParser(model.UTF8Validation)
	return parser.TextToMetricFamilies(strings.NewReader(body))
}

// SumMetric sums the series of the counter or gauge name that match all labels, each given as
// name=value.
func (g *Guard) SumMetric(ctx context.Context, name string, labels ...string) (float64, error) {
	families, err := g.GetMetrics(ctx)
	if err != nil {
		return 0, err
	}
	var sum float64
	for _, series := range families[name].GetMetric() {
		matchCount := 0
		for _, label := range series.GetLabel() {
			if slices.Contains(labels, label.GetName()+"="+label.GetValue()) {
				matchCount++
			}
		}
		if matchCount == len(labels) {
			sum += series.GetCounter().GetValue() + series.GetGauge().GetValue()
		}
	}
	return sum, nil
}
