package kinds

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	rolloutsv1 "github.com/argoproj/argo-rollouts/pkg/apis/rollouts/v1alpha1"
	batchv1 "k8s.io/api/batch/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/utils/ptr"

	"github.com/rollout-guard/rollout-guard/analysis/model"
	"github.com/rollout-guard/rollout-guard/analysis/preflight"
	"github.com/rollout-guard/rollout-guard/guard/apis"
	"github.com/rollout-guard/rollout-guard/guard/compact"
	"github.com/rollout-guard/rollout-guard/guard/kinds/strategy"
	"github.com/rollout-guard/rollout-guard/guard/kube"
)

// Rollout is Argo Rollouts' workload, as a canary or a blue-green.
var Rollout = register(rolloutKind{})

// Default is the kind of a name without one. The service always watches it.
const Default model.Kind = "Rollout"

type rolloutKind struct{}

func (rolloutKind) Info() Info {
	return Info{
		Name: Default, ShortName: "ro", IndirectOwner: "Experiment",
		PodSelector: apis.RolloutHashLabel, HashLabel: apis.RolloutHashLabel, RevisionAnnotation: compact.RolloutRevision,
		Revisions: kube.ListQuery{Resource: model.ReplicaSets, Labels: apis.RolloutHashLabel},
		Related:   rolloutQueries,
	}
}

// An unread Service cannot cause an abort, because a confirmation requires the active Service.
var rolloutQueries = append([]kube.ListQuery{{Resource: model.Services, BestEffort: true}}, stepQueries...)

// stepQueries select the pods of experiments and analysis. Of a Job's pods, only the pending ones matter.
var stepQueries = []kube.ListQuery{
	{Resource: model.Experiments, BestEffort: true},
	{Resource: model.AnalysisRuns, BestEffort: true},
	{Resource: model.Jobs, Labels: compact.AnalysisJobLabel, BestEffort: true},
	{Resource: model.Pods, Labels: batchv1.JobNameLabel, Fields: "status.phase=Pending"},
}

func (rolloutKind) Wrap(object runtime.Object) (Object, bool) {
	r, is := object.(*rolloutsv1.Rollout)
	return rollout{r}, is
}

func (rolloutKind) Groups(w *model.Workload, owned Owned) model.PodGroups {
	groups := owned.Revisions
	for _, g := range groups {
		if g.Hash == w.StableHash {
			g.Role = model.Stable
		}
	}
	if g := findNewest(w, groups); g != nil && g.Hash == w.Hash {
		g.Role = model.New
	}
	return groups
}

func (rolloutKind) Abort() []kube.Operation {
	return []kube.Operation{kube.NewOperation("add", "/status/abort", true)}
}

func (rolloutKind) Retry() []kube.Operation {
	return []kube.Operation{kube.NewOperation("add", "/status/abort", false)}
}

var rolloutKubectl = model.Kubectl{
	Undo: "kubectl argo rollouts undo ", Retry: "kubectl argo rollouts retry rollout ", HashLabel: apis.RolloutHashLabel,
}

type rollout struct{ *rolloutsv1.Rollout }

func (r rollout) Compact() *model.Workload {
	w := compact.Workload(rolloutKind{}.Info().Name, &r.ObjectMeta, r.Spec.Replicas, r.Spec.ProgressDeadlineSeconds)
	w.Revision = compact.Revision(r.Annotations[compact.RolloutRevision])
	status := &r.Status
	w.Observed = status.ObservedGeneration == strconv.FormatInt(r.Generation, 10) &&
		(r.Spec.WorkloadRef == nil || status.WorkloadObservedGeneration == r.Annotations[compact.WorkloadGeneration])
	w.Hash, w.StableHash = status.CurrentPodHash, status.StableRS
	w.Updating, w.Paused, w.Aborted = w.StableHash != "" && w.StableHash != w.Hash, r.Spec.Paused, status.Abort
	s := &strategy.Rollout{}
	w.Strategy, w.Traits = s, model.AbortTraits{Supported: true, SupportsMetric: true, Overridden: status.PromoteFull}
	w.Holding, w.AwaitsPromotion = r.isHolding(), r.awaitsPromotion() || r.willAwaitPromotion()
	w.AwaitsStep, w.Baselines = r.awaitsStep()
	w.HeldSince, w.PausedUntil = r.findPauseTimes()
	w.MinReady, w.Kubectl = time.Duration(r.Spec.MinReadySeconds)*time.Second, &rolloutKubectl
	if blueGreen := r.Spec.Strategy.BlueGreen; blueGreen != nil {
		w.ActiveService, s.ActiveHash = blueGreen.ActiveService, status.BlueGreen.ActiveSelector
	}
	if canary := r.Spec.Strategy.Canary; canary != nil {
		s.RoutesTraffic, w.Traits.GrowsStableFirst = canary.TrafficRouting != nil, canary.DynamicStableScale
		w.Surges, w.Traits.UsesMetric, w.ProgressThreshold = !s.RoutesTraffic || canary.DynamicStableScale, usesGuardMetric(canary.Analysis), convertThreshold(canary.ReplicaProgressThreshold)
	}
	if weights := status.Canary.Weights; weights != nil {
		w.CanaryWeight = weights.Canary.Weight
	}
	for _, c := range status.Conditions {
		condition := compact.Condition(c.Status, c.Reason, c.Message, c.LastTransitionTime, c.LastUpdateTime)
		compact.AddCondition(w, string(c.Type), condition)
		if c.Type == rolloutsv1.RolloutCompleted && condition.True {
			w.PromotedAt = condition.TransitionTime
		} else if c.Type == rolloutsv1.InvalidSpec && condition.True {
			w.Invalid = new(condition)
		}
	}
	if w.Aborted {
		// The controller takes a cleared status.abort for a retry only after it has recorded the abort.
		w.Abort, w.Traits.AbortFinished = r.describeAbort(w.Progress), w.Progress.Reason == model.ReasonAborted
	}
	return w
}

