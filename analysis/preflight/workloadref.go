package preflight

import (
	"cmp"
	"fmt"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/rollout-guard/rollout-guard/analysis/fit"
	"github.com/rollout-guard/rollout-guard/analysis/model"
)

// TemplateSourceKinds are the kinds that Argo Rollouts accepts in a workloadRef.
var TemplateSourceKinds = []model.Kind{"Deployment", "PodTemplate", "ReplicaSet"}

// ResolveWorkloadRef sets Template, and Selector if that is nil, from the object that WorkloadRef names, and returns
// that object. get returns nil for a missing object, and is not called unless the kind is in TemplateSourceKinds.
func (r *Release) ResolveWorkloadRef(get func(fit.Ref) (runtime.Object, error)) (runtime.Object, error) {
	if !slices.Contains(TemplateSourceKinds, r.WorkloadRef.Kind) {
		return nil, nil
	}
	source, err := get(ObjectRef(r.WorkloadRef))
	switch o := source.(type) {
	case *appsv1.Deployment:
		r.Template, r.Selector = &o.Spec.Template, cmp.Or(r.Selector, o.Spec.Selector)
	case *appsv1.ReplicaSet:
		r.Template, r.Selector = &o.Spec.Template, cmp.Or(r.Selector, o.Spec.Selector)
	case *corev1.PodTemplate:
		r.Template = &o.Template
	}
	return source, err
}

func (c *check) checkWorkloadRef() {
	const reason = "WorkloadRef"
	switch ref := c.WorkloadRef; {
	case ref == model.Ref{}, c.Template != nil && c.Selector != nil:
	case c.Template != nil:
		c.addProblem(Error, reason, fmt.Sprintf("it has no selector, and %s %q, which holds its template, has none either", ref.Kind, ref.Name), "Set spec.selector.")
	case !slices.Contains(TemplateSourceKinds, ref.Kind):
		c.addProblem(Error, reason, fmt.Sprintf("its workloadRef names the kind %q, which Argo Rollouts does not support", ref.Kind), "Name a Deployment, a PodTemplate or a ReplicaSet.")
	case c.State.Absent.Has(ObjectRef(ref)):
		c.addProblem(Error, reason, fmt.Sprintf("%s %q, which holds its template, is neither in the cluster nor in the input", ref.Kind, ref.Name), "Add it, or correct workloadRef.")
	default:
		c.report.NotChecked = []string{"nodes", "quotas", "admission"}
		c.report.Unchecked = append(c.report.Unchecked, fmt.Sprintf("its template: that needs the right to get %s %q", ref.Kind, ref.Name))
	}
}
