package follow

import (
	"context"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/rollout-guard/rollout-guard/analysis/model"
	"github.com/rollout-guard/rollout-guard/analysis/preflight"
	"github.com/rollout-guard/rollout-guard/guard/apis"
	"github.com/rollout-guard/rollout-guard/guard/kinds"
	"github.com/rollout-guard/rollout-guard/guard/kube"
)

// Target is a workload to follow or, before ResolveTargets, any object that a workloadRef can name.
type Target struct {
	model.Ref
	// IsHook is set for a Helm or Argo CD hook, which may be deleted or never created.
	IsHook bool
}

var hookAnnotations = []string{"helm.sh/hook", "argocd.argoproj.io/hook"}

// ListInputTargets returns the targets of in, and the names of its objects with pods that cannot be followed.
func ListInputTargets(in *preflight.Input) (targets []Target, skipped []string) {
	for _, r := range in.Releases {
		switch {
		case r.Scheduled:
		case r.Unnamed:
			skipped = append(skipped, r.String())
		default:
			targets = append(targets, Target{r.Ref, slices.ContainsFunc(hookAnnotations, func(key string) bool { return r.Annotations[key] != "" })})
		}
	}
	for _, ref := range in.TemplateSources {
		targets = append(targets, Target{Ref: ref})
	}
	return targets, append(skipped, in.Skipped...)
}

// ListSelectedTargets returns the targets in namespace that match selector. It omits the pods, Jobs
// and ReplicaSets that have a controller, whose labels they often inherit.
func ListSelectedTargets(ctx context.Context, client *kube.Client, namespace, selector string) (targets []Target, _ error) {
	names := sets.New(preflight.TemplateSourceKinds...)
	for _, kind := range kinds.All() {
		names.Insert(kind.Info().Name)
	}
	for _, kind := range sets.List(names) {
		query := kube.ListQuery{Resource: apis.ResourceOf(kind), Namespace: namespace, Labels: selector, Optional: !isWorkload(kind)}
		_, err := client.ForEach(ctx, query, func(object runtime.Object) {
			if o := object.(metav1.Object); slices.Contains(kinds.Names(), kind) || metav1.GetControllerOfNoCopy(o) == nil {
				targets = append(targets, Target{Namespace: o.GetNamespace(), Kind: kind, Name: o.GetName()})
			}
		})
		if query.ClassifyError(err) == kube.OutcomeFailed {
			return nil, client.AddRemedy(err, query.Resource)
		}
	}
	return targets, nil
}

// ResolveTargets replaces each target that a workloadRef names with the Rollouts that reference it, since those
// run its pods. It drops duplicates, and the other targets that are not workloads.
func ResolveTargets(ctx context.Context, client *kube.Client, targets []Target) (resolved []Target, _ error) {
	referencing, listed := map[model.Ref][]Target{}, sets.New[kube.ListQuery]()
	for _, target := range targets {
		// A caller that deploys only built-in workloads need not have the right to list Rollouts.
		query := kube.ListQuery{Resource: model.Rollouts, Namespace: target.Namespace, Optional: isWorkload(target.Kind)}
		if slices.Contains(preflight.TemplateSourceKinds, target.Kind) && !listed.Has(query) {
			listed.Insert(query)
			_, err := client.ForEach(ctx, query, func(object runtime.Object) {
				r := kinds.ReleaseOf(object)
				referencing[r.WorkloadRef] = append(referencing[r.WorkloadRef], Target{Ref: r.Ref})
			})
			if query.ClassifyError(err) == kube.OutcomeFailed {
				return nil, client.AddRemedy(err, query.Resource)
			}
		}
		replacements := referencing[target.Ref]
		if replacements == nil && isWorkload(target.Kind) {
			replacements = []Target{target}
		}
		for _, t := range replacements {
			if !slices.ContainsFunc(resolved, func(other Target) bool { return other.Ref == t.Ref }) {
				resolved = append(resolved, t)
			}
		}
	}
	return resolved, nil
}

func isWorkload(kind model.Kind) bool {
	_, err := kinds.Named(kind)
	return err == nil
}
