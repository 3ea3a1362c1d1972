package kinds

import (
	"strings"
	"testing"
	"time"

	rolloutsv1 "github.com/argoproj/argo-rollouts/pkg/apis/rollouts/v1alpha1"
	"github.com/stretchr/testify/assert"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/rollout-guard/rollout-guard/e2e/harness/fixture"
	"github.com/rollout-guard/rollout-guard/e2e/harness/guard"
	"github.com/rollout-guard/rollout-guard/e2e/harness/kubelet"
	"github.com/rollout-guard/rollout-guard/e2e/harness/scenario"
)

func TestUnschedulableExperimentIsAborted(t *testing.T) {
	t.Parallel()
	app := s.NewDeployedApp(t)
	experiment := fixture.Steps(rolloutsv1.CanaryStep{Experiment: &rolloutsv1.RolloutExperimentStep{
		Duration:  "5s",
		Templates: []rolloutsv1.RolloutExperimentTemplate{{Name: "baseline", SpecRef: "stable"}, {Name: "candidate", SpecRef: "canary"}},
	}})

	app.ApplyRelease(experiment, fixture.OversizedCPU())

	message := app.AwaitWaiting(guard.Hopeless).Message
	assert.Contains(t, app.ReplaySnapshot().Message, "pods of the experiment's template candidate")
	assert.Contains(t, app.AwaitAbortVerdict().Message, strings.Split(message, " (changed")[0])

	app.ApplyRelease(experiment, fixture.KubeletFault(kubelet.Fault{StartupDelay: 20 * time.Second}), shortBudgets, fixture.MaxSurge("100%"))
	app.AwaitHealthy()
}

// applyJobAnalysis applies an AnalysisTemplate whose metric runs a Job, and returns a reference to it.
func applyJobAnalysis(app *scenario.App, pod ...fixture.Option) *rolloutsv1.RolloutAnalysis {
	job := fixture.KindJob.BuildWorkload(fixture.Rollout(fixture.WorkloadName("smoke"), fixture.OnPool(app.Namespace), fixture.CombineOptions(pod...))).(*batchv1.Job)
	app.Apply(&rolloutsv1.AnalysisTemplate{
		Name: "smoke",
		Spec: rolloutsv1.AnalysisTemplateSpec{Metrics: []rolloutsv1.Metric{{Name: "smoke", Provider: rolloutsv1.MetricProvider{Job: &rolloutsv1.JobMetric{Spec: job.Spec}}}}},
	})
	return &rolloutsv1.RolloutAnalysis{Templates: []rolloutsv1.AnalysisTemplateRef{{TemplateName: "smoke"}}}
}

func withAnalysisStep(analysis *rolloutsv1.RolloutAnalysis) fixture.Option {
	return fixture.Steps(rolloutsv1.CanaryStep{SetWeight: new(int32(25))}, rolloutsv1.CanaryStep{Analysis: analysis})
}

func TestUnschedulableAnalysisJobIsAborted(t *testing.T) {
	t.Parallel()
	app := s.NewDeployedApp(t)

	app.ApplyRelease(withAnalysisStep(applyJobAnalysis(app, fixture.OversizedCPU())))

	app.AwaitWaiting(guard.Hopeless)
	assert.Contains(t, app.ReplaySnapshot().Message, "analysis metric smoke")
	assert.Contains(t, app.RunCLI("explain", fixture.Name).Stdout, "too small for 64 CPUs")
	assert.Contains(t, app.AwaitAbortVerdict().Message, "The test is at fault")

	app.ApplyRelease(withAnalysisStep(applyJobAnalysis(app)), shortBudgets)
	app.AwaitRollout("the analysis", func(r *rolloutsv1.Rollout) bool { return r.Status.Canary.CurrentStepAnalysisRunStatus != nil })
	app.AssertNotAborted(15 * time.Second)
	app.FinishJobs(corev1.PodSucceeded)
	app.AwaitHealthy()
}

func TestDeniedPrePromotionJobIsAborted(t *testing.T) {
	t.Parallel()
	app := s.NewDeployedApp(t, fixture.BlueGreen(), fixture.Mode("abort"), shortBudgets)
	app.EnforcePodSecurity("baseline")

	app.ApplyRelease(func(r *rolloutsv1.Rollout) {
		r.Spec.Strategy.BlueGreen.PrePromotionAnalysis = applyJobAnalysis(app, fixture.HostPID())
	})

	assert.Equal(t, "AdmissionDenied", app.AwaitAbortVerdict().Cause)
}

func TestDryRunJobIsNotAborted(t *testing.T) {
	t.Parallel()
	app := s.NewDeployedApp(t, shortBudgets)
	analysis := applyJobAnalysis(app, fixture.OversizedCPU())
	analysis.DryRun = []rolloutsv1.DryRun{{MetricName: "sm.*"}}

	app.ApplyRelease(withAnalysisStep(analysis))

	assert.Equal(t, "DryRun", app.AwaitStatus(guard.Stalled).AbortWithheld)
	app.AssertNotAborted(10 * time.Second)
}
