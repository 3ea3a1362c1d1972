package verdictcache

import (
	"maps"
	"slices"
	"sync"

	"github.com/rollout-guard/rollout-guard/analysis/attribution"
	"github.com/rollout-guard/rollout-guard/analysis/model"
)

// failureIndex holds the dependency failures of all workloads. Every replica
// evaluates every workload, so all build the same index. The zero value is empty.
type failureIndex struct {
	mu         sync.Mutex
	byWorkload map[model.Ref][]model.DependencyFailure
	// byDependency is built lazily. Snapshots share it, so it is replaced and never modified.
	byDependency map[model.Dependency][]model.DependencyFailure
}

// set replaces the failures of ref.
func (x *failureIndex) set(ref model.Ref, failures []model.DependencyFailure) (changed bool) {
	x.mu.Lock()
	defer x.mu.Unlock()
	if slices.Equal(x.byWorkload[ref], failures) {
		return false
	}
	if x.byWorkload == nil {
		x.byWorkload = map[model.Ref][]model.DependencyFailure{}
	}
	if x.byWorkload[ref] = failures; len(failures) == 0 {
		delete(x.byWorkload, ref)
	}
	x.byDependency = nil
	return true
}

func (x *failureIndex) get() map[model.Dependency][]model.DependencyFailure {
	x.mu.Lock()
	defer x.mu.Unlock()
	if x.byDependency == nil {
		x.byDependency = attribution.GroupByDependency(slices.Concat(slices.Collect(maps.Values(x.byWorkload))...))
	}
	return x.byDependency
}
