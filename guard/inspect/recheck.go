package inspect

import (
	"context"
	"fmt"

	"k8s.io/client-go/rest"

	"github.com/rollout-guard/rollout-guard/analysis/diagnose"
	"github.com/rollout-guard/rollout-guard/analysis/explain"
	"github.com/rollout-guard/rollout-guard/analysis/preflight"
	"github.com/rollout-guard/rollout-guard/guard/apis"
	"github.com/rollout-guard/rollout-guard/guard/kube"
)

// RecheckMissingObject sets r.Now if the verdict of r names a missing object.
func (in *Inspector) RecheckMissingObject(ctx context.Context, r *explain.Report) error {
	resource, name := diagnose.FindMissingObject(r.Verdict.Cause, r.Verdict.Message)
	kind, err := apis.KindOf(resource)
	if err != nil || name == "" || len(rest.IsValidPathSegmentName(name)) > 0 {
		return nil //nolint:nilerr // the verdict names no missing object
	}
	namespace := r.Verdict.Namespace
	if preflight.IsClusterScoped(kind.Kind) {
		namespace = ""
	}
	exists, err := in.client.Exists(ctx, resource, namespace, name)
	if read, err := in.handleReadError(err, kube.ListQuery{Resource: resource}, string(resource)); !read {
		return err
	}
	r.Now = &explain.Recheck{Gone: explain.No, Text: fmt.Sprintf("%s %q still does not exist", kind.Kind, name)}
	if exists {
		r.Now = &explain.Recheck{Gone: explain.Yes, Text: fmt.Sprintf("%s %q exists", kind.Kind, name)}
	}
	return nil
}
