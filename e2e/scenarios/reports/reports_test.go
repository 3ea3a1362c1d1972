// Package reports tests the StallReports that outlive a stall.
package reports

import (
	"compress/gzip"
	"encoding/json/v2"
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/rollout-guard/rollout-guard/e2e/harness/cluster"
	"github.com/rollout-guard/rollout-guard/e2e/harness/fixture"
	"github.com/rollout-guard/rollout-guard/e2e/harness/guard"
	"github.com/rollout-guard/rollout-guard/e2e/harness/kubelet"
	"github.com/rollout-guard/rollout-guard/e2e/harness/scenario"
	"github.com/rollout-guard/rollout-guard/e2e/harness/suite"
	"github.com/rollout-guard/rollout-guard/e2e/harness/tool"
)

var s suite.Suite

func TestMain(m *testing.M) { s.Main(m, cluster.Options{}, nil) }

// deployWithGuards returns a stable Rollout and replicaCount replicas of a dedicated guard.
func deployWithGuards(t *testing.T, replicaCount int, options ...fixture.Option) (*scenario.App, []*guard.Guard) {
	t.Helper()
	namespace := suite.NewNamespaceName(t)
	guards := make([]*guard.Guard, replicaCount)
	for i := range guards {
		guards[i] = s.StartGuard(t, guard.Options{Namespace: namespace + "-guard", Args: []string{
			"--namespace=" + namespace, "--save-logs", "--hopeless-after=2s", "--doubtful-after=4s", "--lease-duration=5s",
		}})
	}
	app := scenario.Env{Cluster: s.Cluster, Guard: guards[replicaCount-1]}.NewApp(t, namespace, options...)
	app.DeployStable()
	return app, guards
}

const (
	envValue           = "zebra-4711-quartz"
	fatalLine          = "FATAL: column price does not exist"
	terminationMessage = "migration 42 is missing"
)

var crashLoop = fixture.CombineOptions(fixture.Env("UPSTREAM", envValue), fixture.KubeletFault(kubelet.Fault{
	Kind: kubelet.Crash, Backoff: time.Second,
	LogOutput:          "connecting to " + envValue + " with DB_PASSWORD=hunter2\n" + fatalLine + "\n",
	TerminationMessage: terminationMessage + " at postgres://app:hunter2@db/shop, " + envValue,
}))

func getReport(t *testing.T, app *scenario.App, name, accept string) string {
	t.Helper()
	content, err := app.Cluster.Kube.Discovery().RESTClient().Get().
		AbsPath(scenario.ReportsPath, "namespaces", app.Namespace, "stallreports", name).SetHeader("Accept", accept).DoRaw(t.Context())
	require.NoError(t, err)
	return string(content)
}

func replayReport(t *testing.T, report string) (v guard.Verdict) {
	t.Helper()
	result, err := guard.Run(t.Context(), "", strings.NewReader(report), "check", "web", "-f", "-", "-o", "json")
	require.NoError(t, err)
	require.NoError(t, json.Unmarshal([]byte(result.Stdout), &v), result.Stderr)
	return v
}

func TestReportOutlivesPodsAndGuards(t *testing.T) {
	t.Parallel()
	for name, mode := range map[string]fixture.Option{"direct": fixture.CombineOptions(fixture.Mode("abort"), fixture.NoAnalysis()), "metric": fixture.CombineOptions()} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			app, guards := deployWithGuards(t, 2, mode)
			goodRelease := app.DeployStable()

			app.ApplyRelease(crashLoop)
			waitResult := app.RunCLI("wait", "web")
			verdict := app.AwaitAbortVerdict()
			app.WaitUntil("the pods to be deleted", func() bool { return len(app.ListPods(verdict.Hash)) == 0 })
			app.AwaitReportOutcomes("Aborted")

			assert.Equal(t, 1, waitResult.ExitCode)
			for _, printed := range []string{waitResult.Stdout, app.RunCLI("explain", "web").Stdout} {
				assert.Contains(t, printed, fatalLine)
				assert.NotContains(t, printed, "kubectl logs")
			}
			_, metrics, err := app.Guard.Get(t.Context(), "/metrics")
			require.NoError(t, err)
			otherOutputs := fmt.Sprint(app.GetRollout().Status, app.ListEvents("GuardStalled"), app.ListEvents("GuardAborted"), verdict, metrics, guards[0].ReadLog(), guards[1].ReadLog())
			assert.NotRegexp(t, fatalLine+"|"+terminationMessage, otherOutputs)
			assert.NotContains(t, fmt.Sprint(app.GetRollout().Status, app.ListEvents("GuardAborted")), "kubectl logs")
			app.WaitUntil("one log line for the abort", func() bool { return strings.Count(guards[0].ReadLog()+guards[1].ReadLog(), `"msg":"aborted"`) == 1 })

			guards[0].Kill()
			guards[1].Kill()
			app.Apply(goodRelease)
			require.NoError(t, app.Guard.Restart(t.Context()))
			app.WaitUntil("the report to be closed", func() bool { return !app.ListReports()[0].Status.EndedAt.IsZero() })
			report := app.AwaitReportOutcomes("Aborted")

			status, page, err := app.Guard.Get(t.Context(), "/?kind=Rollout&name=web&namespace="+app.Namespace)
			require.NoError(t, err)
			require.Equal(t, http.StatusOK, status)
			stored := getReport(t, app, report.Name, "application/json")
			for source, text := range map[string]string{"history": app.RunCLI("history", "web").Stdout, "the page": page, "kubectl": stored} {
				for _, expected := range []string{"CrashLoop", "web:2 → registry.example/web:3", report.Status.AbortedAt.Format(time.TimeOnly), fatalLine, terminationMessage} {
					assert.Contains(t, text, expected, source)
				}
				assert.NotRegexp(t, "hunter2|"+envValue, text, source)
			}
			assert.Regexp(t, `(?m)^`+app.Namespace+` +1 +1 +9m\d+s +0$`, app.RunCLI("history", "--since=1h").Stdout)
			assert.Regexp(t, `"Rollout","web",3,"CrashLoop","Aborted","rollout-guard"`, getReport(t, app, "", "application/json;as=Table;v=v1;g=meta.k8s.io"))
			replayed := replayReport(t, stored)
			assert.True(t, replayed.Abort)
			assert.Equal(t, report.Spec.Message, replayed.Message)

			app.Delete(goodRelease)
			app.WaitUntil("the report to be garbage-collected", func() bool { return len(app.ListReports()) == 0 })
		})
	}
}

