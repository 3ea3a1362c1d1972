package live

import (
	"context"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/rollout-guard/rollout-guard/analysis/model"
	"github.com/rollout-guard/rollout-guard/guard/compact"
	"github.com/rollout-guard/rollout-guard/guard/kinds"
	"github.com/rollout-guard/rollout-guard/guard/kube"
	"github.com/rollout-guard/rollout-guard/guard/kube/slim"
)

// Listing holds the workloads of one namespace, or of all.
type Listing struct {
	Snapshots []*model.Snapshot
	// Unread has the optional resources that could not be read.
	Unread sets.Set[model.Resource]
}

// ListWorkloads reads the workloads of namespace or, if that is empty, of all namespaces.
func (r Reader) ListWorkloads(ctx context.Context, namespace string) (Listing, error) {
	b := r.newBatch(ctx)
	b.use = slim.ForCompaction
	for _, kind := range kinds.All() {
		for _, query := range kinds.ListQueries(kind, namespace) {
			// Visit cannot discard the objects of a cached list that is retried.
			query.Cached = namespace == "" && query.Resource == model.Pods && r.Visit == nil
			b.list(query)
		}
	}
	listing, err := b.finishListing(namespace)
	if err != nil {
		return listing, err
	}
	listing.Snapshots = model.Filter(listing.Snapshots, func(s *model.Snapshot) bool { return !s.Workload.Incidental })
	return listing, r.completeSnapshots(ctx, listing.Snapshots, namespace == "")
}

// ListUnhealthyPods reads each unhealthy pod as a workload, regardless of its owner.
func (r Reader) ListUnhealthyPods(ctx context.Context, namespace string) (Listing, error) {
	b := r.newBatch(ctx)
	b.use = slim.ForCompaction
	b.group.Go(func() error {
		query := kube.ListQuery{Resource: model.Pods, Namespace: namespace, Fields: kube.NonTerminalPodSelector, Projection: b.use}
		_, err := r.Client.ForEach(b.ctx, query, func(object runtime.Object) {
			if compact.Pod(object.(*corev1.Pod)).IsUnhealthy() {
				b.inventory.Add(object)
				b.inventory.AddWorkload(object)
				b.visit(object)
			}
		})
		return b.handleError(err, query)
	})
	return b.finishListing(namespace)
}

// finishListing adds the evidence and waits for b. A missing namespace is an error, so that it is not reported as healthy.
func (b *batch) finishListing(namespace string) (Listing, error) {
	b.list(append(kube.EvidenceQueries(namespace), kube.ClusterQueries()...)...)
	if namespace == "" {
		b.list(kube.ListQuery{Resource: model.Namespaces, Optional: true})
	} else {
		for name := range sets.New(namespace, b.GuardNamespace).Delete("") {
			b.get(model.Namespaces, "", name)
		}
		b.group.Go(func() error {
			if _, err := b.Client.Get(b.ctx, model.Namespaces, "", namespace); apierrors.IsNotFound(err) {
				return fmt.Errorf("namespace %q does not exist; check --namespace and --context", namespace)
			}
			return nil
		})
	}
	if err := b.group.Wait(); err != nil {
		return Listing{}, err
	}
	return Listing{b.inventory.Snapshots(), b.inventory.Unread()}, nil
}
