package install

import (
	"encoding/json/jsontext"
	"encoding/json/v2"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"sigs.k8s.io/yaml"
)

const (
	alertsFile    = "manifests/chart/monitoring/alerts.yaml"
	dashboardFile = "manifests/chart/monitoring/dashboard.json"
)

func TestAlertsFire(t *testing.T) {
	var rule struct{ Spec jsontext.Value }
	require.NoError(t, yaml.Unmarshal([]byte(readCheckoutFile(t, alertsFile)), &rule))
	runPromtool(t, map[string]string{
		"alerts.yaml": string(rule.Spec),
		"test.yaml":   readCheckoutFile(t, "e2e/install/testdata/alerts.test.yaml"),
	}, "test", "rules", "test.yaml")
}

func TestDashboardQueriesParse(t *testing.T) {
	var dashboard struct {
		Panels []struct{ Targets []struct{ Expr string } }
	}
	require.NoError(t, json.Unmarshal([]byte(readCheckoutFile(t, dashboardFile)), &dashboard, json.MatchCaseInsensitiveNames(true)))
	require.NotEmpty(t, dashboard.Panels)
	grafana := strings.NewReplacer("$__range", "1h", "$__rate_interval", "2m")
	rules := []string{"groups:", "- name: dashboard", "  rules:"}
	for _, panel := range dashboard.Panels {
		for _, target := range panel.Targets {
			rules = append(rules, "  - record: query", "    expr: |", "      "+grafana.Replace(target.Expr))
		}
	}
	runPromtool(t, map[string]string{"rules.yaml": strings.Join(rules, "\n")}, "check", "rules", "--lint=none", "rules.yaml")
}

func TestOnlyDocumentedMetricsAreUsed(t *testing.T) {
	metric := regexp.MustCompile(`rollout_guard_\w+`)
	documented := metric.FindAllString(readCheckoutFile(t, "docs/metrics.md"), -1)
	for _, file := range []string{alertsFile, dashboardFile} {
		used := metric.FindAllString(readCheckoutFile(t, file), -1)
		require.NotEmpty(t, used, file)
		for _, name := range used {
			assert.Contains(t, documented, strings.TrimSuffix(name, "_bucket"), file)
		}
	}
}

func TestEveryAlertHasRunbookEntryAndTest(t *testing.T) {
	alerts := regexp.MustCompile(`alert: (\w+)`).FindAllStringSubmatch(readCheckoutFile(t, alertsFile), -1)
	require.NotEmpty(t, alerts)
	for _, alert := range alerts {
		assert.Contains(t, readCheckoutFile(t, "docs/operations.md"), "### "+alert[1]+"\n")
		assert.Contains(t, readCheckoutFile(t, "e2e/install/testdata/alerts.test.yaml"), "alertname: "+alert[1]+"\n")
	}
}

func runPromtool(t *testing.T, files map[string]string, args ...string) {
	t.Helper()
	if _, err := exec.LookPath("promtool"); err != nil && os.Getenv("CI") != "true" {
		t.Skip("needs promtool, from Prometheus, on the PATH")
	}
	cmd := exec.CommandContext(t.Context(), "promtool", args...)
	cmd.Dir = t.TempDir()
	for name, content := range files {
		require.NoError(t, os.WriteFile(filepath.Join(cmd.Dir, name), []byte(content), 0o600))
	}
	out, err := cmd.CombinedOutput()
	require.NoError(t, err, string(out))
}
