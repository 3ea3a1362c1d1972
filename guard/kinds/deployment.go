package kinds

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/utils/ptr"

	"github.com/rollout-guard/rollout-guard/analysis"
	"github.com/rollout-guard/rollout-guard/analysis/model"
	"github.com/rollout-guard/rollout-guard/analysis/preflight"
	"github.com/rollout-guard/rollout-guard/analysis/safetext"
	"github.com/rollout-guard/rollout-guard/guard/apis"
	"github.com/rollout-guard/rollout-guard/guard/compact"
	"github.com/rollout-guard/rollout-guard/guard/kinds/strategy"
	"github.com/rollout-guard/rollout-guard/guard/kube"
)

// Deployment has no abort of its own; see strategy.Deployment.
var Deployment = register(deploymentKind{})

type deploymentKind struct{}

func (deploymentKind) Info() Info {
	const selector = appsv1.DefaultDeploymentUniqueLabelKey + ",!" + apis.RolloutHashLabel
	return Info{
		Name: "Deployment", ShortName: "deploy", PodSelector: selector, Revisions: kube.ListQuery{Resource: model.ReplicaSets, Labels: selector},
		HashLabel: appsv1.DefaultDeploymentUniqueLabelKey, RevisionAnnotation: compact.DeploymentRevision,
	}
}

func (deploymentKind) Wrap(object runtime.Object) (Object, bool) {
	d, is := object.(*appsv1.Deployment)
	return deployment{d}, is
}

func (deploymentKind) Groups(w *model.Workload, owned Owned) model.PodGroups {
	g, s := findNewest(w, owned.Revisions), w.Strategy.(*strategy.Deployment)
	if g == nil {
		return owned.Revisions
	}
	g.Role = model.New
	candidates := owned.Revisions
	// The controller's copy of the marker outlives a write that replaces the Deployment's annotations.
	if marker := model.FindPauseMarker(w.Revision, s.Marker, g.Marker); w.Aborted && marker != nil {
		candidates = model.Filter(candidates, func(g *model.PodGroup) bool { return g.Hash == marker.Stable })
	}
	if stable := inferStable(candidates); stable != nil && s.IsUpdatingTo(w, g) {
		stable.Role = model.Stable
	}
	return owned.Revisions
}

var deploymentKubectl = model.Kubectl{
	Undo: "kubectl rollout undo deployment/", Retry: "kubectl rollout resume deployment/", HashLabel: appsv1.DefaultDeploymentUniqueLabelKey,
}

type deployment struct{ *appsv1.Deployment }

func (d deployment) Compact() *model.Workload {
	w := compact.Workload(deploymentKind{}.Info().Name, &d.ObjectMeta, d.Spec.Replicas, d.Spec.ProgressDeadlineSeconds)
	w.Revision = compact.Revision(d.Annotations[compact.DeploymentRevision])
	s := d.buildStrategy()
	w.Strategy, w.Surges, w.Abort = s, !s.Recreates, d.findAbort(s.Marker)
	w.Aborted = w.Abort != nil
	w.Traits = model.AbortTraits{
		Supported: true, RequiresOptIn: true, GrowsStableFirst: true, AbortFinished: w.Aborted, PausedByGuard: w.Aborted,
		Details: model.DetailReferencingRollout, Owner: d.describeOwner(),
	}
	if s.Marker.IsFor(w.Revision) && !s.Marker.Paused {
		w.Traits.RetriedAt = s.Marker.At
	}
	w.Paused = d.Spec.Paused && !w.Aborted
	for _, c := range d.Status.Conditions {
		compact.AddCondition(w, string(c.Type), compact.Condition(c.Status, c.Reason, c.Message, c.LastTransitionTime, c.LastUpdateTime))
	}
	// While its ReplicaSet is refused, the controller leaves observedGeneration as it was.
	w.Observed = d.Status.ObservedGeneration >= d.Generation || w.Progress.Reason == model.ReasonCreateError
	w.Updating = w.Revision > 1 && w.Progress.Reason != model.ReasonComplete
	if w.Progress.Reason == model.ReasonComplete {
		w.PromotedAt = w.Progress.UpdateTime
	}
	w.MinReady, w.Kubectl = time.Duration(d.Spec.MinReadySeconds)*time.Second, &deploymentKubectl
	return w
}

func (d deployment) buildStrategy() *strategy.Deployment {
	s := &strategy.Deployment{
		Marker: compact.ParsePauseMarker(d.Annotations), Template: compact.HashTemplate(d.Spec.Template),
		Recreates: d.Spec.Strategy.Type == appsv1.RecreateDeploymentStrategyType, HistoryLimit: ptr.Deref(d.Spec.RevisionHistoryLimit, defaultHistoryLimit),
	}
	if update := d.Spec.Strategy.RollingUpdate; update != nil {
		replicas := ptr.Deref(d.Spec.Replicas, 1)
		surge, _ := intstr.GetScaledValueFromIntOrPercent(update.MaxSurge, int(replicas), true) // the API server has checked it
		s.MaxPods = replicas + int32(surge)                                                     //nolint:gosec // a count of pods
	}
	for _, c := range d.Status.Conditions {
		if c.Type == appsv1.DeploymentAvailable && c.Status == corev1.ConditionFalse {
			s.UnavailableSince = c.LastTransitionTime.Time
		}
	}
	return s
}

const (
	defaultHistoryLimit = 10
	pausedField         = `"f:paused":{}`
)

// isPausedByAnother reports whether anyone but the guard has set spec.paused.
func (d deployment) isPausedByAnother() bool {
	return strings.Contains(d.Annotations[corev1.LastAppliedConfigAnnotation], `"paused":true`) ||
		slices.ContainsFunc(d.ManagedFields, func(entry metav1.ManagedFieldsEntry) bool {
			return entry.Manager != model.Guard && ownsField(entry, pausedField)
		})
}

