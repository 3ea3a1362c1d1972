package preflight

import (
	"cmp"
	"fmt"
	"reflect"
	"slices"
	"strings"

	rolloutsv1 "github.com/argoproj/argo-rollouts/pkg/apis/rollouts/v1alpha1"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/utils/ptr"

	"github.com/rollout-guard/rollout-guard/analysis/fit"
	"github.com/rollout-guard/rollout-guard/analysis/model"
)

// The kinds that a pod or a Rollout can reference, other than storage kinds.
const (
	KindNamespace       = "Namespace"
	KindServiceAccount  = "ServiceAccount"
	KindPriorityClass   = "PriorityClass"
	KindRuntimeClass    = "RuntimeClass"
	KindTemplate        = "AnalysisTemplate"
	KindClusterTemplate = "ClusterAnalysisTemplate"
)

var clusterScoped = []string{KindNamespace, KindPriorityClass, KindRuntimeClass, KindClusterTemplate, fit.KindClass, fit.KindVolume}

// IsClusterScoped is defined for the kinds that a pod or a Rollout can reference.
func IsClusterScoped(kind string) bool { return slices.Contains(clusterScoped, kind) }

// Input holds the manifests of one apply.
type Input struct {
	Releases []*Release
	// Skipped names the objects of unsupported kinds that have pods.
	Skipped []string
	// TemplateSources are the objects that a workloadRef can name, other than Releases.
	TemplateSources []model.Ref
	objects         map[fit.Ref]runtime.Object
	// planned are the releases evaluated so far. Later releases must fit together with their pods.
	planned []plan
	// placed holds their new pods by node, and replaced their old pods.
	placed   map[string][]*fit.PlacedPod
	replaced sets.Set[types.NamespacedName]
}

// NewInput sets namespace, in place, on the objects that have none. releaseOf returns nil for a non-workload.
func NewInput(objects []runtime.Object, namespace string, releaseOf func(runtime.Object) *Release) *Input {
	in := &Input{objects: map[fit.Ref]runtime.Object{}, placed: map[string][]*fit.PlacedPod{}, replaced: sets.New[types.NamespacedName]()}
	for _, object := range objects {
		meta, named := object.(metav1.Object)
		if !named {
			continue
		}
		// The items of a typed list have no kind field.
		kind := cmp.Or(object.GetObjectKind().GroupVersionKind().Kind, reflect.TypeOf(object).Elem().Name())
		if IsClusterScoped(kind) {
			meta.SetNamespace("")
		} else {
			meta.SetNamespace(cmp.Or(meta.GetNamespace(), namespace))
		}
		in.objects[fit.Ref{Kind: kind, Namespace: meta.GetNamespace(), Name: meta.GetName()}] = object
		if r := releaseOf(object); r != nil {
			// As in kubectl apply, the last object of a name takes precedence.
			in.Releases = append(slices.DeleteFunc(in.Releases, func(other *Release) bool { return other.Ref == r.Ref && !r.Unnamed }), r)
			for _, claim := range r.buildClaims() {
				in.objects[fit.Ref{Kind: fit.KindClaim, Namespace: claim.Namespace, Name: claim.Name}] = claim
			}
			continue
		}
		if _, isForeign := object.(*Foreign); !isForeign && slices.Contains(TemplateSourceKinds, model.Kind(kind)) {
			in.TemplateSources = append(in.TemplateSources, model.Ref{Namespace: meta.GetNamespace(), Kind: model.Kind(kind), Name: meta.GetName()})
		}
		if hasPods(object) {
			in.Skipped = append(in.Skipped, fmt.Sprintf("%s %s/%s", strings.ToLower(kind), meta.GetNamespace(), cmp.Or(meta.GetName(), meta.GetGenerateName())))
		}
	}
	return in
}

func hasPods(object runtime.Object) bool {
	switch o := object.(type) {
	case *appsv1.ReplicaSet:
		return ptr.Deref(o.Spec.Replicas, 1) > 0
	case *corev1.ReplicationController, *rolloutsv1.Experiment:
		return true
	case *Foreign:
		return o.HasPods
	}
	return false
}

// Foreign holds the fields that preflight reads from an object of an unknown kind.
type Foreign struct {
	metav1.PartialObjectMetadata
	HasPods bool `json:"-"`
	// Spec is that of a gang scheduler's PodGroup.
	Spec struct {
		MinMember int `json:"minMember"`
	} `json:"spec"`
}

// Get returns nil if the input has no such object.
func (in *Input) Get(ref fit.Ref) runtime.Object { return in.objects[ref] }

// AddStorage adds the input's claims, volumes and storage classes to state.
func (in *Input) AddStorage(state *fit.ClusterState) {
	for ref, object := range in.objects {
		if slices.Contains([]string{fit.KindClaim, fit.KindVolume, fit.KindClass}, ref.Kind) {
			state.Add(object)
		}
	}
}

// listObjects returns the objects of type T in namespace, sorted by name.
func listObjects[T metav1.Object](in *Input, namespace string) (found []T) {
	for ref, object := range in.objects {
		if typed, is := object.(T); is && ref.Namespace == namespace {
			found = append(found, typed)
		}
	}
	slices.SortFunc(found, func(a, b T) int { return cmp.Compare(a.GetName(), b.GetName()) })
	return found
}

// ListDependencies returns the objects that admission requires for pod. The default ServiceAccount is created automatically.
func ListDependencies(pod *corev1.Pod) (refs []fit.Ref) {
	if name := cmp.Or(pod.Spec.ServiceAccountName, pod.Spec.DeprecatedServiceAccount); name != "" && name != "default" { //nolint:staticcheck // manifests can still set serviceAccount
		refs = append(refs, fit.Ref{Kind: KindServiceAccount, Namespace: pod.Namespace, Name: name})
	}
	if name := pod.Spec.PriorityClassName; name != "" {
		refs = append(refs, fit.Ref{Kind: KindPriorityClass, Name: name})
	}
	if name := pod.Spec.RuntimeClassName; name != nil {
		refs = append(refs, fit.Ref{Kind: KindRuntimeClass, Name: *name})
	}
	return refs
}

// BuildDryRunPod copies pod without its references to missing, so that admission continues to its other checks.
func BuildDryRunPod(pod *corev1.Pod, missing []fit.Ref) *corev1.Pod {
	result := pod.DeepCopy()
	result.Name, result.GenerateName = "", strings.TrimSuffix(pod.Name, "-")+"-"
	// Some admission policies reject a pod without a controller.
	result.OwnerReferences = []metav1.OwnerReference{{APIVersion: "apps/v1", Kind: "ReplicaSet", Name: pod.Name, UID: "preflight", Controller: new(true)}}
	for _, ref := range missing {
		switch ref.Kind {
		case KindServiceAccount:
			result.Spec.ServiceAccountName, result.Spec.DeprecatedServiceAccount = "", "" //nolint:staticcheck // manifests can still set serviceAccount
		case KindPriorityClass:
			result.Spec.PriorityClassName, result.Spec.Priority = "", nil
		case KindRuntimeClass:
			result.Spec.RuntimeClassName = nil
		}
	}
	return result
}
