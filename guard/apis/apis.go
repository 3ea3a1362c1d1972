// Package apis defines the object types that no imported library provides, and the scheme of all kinds that the guard reads.
package apis

import (
	"maps"
	"slices"

	rolloutsv1 "github.com/argoproj/argo-rollouts/pkg/apis/rollouts/v1alpha1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/runtime/serializer"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	kubescheme "k8s.io/client-go/kubernetes/scheme"

	"github.com/rollout-guard/rollout-guard/analysis/model"
	"github.com/rollout-guard/rollout-guard/guard/apis/report"
)

// RolloutHashLabel identifies the Rollout revision of a pod, ReplicaSet, Service or AnalysisRun.
const RolloutHashLabel = rolloutsv1.DefaultRolloutUniqueLabelKey

// The default namespace and the name of Cluster Autoscaler's status ConfigMap.
const (
	AutoscalerStatusNamespace = metav1.NamespaceSystem
	AutoscalerStatusName      = "cluster-autoscaler-status"
)

var (
	// Karpenter is the API version of NodePools.
	Karpenter = schema.GroupVersion{Group: "karpenter.sh", Version: "v1"}
	// Guard is the version of the snapshot file format. No cluster serves it.
	Guard = schema.GroupVersion{Group: "rollout-guard", Version: "v1"}

	// Scheme has the kinds of Kubernetes, Argo Rollouts and this package.
	Scheme = newScheme()
	// Codecs is the codec factory for Scheme.
	Codecs = serializer.NewCodecFactory(Scheme)
)

func newScheme() *runtime.Scheme {
	scheme := kubescheme.Scheme // a second scheme with the built-in kinds would take 0.5 MiB
	utilruntime.Must(rolloutsv1.AddToScheme(scheme))
	scheme.AddKnownTypes(Karpenter, &NodePool{})
	scheme.AddKnownTypeWithName(Karpenter.WithKind("NodePoolList"), &list[NodePool, *NodePool]{})
	metav1.AddToGroupVersion(scheme, Karpenter)
	for _, kind := range SecretSources {
		scheme.AddKnownTypeWithName(kind, &SecretSource{})
		scheme.AddKnownTypeWithName(kind.GroupVersion().WithKind(kind.Kind+"List"), &list[SecretSource, *SecretSource]{})
	}
	scheme.AddKnownTypes(report.GroupVersion, &report.StallReport{}, &report.StallReportList{})
	scheme.AddKnownTypes(Guard, &SnapshotInfo{})
	return scheme
}

// NodePool has the fields of Karpenter's NodePool that the guard reads.
type NodePool struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata"`
	Status            struct {
		Conditions []metav1.Condition `json:"conditions,omitempty"`
	} `json:"status"`
}

// DeepCopyObject implements runtime.Object.
func (p *NodePool) DeepCopyObject() runtime.Object {
	clone := *p
	clone.ObjectMeta, clone.Status.Conditions = *p.DeepCopy(), slices.Clone(p.Status.Conditions)
	return &clone
}

// list is the list type of a kind T of this package.
type list[T any, Pointer interface {
	*T
	runtime.Object
}] struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata"`
	Items           []T `json:"items"`
}

// DeepCopyObject implements runtime.Object.
func (l *list[T, Pointer]) DeepCopyObject() runtime.Object {
	clone := &list[T, Pointer]{l.TypeMeta, *l.DeepCopy(), nil}
	for i := range l.Items {
		clone.Items = append(clone.Items, *Pointer(&l.Items[i]).DeepCopyObject().(Pointer))
	}
	return clone
}

// SnapshotInfo is the first document of a snapshot file. It holds the data that is in no Kubernetes object.
type SnapshotInfo struct {
	metav1.TypeMeta `json:",inline"`
	// TakenAt is the API server's time.
	TakenAt metav1.Time `json:"takenAt"`
	// GuardNamespace is the Namespace that the suspend switch was read from.
	GuardNamespace string `json:"guardNamespace,omitempty"`
	// Unread lists the resources that could not be read. Any other resource without objects was empty.
	Unread []model.Resource `json:"unread,omitempty"`
	// Read lists the resources that were read, of those that older snapshot formats lack.
	Read []model.Resource `json:"read,omitempty"`
	// The WorkloadDetails and dependency failures are stored, because their source objects are omitted or scrubbed.
	WorkloadDetails    *model.WorkloadDetails    `json:"background,omitempty"`
	DependencyFailures []model.DependencyFailure `json:"complaints,omitempty"`
	// Defaults are the service's flags as annotations. The Namespace's annotations override them.
	Defaults model.Settings `json:"defaults,omitempty"`
}

// DeepCopyObject implements runtime.Object. It shares the immutable WorkloadDetails.
func (i *SnapshotInfo) DeepCopyObject() runtime.Object {
	clone := *i
	clone.Unread, clone.Read = slices.Clone(i.Unread), slices.Clone(i.Read)
	clone.DependencyFailures, clone.Defaults = slices.Clone(i.DependencyFailures), maps.Clone(i.Defaults)
	return &clone
}
