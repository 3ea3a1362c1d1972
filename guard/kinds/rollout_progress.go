package kinds

import (
	"fmt"
	"slices"
	"strconv"

	rolloutsv1 "github.com/argoproj/argo-rollouts/pkg/apis/rollouts/v1alpha1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/utils/ptr"

	"github.com/rollout-guard/rollout-guard/analysis"
	"github.com/rollout-guard/rollout-guard/analysis/model"
	"github.com/rollout-guard/rollout-guard/analysis/preflight"
)

func (r rollout) Progress(v analysis.Verdict) Progress {
	status := &r.Status
	p := Progress{Progressing, formatCounts(status.UpdatedReplicas, ptr.Deref(r.Spec.Replicas, 1), v), v}
	if index, _ := r.currentStep(); index >= 0 {
		p.Detail = fmt.Sprintf("step %d of %d, %s", index+1, len(r.Spec.Strategy.Canary.Steps), p.Detail)
	}
	switch {
	case !v.RetryAt.IsZero():
		p.Detail = awaitsRetry
	case status.Abort:
		p.Phase, p.Detail = Aborted, status.Message
	case v.Status == analysis.Stalled:
		p.Phase = Stalled
	// Between a retry and the controller's reaction, the condition still has the abort's reason.
	case status.Phase == rolloutsv1.RolloutPhaseDegraded && !r.hasReason(model.ReasonAborted):
		p.Phase, p.Detail = Degraded, status.Message
	case status.Phase == rolloutsv1.RolloutPhaseHealthy && cannotStall(v):
		p.Phase = Complete
	case (r.Spec.Paused || r.awaitsPromotion()) && cannotStall(v) && r.hasStepPods(v):
		p.Phase = Paused
	}
	return p
}

// hasStepPods reports whether the pods that the current step asks for are ready. When one update overtakes
// another, the controller can pause while the new ReplicaSet is still at 0 replicas.
func (r rollout) hasStepPods(v analysis.Verdict) bool {
	canary := ptr.Deref(r.Spec.Strategy.Canary, rolloutsv1.CanaryStrategy{})
	index, _ := r.currentStep()
	var weight int32
	for _, step := range canary.Steps[:max(0, index)] {
		if weight = ptr.Deref(step.SetWeight, weight); step.SetCanaryScale != nil {
			return hasReadyPods(v, convertThreshold(canary.ReplicaProgressThreshold))
		}
	}
	// With one replica and no surge, the controller rounds a weight down to no pod.
	surge, err := intstr.GetScaledValueFromIntOrPercent(canary.MaxSurge, 1, true)
	replicas := ptr.Deref(r.Spec.Replicas, 1)
	needsPod := weight > 0 && !r.Spec.Paused && (replicas > 1 || replicas == 1 && (err != nil || surge > 0))
	return hasReadyPods(v, convertThreshold(canary.ReplicaProgressThreshold)) && (!needsPod || ptr.Deref(v.Pods, analysis.PodCounts{}).Desired > 0)
}

func (r rollout) hasReason(reason string) bool {
	return slices.ContainsFunc(r.Status.Conditions, func(c rolloutsv1.RolloutCondition) bool { return c.Reason == reason })
}

// awaitsPromotion reports whether the current pause ends only with a promotion.
func (r rollout) awaitsPromotion() bool {
	return slices.ContainsFunc(r.Status.PauseConditions, func(pause rolloutsv1.PauseCondition) bool {
		switch blueGreen := r.Spec.Strategy.BlueGreen; pause.Reason {
		case rolloutsv1.PauseReasonCanaryPauseStep:
			_, step := r.currentStep()
			return step.Pause != nil && step.Pause.Duration == nil
		case rolloutsv1.PauseReasonBlueGreenPause:
			return blueGreen != nil && !ptr.Deref(blueGreen.AutoPromotionEnabled, true) && !r.isAnalysingPreview()
		default:
			return true // an inconclusive analysis or experiment
		}
	})
}

func (r rollout) HasObserved(source metav1.Object) bool {
	return r.Status.WorkloadObservedGeneration == strconv.FormatInt(source.GetGeneration(), 10)
}

func (r rollout) MatchesTemplate(desired, running *corev1.PodTemplateSpec) bool {
	// A rejected template gets no ReplicaSet, so the status keeps the old hash.
	refused := r.hasReason(model.ReasonCreateError) || r.hasReason(string(rolloutsv1.InvalidSpec))
	// Anti-affinity is the one part of a template that the controller adds to.
	desired, running = desired.DeepCopy(), running.DeepCopy()
	for _, template := range []*corev1.PodTemplateSpec{desired, running} {
		if template.Spec.Affinity != nil {
			template.Spec.Affinity.PodAntiAffinity = nil
		}
	}
	return refused || !preflight.HasTemplateChanged(desired, running)
}
