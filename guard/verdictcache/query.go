package verdictcache

import (
	"context"
	"time"

	"github.com/rollout-guard/rollout-guard/analysis"
	"github.com/rollout-guard/rollout-guard/analysis/model"
)

// confirmationTimeout is well within the web metric's timeout.
const confirmationTimeout = 2 * time.Second

const provisionalMessage = "it appears stalled, and the guard has yet to load all that could excuse it"

// Verdict answers /verdict; found is false if the workload is known not to exist. Abort is set
// only after Confirm, for which it waits up to confirmationTimeout. It makes no API request
// itself, so a flood of callers does not reach the API server.
func (c *Cache) Verdict(ctx context.Context, ref model.Ref) (v analysis.Verdict, found bool) {
	if !c.Covers(ref) {
		return analysis.NewUnknownVerdict(ref, "the guard does not watch it; see its --namespace flag, and that for the kind"), false
	}
	if reason := c.StaleReason(ref); reason != "" {
		return analysis.NewUnknownVerdict(ref, reason), true
	}
	cached, found := c.Get(ref)
	if e := c.entries.get(ref); e != nil && cached.Verdict.Abort {
		c.waitForConfirmation(ctx, e)
		cached, found = c.Get(ref)
	}
	switch {
	case !found:
		return analysis.NewUnknownVerdict(ref, "no such workload"), false
	case c.isProvisionalStall(cached):
		return analysis.NewUnknownVerdict(ref, provisionalMessage), true
	case cached.Verdict.Abort && !cached.isConfirmed():
		return analysis.NewUnknownVerdict(ref, "it appears stalled, and the API server has yet to confirm that"), true
	}
	return cached.Verdict, true
}

// Verdicts returns the Current verdicts of namespace, or of all namespaces if it is empty.
func (c *Cache) Verdicts(namespace string) []analysis.Verdict {
	refs := c.Workloads(namespace)
	verdicts := make([]analysis.Verdict, 0, len(refs))
	for _, ref := range refs {
		if v, found := c.Current(ref); found {
			verdicts = append(verdicts, v)
		}
	}
	return verdicts
}

// Current returns a verdict for display, without waiting. A stall that was never confirmed has Abort unset.
func (c *Cache) Current(ref model.Ref) (v analysis.Verdict, found bool) {
	if reason := c.StaleReason(ref); reason != "" {
		return analysis.NewUnknownVerdict(ref, reason), true
	}
	cached, found := c.Get(ref)
	if c.isProvisionalStall(cached) {
		return analysis.NewUnknownVerdict(ref, provisionalMessage), true
	}
	cached.Verdict.Abort = cached.Verdict.Abort && !cached.confirmedAt.IsZero()
	return cached.Verdict, found
}

func (c *Cache) isProvisionalStall(cached CachedVerdict) bool {
	return IsActiveStall(cached.Verdict) && cached.confirmedAt.IsZero() && c.Phase(cached).isProvisional()
}

// waitForConfirmation also starts the renewals. Only the first query of a series queues the workload, so queries cannot defeat the back-off.
func (c *Cache) waitForConfirmation(ctx context.Context, e *entry) {
	e.mu.Lock()
	if time.Since(e.queriedAt) >= queryWindow && !e.current.confirmedAt.IsZero() {
		c.queue.Add(e.ref)
	}
	if e.queriedAt = time.Now(); e.current.isConfirmed() || !e.current.Verdict.Abort {
		e.mu.Unlock()
		return
	}
	if e.confirmationDone == nil {
		e.confirmationDone = make(chan struct{})
	}
	done := e.confirmationDone
	e.mu.Unlock()

	select {
	case <-done:
	case <-time.After(confirmationTimeout):
	case <-ctx.Done():
	}
}

func (e *entry) notifyWaiters() {
	if e.confirmationDone != nil {
		close(e.confirmationDone)
		e.confirmationDone = nil
	}
}
