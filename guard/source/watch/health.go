package watch

import (
	"fmt"
	"slices"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/rollout-guard/rollout-guard/analysis/model"
	"github.com/rollout-guard/rollout-guard/guard/kube"
)

// streamState is the state of a stream.
type streamState int

const (
	syncing     streamState = iota // not yet listed, or retrying after an error
	inSync                         // the inventory is current
	absent                         // the resource is not served
	forbidden                      // RBAC denies an optional query
	unavailable                    // a best-effort query has been syncing for unavailableAfter
)

const (
	// relistGracePeriod keeps verdicts from turning unknown whenever a watch expires and is relisted.
	// A confirmation reads from the API server in any case.
	relistGracePeriod = 2 * time.Second
	// unavailableAfter is long enough for a relist of the nodes of a large cluster.
	unavailableAfter = 10 * time.Second
)

var errSyncTimeout = fmt.Errorf("no list and watch has succeeded for %s", unavailableAfter)

// handleError updates the state after a list or watch has ended. err is nil if a watch expired.
func (s *stream) handleError(err error) {
	next := syncing
	if outcome := s.ClassifyError(err); outcome == kube.OutcomeAbsent {
		next = absent
	} else if outcome == kube.OutcomeUnread && apierrors.IsForbidden(err) {
		next = forbidden
	}
	// Replace would record the nodes as deleted. The inventory hides unread nodes instead.
	if next != syncing && s.Resource != model.Nodes {
		s.watcher.inventory.Replace(s.source, nil)
	}
	s.setState(next, s.watcher.client.AddRemedy(err, s.Resource))
}

func (s *stream) setState(next streamState, err error) {
	s.watcher.mu.Lock()
	defer s.watcher.mu.Unlock()
	// A retry must not make an unread resource look empty.
	if next == syncing && s.BestEffort && s.isUnread() {
		next = unavailable
	}
	s.setStateLocked(next, err)
}

// setStateLocked logs err once per state, not on each retry.
func (s *stream) setStateLocked(next streamState, err error) {
	w, previous := s.watcher, s.state
	if err != nil && (!s.isErrorLogged || next != previous && next != unavailable) {
		s.logError(next, err)
	} else if next == inSync && s.isErrorLogged {
		w.log.Info("watching again", "resource", s.Resource, "namespace", s.Namespace)
	}
	s.state, s.isErrorLogged = next, next != inSync && (s.isErrorLogged || err != nil)

	w.inventory.SetUnread(s.Resource, slices.ContainsFunc(w.streams, func(other *stream) bool {
		return other.Resource == s.Resource && other.isUnread()
	}))
	if previous != syncing && next == syncing {
		s.syncingSince = w.clock.Now()
		w.syncingCount.Add(1)
	} else if previous == syncing && next != syncing && w.syncingCount.Add(-1) == 0 && !w.isSynced() {
		close(w.synced)
	}
}

func (s *stream) logError(next streamState, err error) {
	log := s.watcher.log.With("resource", s.Resource, "namespace", s.Namespace)
	switch {
	case next == absent && s.Resource == model.Rollouts:
		log.Warn("this cluster has no Rollout CRD; install Argo Rollouts, and its Rollouts will be picked up")
	case next == absent:
	case next == forbidden && s.Kind != "":
		log.Warn("cannot watch, so some pods are not judged; apply the install again to grant the right", "kind", s.Kind, "error", err)
	case next == forbidden || s.BestEffort:
		log.Warn("cannot watch, so some faults are given longer", "error", err)
	default:
		log.Error("cannot watch, so verdicts are unknown", "error", err)
	}
}

// markUnavailableStreams ends the wait for best-effort streams, whether their requests fail or hang.
func (w *Watcher) markUnavailableStreams() {
	w.mu.Lock()
	defer w.mu.Unlock()
	for _, s := range w.streams {
		if s.state == syncing && s.BestEffort && w.clock.Since(s.syncingSince) >= unavailableAfter {
			s.setStateLocked(unavailable, errSyncTimeout)
		}
	}
}

func (w *Watcher) isSynced() bool {
	select {
	case <-w.synced:
		return true
	default:
		return false
	}
}

// StaleReason returns why the data on ref is not current, or "" if it is.
func (w *Watcher) StaleReason(ref model.Ref) string {
	if !w.IsServerReachable() {
		return "the guard cannot reach the API server"
	}
	for _, resource := range w.optionalResources[ref.Kind] {
		if w.inventory.Unread().Has(resource) {
			return fmt.Sprintf("the guard may not watch %s; apply its install again", resource)
		}
	}
	if w.syncingCount.Load() == 0 {
		return ""
	}
	w.mu.RLock()
	defer w.mu.RUnlock()
	for _, s := range w.streams {
		if s.state == syncing && (!w.isSynced() || s.isStale() && s.isRequiredFor(ref)) {
			return fmt.Sprintf("the guard's watch of %s is not in sync; if this lasts, its log says why", s.Resource)
		}
	}
	return ""
}

func (s *stream) isUnread() bool { return s.state == forbidden || s.state == unavailable }

func (s *stream) isStale() bool {
	return s.state == unavailable || s.state == syncing && (!s.watcher.isSynced() || s.watcher.clock.Since(s.syncingSince) > relistGracePeriod)
}

func (s *stream) isRequiredFor(ref model.Ref) bool {
	return !s.BestEffort && (s.Kind == "" || s.Kind == ref.Kind) && (s.Namespace == "" || s.Namespace == ref.Namespace)
}

// Health reports for each resource whether none of its streams is stale.
func (w *Watcher) Health() map[model.Resource]bool {
	w.mu.RLock()
	defer w.mu.RUnlock()
	health := map[model.Resource]bool{}
	for _, s := range w.streams {
		up, seen := health[s.Resource]
		health[s.Resource] = (up || !seen) && !s.isStale()
	}
	return health
}
