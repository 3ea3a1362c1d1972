package compact

import (
	"maps"
	"slices"
	"strings"

	rolloutsv1 "github.com/argoproj/argo-rollouts/pkg/apis/rollouts/v1alpha1"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/rollout-guard/rollout-guard/analysis/model"
	"github.com/rollout-guard/rollout-guard/analysis/safetext"
	"github.com/rollout-guard/rollout-guard/guard/apis"
)

// Scrub returns a shareable copy of object with the same compact form. It copies an allowlist of fields, so a new Kubernetes
// field cannot leak. It returns nil for an unused object, and for a workload, which its kind scrubs.
func Scrub(object runtime.Object) runtime.Object {
	switch o := object.(type) {
	case *appsv1.ReplicaSet:
		rs := &appsv1.ReplicaSet{ObjectMeta: scrubMetaWithLastWrite(o), Spec: appsv1.ReplicaSetSpec{Replicas: o.Spec.Replicas}, Status: *o.Status.DeepCopy()}
		rs.Spec.Template.Labels, rs.Spec.Template.Spec = o.Spec.Template.Labels, scrubSpec(&o.Spec.Template.Spec)
		RedactAll(rs.Status.Conditions, func(c *appsv1.ReplicaSetCondition) *string { return &c.Message })
		return rs
	case *appsv1.ControllerRevision:
		return &appsv1.ControllerRevision{ObjectMeta: ScrubMeta(o), Revision: o.Revision}
	case *rolloutsv1.AnalysisRun:
		return scrubAnalysisRun(o)
	case *rolloutsv1.Experiment:
		return scrubExperiment(o)
	case *corev1.Pod:
		return scrubPod(o)
	case *corev1.Event:
		if model.IsRelevantEventReason(o.Reason) {
			return scrubEvent(o)
		}
	case *corev1.PersistentVolumeClaim:
		return &corev1.PersistentVolumeClaim{ObjectMeta: ScrubMeta(o), Status: corev1.PersistentVolumeClaimStatus{Phase: o.Status.Phase}}
	case *corev1.ResourceQuota:
		return &corev1.ResourceQuota{ObjectMeta: ScrubMeta(o), Spec: o.Spec, Status: o.Status}
	case *corev1.LimitRange:
		return &corev1.LimitRange{ObjectMeta: scrubMetaWithLastWrite(o), Spec: o.Spec}
	case *corev1.Service:
		return &corev1.Service{ObjectMeta: ScrubMeta(o), Spec: corev1.ServiceSpec{Selector: o.Spec.Selector}}
	case *corev1.Namespace:
		return &corev1.Namespace{ObjectMeta: ScrubMeta(o)}
	case *corev1.Node:
		return scrubNode(o)
	case *apis.NodePool:
		pool := &apis.NodePool{ObjectMeta: ScrubMeta(o)}
		for _, c := range o.Status.Conditions {
			c.Message = ""
			pool.Status.Conditions = append(pool.Status.Conditions, c)
		}
		return pool
	case *corev1.ConfigMap:
		return scrubAutoscalerStatus(o)
	}
	return nil
}

var keptAnnotations = []string{
	model.SettingPrefix, autoscalerPrefix, selectedNode,
	RolloutRevision, rolloutHistory, WorkloadGeneration, DeploymentRevision, scaleDownDeadline,
	appsv1.DeprecatedTemplateGeneration, rolloutsv1.ExperimentTemplateNameAnnotationKey, metricName,
}

// ScrubMeta returns o's metadata with only the annotations that the guard reads.
func ScrubMeta(o metav1.Object) metav1.ObjectMeta {
	annotations := maps.Clone(o.GetAnnotations())
	maps.DeleteFunc(annotations, func(key, _ string) bool {
		return !slices.ContainsFunc(keptAnnotations, func(prefix string) bool { return strings.HasPrefix(key, prefix) })
	})
	return metav1.ObjectMeta{
		Name: o.GetName(), Namespace: o.GetNamespace(), UID: o.GetUID(), Generation: o.GetGeneration(),
		CreationTimestamp: o.GetCreationTimestamp(), DeletionTimestamp: o.GetDeletionTimestamp(),
		Labels: o.GetLabels(), Annotations: annotations, OwnerReferences: o.GetOwnerReferences(),
	}
}

func scrubMetaWithLastWrite(o metav1.Object) metav1.ObjectMeta {
	meta := ScrubMeta(o)
	if at := lastWrite(o); !at.IsZero() {
		meta.ManagedFields = []metav1.ManagedFieldsEntry{{Time: &metav1.Time{Time: at}}}
	}
	return meta
}

// RedactAll redacts, in place, the string that text selects in each of items.
func RedactAll[T any](items []T, text func(*T) *string) {
	for i := range items {
		message := text(&items[i])
		*message = safetext.Redact(*message)
	}
}

// ZeroIfSet returns a new zero value, or nil if value is nil.
func ZeroIfSet[T any](value *T) *T {
	if value == nil {
		return nil
	}
	return new(T)
}

func scrubEvent(o *corev1.Event) *corev1.Event {
	return &corev1.Event{
		ObjectMeta: ScrubMeta(o), InvolvedObject: o.InvolvedObject, Type: o.Type, Reason: o.Reason, Message: safetext.Redact(extractEventMessage(o)),
		Source: corev1.EventSource{Component: o.Source.Component}, ReportingController: o.ReportingController,
		FirstTimestamp: o.FirstTimestamp, LastTimestamp: o.LastTimestamp, EventTime: o.EventTime, Count: o.Count, Series: o.Series,
	}
}

func scrubNode(o *corev1.Node) *corev1.Node {
	node := &corev1.Node{
		ObjectMeta: ScrubMeta(o),
		Spec:       corev1.NodeSpec{Taints: o.Spec.Taints, Unschedulable: o.Spec.Unschedulable},
		Status:     corev1.NodeStatus{Allocatable: o.Status.Allocatable},
	}
	if provider := Node(o).Provider; provider != "" {
		node.Spec.ProviderID = provider + "://"
	}
	for _, c := range o.Status.Conditions {
		if c.Type == corev1.NodeReady {
			node.Status.Conditions = []corev1.NodeCondition{{Type: c.Type, Status: c.Status, LastTransitionTime: c.LastTransitionTime}}
		}
	}
	return node
}

func scrubAutoscalerStatus(o *corev1.ConfigMap) runtime.Object {
	status := AutoscalerStatus(o)
	if status == nil {
		return nil
	}
	scrubbed := &corev1.ConfigMap{ObjectMeta: ScrubMeta(o)}
	if status.ScalingUp {
		scrubbed.Data = map[string]string{"status": scalingUp}
	}
	return scrubbed
}
