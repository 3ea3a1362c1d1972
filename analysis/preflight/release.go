package preflight

import (
	"cmp"
	"fmt"
	"slices"

	rolloutsv1 "github.com/argoproj/argo-rollouts/pkg/apis/rollouts/v1alpha1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/rollout-guard/rollout-guard/analysis/fit"
	"github.com/rollout-guard/rollout-guard/analysis/model"
)

// Release is a workload, from a manifest or from the cluster.
type Release struct {
	model.Ref
	// Unnamed is set if it has only a generateName, and Scheduled if it creates pods on a schedule.
	Unnamed, Scheduled bool
	Annotations        map[string]string
	// Replicas is nil if another writer, such as an HPA, sets it.
	Replicas *int32
	// PerNode is set if it runs a pod on every node that it selects.
	PerNode  bool
	Selector *metav1.LabelSelector
	Template *corev1.PodTemplateSpec
	// Claims are its volumeClaimTemplates.
	Claims []corev1.PersistentVolumeClaim
	// WorkloadRef is the object that its workloadRef names, if any.
	WorkloadRef model.Ref
	// HashLabel is the label that distinguishes the pods of its revisions.
	HashLabel string
	Strategy  Strategy
	Analyses  []Analysis
	// SettledReplicas is the number of available pods, or 0 during an update.
	SettledReplicas int32
}

// Strategy is how new pods replace old ones.
type Strategy struct {
	Type StrategyType
	// MaxSurge and MaxUnavailable apply to Rolling, and default to 25%.
	MaxSurge, MaxUnavailable *intstr.IntOrString
	// FirstWeight is the percentage of pods in a canary's first step; 0 means all.
	FirstWeight int32
}

// StrategyType determines when old pods are stopped.
type StrategyType int

// The types.
const (
	Surging      StrategyType = iota // each once a new one is ready
	Rolling                          // within maxSurge and maxUnavailable
	Recreate                         // all before any new one starts
	Parallel                         // not until all the new ones are ready
	InPlace                          // each before its own replacement starts
	ToCompletion                     // no old pods; the new ones run to completion
)

// Analysis is one analysis configuration of a Rollout.
type Analysis struct {
	*rolloutsv1.RolloutAnalysis
	// LateStartReason explains why it does not run while pods are Pending; empty if it does.
	LateStartReason, Remedy string
}

// NewPod returns a pod of the next revision. Its hash label differs from every old pod's, for terms with matchLabelKeys.
func (r *Release) NewPod() *corev1.Pod {
	pod := fit.NewPodFromTemplate(r.Template, r.Namespace, r.Name)
	if r.HashLabel != "" {
		metav1.SetMetaDataLabel(&pod.ObjectMeta, r.HashLabel, "preflight")
	}
	for i, claim := range r.buildClaims() {
		volume := corev1.Volume{Name: r.Claims[i].Name,
			PersistentVolumeClaim: &corev1.PersistentVolumeClaimVolumeSource{ClaimName: claim.Name}}
		pod.Spec.Volumes = append(slices.DeleteFunc(pod.Spec.Volumes, func(v corev1.Volume) bool { return v.Name == volume.Name }), volume)
	}
	return pod
}

// buildClaims returns the claims that the controller would create for a new pod.
func (r *Release) buildClaims() (claims []*corev1.PersistentVolumeClaim) {
	for _, template := range r.Claims {
		meta := metav1.ObjectMeta{Namespace: r.Namespace, Name: template.Name + "-" + r.Name + "-N"}
		claims = append(claims, &corev1.PersistentVolumeClaim{ObjectMeta: meta, Spec: template.Spec})
	}
	return claims
}

// resolvePodCount defaults value to 25%. An invalid value gives 0; the API server or the controller reports it.
func resolvePodCount(value *intstr.IntOrString, replicas int, roundUp bool) int {
	pods, _ := intstr.GetScaledValueFromIntOrPercent(cmp.Or(value, new(intstr.FromString("25%"))), replicas, roundUp)
	return pods
}

// countFirstBatch returns how many pods an update creates before it waits for readiness.
func (s Strategy) countFirstBatch(replicas int) int {
	batch := replicas
	switch s.Type {
	case Rolling:
		batch = resolvePodCount(s.MaxSurge, replicas, true) + s.countUnavailable(replicas)
	case InPlace:
		batch = 1
	}
	if s.FirstWeight > 0 {
		batch = min(batch, resolvePodCount(new(intstr.FromString(fmt.Sprint(s.FirstWeight, "%"))), replicas, true))
	}
	return min(batch, replicas)
}

// countUnavailable returns how many old pods may be stopped before any new one is ready.
func (s Strategy) countUnavailable(replicas int) int {
	switch {
	case s.Type == Recreate:
		return replicas
	case s.Type != Rolling:
		return 0
	case resolvePodCount(s.MaxSurge, replicas, true) == 0:
		return max(1, resolvePodCount(s.MaxUnavailable, replicas, false))
	default:
		return resolvePodCount(s.MaxUnavailable, replicas, false)
	}
}

// countSurge returns how many new pods must run together with all old pods.
func (s Strategy) countSurge(replicas int) int {
	switch {
	case s.countUnavailable(replicas) > 0, s.Type == InPlace, s.Type == ToCompletion:
		return 0
	case s.Type == Parallel:
		return replicas
	default:
		return min(1, replicas)
	}
}

// ObjectRef converts a model.Ref to a fit.Ref.
func ObjectRef(ref model.Ref) fit.Ref {
	return fit.Ref{Kind: string(ref.Kind), Namespace: ref.Namespace, Name: ref.Name}
}
