// Package controller acts on cached verdicts. Every replica loads details and confirms
// stalls; the leader also writes conditions, Events and aborts. NextAction selects each step.
package controller

import (
	"context"
	"errors"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/client-go/util/workqueue"
	"sigs.k8s.io/controller-runtime/pkg/controller/priorityqueue"

	"github.com/rollout-guard/rollout-guard/analysis"
	"github.com/rollout-guard/rollout-guard/analysis/model"
	"github.com/rollout-guard/rollout-guard/guard/kube"
	"github.com/rollout-guard/rollout-guard/guard/verdictcache"
	"github.com/rollout-guard/rollout-guard/guard/worker"
)

const (
	// workerCount exceeds the CPU count because workers mostly wait for the API server.
	workerCount = 8
	// detachAfter is when a slow reconciliation, such as one that waits for a long Node list, frees its worker.
	detachAfter            = time.Second
	reconcileTimeout       = 15 * time.Second
	minBackoff, maxBackoff = 50 * time.Millisecond, 10 * time.Second
	// stuckThreshold is the number of consecutive failures, 13 s of back-off, after which a workload counts as stuck.
	stuckThreshold = 8
	pollInterval   = 500 * time.Millisecond
)

// The queue priorities, so that thousands of routine reads cannot delay an abort.
const (
	priorityRoutine = iota
	priorityFault
	priorityAbort
)

// Observer records metrics. Its methods must not block.
type Observer interface {
	ObserveAbort(analysis.Verdict, Via)
	ObserveRetry(model.Cause)
}

// Controller is level-triggered: each reconciliation derives its action from the current verdict.
type Controller struct {
	cache    *verdictcache.Cache
	client   *kube.Client
	observer Observer
	log      *slog.Logger
	queue    priorityqueue.PriorityQueue[model.Ref]
	events   *eventRecorder
	// stuck has a key for each workload that has reached stuckThreshold.
	stuck    sync.Map
	leading  atomic.Bool
	leaderMu sync.Mutex // serializes runAsLeader
}

// New returns a Controller. eventClient has its own rate limit, so that Events delay no abort.
func New(cache *verdictcache.Cache, client, eventClient *kube.Client, observer Observer) *Controller {
	c := &Controller{cache: cache, client: client, observer: observer, log: cache.Log}
	c.queue = priorityqueue.New("", func(options *priorityqueue.Opts[model.Ref]) {
		options.RateLimiter = workqueue.NewTypedItemExponentialFailureRateLimiter[model.Ref](minBackoff, maxBackoff)
	})
	c.events = newEventRecorder(eventClient, c.ShouldDefer)
	return c
}

// Enqueue queues ref at the priority of its verdict.
func (c *Controller) Enqueue(ref model.Ref) {
	cached, _ := c.cache.Get(ref)
	c.queue.AddWithOpts(priorityqueue.AddOpts{Priority: new(selectPriority(cached.Verdict))}, ref)
}

func selectPriority(v analysis.Verdict) int {
	switch {
	case v.Abort || v.Retry || v.Edit != nil:
		return priorityAbort
	case v.Cause != "":
		return priorityFault
	}
	return priorityRoutine
}

// ShouldDefer reports whether an Event or report that has been due for age should still wait, up to
// maxDelay. It waits during a burst of aborts, with which it would compete for CPU and the API server.
func (c *Controller) ShouldDefer(age, maxDelay time.Duration) bool {
	return age < maxDelay && c.queue.Len() > workerCount
}

// StuckCount returns the number of workloads whose confirmation or write keeps failing.
func (c *Controller) StuckCount() (count int) {
	for range c.stuck.Range {
		count++
	}
	return count
}

// Run reconciles workloads until ctx is cancelled.
func (c *Controller) Run(ctx context.Context) {
	defer c.events.stop()
	worker.Pool[model.Ref]{Queue: c.queue, Size: workerCount, DetachAfter: detachAfter, Process: c.process}.Run(ctx)
}

func (c *Controller) process(parent context.Context, ref model.Ref) {
	ctx, cancel := context.WithTimeout(parent, reconcileTimeout)
	defer cancel()
	err := c.reconcile(ctx, ref)
	if err == nil || parent.Err() != nil {
		c.queue.Forget(ref)
		c.stuck.Delete(ref)
		return
	}
	// A lost race is routine: the watch will deliver the concurrent change.
	// A patch is Invalid if that change has moved the conditions.
	if lostRace := errors.Is(err, verdictcache.ErrStale) || apierrors.IsConflict(err) || apierrors.IsNotFound(err) || apierrors.IsInvalid(err); !lostRace {
		c.log.Error("cannot act on a verdict, will retry", "workload", ref.String(), "error", err)
	}
	if c.queue.NumRequeues(ref) >= stuckThreshold {
		if _, logged := c.stuck.Swap(ref, true); !logged {
			c.log.Warn("keeps failing to confirm or write a verdict, so no abort can follow", "workload", ref.String(), "error", err)
		}
	}
	// Retries rank below aborts that have not been attempted yet.
	options := priorityqueue.AddOpts{RateLimited: true, Priority: new(priorityFault)}
	if ctx.Err() != nil {
		options.After = minBackoff // caps the back-off, so that the retry joins the shared read that is still running
	}
	c.queue.AddWithOpts(options, ref)
}

func (c *Controller) reconcile(ctx context.Context, ref model.Ref) error {
	cached, found := c.cache.Get(ref)
	if !found {
		c.events.forget(ref)
		return nil
	}
	state := State{c.cache.Phase(cached), Follower}
	if c.Leading() {
		state.Role = Leader
	}
	if c.cache.TakeExternalAbort(ref) && state.Role == Leader {
		c.recordAbort(cached.Verdict, viaOther)
	}
	if now := c.cache.Now(); cached.ReloadAt.After(now) {
		c.queue.AddAfter(ref, cached.ReloadAt.Sub(now))
	}
	switch NextAction(state, cached.Verdict) {
	case Wait:
		c.queue.AddWithOpts(priorityqueue.AddOpts{After: pollInterval, Priority: new(selectPriority(cached.Verdict))}, ref)
	case LoadDetails:
		return c.cache.LoadDetails(ctx, ref, cached.Verdict.RequiredDetails)
	case Confirm:
		return c.confirm(ctx, ref)
	case Abort:
		return c.abort(ctx, ref)
	case Retry:
		return c.retry(ctx, cached)
	case Edit:
		return c.edit(ctx, ref)
	case SyncStatus:
		return c.syncStatus(ctx, cached)
	case None:
		c.events.recordRecovery(cached)
	}
	return nil
}
