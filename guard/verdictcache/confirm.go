package verdictcache

import (
	"context"
	"errors"
	"fmt"
	"reflect"
	"time"

	"github.com/rollout-guard/rollout-guard/analysis"
	"github.com/rollout-guard/rollout-guard/analysis/model"
	"github.com/rollout-guard/rollout-guard/guard/snapshot"
)

const (
	// confirmationTTL is how long /verdict calls for an abort on one live read. The read is repeated
	// after confirmationRenewal, but only for a workload that was queried within queryWindow.
	confirmationTTL, confirmationRenewal = 30 * time.Second, 15 * time.Second
	queryWindow                          = 5 * time.Minute
)

// ErrStale means that the watch cache is behind the API server, or ahead of a read.
var ErrStale = errors.New("live read disagrees with the watch cache")

// Confirm evaluates a stalled workload on a live read, and returns that verdict if it
// shows the same stall. Every abort requires it, and only it counts and logs a stall.
func (c *Cache) Confirm(ctx context.Context, ref model.Ref) (CachedVerdict, error) {
	e, s := c.entries.get(ref), c.Snapshot(ref)
	cached, found := c.Get(ref)
	if e == nil || s == nil || !found {
		return CachedVerdict{}, ErrStale
	}
	evidence := &snapshot.Recorder{EventsScrubbed: true}
	s, err := c.Reader.Confirm(ctx, s, cached.Verdict.StallsAt, evidence.Record)
	if err != nil {
		return CachedVerdict{}, err
	}
	// The watches, the peers and their failures may all have changed during the read.
	if cached, found = c.Get(ref); !found || c.Phase(cached).isProvisional() {
		return CachedVerdict{}, fmt.Errorf("%w: the cached inputs are incomplete", ErrStale)
	}
	s.DependencyFailures = c.failures.get()

	e.mu.Lock()
	defer e.mu.Unlock()
	v, _ := analysis.Evaluate(s, c.Policy, e.history, c.Clock.Instant())
	if !reflect.DeepEqual(s.WorkloadDetails, e.details.value) {
		c.storeDetails(e, s, v.RequiredDetails)
	}
	c.refresh(e)
	live := newCachedVerdict(s, v)
	if !isSameStall(live, e.current) {
		e.current.confirmedAt = time.Time{}
		return CachedVerdict{}, fmt.Errorf("%w: live status is %s (%s)", ErrStale, v.Status, v.Message)
	}
	e.current.confirmedAt = time.Now()
	c.queue.AddAfter(ref, confirmationRenewal)
	if e.attempt.stallCause == "" {
		c.OnStall(v, s, evidence)
		c.Observer.ObserveStall(v, c.Now().Sub(v.Since))
		c.Log.Info("stalled", "workload", v.String(), "hash", v.Hash, "cause", v.Cause,
			"stallsAt", v.StallsAt, "judgedAt", c.Now().Add(-time.Since(e.attempt.stallSeenAt)),
			"abortWithheld", v.AbortWithheld, "message", v.Message)
	}
	e.attempt.stallCause = v.Cause
	if v.Abort && v.Cause != e.attempt.loggedCause {
		e.attempt.loggedCause = v.Cause
		c.Log.Info("abort confirmed", "workload", ref.String(), "hash", v.Hash, "since", v.Since, "findings", v.Findings)
	}
	e.notifyWaiters()
	return live, nil
}

// isSameStall reports whether a and b are active stalls of the same revision, with the same Cause and Abort.
func isSameStall(a, b CachedVerdict) bool {
	return IsActiveStall(a.Verdict) && IsActiveStall(b.Verdict) && a.Verdict.Abort == b.Verdict.Abort &&
		a.Workload.UID == b.Workload.UID && a.Verdict.Hash == b.Verdict.Hash && a.Verdict.Cause == b.Verdict.Cause
}

func (v CachedVerdict) isConfirmed() bool { return time.Since(v.confirmedAt) < confirmationTTL }

// needsConfirmation is for an active stall.
func (e *entry) needsConfirmation(cached CachedVerdict) bool {
	e.mu.Lock()
	defer e.mu.Unlock()
	return cached.confirmedAt.IsZero() || time.Since(cached.confirmedAt) >= confirmationRenewal && time.Since(e.queriedAt) < queryWindow
}

// EvaluateLive evaluates a live read of the workload and its pods. It confirms no stall.
func (c *Cache) EvaluateLive(ctx context.Context, ref model.Ref) (CachedVerdict, error) {
	e, s := c.entries.get(ref), c.Snapshot(ref)
	if e == nil || s == nil {
		return CachedVerdict{}, ErrStale
	}
	s, err := c.Reader.Refresh(ctx, s, time.Time{})
	if err != nil {
		return CachedVerdict{}, err
	}
	e.mu.Lock()
	defer e.mu.Unlock()
	c.refresh(e)
	v, _ := analysis.Evaluate(s, c.Policy, e.history, c.Clock.Instant())
	return newCachedVerdict(s, v), nil
}
