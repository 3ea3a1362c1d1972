package kinds

import (
	"fmt"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/utils/ptr"

	"github.com/rollout-guard/rollout-guard/analysis"
)

// Phase is the state of an update.
type Phase string

// The phases. All but the first three are terminal.
const (
	Unobserved  Phase = "waiting for its controller to see the change"
	Progressing Phase = "progressing"
	// Unconfirmed is a terminal phase that the next poll has yet to confirm.
	Unconfirmed Phase = "unconfirmed"
	Complete    Phase = "complete"
	Paused      Phase = "paused for a person"
	Absent      Phase = "absent"
	Stalled     Phase = "stalled"
	Aborted     Phase = "aborted"
	// Degraded is the controller's own phase, as for an invalid spec.
	Degraded Phase = "degraded"
)

const awaitsRetry = "waiting for the guard to retry its abort"

// IsTerminal reports whether the phase is terminal.
func (p Phase) IsTerminal() bool { return p != Unobserved && p != Progressing && p != Unconfirmed }

// IsFailure reports whether the update has failed.
func (p Phase) IsFailure() bool { return p == Stalled || p == Aborted || p == Degraded }

// Progress is the state of an update at one moment.
type Progress struct {
	Phase Phase
	// Detail is the step and the pods, or the controller's message on a failure.
	Detail  string
	Verdict analysis.Verdict
}

// cannotStall is false while a fault can still stall. Argo Rollouts reports a Rollout as
// healthy even if its ReplicaSet was rejected, or its pods are ready between crashes.
func cannotStall(v analysis.Verdict) bool {
	return v.Status == analysis.OK || v.Status == analysis.Waiting && v.StallsAt.IsZero()
}

// hasReadyPods reports whether the new revision has its desired pods ready or, if threshold is set, that many.
func hasReadyPods(v analysis.Verdict, threshold *intstr.IntOrString) bool {
	pods := ptr.Deref(v.Pods, analysis.PodCounts{})
	required, err := intstr.GetScaledValueFromIntOrPercent(threshold, pods.Desired, true)
	return pods.Ready >= pods.Desired || err == nil && pods.Ready >= required
}

// buildProgress applies to a kind whose status has only counts. allAvailable is set if all its pods
// are available, and awaitsPerson if the controller will update no more of them by itself.
func buildProgress(v analysis.Verdict, updated, desired int32, allAvailable, needsManualStep bool) Progress {
	p := Progress{Progressing, formatCounts(updated, desired, v), v}
	switch {
	case v.Status == analysis.Stalled:
		p.Phase = Stalled
	case !allAvailable || !cannotStall(v):
	case updated >= desired:
		p.Phase = Complete
	case needsManualStep:
		p.Phase = Paused
	}
	return p
}

func formatCounts(updated, desired int32, v analysis.Verdict) string {
	// The controller's count can lag behind the pods.
	ready := ptr.Deref(v.Pods, analysis.PodCounts{}).Ready
	return fmt.Sprintf("%d of %d pods updated, %d of them ready", max(int(updated), ready), desired, ready)
}

// Lagging is an Object whose observed generation can advance before the rest of its status.
type Lagging interface {
	// HasObserved reports whether it has observed the generation of the object that supplies its template.
	HasObserved(source metav1.Object) bool
	// MatchesTemplate reports whether its status concerns the desired template, given the template of the ReplicaSet that the status names.
	MatchesTemplate(desired, running *corev1.PodTemplateSpec) bool
}
