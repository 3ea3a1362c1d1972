package verdictcache

import (
	"time"

	"github.com/rollout-guard/rollout-guard/analysis"
	"github.com/rollout-guard/rollout-guard/analysis/model"
)

// Phase is what a cached verdict still needs before anything may act on it.
type Phase string

// The phases, in order of precedence.
const (
	Stale       Phase = "Stale"       // the workload's watches are not in sync
	Loading     Phase = "Loading"     // the verdict needs details that are not loaded
	Settling    Phase = "Settling"    // an input that could make the fault hopeful may be missing
	Unconfirmed Phase = "Unconfirmed" // the stall needs a live read, or its renewal
	ReloadDue   Phase = "ReloadDue"   // the loaded details have expired
	Current     Phase = "Current"     // nothing
)

// isProvisional reports whether the verdict was evaluated on partial data.
func (p Phase) isProvisional() bool { return p == Stale || p == Loading || p == Settling }

// Phase classifies a result of Get.
func (c *Cache) Phase(cached CachedVerdict) Phase {
	e := c.entries.get(cached.Workload.Ref)
	switch {
	case e == nil:
		return Stale
	case c.StaleReason(e.ref) != "":
		e.mu.Lock()
		defer e.mu.Unlock()
		e.syncedAt = time.Now()
		return Stale
	case cached.detailsMissing:
		return Loading
	case c.isSettling(e, cached):
		return Settling
	case IsActiveStall(cached.Verdict) && e.needsConfirmation(cached):
		return Unconfirmed
	case !cached.ReloadAt.IsZero() && !c.Now().Before(cached.ReloadAt):
		return ReloadDue
	}
	return Current
}

// isSettling applies to waiting verdicts too, so that a restart does not rewrite their conditions.
func (c *Cache) isSettling(e *entry, cached CachedVerdict) bool {
	v, stalled := cached.Verdict, IsActiveStall(cached.Verdict)
	if !stalled && v.Status != analysis.Waiting {
		return false
	}
	e.mu.Lock()
	syncedAt, notBefore, waitingSince := e.syncedAt, e.notBefore, model.Latest(e.syncedAt, e.attempt.stallSeenAt)
	e.mu.Unlock()
	switch {
	case stalled && time.Now().Before(notBefore):
		return true
	case len(v.SuspectDependencies) == 0:
		return false
	case time.Since(syncedAt) < settleTime:
		return true
	case cached.isConfirmed():
		return false // a peer that appears later must not block the renewal
	}
	peer, pending := c.barrier.findPendingPeer(c, v)
	if !pending || time.Since(waitingSince) < peerTimeout {
		return pending
	}
	e.mu.Lock()
	defer e.mu.Unlock()
	if stalled && !e.attempt.loggedTimeout {
		e.attempt.loggedTimeout = true
		c.Log.Warn("timed out waiting for other workloads, so a shared fault can be missed", "workload", e.ref.String(), "pending", peer.String())
	}
	return false
}
