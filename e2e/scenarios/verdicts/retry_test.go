package verdicts

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/rollout-guard/rollout-guard/e2e/harness/fixture"
	"github.com/rollout-guard/rollout-guard/e2e/harness/kubelet"
)

var retryEnabled = fixture.Annotation("rollout-guard/retry", "true")

func TestAbortIsRetriedWhenFaultResolves(t *testing.T) {
	t.Parallel()
	for name, mode := range map[string]fixture.Option{"metric": fixture.Mode("observe"), "guard": fixture.CombineOptions(fixture.Mode("abort"), fixture.NoAnalysis())} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			app := s.NewDeployedApp(t, mode, retryEnabled, fixture.Steps())
			app.ApplyRelease(fixture.OversizedCPU())
			aborted := app.AwaitAbortVerdict()
			assert.Equal(t, "rollout-guard", aborted.AbortedBy)
			assert.Contains(t, aborted.Message, "The guard retries its abort by")

			go func() {
				time.Sleep(5 * time.Second) // wait must observe the abort before the node is added
				assert.NoError(t, s.Cluster.Apply(t.Context(), "", fixture.Node(app.Namespace+"-large", app.Namespace, fixture.LargeNode())))
			}()
			waitResult := app.RunCLI("wait", fixture.Name, "--timeout=90s")

			require.Zero(t, waitResult.ExitCode, waitResult.Stdout+waitResult.Stderr)
			assert.Len(t, app.ListEvents("GuardRetried"), 1)
			app.WaitUntil("the recovery counter to increase", func() bool {
				recovered, err := s.Guard.SumMetric(t.Context(), "rollout_guard_stalls_recovered_total", "cause=InsufficientResources")
				return err == nil && recovered > 0
			})
		})
	}
}

func TestAbortIsRetriedOnlyOnce(t *testing.T) {
	t.Parallel()
	app := s.NewDeployedApp(t, retryEnabled, fixture.ProgressDeadline(40*time.Second), fixture.Budgets(5*time.Second, 10*time.Second))
	app.ApplyRelease(simulateFault(kubelet.ImageNotFound))
	require.NotZero(t, app.AwaitAbortVerdict().RetryAt)

	app.WaitUntil("the retry", func() bool { return !app.GetRollout().Status.Abort })

	again := app.AwaitAbortVerdict()
	assert.Zero(t, again.RetryAt)
	assert.Contains(t, again.Message, "`kubectl argo rollouts retry rollout web -n "+app.Namespace+"`")
}

func TestManualAbortIsReportedAndNotRetried(t *testing.T) {
	t.Parallel()
	app := s.NewDeployedApp(t, retryEnabled, fixture.ProgressDeadline(10*time.Second))
	app.ApplyRelease()
	app.AwaitPaused()

	app.Abort()

	app.AwaitAborted()
	assert.Regexp(t, `aborted at \d\d:\d\d:\d\d UTC by a person`, app.RunCLI("check", fixture.Name).Stdout)
	app.AssertNever("a retry", observationPeriod, func() bool { return !app.GetRollout().Status.Abort })
}

func TestExplainReportsWhetherFaultPersists(t *testing.T) {
	t.Parallel()
	app := s.NewDeployedApp(t)
	app.ApplyRelease(fixture.EnvFromSecret(), simulateFault(kubelet.SecretMissing))
	app.AwaitAbortVerdict()
	app.AwaitCondition(metav1.ConditionTrue)
	assert.Contains(t, app.RunCLI("explain", fixture.Name).Stdout, `Secret "api" still does not exist`)

	app.Apply(&corev1.Secret{Name: fixture.SecretName})

	assert.Contains(t, app.RunCLI("explain", fixture.Name).Stdout, `Secret "api" exists`)
}
