package kinds

import (
	"encoding/json/v2"
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/rollout-guard/rollout-guard/e2e/harness/cluster"
	"github.com/rollout-guard/rollout-guard/e2e/harness/fixture"
	"github.com/rollout-guard/rollout-guard/e2e/harness/guard"
	"github.com/rollout-guard/rollout-guard/e2e/harness/scenario"
	"github.com/rollout-guard/rollout-guard/e2e/harness/tool"
)

var allKinds = []fixture.Kind{fixture.KindRollout, fixture.KindDeployment, fixture.KindStatefulSet, fixture.KindDaemonSet, fixture.KindJob, fixture.KindPod}

// buildRelease returns one workload of each kind, named after the kind and labelled release=shop.
func buildRelease(app *scenario.App, options ...fixture.Option) (objects []runtime.Object) {
	for _, kind := range allKinds {
		r := app.BuildNextRelease(fixture.WorkloadName(string(kind)), fixture.Replicas(1), fixture.CombineOptions(options...))
		r.Labels, r.Spec.Template.Labels["release"] = map[string]string{"release": "shop"}, "shop"
		objects = append(objects, kind.BuildWorkload(r))
	}
	return objects
}

func TestUnschedulableReleaseOfAllKinds(t *testing.T) {
	t.Parallel()
	app := s.NewTestApp(t)
	objects := buildRelease(app, fixture.OversizedCPU())
	file := writeManifest(t, objects...)

	before := app.RunCLI("preflight", "-f", file)
	app.Apply(objects...)
	waitResult := app.RunCLI("wait", "-f", file, "--timeout=90s")

	assert.Equal(t, len(allKinds), strings.Count(before.Stdout, "would stall"), before.Stdout+before.Stderr)
	assert.Equal(t, 1, waitResult.ExitCode, waitResult.Stderr)
	app.WaitUntil("check to list every workload as stalled", func() bool { return strings.Count(app.RunCLI("check").Stdout, " stalled ") == len(allKinds) })
	for _, name := range []string{"job/job", "pod/pod", "pod/statefulset-0"} {
		explainResult := app.RunCLI("explain", name)
		assert.Equal(t, 1, explainResult.ExitCode, explainResult.Stderr)
		assert.Contains(t, explainResult.Stdout, "too small for 64 CPUs")
	}
	summary := app.RunCLI("explain")
	assert.Contains(t, summary.Stdout, "InsufficientResources: 6 stuck")
	assert.Contains(t, app.RunCLI("explain", "-A", "-o=json").Stdout, app.Namespace+"/statefulset-0")
}

func TestWaitCompletesForAllKinds(t *testing.T) {
	t.Parallel()
	app := s.NewTestApp(t)
	objects := buildRelease(app)
	app.Apply(objects...)

	jobRunning := app.RunCLI("wait", "-l", "release=shop", "--timeout=20s")
	app.FinishJobs(corev1.PodSucceeded)
	hook := fixture.KindJob.BuildWorkload(app.BuildNextRelease(fixture.Annotation("helm.sh/hook", "test")))
	jobSucceeded := app.RunCLI("wait", "-f", writeManifest(t, append(objects, hook)...), "-o=json", "--timeout=90s")

	assert.Equal(t, 2, jobRunning.ExitCode)
	assert.Contains(t, jobRunning.Stderr, "job "+app.Namespace+"/job has neither completed nor stalled")
	require.Zero(t, jobSucceeded.ExitCode, jobSucceeded.Stderr)
	var results []struct{ Name, Phase string }
	require.NoError(t, json.Unmarshal([]byte(jobSucceeded.Stdout), &results, json.MatchCaseInsensitiveNames(true)))
	assert.Equal(t, "[{rollout complete} {deployment complete} {statefulset complete} {daemonset complete} {job complete} {pod complete} {web absent}]", fmt.Sprint(results))
	assert.Zero(t, app.RunCLI("check", "job/job").ExitCode, "a finished pod is not a fault")
}

func TestFailedJob(t *testing.T) {
	t.Parallel()
	app := s.NewTestApp(t)
	job := fixture.KindJob.BuildWorkload(app.BuildNextRelease()).(*batchv1.Job)
	job.Spec.BackoffLimit = new(int32(0))
	app.Apply(job)

	app.FinishJobs(corev1.PodFailed)

	waitResult := app.RunCLI("wait", "job/web", "--timeout=60s")
	assert.Equal(t, 1, waitResult.ExitCode)
	assert.Contains(t, waitResult.Stdout, "JobFailed")
}

