package compact

import (
	"slices"
	"strings"

	rolloutsv1 "github.com/argoproj/argo-rollouts/pkg/apis/rollouts/v1alpha1"
	batchv1 "k8s.io/api/batch/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	"github.com/rollout-guard/rollout-guard/analysis/model"
	"github.com/rollout-guard/rollout-guard/analysis/safetext"
	"github.com/rollout-guard/rollout-guard/guard/apis"
)

// verdictPath identifies the guard's metric by its URL, whatever its name.
const verdictPath = "/verdict?"

// minConsecutiveErrors is above 1 because one call can fail while a replica stops.
const minConsecutiveErrors = 2

// The label and the annotation that Argo Rollouts sets on a metric's Job.
const (
	AnalysisJobLabel = "analysisrun.argoproj.io/uid"
	metricName       = "analysisrun.argoproj.io/metric-name"
)

// AnalysisRun returns nil unless the guard's metric has failed or errored repeatedly in run, or an update waits for run's Jobs.
func AnalysisRun(run *rolloutsv1.AnalysisRun) *model.StepRun {
	step := &model.StepRun{UID: run.UID, Name: run.Name, Hash: run.Labels[apis.RolloutHashLabel], Failed: FindFailedMetric(run)}
	// Background analysis ends with the update, whatever the state of its Jobs.
	step.BlocksUpdate = !run.Status.Phase.Completed() && !run.Spec.Terminate && run.Labels[rolloutsv1.RolloutTypeLabel] != rolloutsv1.RolloutTypeBackgroundRunLabel &&
		slices.ContainsFunc(run.Spec.Metrics, func(m rolloutsv1.Metric) bool { return m.Provider.Job != nil })
	step.MetricUnreachable = !run.Status.Phase.Completed() && slices.ContainsFunc(run.Status.MetricResults, func(result rolloutsv1.MetricResult) bool {
		return result.ConsecutiveError >= minConsecutiveErrors && isGuardMetric(run, result)
	})
	if !step.BlocksUpdate && step.Failed == nil && !step.MetricUnreachable {
		return nil
	}
	for _, result := range run.Status.MetricResults {
		if result.DryRun {
			step.DryRun = append(step.DryRun, result.Name)
		}
	}
	return step
}

// Experiment returns nil if e has completed or is terminating.
func Experiment(e *rolloutsv1.Experiment) *model.StepRun {
	if e.Status.Phase.Completed() || e.Spec.Terminate {
		return nil
	}
	step := &model.StepRun{UID: e.UID, Name: e.Name, Hash: e.Labels[apis.RolloutHashLabel], BlocksUpdate: true, AvailableSince: ptr.Deref(e.Status.AvailableAt, metav1.Time{}).Time}
	for _, run := range e.Status.AnalysisRuns {
		if slices.ContainsFunc(e.Spec.Analyses, func(a rolloutsv1.ExperimentAnalysisTemplateRef) bool {
			return a.Name == run.Name && a.RequiredForCompletion
		}) {
			step.RequiredRuns = append(step.RequiredRuns, run.AnalysisRun)
		}
	}
	return step
}

// AnalysisJob returns a group without pods for a metric's unfinished Job, and nil for any other Job.
func AnalysisJob(j *batchv1.Job) *model.PodGroup {
	metric, isMetricJob := j.Annotations[metricName]
	if !isMetricJob || !compactJob(j).Finished.IsZero() {
		return nil
	}
	return &model.PodGroup{
		Name: j.Name, UID: j.UID, Role: model.Test, Created: j.CreationTimestamp.Time, Existing: j.Status.Active,
		Origin: &model.Origin{Part: metric, Label: "pods of the Job for analysis metric " + metric, Selector: FormatJobSelector(j.Name)},
	}
}

// FormatJobSelector returns the kubectl flag that selects the pods of the Job name.
func FormatJobSelector(name string) string {
	return "-l " + batchv1.JobNameLabel + "=" + safetext.SanitizeShellWord(name)
}

// scrubAnalysisRun omits queries, URLs, arguments and measured values.
func scrubAnalysisRun(o *rolloutsv1.AnalysisRun) *rolloutsv1.AnalysisRun {
	run := &rolloutsv1.AnalysisRun{ObjectMeta: ScrubMeta(o)}
	run.Spec.Terminate, run.Status.Phase = o.Spec.Terminate, o.Status.Phase
	for _, m := range o.Spec.Metrics {
		run.Spec.Metrics = append(run.Spec.Metrics, rolloutsv1.Metric{Name: m.Name, Provider: rolloutsv1.MetricProvider{Job: ZeroIfSet(m.Provider.Job)}})
	}
	for _, result := range o.Status.MetricResults {
		run.Status.MetricResults = append(run.Status.MetricResults, rolloutsv1.MetricResult{Name: result.Name, Phase: result.Phase, DryRun: result.DryRun})
	}
	return run
}

func scrubExperiment(o *rolloutsv1.Experiment) *rolloutsv1.Experiment {
	e := &rolloutsv1.Experiment{ObjectMeta: ScrubMeta(o)}
	e.Spec.Terminate, e.Status.Phase, e.Status.AvailableAt = o.Spec.Terminate, o.Status.Phase, o.Status.AvailableAt
	for _, a := range o.Spec.Analyses {
		e.Spec.Analyses = append(e.Spec.Analyses, rolloutsv1.ExperimentAnalysisTemplateRef{Name: a.Name, RequiredForCompletion: a.RequiredForCompletion})
	}
	for _, run := range o.Status.AnalysisRuns {
		e.Status.AnalysisRuns = append(e.Status.AnalysisRuns, rolloutsv1.ExperimentAnalysisRunStatus{Name: run.Name, AnalysisRun: run.AnalysisRun})
	}
	return e
}

// FindFailedMetric returns nil unless the guard's metric has failed in run.
func FindFailedMetric(run *rolloutsv1.AnalysisRun) *model.FailedMetric {
	for _, result := range run.Status.MetricResults {
		if result.Phase != rolloutsv1.AnalysisPhaseFailed || result.DryRun || len(result.Measurements) == 0 {
			continue
		}
		if finished := result.Measurements[len(result.Measurements)-1].FinishedAt; finished != nil && isGuardMetric(run, result) {
			return &model.FailedMetric{Hash: run.Labels[apis.RolloutHashLabel], At: finished.Time}
		}
	}
	return nil
}

func isGuardMetric(run *rolloutsv1.AnalysisRun, result rolloutsv1.MetricResult) bool {
	return slices.ContainsFunc(run.Spec.Metrics, func(m rolloutsv1.Metric) bool {
		return m.Name == result.Name && m.Provider.Web != nil && strings.Contains(m.Provider.Web.URL, verdictPath)
	})
}
