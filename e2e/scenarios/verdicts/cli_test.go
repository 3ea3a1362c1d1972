package verdicts

import (
	"encoding/json/jsontext"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/rollout-guard/rollout-guard/e2e/harness/fixture"
	"github.com/rollout-guard/rollout-guard/e2e/harness/guard"
	"github.com/rollout-guard/rollout-guard/e2e/harness/scenario"
)

// newStalledApp returns an App whose stalled verdict does not change. The budgets are
// annotations, because the commands do not see the guard's flags.
func newStalledApp(t *testing.T, options ...fixture.Option) *scenario.App {
	app := s.NewDeployedApp(t, fixture.NoAnalysis(), fixture.Budgets(2*time.Second, time.Minute))
	app.ApplyRelease(fixture.OversizedCPU(), fixture.CombineOptions(options...))
	app.AwaitCondition(metav1.ConditionTrue)
	return app
}

// assertJSONEqWithRetry retries the comparison, because the scheduler's message counts
// all nodes and parallel tests add nodes.
func assertJSONEqWithRetry(t *testing.T, getDocuments func() (expected, actual string)) {
	t.Helper()
	var expected, actual string
	for range 20 {
		if expected, actual = getDocuments(); assert.ObjectsAreEqual(compactJSON(t, expected), compactJSON(t, actual)) {
			break
		}
	}
	assert.JSONEq(t, expected, actual)
}

func compactJSON(t *testing.T, document string) string {
	value := jsontext.Value(document)
	require.NoError(t, value.Compact(), document)
	return string(value)
}

func TestServiceAndCheckAgree(t *testing.T) {
	t.Parallel()
	app := newStalledApp(t)

	assertJSONEqWithRetry(t, func() (string, string) {
		status, served, err := s.Guard.Get(t.Context(), "/verdict?namespace="+app.Namespace+"&rollout="+fixture.Name)
		require.NoError(t, err)
		require.Equal(t, http.StatusOK, status)
		checkResult := app.RunCLI("check", fixture.Name, "-o", "json")
		require.Equal(t, 1, checkResult.ExitCode, checkResult.Stderr)
		return served, checkResult.Stdout
	})
}

func TestVerdictHasDocumentedSchema(t *testing.T) {
	t.Parallel()
	app := newStalledApp(t)

	actual := app.GetVerdict()

	require.Len(t, actual.Findings, 1)
	assert.Equal(t, guard.Verdict{
		Namespace: app.Namespace, Kind: "Rollout", Name: fixture.Name, Revision: 2, Hash: app.GetRollout().Status.CurrentPodHash,
		Status: guard.Stalled, Abort: true, Cause: "InsufficientResources", Outlook: guard.Hopeless,
		Message: actual.Message, Since: actual.Since, StallsAt: actual.Since.Add(2 * time.Second),
		Pods: guard.Pods{Desired: 1, Ready: 0}, Mode: "observe", Enforcement: "none",
		Changes: []guard.Change{
			{Field: "containers[web].image", From: "registry.example/web:1", To: "registry.example/web:2", Text: "image registry.example/web:1 → registry.example/web:2"},
			{Field: "containers[web].resources.requests.cpu", From: "100m", To: "64", Text: "CPU request 100m → 64"},
		},
		Findings: []guard.Finding{{
			Cause: "InsufficientResources", Outlook: guard.Hopeless, Pods: 1,
			Evidence: actual.Findings[0].Evidence, Remedy: actual.Findings[0].Remedy,
		}},
	}, actual)
	assert.Regexp(t, `64 CPUs.* 8\b`, actual.Message)
	assert.Contains(t, actual.Findings[0].Evidence, "1 Insufficient cpu")
	assert.Contains(t, actual.Findings[0].Remedy, "Lower the CPU request")
}

func TestSnapshotReproducesVerdictWithoutSecrets(t *testing.T) {
	t.Parallel()
	app := newStalledApp(t, fixture.MutatePodSpec(func(p *corev1.PodSpec) {
		p.Containers[0].Env = []corev1.EnvVar{{Name: "PASSWORD", Value: "private-value"}}
		p.Containers[0].Args = []string{"--token=private-argument"}
	}))
	app.Apply(fixture.UnrelatedPod("private-neighbour", app.Namespace, "10m"))

	assertJSONEqWithRetry(t, func() (string, string) {
		snapshot := app.RunCLI("snapshot", fixture.Name)
		require.Zero(t, snapshot.ExitCode, snapshot.Stderr)
		require.NotContains(t, snapshot.Stdout, "private-")
		replayed, err := guard.Run(t.Context(), "", strings.NewReader(snapshot.Stdout), "check", fixture.Name, "-n", app.Namespace, "-f", "-", "-o", "json")
		require.NoError(t, err)
		require.Equal(t, 1, replayed.ExitCode, replayed.Stderr)
		return app.RunCLI("check", fixture.Name, "-o", "json").Stdout, replayed.Stdout
	})
}
