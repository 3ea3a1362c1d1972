package kinds

import (
	"cmp"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/utils/ptr"

	"github.com/rollout-guard/rollout-guard/analysis"
	"github.com/rollout-guard/rollout-guard/analysis/model"
	"github.com/rollout-guard/rollout-guard/analysis/preflight"
	"github.com/rollout-guard/rollout-guard/guard/compact"
	"github.com/rollout-guard/rollout-guard/guard/kube"
)

// DaemonSet gets verdicts and is never aborted. Each pod is evaluated against the one node that it is pinned to.
var DaemonSet = register(daemonSetKind{})

type daemonSetKind struct{}

func (daemonSetKind) Info() Info {
	const hash = appsv1.ControllerRevisionHashLabelKey
	return Info{
		Name: "DaemonSet", ShortName: "ds", Optional: true, PodSelector: hash + ",!" + appsv1.StatefulSetPodNameLabel, HashLabel: hash,
		Revisions: kube.ListQuery{Resource: model.Revisions, Labels: hash},
	}
}

func (daemonSetKind) Wrap(object runtime.Object) (Object, bool) {
	d, is := object.(*appsv1.DaemonSet)
	return daemonSet{d}, is
}

// Groups uses the highest revision as the new one, since the status names none.
func (daemonSetKind) Groups(w *model.Workload, owned Owned) model.PodGroups {
	if len(owned.Revisions) == 0 {
		return nil
	}
	groups := groupByHash(owned)
	g := slices.MaxFunc(groups, func(a, b *model.PodGroup) int { return cmp.Compare(a.Revision, b.Revision) })
	// Under maxSurge a rejected pod leaves every node with its old pod, so the count shows none missing.
	withSurge := *w
	if w.Surges && g.Desired < w.Replicas {
		withSurge.Replicas = int32(len(owned.Pods)) + 1 //nolint:gosec // a count of pods
	}
	markNew(g, &withSurge, owned)
	if stable := inferStable(groups); stable != nil && w.Updating {
		stable.Role = model.Stable
	}
	return groups
}

var daemonSetKubectl = model.Kubectl{Undo: "kubectl rollout undo daemonset/", HashLabel: appsv1.ControllerRevisionHashLabelKey}

type daemonSet struct{ *appsv1.DaemonSet }

func (d daemonSet) Compact() *model.Workload {
	status := &d.Status
	w := compact.Workload(daemonSetKind{}.Info().Name, &d.ObjectMeta, &status.DesiredNumberScheduled, compact.NoDeadline)
	w.Revision, w.Observed = compact.Revision(d.Annotations[appsv1.DeprecatedTemplateGeneration]), status.ObservedGeneration >= d.Generation
	// Once every node is updated and most pods are ready, a few faulty nodes block nothing.
	w.Holding = status.UpdatedNumberScheduled >= w.Replicas && 2*status.NumberReady > w.Replicas
	w.Updating, w.Surges, w.Kubectl = w.Revision > 1 && !w.Holding, d.hasSurge(), &daemonSetKubectl
	for _, c := range status.Conditions {
		compact.AddCondition(w, string(c.Type), compact.Condition(c.Status, c.Reason, c.Message, c.LastTransitionTime, c.LastTransitionTime))
	}
	return w
}

func (d daemonSet) hasSurge() bool {
	pods, _ := intstr.GetScaledValueFromIntOrPercent(ptr.Deref(d.Spec.UpdateStrategy.RollingUpdate, appsv1.RollingUpdateDaemonSet{}).MaxSurge, 1, true) // 0 if it is not set
	return pods > 0
}

func (d daemonSet) Scrub() runtime.Object {
	scrubbed := &appsv1.DaemonSet{ObjectMeta: compact.ScrubMeta(d), Spec: appsv1.DaemonSetSpec{UpdateStrategy: d.Spec.UpdateStrategy}, Status: *d.Status.DeepCopy()}
	compact.RedactAll(scrubbed.Status.Conditions, func(c *appsv1.DaemonSetCondition) *string { return &c.Message })
	return scrubbed
}

func (d daemonSet) Release() *preflight.Release {
	r := newRelease(daemonSetKind{}, &d.ObjectMeta, nil, d.Spec.Selector, &d.Spec.Template)
	r.PerNode, r.SettledReplicas, r.Strategy.Type = true, min(d.Status.UpdatedNumberScheduled, d.Status.NumberAvailable), preflight.InPlace
	if d.hasSurge() {
		r.Strategy.Type = preflight.Surging
	}
	return r
}

func (d daemonSet) Progress(v analysis.Verdict) Progress {
	status := &d.Status
	// A node that is down or faulty must not block a pipeline indefinitely.
	allAvailable := status.NumberAvailable >= status.DesiredNumberScheduled ||
		d.Compact().Holding && (v.AllPodsReady() || v.Status == analysis.Waiting && v.StallsAt.IsZero())
	return buildProgress(v, status.UpdatedNumberScheduled, status.DesiredNumberScheduled, allAvailable, d.Spec.UpdateStrategy.Type == appsv1.OnDeleteDaemonSetStrategyType)
}