var failedMetric = regexp.MustCompile(`Metric "([^"]+)" assessed`)

// describeAbort identifies the author by the field manager of status.abort, and the metric by the controller's message.
func (r rollout) describeAbort(progress model.Condition) *model.Abort {
	abort := &model.Abort{At: ptr.Deref(r.Status.AbortedAt, metav1.Time{}).Time, By: r.findAbortManager().Manager}
	switch metric := failedMetric.FindStringSubmatch(progress.Message); {
	case abort.By == model.Guard:
	case abort.By != "" && !strings.HasPrefix(abort.By, "rollouts-controller"):
		abort.By = "a person, with " + abort.By
	case metric != nil:
		abort.Metric = metric[1]
	case abort.By != "":
		abort.By = "Argo Rollouts"
	}
	return abort
}

const abortField = `"f:abort":{}`

// findAbortManager returns the zero value without managed fields.
func (r rollout) findAbortManager() metav1.ManagedFieldsEntry {
	for _, entry := range r.ManagedFields {
		if ownsField(entry, abortField) {
			return metav1.ManagedFieldsEntry{Manager: entry.Manager, FieldsV1: metav1.NewFieldsV1(`{"f:status":{` + abortField + `}}`)}
		}
	}
	return metav1.ManagedFieldsEntry{}
}

// usesGuardMetric recognizes the guard's template by its name or, if that was changed, by its args.
func usesGuardMetric(a *rolloutsv1.RolloutAnalysisBackground) bool {
	if a == nil || ptr.Deref(a.StartingStep, 0) > 0 {
		return false
	}
	isDryRun := slices.ContainsFunc(a.DryRun, func(d rolloutsv1.DryRun) bool {
		matches, _ := regexp.MatchString(d.MetricName, model.Guard) // the controller reports a bad pattern
		return matches
	})
	return !isDryRun && (slices.ContainsFunc(a.Templates, func(t rolloutsv1.AnalysisTemplateRef) bool { return t.TemplateName == model.Guard }) ||
		slices.ContainsFunc(a.Args, func(arg rolloutsv1.AnalysisRunArgument) bool { return arg.Name == "guard-rollout" }))
}

func convertThreshold(threshold *rolloutsv1.ReplicaProgressThreshold) *intstr.IntOrString {
	switch {
	case threshold == nil || threshold.Value < 0:
		return nil
	case threshold.Type == rolloutsv1.ProgressTypePercentage:
		return new(intstr.FromString(fmt.Sprint(threshold.Value, "%")))
	default:
		return new(intstr.FromInt32(threshold.Value))
	}
}

// currentStep returns -1 and the zero value outside a canary's steps.
func (r rollout) currentStep() (index int, step rolloutsv1.CanaryStep) {
	index = int(ptr.Deref(r.Status.CurrentStepIndex, -1))
	if canary := r.Spec.Strategy.Canary; canary != nil && 0 <= index && index < len(canary.Steps) {
		return index, canary.Steps[index]
	}
	return -1, step
}

// awaitsStep also names the experiment's templates that copy stable's.
func (r rollout) awaitsStep() (awaits bool, baselines []string) {
	_, step := r.currentStep()
	for _, template := range ptr.Deref(step.Experiment, rolloutsv1.RolloutExperimentStep{}).Templates {
		if template.SpecRef == rolloutsv1.StableSpecRef {
			baselines = append(baselines, template.Name)
		}
	}
	awaits = step.Experiment != nil || step.Analysis != nil || r.isAnalysingPreview() || r.Status.BlueGreen.PostPromotionAnalysisRunStatus != nil
	return awaits && r.Status.CurrentPodHash != r.Status.StableRS, baselines
}

