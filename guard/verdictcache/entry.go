package verdictcache

import (
	"sync"
	"sync/atomic"
	"time"

	"github.com/rollout-guard/rollout-guard/analysis"
	"github.com/rollout-guard/rollout-guard/analysis/model"
)

// entry is the state of one workload.
type entry struct {
	ref model.Ref
	// version counts input changes. readyVersion is the last version at which all pods were ready.
	version, readyVersion atomic.Uint64

	mu               sync.Mutex
	evaluatedVersion uint64
	current          CachedVerdict
	history          analysis.History
	attempt          attempt
	details          loadedDetails
	// hasVerdict is set by the first verdict that is not unknown.
	hasVerdict bool
	// These are local times: when the workload appeared or its watches were last stale,
	// the earliest time of a confirmation, and when /verdict last found an abort.
	syncedAt, notBefore, queriedAt time.Time
	// confirmationDone is closed when a pending abort is confirmed or withdrawn; nil without waiters.
	confirmationDone chan struct{}
}

// entryTable indexes entries by namespace. The zero value is empty.
type entryTable struct {
	mu          sync.RWMutex
	byNamespace map[string]map[model.Ref]*entry
}

func (t *entryTable) get(ref model.Ref) *entry {
	t.mu.RLock()
	defer t.mu.RUnlock()
	return t.byNamespace[ref.Namespace][ref]
}

// upsert creates the entry if it is missing, and calls update under the lock.
func (t *entryTable) upsert(ref model.Ref, update func(*entry)) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.byNamespace == nil {
		t.byNamespace = map[string]map[model.Ref]*entry{}
	}
	if t.byNamespace[ref.Namespace] == nil {
		t.byNamespace[ref.Namespace] = map[model.Ref]*entry{}
	}
	entries := t.byNamespace[ref.Namespace]
	if entries[ref] == nil {
		entries[ref] = &entry{ref: ref}
	}
	update(entries[ref])
}

// deleteIf calls condition under the lock.
func (t *entryTable) deleteIf(ref model.Ref, condition func() bool) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if !condition() {
		return
	}
	if delete(t.byNamespace[ref.Namespace], ref); len(t.byNamespace[ref.Namespace]) == 0 {
		delete(t.byNamespace, ref.Namespace)
	}
}

// forEach visits the entries of namespace, or of all namespaces if it is empty.
func (t *entryTable) forEach(namespace string, visit func(*entry)) {
	t.mu.RLock()
	defer t.mu.RUnlock()
	selected := t.byNamespace
	if namespace != "" {
		selected = map[string]map[model.Ref]*entry{namespace: selected[namespace]}
	}
	for _, entries := range selected {
		for _, e := range entries {
			visit(e)
		}
	}
}
