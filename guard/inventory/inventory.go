// Package inventory stores compact objects, indexed by owner, and assembles snapshots from them.
// Watches, live reads and files all use it, so they give the same verdict on the same objects.
package inventory

import (
	"sync"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/rollout-guard/rollout-guard/analysis/model"
	"github.com/rollout-guard/rollout-guard/guard/kinds"
)

// Change selects the verdicts to invalidate. The zero value selects none.
type Change struct {
	Workload model.Ref
	// Unhealthy selects every workload with a finding, and All every workload, in Namespace or, if that is empty, in all.
	Unhealthy, All bool
	Namespace      string
}

// Source identifies one of the watches that fill an inventory. Each delivers one kind.
type Source int32

// noSource is the Source of the rows that no Replace removes.
const noSource Source = -1

// Entry is a compact object, bound to the inventory that created it.
type Entry interface {
	runtime.Object
	name() key
	ownerTable() sweeper
	deduplicate() Entry
	put(Source, func(Change))
	delete(func(Change))
}

// sweeper is a table of any value type.
type sweeper interface {
	sweep(source Source, keep []Entry, notify func(Change))
}

// Inventory is safe for concurrent use.
type Inventory struct {
	onChange func(Change)
	mu       sync.RWMutex
	store
}

// store has the tables of an Inventory. Its methods do not lock.
type store struct {
	guardNamespace   string
	workloads        map[model.Kind]*table[*model.Workload]
	replicaSets      *table[*model.PodGroup]
	revisions        *table[*model.PodGroup]
	analysisJobs     *table[*model.PodGroup]
	pods             *table[*model.Pod]
	events           *table[*model.Event]
	claims           *table[*model.Claim]
	quotas           *table[*model.Quota]
	limitRanges      *table[*model.LimitRange]
	analysisRuns     *table[*model.StepRun]
	experiments      *table[*model.StepRun]
	servedHashes     *table[string]
	namespaces       *table[*model.Namespace]
	nodes            *table[*model.Node]
	nodePools        *table[*model.NodePool]
	autoscalerStatus *table[*model.AutoscalerStatus]
	// sourceTables has the table that each source fills.
	sourceTables map[Source]sweeper
	// unread is replaced, never modified, since snapshots share it.
	unread sets.Set[model.Resource]
	// cluster is built lazily, once per change.
	cluster func() *model.Cluster
	// previousCluster has nodes to reuse if they are unchanged.
	previousCluster *model.Cluster
}

// New returns an empty inventory. The suspend switch is read from guardNamespace.
func New(guardNamespace string) *Inventory {
	inv := &Inventory{guardNamespace: guardNamespace, onChange: func(Change) {}, sourceTables: map[Source]sweeper{}, previousCluster: &model.Cluster{}}
	inv.workloads = map[model.Kind]*table[*model.Workload]{}
	for _, kind := range kinds.All() {
		inv.workloads[kind.Info().Name] = newTable(selectWorkload)
	}
	inv.replicaSets = newTable(selectOwner[*model.PodGroup](inv))
	inv.pods = newTable(selectOwner[*model.Pod](inv))
	inv.events = newTable(selectOwner[*model.Event](inv))
	inv.revisions = newTable(selectOwner[*model.PodGroup](inv))
	inv.analysisJobs = newTable(selectOwner[*model.PodGroup](inv))
	inv.analysisRuns = newTable(selectOwner[*model.StepRun](inv))
	inv.experiments = newTable(selectOwner[*model.StepRun](inv))
	inv.claims = newTable(selectNamespace[*model.Claim])
	inv.quotas = newTable(selectNamespace[*model.Quota])
	inv.limitRanges = newTable(selectNamespace[*model.LimitRange])
	inv.servedHashes = newTable(selectNamespace[string])
	inv.namespaces = newTable(inv.selectBySettings)
	inv.nodes = newTable(selectCluster[*model.Node](inv))
	inv.nodePools = newTable(selectCluster[*model.NodePool](inv))
	inv.autoscalerStatus = newTable(selectCluster[*model.AutoscalerStatus](inv))
	inv.resetCluster()
	return inv
}