func (r rollout) isHolding() bool {
	if r.Status.CurrentPodHash == r.Status.StableRS {
		return false
	}
	_, step := r.currentStep()
	return len(r.Status.PauseConditions) > 0 || r.isAnalysingPreview() ||
		step.Pause != nil || step.Analysis != nil || step.Experiment != nil || step.Plugin != nil
}

// findPauseTimes returns the start of the controller's pause and, for a timed one, its end.
func (r rollout) findPauseTimes() (start, end time.Time) {
	for _, pause := range r.Status.PauseConditions {
		var seconds int32
		if _, step := r.currentStep(); pause.Reason == rolloutsv1.PauseReasonCanaryPauseStep && step.Pause != nil {
			seconds = step.Pause.DurationSeconds()
		} else if blueGreen := r.Spec.Strategy.BlueGreen; pause.Reason == rolloutsv1.PauseReasonBlueGreenPause && blueGreen != nil {
			seconds = blueGreen.AutoPromotionSeconds
		}
		if start = pause.StartTime.Time; seconds > 0 {
			end = start.Add(time.Duration(seconds) * time.Second)
		}
	}
	return start, end
}

// willAwaitPromotion covers the moment before the controller pauses indefinitely.
// After a manual promotion, ControllerPause is the only remaining sign of the pause.
func (r rollout) willAwaitPromotion() bool {
	_, step := r.currentStep()
	blueGreen := r.Spec.Strategy.BlueGreen
	promoted := r.Status.ControllerPause || r.Status.BlueGreen.ScaleUpPreviewCheckPoint
	return !promoted && (step.Pause != nil && step.Pause.Duration == nil || blueGreen != nil && !ptr.Deref(blueGreen.AutoPromotionEnabled, true))
}

func (r rollout) isAnalysingPreview() bool {
	run := r.Status.BlueGreen.PrePromotionAnalysisRunStatus
	return run != nil && !run.Status.Completed()
}

func (r rollout) Scrub() runtime.Object {
	scrubbed := &rolloutsv1.Rollout{
		ObjectMeta: compact.ScrubMeta(r),
		Spec: rolloutsv1.RolloutSpec{
			Replicas: r.Spec.Replicas, ProgressDeadlineSeconds: r.Spec.ProgressDeadlineSeconds,
			Paused: r.Spec.Paused, MinReadySeconds: r.Spec.MinReadySeconds, WorkloadRef: r.Spec.WorkloadRef,
		},
		Status: rolloutsv1.RolloutStatus{
			ObservedGeneration: r.Status.ObservedGeneration, WorkloadObservedGeneration: r.Status.WorkloadObservedGeneration,
			CurrentPodHash: r.Status.CurrentPodHash, StableRS: r.Status.StableRS, CurrentStepIndex: r.Status.CurrentStepIndex,
			Abort: r.Status.Abort, AbortedAt: r.Status.AbortedAt, PromoteFull: r.Status.PromoteFull, Phase: r.Status.Phase,
			PauseConditions: r.Status.PauseConditions, ControllerPause: r.Status.ControllerPause,
			Conditions: slices.Clone(r.Status.Conditions),
			Canary:     rolloutsv1.CanaryStatus{Weights: r.Status.Canary.Weights},
			BlueGreen: rolloutsv1.BlueGreenStatus{
				ActiveSelector: r.Status.BlueGreen.ActiveSelector, ScaleUpPreviewCheckPoint: r.Status.BlueGreen.ScaleUpPreviewCheckPoint,
			},
		},
	}
	if manager := r.findAbortManager(); manager.Manager != "" {
		scrubbed.ManagedFields = []metav1.ManagedFieldsEntry{manager}
	}
	compact.RedactAll(scrubbed.Status.Conditions, func(c *rolloutsv1.RolloutCondition) *string { return &c.Message })
	if run := r.Status.BlueGreen.PrePromotionAnalysisRunStatus; run != nil {
		scrubbed.Status.BlueGreen.PrePromotionAnalysisRunStatus = &rolloutsv1.RolloutAnalysisRunStatus{Name: run.Name, Status: run.Status}
	}
	scrubbed.Status.BlueGreen.PostPromotionAnalysisRunStatus = compact.ZeroIfSet(r.Status.BlueGreen.PostPromotionAnalysisRunStatus)
	if blueGreen := r.Spec.Strategy.BlueGreen; blueGreen != nil {
		scrubbed.Spec.Strategy.BlueGreen = &rolloutsv1.BlueGreenStrategy{
			ActiveService: blueGreen.ActiveService, AutoPromotionEnabled: blueGreen.AutoPromotionEnabled, AutoPromotionSeconds: blueGreen.AutoPromotionSeconds,
		}
	}
	if canary := r.Spec.Strategy.Canary; canary != nil {
		scrubbed.Spec.Strategy.Canary = scrubCanary(canary)
	}
	return scrubbed
}

