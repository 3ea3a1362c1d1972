// Package verdictcache holds the current verdict on every workload, and confirms
// stalls with a live read. It runs on every replica and writes nothing.
package verdictcache

import (
	"context"
	"log/slog"
	"sync/atomic"
	"time"

	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/util/workqueue"

	"github.com/rollout-guard/rollout-guard/analysis"
	"github.com/rollout-guard/rollout-guard/analysis/config"
	"github.com/rollout-guard/rollout-guard/analysis/model"
	"github.com/rollout-guard/rollout-guard/guard/inventory"
	"github.com/rollout-guard/rollout-guard/guard/kube"
	"github.com/rollout-guard/rollout-guard/guard/snapshot"
	"github.com/rollout-guard/rollout-guard/guard/worker"
)

const (
	heartbeatInterval = 10 * time.Second
	livenessTimeout   = time.Minute
)

// Watcher reports the state of the watches that fill the inventory.
type Watcher interface {
	// Synced is closed after the initial list of every watch.
	Synced() <-chan struct{}
	// StaleReason is empty if the watches of the workload are in sync.
	StaleReason(model.Ref) string
	// Covers reports whether the workload is watched or, if the Ref has no kind, the namespace.
	Covers(model.Ref) bool
}

// Reader makes live reads from the API server.
type Reader interface {
	// Confirm reads cached again with requests that began after the given time. It passes every object but
	// the Nodes to visit. After a slow list it reads the workload once more, so that the workload is always fresh.
	Confirm(ctx context.Context, cached *model.Snapshot, after time.Time, visit func(runtime.Object)) (*model.Snapshot, error)
	// Refresh is like Confirm, but keeps the Evidence of cached.
	Refresh(ctx context.Context, cached *model.Snapshot, after time.Time) (*model.Snapshot, error)
	ReadDetails(context.Context, *model.Snapshot, model.DetailSet) (*model.WorkloadDetails, error)
}

// Observer records metrics. Its methods must not block.
type Observer interface {
	ObserveEvaluation(analysis.Verdict)
	ObserveStall(v analysis.Verdict, faultDuration time.Duration)
	ObserveRecovery(model.Cause)
}

// Config holds the dependencies of a Cache.
type Config struct {
	Inventory *inventory.Inventory
	Watcher
	Reader   Reader
	Observer Observer
	// OnStall receives the evidence of a confirmed stall, once per attempt. It must not block.
	OnStall func(analysis.Verdict, *model.Snapshot, *snapshot.Recorder)
	Policy  config.Policy
	Clock   *kube.Clock
	Log     *slog.Logger
}

// Cache evaluates a workload when one of its inputs changes or its verdict
// expires, so that a query is a look-up. It is safe for concurrent use.
type Cache struct {
	Config
	queue    workqueue.TypedDelayingInterface[model.Ref]
	entries  entryTable
	failures failureIndex
	barrier  barrier
	// loggedUnread is the set of details whose Forbidden error has been logged.
	loggedUnread atomic.Uint32
	// lastDequeue is nil until the initial sync is complete.
	lastDequeue atomic.Pointer[time.Time]
}

// New returns a Cache that subscribes to config.Inventory, which must still be empty.
func New(config Config) *Cache {
	c := &Cache{Config: config, queue: workqueue.NewTypedDelayingQueue[model.Ref]()}
	c.Inventory.OnChange(c.invalidate)
	return c
}

// Run evaluates workloads until ctx is cancelled, and calls listeners after each.
func (c *Cache) Run(ctx context.Context, listeners ...func(model.Ref)) {
	select {
	case <-c.Synced():
	case <-ctx.Done():
	}
	// The heartbeat is a queue item, so a blocked worker fails the liveness check.
	var heartbeat model.Ref
	c.queue.Add(heartbeat)
	worker.Pool[model.Ref]{Queue: c.queue, Size: 1, Process: func(_ context.Context, ref model.Ref) {
		c.lastDequeue.Store(new(time.Now()))
		if ref == heartbeat {
			c.queue.AddAfter(ref, heartbeatInterval)
			return
		}
		cached, found := c.Get(ref)
		if !found {
			c.entries.deleteIf(ref, func() bool { return c.Inventory.Snapshot(ref) == nil }) // it may have been re-created
		} else if expires := cached.Verdict.Expires; !expires.IsZero() {
			c.queue.AddAfter(ref, expires.Sub(c.Now()))
		}
		if delay := time.Until(cached.confirmedAt.Add(confirmationRenewal)); delay > 0 {
			c.queue.AddAfter(ref, delay)
		}
		for _, notify := range listeners {
			notify(ref)
		}
	}}.Run(ctx)
}

// Alive is false if the worker has dequeued nothing for livenessTimeout. It does
// not depend on the API server, because a restart would not end an outage.
func (c *Cache) Alive() bool {
	last := c.lastDequeue.Load()
	return last == nil || time.Since(*last) < livenessTimeout
}

// Ready reports whether the initial sync is complete. It stays true during an
// outage: a pod that is removed from its Service cannot answer "unknown".
func (c *Cache) Ready() bool {
	select {
	case <-c.Synced():
		return true
	default:
		return false
	}
}

// Now returns the API server's time.
func (c *Cache) Now() time.Time { return c.Clock.Now() }

// Workloads lists the workloads of namespace, or of all namespaces if it is empty.
func (c *Cache) Workloads(namespace string) (refs []model.Ref) {
	c.entries.forEach(namespace, func(e *entry) { refs = append(refs, e.ref) })
	return refs
}

func (c *Cache) invalidate(change inventory.Change) {
	if change.Workload != (model.Ref{}) {
		c.entries.upsert(change.Workload, c.markDirty)
		return
	}
	c.entries.forEach(change.Namespace, func(e *entry) {
		// Nodes, quotas and claims do not affect a workload whose pods are all ready.
		if change.All || e.readyVersion.Load() != e.version.Load() {
			c.markDirty(e)
		}
	})
}

func (c *Cache) markDirty(e *entry) {
	e.version.Add(1)
	c.queue.Add(e.ref)
}