// OnChange sets the callback for each change, which runs with no lock held. It must be called before inv is filled.
func (inv *Inventory) OnChange(notify func(Change)) { inv.onChange = notify }

// ShareNodes makes inv reuse the unchanged nodes of previous. It must be called before inv is filled.
func (inv *Inventory) ShareNodes(previous *model.Cluster) { inv.previousCluster = previous }

// SetGuardNamespace overrides the argument of New, for a snapshot file that records its own.
func (inv *Inventory) SetGuardNamespace(name string) {
	inv.update(func(func(Change)) { inv.guardNamespace = name })
}

// Add compacts and stores object, unless its kind is irrelevant.
func (inv *Inventory) Add(object runtime.Object) { inv.AddEntries(inv.CompactEntries(object)) }

// CompactEntries compacts object for AddEntries. Unlike Compact, it also makes a workload of a Job, or of a pod that belongs to no workload.
func (inv *Inventory) CompactEntries(object runtime.Object) (entries [2]Entry) {
	entries[0] = inv.Compact(object)
	_, isJob := object.(*batchv1.Job)
	if pod, isPod := object.(*corev1.Pod); isJob || isPod && !kinds.IsPartOfAWorkload(pod) {
		entries[1] = inv.compactWorkload(object)
	}
	return entries
}

// AddEntries stores the result of Entries.
func (inv *Inventory) AddEntries(entries [2]Entry) {
	for _, entry := range entries {
		inv.Put(noSource, entry)
	}
}

// AddWorkload also stores an added object as a workload.
func (inv *Inventory) AddWorkload(object runtime.Object) {
	inv.Put(noSource, inv.compactWorkload(object))
}

// ShareEvidence makes inv use the Events, claims, quotas and LimitRanges of other. Neither may be modified afterwards.
func (inv *Inventory) ShareEvidence(other *Inventory) {
	inv.events, inv.claims, inv.quotas, inv.limitRanges = other.events, other.claims, other.quotas, other.limitRanges
}

// Put stores entry, unless it is nil.
func (inv *Inventory) Put(source Source, entry Entry) {
	if entry != nil {
		inv.update(func(notify func(Change)) { inv.put(source, entry, notify) })
	}
}

func (st *store) put(source Source, entry Entry, notify func(Change)) {
	st.sourceTables[source] = entry.ownerTable()
	entry.put(source, notify)
}

// Deduplicate returns the stored entry if it equals entry, so that a relist does not double the memory use.
func (inv *Inventory) Deduplicate(entry Entry) Entry {
	inv.mu.RLock()
	defer inv.mu.RUnlock()
	return entry.deduplicate()
}

// Remove deletes the object that entry was made from.
func (inv *Inventory) Remove(entry Entry) { inv.update(entry.delete) }

// Replace stores entries, and deletes the other objects of source.
func (inv *Inventory) Replace(source Source, entries []Entry) {
	inv.update(func(notify func(Change)) {
		if table := inv.sourceTables[source]; table != nil {
			table.sweep(source, entries, notify)
		}
		for _, entry := range entries {
			inv.put(source, entry, notify)
		}
	})
}

// SetUnread records whether a resource could not be read.
func (inv *Inventory) SetUnread(resource model.Resource, unread bool) {
	inv.update(func(notify func(Change)) {
		if inv.unread.Has(resource) == unread {
			return
		}
		if inv.unread = inv.unread.Clone().Delete(resource); unread {
			inv.unread.Insert(resource)
		}
		if resource == model.Nodes {
			inv.resetCluster()
		}
		notify(Change{All: true})
	})
}

// Unread returns the resources that could not be read. The caller must not modify it.
func (inv *Inventory) Unread() sets.Set[model.Resource] {
	inv.mu.RLock()
	defer inv.mu.RUnlock()
	return inv.unread
}

// update calls apply under the lock, then notifies each distinct change once.
func (inv *Inventory) update(apply func(notify func(Change))) {
	changes := sets.New[Change]()
	inv.mu.Lock()
	apply(func(c Change) { changes.Insert(c) })
	inv.mu.Unlock()
	for change := range changes.Delete(Change{}) {
		inv.onChange(change)
	}
}
