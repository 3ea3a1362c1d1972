package kinds

import (
	"cmp"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/utils/ptr"

	"github.com/rollout-guard/rollout-guard/analysis"
	"github.com/rollout-guard/rollout-guard/analysis/model"
	"github.com/rollout-guard/rollout-guard/analysis/preflight"
	"github.com/rollout-guard/rollout-guard/analysis/safetext"
	"github.com/rollout-guard/rollout-guard/guard/apis"
	"github.com/rollout-guard/rollout-guard/guard/compact"
	"github.com/rollout-guard/rollout-guard/guard/kube"
)

// Pod is a single pod, whoever owns it. Only the commands evaluate it.
var Pod = register(podKind{})

type podKind struct{}

func (podKind) Info() Info {
	// This selector includes the pods of Jobs.
	unwatchedPods := "!" + strings.Join([]string{appsv1.DefaultDeploymentUniqueLabelKey, apis.RolloutHashLabel, appsv1.ControllerRevisionHashLabelKey}, ",!")
	return Info{
		Name: "Pod", ShortName: "po", OnDemand: true, IsSinglePod: true,
		Related: []kube.ListQuery{{Resource: model.Pods, Labels: unwatchedPods, Fields: kube.NonTerminalPodSelector}},
	}
}

func (podKind) Wrap(object runtime.Object) (Object, bool) {
	p, is := object.(*corev1.Pod)
	return pod{p}, is
}

func (podKind) Groups(w *model.Workload, owned Owned) model.PodGroups {
	return buildSingleGroup(w, owned, safetext.SanitizeShellWord(w.Name))
}

// IsPartOfAWorkload reports whether a pod's controller is of a known kind.
func IsPartOfAWorkload(p *corev1.Pod) bool {
	owner := ptr.Deref(metav1.GetControllerOfNoCopy(p), metav1.OwnerReference{})
	_, err := Named(model.Kind(owner.Kind))
	// Other API groups have kinds of the same names.
	return owner.Kind == "ReplicaSet" || err == nil && (owner.APIVersion == "apps/v1" || owner.APIVersion == "batch/v1")
}

type pod struct{ *corev1.Pod }

func (p pod) Compact() *model.Workload {
	w := compact.Workload(podKind{}.Info().Name, &p.ObjectMeta, new(int32(0)), compact.NoDeadline)
	w.Observed, w.Updating, w.Kubectl = true, true, &model.Kubectl{}
	return w
}

func (p pod) Scrub() runtime.Object { return compact.Scrub(p.Pod) }

func (p pod) Release() *preflight.Release {
	r := newRelease(podKind{}, &p.ObjectMeta, new(int32(1)), nil, &corev1.PodTemplateSpec{ObjectMeta: p.ObjectMeta, Spec: p.Spec})
	if r.Strategy.Type = preflight.InPlace; compact.RunsToCompletion(p.Pod) {
		r.Strategy.Type = preflight.ToCompletion
	}
	if p.Spec.NodeName != "" && p.UID != "" {
		r.SettledReplicas = 1
	}
	return r
}

func (p pod) Progress(v analysis.Verdict) Progress {
	progress := Progress{Progressing, cmp.Or(p.Status.Message, "it is "+string(p.Status.Phase)), v}
	switch {
	case p.Status.Phase == corev1.PodSucceeded, !compact.RunsToCompletion(p.Pod) && v.AllPodsReady() && v.Pods.Ready > 0:
		progress.Phase = Complete
	case p.Status.Phase == corev1.PodFailed:
		progress.Phase = Degraded
	case v.Status == analysis.Stalled:
		progress.Phase = Stalled
	}
	return progress
}
