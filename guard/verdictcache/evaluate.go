package verdictcache

import (
	"cmp"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/types"

	"github.com/rollout-guard/rollout-guard/analysis"
	"github.com/rollout-guard/rollout-guard/analysis/model"
	"github.com/rollout-guard/rollout-guard/guard/inventory"
)

// CachedVerdict is a verdict with the version of the workload that it was evaluated on.
type CachedVerdict struct {
	Workload *model.Workload
	Verdict  analysis.Verdict
	// MetricFailed is set if the guard's web metric has failed for this revision.
	MetricFailed bool
	// Unanswered is set if Argo Rollouts cannot reach the guard for that metric.
	Unanswered bool
	// ReloadAt is when the loaded details expire; zero for never.
	ReloadAt time.Time

	detailsMissing bool
	// incompleteSince is zero if the last known verdict had its details, so that its dependency failures are valid.
	incompleteSince time.Time
	// confirmedAt is when a live read last showed the same stall; zero if none has. Both are local times.
	confirmedAt time.Time
}

func newCachedVerdict(s *model.Snapshot, v analysis.Verdict) CachedVerdict {
	failed := slices.ContainsFunc(s.FailedMetrics, func(m *model.FailedMetric) bool { return m.Hash == v.Hash })
	return CachedVerdict{Workload: s.Workload, Verdict: v, Unanswered: s.MetricUnreachable, MetricFailed: failed}
}

// IsActiveStall is true for a stalled verdict unless it only records the cause of an earlier abort.
func IsActiveStall(v analysis.Verdict) bool {
	return v.Status == analysis.Stalled && v.AbortWithheld != model.AlreadyAborted
}

// attempt is the state of one attempt at one revision. No budget depends on it, so a restart may lose it.
type attempt struct {
	uid  types.UID
	hash string
	// stallSeenAt is the local time at which the watches first showed a stall, and condition the latest stall's condition.
	stallSeenAt time.Time
	condition   model.Condition
	// stallCause is set once a stall is confirmed. abortCause is that of an earlier abort of the revision.
	stallCause, abortCause model.Cause
	// loggedCause and loggedTimeout suppress repeats of the logs on a confirmed abort and on peerTimeout.
	loggedCause   model.Cause
	loggedTimeout bool
	// externalAbort is set from an abort without a stall until TakeExternalAbort.
	externalAbort bool
}

// Get returns the verdict on the inventory's objects, even if the watches are stale.
func (c *Cache) Get(ref model.Ref) (cached CachedVerdict, found bool) {
	e := c.entries.get(ref)
	if e == nil {
		return CachedVerdict{}, false
	}
	e.mu.Lock()
	defer e.mu.Unlock()
	c.refresh(e)
	return e.current, e.current.Workload != nil
}

// refresh updates e.current if it is dirty or expired. The caller holds e.mu.
func (c *Cache) refresh(e *entry) {
	version, expires := e.version.Load(), e.current.Verdict.Expires
	if version == e.evaluatedVersion && (expires.IsZero() || c.Now().Before(expires)) {
		return
	}
	var next CachedVerdict
	if s := c.Inventory.Snapshot(e.ref); s != nil {
		next = c.evaluate(e, s)
	} else {
		e.history = analysis.History{}
	}
	if isSameStall(e.current, next) {
		next.confirmedAt = e.current.confirmedAt
	}
	e.current, e.evaluatedVersion = next, version
	if c.failures.set(e.ref, next.Verdict.DependencyFailures) {
		c.invalidate(inventory.Change{Unhealthy: true})
	}
	if next.Verdict.AllPodsReady() {
		e.readyVersion.Store(version)
	}
	if !next.Verdict.Abort {
		e.notifyWaiters()
	}
}

func (c *Cache) evaluate(e *entry, s *model.Snapshot) CachedVerdict {
	w, previous, now := s.Workload, e.current, c.Clock.Instant()
	switch {
	case e.attempt.uid != w.UID:
		e.attempt, e.history, previous = attempt{uid: w.UID}, analysis.History{}, CachedVerdict{}
		e.hasVerdict, e.syncedAt = false, time.Now()
	case previous.Workload != nil && previous.Workload.Aborted && !w.Aborted: // a retry
		e.attempt = attempt{uid: w.UID, hash: e.attempt.hash, abortCause: cmp.Or(e.attempt.stallCause, e.attempt.abortCause)}
		e.history, previous = analysis.History{}, CachedVerdict{}
	}
	e.completeSnapshot(s, c.failures.get())
	v, history := analysis.Evaluate(s, c.Policy, e.history, now)
	known := v.Status != analysis.Unknown
	if known && !e.hasVerdict && e.recoverHistory(s, v, c.Policy, now) {
		v, history = analysis.Evaluate(s, c.Policy, e.history, now)
	}
	e.history, e.hasVerdict = history, e.hasVerdict || known
	if !known {
		v.DependencyFailures = previous.Verdict.DependencyFailures
	} else if v.Hash != e.attempt.hash {
		e.attempt = attempt{uid: w.UID, hash: v.Hash}
	}
	if previous.Workload != nil && !previous.Workload.Aborted && w.Aborted {
		e.attempt.externalAbort = v.AbortWithheld != model.AlreadyAborted && w.Abort.By != model.Guard
	}
	c.Observer.ObserveEvaluation(v)
	e.attempt.update(v, c.Observer)
	cached := newCachedVerdict(s, v)
	cached.detailsMissing, cached.ReloadAt = e.details.check(v)
	switch {
	case cached.detailsMissing:
		cached.incompleteSince = time.Now()
	case !e.hasVerdict && len(s.Groups) > 0: // without a revision it has no pod that could fail
		cached.incompleteSince = e.syncedAt
	case !known:
		cached.incompleteSince = previous.incompleteSince
	}
	return cached
}

// update records v, and counts a recovery if the pods of a stalled or aborted revision are ready.
func (a *attempt) update(v analysis.Verdict, observer Observer) {
	switch {
	case IsActiveStall(v):
		a.condition, a.stallSeenAt = v.Condition, cmp.Or(a.stallSeenAt, time.Now())
	case v.Status == analysis.Waiting && v.Outlook == model.Hopeful && a.stallCause == "":
		a.stallSeenAt = time.Time{} // that stall was an artifact of partial data
	case v.IsAborted():
		a.abortCause = cmp.Or(v.Cause, a.abortCause)
	case v.AllPodsReady() && v.Pods.Ready > 0:
		if cause := cmp.Or(a.stallCause, a.abortCause); cause != "" {
			observer.ObserveRecovery(cause)
		}
		*a = attempt{uid: a.uid, hash: a.hash}
	}
}

// TakeExternalAbort returns true once after the workload is aborted without a stall.
func (c *Cache) TakeExternalAbort(ref model.Ref) (aborted bool) {
	if e := c.entries.get(ref); e != nil {
		e.mu.Lock()
		defer e.mu.Unlock()
		aborted, e.attempt.externalAbort = e.attempt.externalAbort, false
	}
	return aborted
}
