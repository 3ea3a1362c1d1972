package apis

import (
	"fmt"
	"slices"

	rolloutsv1 "github.com/argoproj/argo-rollouts/pkg/apis/rollouts/v1alpha1"
	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	nodev1 "k8s.io/api/node/v1"
	resourcev1 "k8s.io/api/resource/v1"
	schedulingv1 "k8s.io/api/scheduling/v1"
	storagev1 "k8s.io/api/storage/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"

	"github.com/rollout-guard/rollout-guard/analysis/model"
	"github.com/rollout-guard/rollout-guard/guard/apis/report"
)

var builtIn = []schema.GroupVersion{
	corev1.SchemeGroupVersion, appsv1.SchemeGroupVersion, batchv1.SchemeGroupVersion, storagev1.SchemeGroupVersion,
	schedulingv1.SchemeGroupVersion, nodev1.SchemeGroupVersion, resourcev1.SchemeGroupVersion,
}

// GroupVersions are the APIs that the guard reads. The resource table has all their kinds in Scheme, each at the last version listed.
var GroupVersions = func() []schema.GroupVersion {
	versions := append(slices.Clone(builtIn), rolloutsv1.SchemeGroupVersion, Karpenter, report.GroupVersion)
	for _, kind := range SecretSources {
		versions = append(versions, kind.GroupVersion())
	}
	return slices.Compact(versions)
}()

var resources = func() map[model.Resource]schema.GroupVersionKind {
	table := map[model.Resource]schema.GroupVersionKind{}
	for _, version := range GroupVersions {
		for kind := range Scheme.KnownTypes(version) {
			table[ResourceOf(kind)] = version.WithKind(kind)
		}
	}
	return table
}()

// ResourceOf returns the plural name of kind, as used in RBAC and URLs.
func ResourceOf[Kind ~string](kind Kind) model.Resource {
	plural, _ := meta.UnsafeGuessKindToResource(schema.GroupVersionKind{Kind: string(kind)})
	return model.Resource(plural.Resource)
}

// KindOf looks up resource in the resource table.
func KindOf(resource model.Resource) (schema.GroupVersionKind, error) {
	kind, known := resources[resource]
	if !known {
		return kind, fmt.Errorf("%q is not a resource that the guard knows", resource)
	}
	return kind, nil
}

// IsCustom reports whether a resource needs a CRD, which a cluster may not have.
func IsCustom(resource model.Resource) bool {
	kind, known := resources[resource]
	return known && !IsBuiltIn(kind.GroupVersion())
}

// IsBuiltIn reports whether version is a built-in API of GroupVersions, and so is served as protobuf.
func IsBuiltIn(version schema.GroupVersion) bool { return slices.Contains(builtIn, version) }

// New returns an empty object of a resource that is in the table.
func New(resource model.Resource) runtime.Object {
	object, err := Scheme.New(resources[resource])
	utilruntime.Must(err)
	return object
}
