package live

import (
	"context"
	"fmt"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/rollout-guard/rollout-guard/analysis/model"
	"github.com/rollout-guard/rollout-guard/guard/apis"
	"github.com/rollout-guard/rollout-guard/guard/compact"
	"github.com/rollout-guard/rollout-guard/guard/inventory"
	"github.com/rollout-guard/rollout-guard/guard/kinds"
	"github.com/rollout-guard/rollout-guard/guard/kube"
	"github.com/rollout-guard/rollout-guard/guard/kube/slim"
)

// batch is a set of concurrent requests that fill one inventory.
type batch struct {
	Reader
	ctx       context.Context
	group     *errgroup.Group
	started   time.Time
	inventory *inventory.Inventory
	requested sets.Set[model.Resource]
	// use selects the fields to decode in lists.
	use slim.Projection
	// requireSwitches makes a Forbidden error from get fail the batch.
	requireSwitches bool

	mu sync.Mutex // serialises Visit, and guards collector, forbidden and failed
	// These are the results of listDetails.
	collector         compact.Collector
	forbidden, failed model.DetailSet
}

func (r Reader) newBatch(ctx context.Context) *batch {
	group, ctx := errgroup.WithContext(ctx)
	return &batch{
		Reader: r, ctx: ctx, group: group, started: r.Client.Clock.Now(),
		inventory: inventory.New(r.GuardNamespace), requested: sets.New[model.Resource](),
	}
}

func (b *batch) visit(object runtime.Object) {
	if b.Visit != nil {
		b.mu.Lock()
		defer b.mu.Unlock()
		b.Visit(object)
	}
}

// readWorkload gets the workload, and starts the reads of the objects that it owns or references.
func (b *batch) readWorkload(ref model.Ref, listFailedCreate bool) error {
	kind, err := kinds.Named(ref.Kind)
	if err != nil {
		return err
	}
	object, err := b.Client.Get(b.ctx, apis.ResourceOf(ref.Kind), ref.Namespace, ref.Name)
	if apierrors.IsNotFound(err) && !kube.IsNotServed(err) {
		return fmt.Errorf("%s does not exist; check the name and --namespace: %w", ref, err)
	} else if err != nil {
		return b.Client.AddRemedy(err, apis.ResourceOf(ref.Kind))
	}
	b.inventory.Add(object)
	b.inventory.AddWorkload(object)
	b.visit(object)

	workload, _ := kind.Wrap(object)
	w := workload.Compact()
	if w.ActiveService != "" {
		b.get(model.Services, ref.Namespace, w.ActiveService)
	}
	b.list(kinds.ListOwnedQueries(kind, workload)...)
	// Only a ReplicaSet reports a failure to create pods in its status.
	if listFailedCreate && (kind.Info().Revisions.Resource != model.ReplicaSets || w.AwaitsStep) {
		b.list(kube.ListQuery{Resource: model.Events, Namespace: ref.Namespace, Fields: "reason=" + model.EventFailedCreate})
	}
	return nil
}

// get starts the read of an object that may not exist. Any error but Forbidden fails the batch.
func (b *batch) get(resource model.Resource, namespace, name string) {
	b.requested.Insert(resource)
	b.group.Go(func() error {
		switch object, err := b.Client.Get(b.ctx, resource, namespace, name); {
		case err == nil:
			b.inventory.Add(object)
			b.visit(object)
		case apierrors.IsForbidden(err) && !b.requireSwitches:
			b.inventory.SetUnread(resource, true)
		case !apierrors.IsNotFound(err):
			return b.Client.AddRemedy(err, resource)
		}
		return nil
	})
}

// list starts a list for each query. Only a complete list is added to the inventory.
func (b *batch) list(queries ...kube.ListQuery) {
	for _, query := range queries {
		query.Projection = b.use
		b.requested.Insert(query.Resource)
		b.group.Go(func() error {
			items, _, err := kube.List(b.ctx, b.Client, query, "", func(object runtime.Object) [2]inventory.Entry {
				b.visit(object)
				return b.inventory.CompactEntries(object)
			})
			for _, entries := range items {
				b.inventory.AddEntries(entries)
			}
			return b.handleError(err, query)
		})
	}
}

// handleError records query as unread and returns nil, if the batch can continue after err.
func (b *batch) handleError(err error, query kube.ListQuery) error {
	if outcome := query.ClassifyError(err); outcome == kube.OutcomeFailed || b.ctx.Err() != nil {
		return b.Client.AddRemedy(err, query.Resource)
	} else if outcome == kube.OutcomeUnread {
		b.inventory.SetUnread(query.Resource, true)
	}
	return nil
}

// mergeUnread returns previous, updated for the resources that the non-nil batches requested.
func mergeUnread(previous sets.Set[model.Resource], batches ...*batch) sets.Set[model.Resource] {
	var unread sets.Set[model.Resource]
	for _, b := range batches {
		if b != nil {
			previous, unread = previous.Difference(b.requested), unread.Union(b.inventory.Unread())
		}
	}
	return unread.Union(previous)
}
