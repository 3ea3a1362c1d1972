// Package watch keeps an inventory in sync with the cluster, and reports when it is stale.
package watch

import (
	"context"
	"log/slog"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/utils/clock"

	"github.com/rollout-guard/rollout-guard/analysis/model"
	"github.com/rollout-guard/rollout-guard/guard/apis"
	"github.com/rollout-guard/rollout-guard/guard/inventory"
	"github.com/rollout-guard/rollout-guard/guard/kinds"
	"github.com/rollout-guard/rollout-guard/guard/kube"
	"github.com/rollout-guard/rollout-guard/guard/kube/slim"
)

const (
	// pingInterval is for detecting a hung or unreachable API server, whose watches look like those of an idle cluster.
	pingInterval = 5 * time.Second
	// contactTimeout is how long verdicts are served without a response from the API server.
	contactTimeout = 20 * time.Second
)

// Scope selects the workloads to watch.
type Scope struct {
	// Namespaces is empty for all namespaces.
	Namespaces     []string
	GuardNamespace string
	// Skipped are the kinds of workload that are not watched.
	Skipped []model.Kind
}

func (s Scope) watchedKinds() []kinds.Kind {
	return model.Filter(kinds.Watched(), func(kind kinds.Kind) bool { return !slices.Contains(s.Skipped, kind.Info().Name) })
}

// Covers reports whether a workload is in scope.
func (s Scope) Covers(ref model.Ref) bool {
	return !slices.Contains(s.Skipped, ref.Kind) &&
		(len(s.Namespaces) == 0 || slices.Contains(s.Namespaces, ref.Namespace))
}

// Watcher fills an inventory.
type Watcher struct {
	Scope
	client    *kube.Client
	inventory *inventory.Inventory
	clock     clock.PassiveClock
	log       *slog.Logger

	// optionalResources has the resources that each optional kind cannot be evaluated without.
	optionalResources map[model.Kind][]model.Resource
	streams           []*stream
	synced            chan struct{}
	lastResponse      atomic.Pointer[time.Time]

	mu sync.RWMutex // guards the state of every stream
	// syncingCount lets StaleReason skip the lock while it is 0.
	syncingCount atomic.Int32
}

// New returns a watcher that has not started.
func New(client *kube.Client, inv *inventory.Inventory, scope Scope, local clock.PassiveClock, log *slog.Logger) *Watcher {
	w := &Watcher{Scope: scope, client: client, inventory: inv, clock: local, log: log, synced: make(chan struct{})}
	w.lastResponse.Store(new(local.Now()))
	inv.TrackDeletedNodes(client.Clock.Now)
	w.addStreams(kube.ClusterQueries()...)
	namespaces := slices.Compact(slices.Sorted(slices.Values(scope.Namespaces)))
	if len(namespaces) == 0 {
		namespaces = []string{""}
		w.addStreams(kube.ListQuery{Resource: model.Namespaces})
	} else {
		// A Role can grant get on its own Namespace, but not list or watch.
		for _, name := range slices.Compact(slices.Sorted(slices.Values(append(namespaces, scope.GuardNamespace)))) {
			w.addStreams(kube.ListQuery{Resource: model.Namespaces})
			w.streams[len(w.streams)-1].polledName = name
		}
	}
	w.optionalResources = map[model.Kind][]model.Resource{}
	for _, kind := range scope.watchedKinds() {
		if info := kind.Info(); info.Optional {
			w.optionalResources[info.Name] = []model.Resource{apis.ResourceOf(info.Name), info.Revisions.Resource}
		}
	}
	for _, namespace := range namespaces {
		w.addStreams(kube.EvidenceQueries(namespace)...)
		for _, kind := range scope.watchedKinds() {
			w.addStreams(kinds.ListQueries(kind, namespace)...)
		}
	}
	return w
}

func (w *Watcher) addStreams(queries ...kube.ListQuery) {
	for _, query := range queries {
		// markUnavailableStreams bounds the wait, so a slow list can run to completion.
		query.Projection, query.IdleTimeout = slim.ForCompaction, kube.LongIdleTimeout
		source := inventory.Source(len(w.streams)) //nolint:gosec // a few streams per namespace
		w.streams = append(w.streams, &stream{ListQuery: query, watcher: w, source: source, syncingSince: w.clock.Now()})
		w.syncingCount.Add(1)
	}
}

// Run watches until ctx is cancelled.
func (w *Watcher) Run(ctx context.Context) {
	var running sync.WaitGroup
	for _, s := range w.streams {
		running.Go(func() { s.run(ctx) })
	}
	running.Go(func() { wait.UntilWithContext(ctx, w.ping, pingInterval) })
	wait.Until(func() {
		w.markUnavailableStreams()
		w.inventory.PruneDeletedNodes(w.client.Clock.Now())
	}, time.Second, ctx.Done())
	running.Wait()
}

func (w *Watcher) ping(ctx context.Context) {
	switch err := w.client.Ping(ctx); {
	case err == nil || kube.HasStatus(err):
		w.lastResponse.Store(new(w.clock.Now()))
	case ctx.Err() == nil:
		w.log.Warn("the API server does not answer", "error", err)
		if !w.IsServerReachable() {
			w.client.Disconnect()
		}
	}
}

// Synced is closed once every stream has been listed, or is absent, forbidden or unavailable.
func (w *Watcher) Synced() <-chan struct{} { return w.synced }

// IsServerReachable reports whether the API server has responded within contactTimeout.
func (w *Watcher) IsServerReachable() bool {
	return w.clock.Since(*w.lastResponse.Load()) < contactTimeout
}