// scrubCanary keeps the kind of each step. Their arguments can be credentials.
func scrubCanary(o *rolloutsv1.CanaryStrategy) *rolloutsv1.CanaryStrategy {
	canary := &rolloutsv1.CanaryStrategy{
		DynamicStableScale: o.DynamicStableScale, TrafficRouting: compact.ZeroIfSet(o.TrafficRouting), ReplicaProgressThreshold: o.ReplicaProgressThreshold,
	}
	if usesGuardMetric(o.Analysis) {
		canary.Analysis = &rolloutsv1.RolloutAnalysisBackground{}
		canary.Analysis.Templates = []rolloutsv1.AnalysisTemplateRef{{TemplateName: model.Guard}}
	}
	for _, step := range o.Steps {
		scrubbed := rolloutsv1.CanaryStep{
			SetWeight: step.SetWeight, Pause: step.Pause,
			Analysis: compact.ZeroIfSet(step.Analysis), Experiment: compact.ZeroIfSet(step.Experiment), Plugin: compact.ZeroIfSet(step.Plugin),
		}
		for _, t := range ptr.Deref(step.Experiment, rolloutsv1.RolloutExperimentStep{}).Templates {
			scrubbed.Experiment.Templates = append(scrubbed.Experiment.Templates, rolloutsv1.RolloutExperimentTemplate{Name: t.Name, SpecRef: t.SpecRef})
		}
		canary.Steps = append(canary.Steps, scrubbed)
	}
	return canary
}

func (r rollout) Release() *preflight.Release {
	release := newRelease(rolloutKind{}, &r.ObjectMeta, r.Spec.Replicas, r.Spec.Selector, &r.Spec.Template)
	if ref := r.Spec.WorkloadRef; ref != nil {
		release.Template, release.WorkloadRef = nil, model.Ref{Namespace: r.Namespace, Kind: model.Kind(ref.Kind), Name: ref.Name}
	}
	if r.Status.StableRS == r.Status.CurrentPodHash {
		release.SettledReplicas = min(r.Status.UpdatedReplicas, r.Status.AvailableReplicas)
	}
	switch canary := r.Spec.Strategy.Canary; {
	case canary != nil && canary.TrafficRouting == nil:
		release.Strategy = preflight.Strategy{Type: preflight.Rolling, MaxSurge: canary.MaxSurge, MaxUnavailable: canary.MaxUnavailable}
	case canary != nil && !canary.DynamicStableScale, r.Spec.Strategy.BlueGreen != nil:
		release.Strategy.Type = preflight.Parallel
	}
	steps := ptr.Deref(r.Spec.Strategy.Canary, rolloutsv1.CanaryStrategy{}).Steps
	if i := slices.IndexFunc(steps, func(s rolloutsv1.CanaryStep) bool { return ptr.Deref(s.SetWeight, 0) > 0 }); i >= 0 {
		release.Strategy.FirstWeight = *steps[i].SetWeight
	}
	release.Analyses = r.listAnalyses()
	return release
}

func (r rollout) listAnalyses() (all []preflight.Analysis) {
	add := func(a *rolloutsv1.RolloutAnalysis, tooLate, remedy string) {
		if a != nil {
			all = append(all, preflight.Analysis{RolloutAnalysis: a, LateStartReason: tooLate, Remedy: remedy})
		}
	}
	if canary := r.Spec.Strategy.Canary; canary != nil {
		if a := canary.Analysis; a != nil && ptr.Deref(a.StartingStep, 0) > 0 {
			add(&a.RolloutAnalysis, "waits for a startingStep, which a stalled canary does not reach", "Remove startingStep.")
		} else if a != nil {
			add(&a.RolloutAnalysis, "", "")
		}
		for _, step := range canary.Steps {
			add(step.Analysis, "is in a step, which does not start while new pods are Pending", "Move it to strategy.canary.analysis, with no startingStep.")
		}
	}
	if blueGreen := r.Spec.Strategy.BlueGreen; blueGreen != nil {
		for _, a := range []*rolloutsv1.RolloutAnalysis{blueGreen.PrePromotionAnalysis, blueGreen.PostPromotionAnalysis} {
			add(a, "is in a blue-green's analysis, which does not start while new pods are Pending", "Use the annotation rollout-guard/mode: abort instead.")
		}
	}
	return all
}