func TestOutcomes(t *testing.T) {
	t.Parallel()
	app, _ := deployWithGuards(t, 1, fixture.NoAnalysis())

	app.ApplyRelease(fixture.OversizedCPU())
	app.AwaitReportOutcomes("Stalled")
	app.DeployStable()
	app.AwaitReportOutcomes("Superseded")

	app.ApplyRelease(fixture.OversizedCPU(), fixture.Annotation("rollout-guard/never-abort-for", "InsufficientResources"))
	assert.Equal(t, "Disabled", app.AwaitReportOutcomes("Superseded", "Withheld").Status.AbortWithheld)
	app.Abort()
	assert.Contains(t, app.AwaitReportOutcomes("Superseded", "Aborted").Status.AbortedBy, "a person")
	app.WaitUntil("a log line for the manual abort", func() bool { return strings.Contains(app.Guard.TailLog(1, `"msg":"aborted"`), "a person") })
	app.Retry()
	assert.Equal(t, 2, app.AwaitReportOutcomes("Superseded", "Retried", "Withheld").Spec.Attempt)
	app.AddNode(fixture.LargeNode())
	app.AwaitReportOutcomes("Superseded", "Retried", "Recovered")

	assert.Regexp(t, `(?m)^`+app.Namespace+` +3 +1 +0s +1$`, app.RunCLI("history").Stdout)
	assert.Equal(t, 2, app.RunCLI("history", "stallreport/none").ExitCode)
}

func TestReportOmitsUnrelatedNodes(t *testing.T) {
	t.Parallel()
	app, _ := deployWithGuards(t, 1, fixture.Mode("abort"), fixture.NoAnalysis())
	other := s.NewTestApp(t)
	other.AddNode(fixture.NodeLabel("tenant", "someone-else"))
	app.AddNode(fixture.LargeNode(), fixture.NodeTaint("dedicated", "batch"))

	app.ApplyRelease(fixture.OversizedCPU())
	report := app.AwaitReportOutcomes("Aborted")

	stored := getReport(t, app, report.Name, "application/json")
	var decoded struct {
		Spec struct {
			Snapshot []byte `json:"snapshot"`
		} `json:"spec"`
	}
	require.NoError(t, json.Unmarshal([]byte(stored), &decoded))
	unzipped, err := gzip.NewReader(strings.NewReader(string(decoded.Spec.Snapshot)))
	require.NoError(t, err)
	snapshot, err := io.ReadAll(unzipped)
	require.NoError(t, err)
	assert.NotRegexp(t, "someone-else|"+other.Namespace, string(snapshot))
	assert.Equal(t, report.Spec.Message, replayReport(t, stored).Message)
}

func TestUnreachableGuardSetsUnansweredMetric(t *testing.T) {
	t.Parallel()
	app, _ := deployWithGuards(t, 1)

	app.ApplyRelease(fixture.BackgroundAnalysis(app.Guard.ClusterURL + "/no-such-path"))

	app.WaitUntil("the metric for the alert", func() bool {
		value, err := app.Guard.SumMetric(t.Context(), "rollout_guard_workload_unanswered", "name=web")
		return err == nil && value == 1
	})
}

func TestDefaultRolesCanReadReports(t *testing.T) {
	t.Parallel()
	role, err := tool.ResolveCheckoutPath("manifests", "base", "report-reader.yaml")
	require.NoError(t, err)
	require.NoError(t, s.Cluster.ApplyFile(t.Context(), "", role))
	s.NewTestApp(t).WaitUntil("the aggregated role admin to include stallreports", func() bool {
		admin, err := s.Cluster.Kube.RbacV1().ClusterRoles().Get(t.Context(), "admin", metav1.GetOptions{})
		return err == nil && strings.Contains(admin.String(), "stallreports")
	})
}