func TestWaitOnWorkloadRefTargetFollowsRollout(t *testing.T) {
	t.Parallel()
	app := s.NewTestApp(t)
	applyRelease := func(options ...fixture.Option) guard.Result {
		app.Apply(fixture.Deployment(app.BuildNextRelease(fixture.Replicas(0), fixture.CombineOptions(options...))))
		app.ApplyYAML([]byte(`
apiVersion: argoproj.io/v1alpha1
kind: Rollout
metadata: {name: web, annotations: {rollout-guard/hopeless-after: 3s}}
spec:
  replicas: 2
  selector: {matchLabels: {app: web}}
  workloadRef: {apiVersion: apps/v1, kind: Deployment, name: web}
  strategy: {canary: {maxSurge: 1}}`))
		return app.RunCLI("wait", "deployment/web", "--timeout=90s")
	}

	assert.Contains(t, applyRelease().Stdout, "rollout "+app.Namespace+"/web is complete")
	assert.Equal(t, 1, applyRelease(fixture.OversizedCPU()).ExitCode)
}

func TestMisspelledInputIsReported(t *testing.T) {
	t.Parallel()
	app := s.NewDeployedApp(t, fixture.NoAnalysis(), fixture.Annotation("rollout-guard/mod", "abort"))

	wide := app.RunCLI("check", "-o=wide").Stdout
	assert.Contains(t, wide, "no: its mode is observe")
	assert.Contains(t, wide, "the nearest is rollout-guard/mode")
	assert.Equal(t, 2, app.RunCLI("wait", "-l", "release=none").ExitCode)
	for _, command := range []string{"check", "explain"} {
		result, err := guard.Run(t.Context(), s.Cluster.Kubeconfig, nil, command, "-n", "no-such-namespace")
		require.NoError(t, err)
		assert.Equal(t, 2, result.ExitCode)
		assert.Contains(t, result.Stderr, "does not exist")
	}
}

// createEditorAccount binds a ServiceAccount to the edit ClusterRole in the App's namespace, and returns its kubeconfig and subjects.
func createEditorAccount(t *testing.T, app *scenario.App) (string, []rbacv1.Subject) {
	t.Helper()
	name, subjects := metav1.ObjectMeta{Name: "ci"}, []rbacv1.Subject{{Kind: rbacv1.ServiceAccountKind, Namespace: app.Namespace, Name: "ci"}}
	app.Apply(&corev1.ServiceAccount{ObjectMeta: name}, &rbacv1.RoleBinding{ObjectMeta: name, Subjects: subjects, RoleRef: rbacv1.RoleRef{Kind: "ClusterRole", Name: "edit"}})
	token, err := s.Cluster.CreateToken(t.Context(), app.Namespace, name.Name)
	require.NoError(t, err)
	kubeconfig, err := s.Cluster.WriteKubeconfig(cluster.KubeconfigOptions{Token: token, Namespace: app.Namespace})
	require.NoError(t, err)
	return kubeconfig, subjects
}

func TestPreflightReportsForbiddenChecks(t *testing.T) {
	t.Parallel()
	app := s.NewTestApp(t)
	kubeconfig, subjects := createEditorAccount(t, app)
	runPreflight := func(options ...fixture.Option) guard.Result {
		result, err := guard.Run(t.Context(), kubeconfig, nil, "preflight", "--strict", "-f", writeManifest(t, buildRelease(app, options...)...))
		require.NoError(t, err)
		return result
	}

	withoutNodeAccess := runPreflight(fixture.OversizedCPU())
	assert.Equal(t, 2, withoutNodeAccess.ExitCode)
	assert.Contains(t, withoutNodeAccess.Stdout, "is not checked against nodes")
	assert.NotContains(t, withoutNodeAccess.Stdout, "passes")

	role, err := tool.ResolveCheckoutPath("manifests", "examples", "pipeline-role.yaml")
	require.NoError(t, err)
	require.NoError(t, s.Cluster.ApplyFile(t.Context(), "", role))
	app.Apply(&rbacv1.ClusterRoleBinding{Name: app.Namespace, Subjects: subjects, RoleRef: rbacv1.RoleRef{Kind: "ClusterRole", Name: "rollout-guard-pipeline"}})
	app.WaitUntil("the role to take effect", func() bool { return runPreflight(fixture.OversizedCPU()).ExitCode == 1 })
	good := runPreflight()
	assert.Zero(t, good.ExitCode, good.Stdout)
	assert.NotContains(t, good.Stdout, "Could not read")
}
