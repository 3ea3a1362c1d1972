// Package kinds has all that differs between kinds of workload. Each kind registers itself.
package kinds

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/rollout-guard/rollout-guard/analysis"
	"github.com/rollout-guard/rollout-guard/analysis/model"
	"github.com/rollout-guard/rollout-guard/analysis/preflight"
	"github.com/rollout-guard/rollout-guard/guard/apis"
	"github.com/rollout-guard/rollout-guard/guard/kube"
)

// Kind is one kind of workload.
type Kind interface {
	Info() Info
	// Wrap reports false for an object of another kind.
	Wrap(runtime.Object) (Object, bool)
	// Groups sorts a workload's pods into groups, and gives each its role.
	Groups(*model.Workload, Owned) model.PodGroups
}

// Owned has the objects that a workload owns. The callee may modify the groups.
type Owned struct {
	// Revisions are its ReplicaSets, with their pods, or its ControllerRevisions.
	Revisions model.PodGroups
	// Pods are those that it controls directly, and Refusals its FailedCreate Events.
	Pods           []*model.Pod
	CreateFailures model.EventList
}

// Aborter is a Kind whose updates the guard can stop through its status.
type Aborter interface {
	// Abort returns the status patch that aborts the update.
	Abort() []kube.Operation
	// Retry returns the status patch that starts it again.
	Retry() []kube.Operation
}

// Info is the static description of a kind.
type Info struct {
	Name model.Kind
	// ShortName is kubectl's.
	ShortName string
	// PodSelector selects the pods of all workloads of the kind, and Revisions the objects that hold their templates.
	PodSelector string
	Revisions   kube.ListQuery
	// Optional is set if the guard, or a caller, may lack the right to read the kind.
	Optional bool
	// OnDemand is set if only the commands evaluate it, and the service does not watch it.
	OnDemand bool
	// IsSinglePod is set if each workload is one pod, whoever owns it.
	IsSinglePod bool
	// IndirectOwner, if set, is the kind of an object through which it also owns ReplicaSets.
	IndirectOwner string
	// HashLabel and RevisionAnnotation tell one workload's ReplicaSets apart.
	HashLabel, RevisionAnnotation string
	// Related selects the other objects that its verdicts need.
	Related []kube.ListQuery
}

// Object is one workload as the API returns it.
type Object interface {
	// Compact keeps what a verdict needs.
	Compact() *model.Workload
	// Scrub returns a copy that compacts to the same, and is safe to share.
	Scrub() runtime.Object
	// Release returns the workload as preflight evaluates it.
	Release() *preflight.Release
	// Progress returns the state of its update.
	Progress(analysis.Verdict) Progress
}

var (
	all             []Kind
	byName          = map[model.Kind]Kind{}
	byIndirectOwner = map[string]Kind{}
)

func register(kind Kind) Kind {
	all, byName[kind.Info().Name] = append(all, kind), kind
	if owner := kind.Info().IndirectOwner; owner != "" {
		byIndirectOwner[owner] = kind
	}
	slices.SortFunc(all, func(a, b Kind) int { return cmp.Compare(a.Info().Name, b.Info().Name) })
	return kind
}

// All lists every kind, by name.
func All() []Kind { return slices.Clone(all) }

// Watched lists the kinds that the service can watch.
func Watched() []Kind {
	return model.Filter(all, func(kind Kind) bool { return !kind.Info().OnDemand })
}

// Names lists the names of the Watched kinds.
func Names() (names []model.Kind) {
	for _, kind := range Watched() {
		names = append(names, kind.Info().Name)
	}
	return names
}

// Named looks a kind up by its name in the API.
func Named(name model.Kind) (Kind, error) {
	if kind := byName[name]; kind != nil {
		return kind, nil
	}
	return nil, fmt.Errorf("%q is not a kind of workload that the guard knows", name)
}