// findAbort returns nil unless the Deployment is paused by the guard alone. A write that replaces
// the annotations removes marker, and managedFields then still shows whose pause it is.
func (d deployment) findAbort(marker *model.PauseMarker) *model.Abort {
	switch i := slices.IndexFunc(d.ManagedFields, func(entry metav1.ManagedFieldsEntry) bool {
		return entry.Manager == model.Guard && ownsField(entry, pausedField)
	}); {
	case !d.Spec.Paused || d.isPausedByAnother():
	case marker.IsPause():
		return &model.Abort{At: marker.At, By: model.Guard}
	case i >= 0:
		return &model.Abort{At: ptr.Deref(d.ManagedFields[i].Time, d.CreationTimestamp).Time, By: model.Guard}
	}
	return nil
}

const helmReleaseName, helmReleaseNamespace = "meta.helm.sh/release-name", "meta.helm.sh/release-namespace"

// describeOwner returns the value of AbortTraits.Owner.
func (d deployment) describeOwner() string {
	if owner := metav1.GetControllerOfNoCopy(d); owner != nil {
		ref := model.Ref{Namespace: d.Namespace, Name: owner.Name}
		return fmt.Sprintf("%s %s owns it; revert the change in that object, for example with %s",
			safetext.SanitizeShellWord(owner.Kind), safetext.SanitizeShellWord(owner.Name), ref.Command("kubectl edit "+safetext.SanitizeShellWord(strings.ToLower(owner.Kind))+"/"))
	}
	if name := d.Annotations[helmReleaseName]; name != "" {
		release := model.Ref{Namespace: cmp.Or(d.Annotations[helmReleaseNamespace], d.Namespace), Name: name}
		return fmt.Sprintf("Helm release %s owns it; roll back with %s", safetext.SanitizeShellWord(name), release.Command("helm rollback "))
	}
	for _, entry := range d.ManagedFields {
		if entry.Operation == metav1.ManagedFieldsOperationApply && ownsField(entry, pausedField) {
			ref := model.Ref{Namespace: d.Namespace, Name: d.Name}
			return fmt.Sprintf("%s applies its spec.paused; revert the change there, or run %s", safetext.SanitizeShellWord(entry.Manager), ref.Command(deploymentKubectl.Undo))
		}
	}
	return ""
}

func (d deployment) Scrub() runtime.Object {
	scrubbed := &appsv1.Deployment{
		ObjectMeta: compact.ScrubMeta(d), Status: *d.Status.DeepCopy(),
		Spec: appsv1.DeploymentSpec{
			Replicas: d.Spec.Replicas, ProgressDeadlineSeconds: d.Spec.ProgressDeadlineSeconds, Paused: d.Spec.Paused,
			MinReadySeconds: d.Spec.MinReadySeconds, Strategy: d.Spec.Strategy, RevisionHistoryLimit: d.Spec.RevisionHistoryLimit,
		},
	}
	pausedOnly := metav1.NewFieldsV1(`{"f:spec":{` + pausedField + `}}`)
	for _, entry := range d.ManagedFields {
		if ownsField(entry, pausedField) {
			scrubbed.ManagedFields = append(scrubbed.ManagedFields, metav1.ManagedFieldsEntry{Manager: entry.Manager, Operation: entry.Operation, Time: entry.Time, FieldsV1: pausedOnly})
		}
	}
	if d.isPausedByAnother() { // last-applied-configuration is not kept
		scrubbed.ManagedFields = append(scrubbed.ManagedFields, metav1.ManagedFieldsEntry{FieldsV1: pausedOnly})
	}
	for _, key := range []string{helmReleaseName, helmReleaseNamespace} {
		if value := d.Annotations[key]; value != "" {
			metav1.SetMetaDataAnnotation(&scrubbed.ObjectMeta, key, value)
		}
	}
	compact.RedactAll(scrubbed.Status.Conditions, func(c *appsv1.DeploymentCondition) *string { return &c.Message })
	return scrubbed
}

func (d deployment) Release() *preflight.Release {
	update := ptr.Deref(d.Spec.Strategy.RollingUpdate, appsv1.RollingUpdateDeployment{})
	r := newRelease(deploymentKind{}, &d.ObjectMeta, d.Spec.Replicas, d.Spec.Selector, &d.Spec.Template)
	r.SettledReplicas = min(d.Status.UpdatedReplicas, d.Status.AvailableReplicas)
	r.Strategy = preflight.Strategy{Type: preflight.Rolling, MaxSurge: update.MaxSurge, MaxUnavailable: update.MaxUnavailable}
	if d.Spec.Strategy.Type == appsv1.RecreateDeploymentStrategyType {
		r.Strategy.Type = preflight.Recreate
	}
	return r
}

func (d deployment) Progress(v analysis.Verdict) Progress {
	desired, status := ptr.Deref(d.Spec.Replicas, 1), d.Status
	p := buildProgress(v, status.UpdatedReplicas, desired, status.Replicas == desired && status.AvailableReplicas == desired, false)
	switch {
	case !v.RetryAt.IsZero():
		p.Phase, p.Detail = Progressing, awaitsRetry
	case v.IsAborted() && v.Status == analysis.Unknown:
		p.Phase, p.Detail = Progressing, v.Message
	case v.IsAborted():
		p.Phase = Aborted
	case p.Phase == Progressing && d.Spec.Paused && cannotStall(v) && hasReadyPods(v, nil):
		p.Phase = Paused
	}
	return p
}
