package kinds

import (
	"strconv"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/utils/ptr"

	"github.com/rollout-guard/rollout-guard/analysis"
	"github.com/rollout-guard/rollout-guard/analysis/model"
	"github.com/rollout-guard/rollout-guard/analysis/preflight"
	"github.com/rollout-guard/rollout-guard/guard/compact"
	"github.com/rollout-guard/rollout-guard/guard/kube"
)

// StatefulSet gets verdicts and is never aborted. Its controller has no progress deadline.
var StatefulSet = register(statefulSetKind{})

type statefulSetKind struct{}

func (statefulSetKind) Info() Info {
	return Info{
		Name: "StatefulSet", ShortName: "sts", Optional: true, PodSelector: appsv1.StatefulSetPodNameLabel, HashLabel: appsv1.ControllerRevisionHashLabelKey,
		Revisions: kube.ListQuery{Resource: model.Revisions, Labels: "controller.kubernetes.io/hash"},
	}
}

func (statefulSetKind) Wrap(object runtime.Object) (Object, bool) {
	s, is := object.(*appsv1.StatefulSet)
	return statefulSet{s}, is
}

// Groups separates the old pods that are not ready. The controller waits for those
// before it replaces any pod, so one can outlast the revert of its revision.
func (statefulSetKind) Groups(w *model.Workload, owned Owned) model.PodGroups {
	if w.Hash == "" {
		return nil
	}
	leftover := &model.PodGroup{UID: "leftover", Role: model.Leftover, Origin: &model.Origin{Label: "pods of an earlier revision"}}
	others := owned
	others.Pods = model.Filter(owned.Pods, func(pod *model.Pod) bool {
		ordinal, _ := strconv.Atoi(strings.TrimPrefix(pod.Name, w.Name+"-"))
		isLeftOver := pod.Hash != w.Hash && ordinal >= w.Strategy.(statefulSetStrategy).firstOrdinal && pod.IsUnhealthy()
		if isLeftOver {
			addPod(leftover, pod)
		}
		return !isLeftOver
	})
	groups := groupByHash(others)
	if w.StableHash != "" {
		ensureGroup(&groups, w.StableHash).Role = model.Stable
	}
	markNew(ensureGroup(&groups, w.Hash), w, owned)
	if len(leftover.Pods) > 0 {
		groups = append(groups, leftover)
	}
	return groups
}

var statefulSetKubectl = model.Kubectl{Undo: "kubectl rollout undo statefulset/", HashLabel: appsv1.ControllerRevisionHashLabelKey}

type statefulSetStrategy struct {
	model.BaseStrategy
	// firstOrdinal is the lowest pod ordinal that an update replaces.
	firstOrdinal int
}

type statefulSet struct{ *appsv1.StatefulSet }

func (s statefulSet) Compact() *model.Workload {
	w := compact.Workload(statefulSetKind{}.Info().Name, &s.ObjectMeta, s.Spec.Replicas, compact.NoDeadline)
	w.Observed, w.Hash, w.StableHash = s.Status.ObservedGeneration >= s.Generation, s.Status.UpdateRevision, s.Status.CurrentRevision
	w.Updating, w.Kubectl = w.StableHash != "" && w.StableHash != w.Hash, &statefulSetKubectl
	w.Strategy = statefulSetStrategy{firstOrdinal: int(s.partition() + ptr.Deref(s.Spec.Ordinals, appsv1.StatefulSetOrdinals{}).Start)}
	for _, c := range s.Status.Conditions {
		compact.AddCondition(w, string(c.Type), compact.Condition(c.Status, c.Reason, c.Message, c.LastTransitionTime, c.LastTransitionTime))
	}
	return w
}

func (s statefulSet) partition() int32 {
	return ptr.Deref(ptr.Deref(s.Spec.UpdateStrategy.RollingUpdate, appsv1.RollingUpdateStatefulSetStrategy{}).Partition, 0)
}

func (s statefulSet) isUpdated() bool {
	return s.Status.UpdatedReplicas >= ptr.Deref(s.Spec.Replicas, 1)-s.partition()
}

func (s statefulSet) Scrub() runtime.Object {
	scrubbed := &appsv1.StatefulSet{
		ObjectMeta: compact.ScrubMeta(s), Status: *s.Status.DeepCopy(),
		Spec: appsv1.StatefulSetSpec{Replicas: s.Spec.Replicas, UpdateStrategy: s.Spec.UpdateStrategy, Ordinals: s.Spec.Ordinals},
	}
	compact.RedactAll(scrubbed.Status.Conditions, func(c *appsv1.StatefulSetCondition) *string { return &c.Message })
	return scrubbed
}

func (s statefulSet) Release() *preflight.Release {
	r := newRelease(statefulSetKind{}, &s.ObjectMeta, s.Spec.Replicas, s.Spec.Selector, &s.Spec.Template)
	r.SettledReplicas, r.Strategy.Type, r.Claims = min(s.Status.UpdatedReplicas, s.Status.ReadyReplicas), preflight.InPlace, s.Spec.VolumeClaimTemplates
	return r
}

func (s statefulSet) Progress(v analysis.Verdict) Progress {
	desired := ptr.Deref(s.Spec.Replicas, 1)
	allAvailable := s.Status.Replicas == desired && s.Status.ReadyReplicas == desired
	return buildProgress(v, s.Status.UpdatedReplicas, desired, allAvailable,
		s.Spec.UpdateStrategy.Type == appsv1.OnDeleteStatefulSetStrategyType || s.partition() > 0 && s.isUpdated())
}