// FindByOwner returns the kind whose ReplicaSets have a controller of ownerKind; nil if there is none.
func FindByOwner(ownerKind string) Kind {
	return cmp.Or(byName[model.Kind(ownerKind)], byIndirectOwner[ownerKind])
}

// IsSinglePod returns Info.IsSinglePod of the named kind.
func IsSinglePod(name model.Kind) bool { return byName[name] != nil && byName[name].Info().IsSinglePod }

// Parse looks a kind up by any name that kubectl takes for it.
func Parse(name string) (Kind, error) {
	name, _, _ = strings.Cut(strings.ToLower(name), ".")
	for _, kind := range all {
		info := kind.Info()
		if name == strings.ToLower(string(info.Name)) || name == string(apis.ResourceOf(info.Name)) || name != "" && name == info.ShortName {
			return kind, nil
		}
	}
	return Named(model.Kind(name))
}

// Wrap reports false for an object that is not a workload.
func Wrap(object runtime.Object) (Object, bool) {
	for _, kind := range all {
		if wrapped, is := kind.Wrap(object); is {
			return wrapped, true
		}
	}
	return nil, false
}

// ReleaseOf returns nil for an object that is not a workload.
func ReleaseOf(object runtime.Object) *preflight.Release {
	if wrapped, is := Wrap(object); is {
		return wrapped.Release()
	}
	return newCronJobRelease(object)
}

// ListQueries returns the queries for a kind's workloads and their objects, in namespace or, if that is empty, in all.
func ListQueries(kind Kind, namespace string) []kube.ListQuery {
	info := kind.Info()
	queries := slices.Clone(info.Related)
	if !info.OnDemand {
		info.Revisions.Optional = info.Optional
		queries = append(queries, kube.ListQuery{Resource: apis.ResourceOf(info.Name), Optional: info.Optional}, info.Revisions, kube.ListQuery{Resource: model.Pods, Labels: info.PodSelector})
	}
	for i := range queries {
		queries[i].Namespace, queries[i].Kind = namespace, info.Name
	}
	return queries
}

// ListOwnedQueries returns the queries for the objects that one workload owns.
func ListOwnedQueries(kind Kind, workload Object) (queries []kube.ListQuery) {
	info, own, w := kind.Info(), workload.Release().Selector, workload.Compact()
	if own != nil || !info.OnDemand {
		queries = append(queries, kube.ListQuery{Resource: model.Pods, Labels: PodSelector(kind, own)})
	}
	if revisions := info.Revisions; revisions.Resource != "" {
		revisions.Labels = narrowSelector(revisions.Labels, own)
		queries = append(queries, revisions)
	}
	if w.AwaitsStep {
		queries = append(queries, stepQueries...)
	}
	for i := range queries {
		queries[i].Namespace = w.Namespace
	}
	return queries
}

// PodSelector returns the kind's pod selector, narrowed by a workload's own selector, which may be nil.
func PodSelector(kind Kind, own *metav1.LabelSelector) string {
	return narrowSelector(kind.Info().PodSelector, own)
}

func narrowSelector(labels string, own *metav1.LabelSelector) string {
	if selector, err := metav1.LabelSelectorAsSelector(own); err == nil {
		labels += "," + selector.String()
	}
	return strings.Trim(labels, ",")
}

func newRelease(kind Kind, meta *metav1.ObjectMeta, replicas *int32, selector *metav1.LabelSelector, template *corev1.PodTemplateSpec) *preflight.Release {
	return &preflight.Release{
		Namespace: meta.Namespace, Kind: kind.Info().Name, Name: cmp.Or(meta.Name, meta.GenerateName),
		Unnamed: meta.Name == "", Annotations: meta.Annotations,
		Replicas: replicas, Selector: selector, Template: template, HashLabel: kind.Info().HashLabel,
	}
}

// ownsField reports whether entry lists field, which is given in FieldsV1 syntax.
func ownsField(entry metav1.ManagedFieldsEntry, field string) bool {
	return entry.FieldsV1 != nil && strings.Contains(entry.FieldsV1.GetRawString(), field)
}
