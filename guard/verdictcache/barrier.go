package verdictcache

import (
	"slices"
	"sync"
	"time"

	"github.com/rollout-guard/rollout-guard/analysis"
	"github.com/rollout-guard/rollout-guard/analysis/model"
)

// A verdict with Suspects depends on the dependency failures of other workloads, its peers.
// The barrier holds it back while a peer may have such a failure that failureIndex lacks.
const (
	// settleTime covers peers whose objects arrive on other watches, or later on the same one.
	settleTime = 2 * time.Second
	// peerTimeout bounds the wait for a peer whose load keeps failing, or whose watch stays broken.
	peerTimeout = 2 * time.Minute
	// unknownPeerTimeout is shorter, because the verdict on an invalid workload stays unknown.
	unknownPeerTimeout = 15 * time.Second
	// scanInterval limits the rate of scans, each of which visits every workload.
	scanInterval = 250 * time.Millisecond
)

// pendingPeer is a workload whose dependency failures are not known yet.
type pendingPeer struct {
	ref model.Ref
	// dependencies are those that it may report; nil for any.
	dependencies []model.Dependency
}

func (p pendingPeer) mayReport(d model.Dependency) bool {
	return (p.dependencies == nil || slices.Contains(p.dependencies, d)) && (d.Kind != model.Backend || d.Name == p.ref.Namespace)
}

// barrier caches the result of the last scan.
type barrier struct {
	mu        sync.Mutex
	scannedAt time.Time
	pending   []pendingPeer
}

// findPendingPeer returns a workload other than v's that may report a failure of one of v.Suspects.
// The caller must hold no entry's lock.
func (b *barrier) findPendingPeer(c *Cache, v analysis.Verdict) (peer model.Ref, found bool) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if time.Since(b.scannedAt) >= scanInterval {
		b.pending, b.scannedAt = scanPeers(c), time.Now()
	}
	for _, p := range b.pending {
		if p.ref != v.Ref && slices.ContainsFunc(v.SuspectDependencies, p.mayReport) {
			return p.ref, true
		}
	}
	return model.Ref{}, false
}

// scanPeers also evaluates every dirty entry, so that failureIndex does not lag behind the inventory.
func scanPeers(c *Cache) (pending []pendingPeer) {
	staleByScope := map[model.Ref]bool{}
	for _, ref := range c.Workloads("") {
		scope := model.Ref{Namespace: ref.Namespace, Kind: ref.Kind}
		stale, checked := staleByScope[scope]
		if !checked {
			stale = c.StaleReason(ref) != ""
			staleByScope[scope] = stale
		}
		switch cached, _ := c.Get(ref); {
		case stale, cached.Verdict.Status == analysis.Unknown && time.Since(cached.incompleteSince) < unknownPeerTimeout:
			pending = append(pending, pendingPeer{ref: ref})
		case cached.detailsMissing && len(cached.Verdict.SuspectDependencies) > 0:
			pending = append(pending, pendingPeer{ref, cached.Verdict.SuspectDependencies})
		}
	}
	return pending
}
