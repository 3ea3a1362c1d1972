package verdictcache

import (
	"context"
	"time"

	"k8s.io/apimachinery/pkg/types"

	"github.com/rollout-guard/rollout-guard/analysis"
	"github.com/rollout-guard/rollout-guard/analysis/model"
)

// volatileDetailsTTL is the lifetime of details that can change during a fault, or whose read failed.
// A confirmation always reads them again.
const volatileDetailsTTL = 20 * time.Second

// loadedDetails is a workload's details, with the revisions and the detail set that they were read for.
type loadedDetails struct {
	value      *model.WorkloadDetails
	revisions  [2]types.UID
	generation int64
	requested  model.DetailSet
	readAt     time.Time
}

// check reports whether v needs a detail that is not loaded, and when to reload. It drops details that v does not need.
func (d *loadedDetails) check(v analysis.Verdict) (missing bool, reloadAt time.Time) {
	if v.Status != analysis.Unknown && v.RequiredDetails == 0 {
		*d = loadedDetails{}
	}
	if v.RequiredDetails.Has(model.VolatileDetails) || d.value != nil && v.RequiredDetails.Has(d.value.Failed) {
		reloadAt = d.readAt.Add(volatileDetailsTTL)
	}
	return v.RequiredDetails&^d.requested&^model.DetailAffectedWorkloads != 0, reloadAt
}

// completeSnapshot adds the inputs that the inventory does not hold. The caller holds e.mu.
func (e *entry) completeSnapshot(s *model.Snapshot, failures map[model.Dependency][]model.DependencyFailure) {
	if e.details.revisions != s.Groups.RevisionUIDs() || e.details.requested.Has(model.DetailRejectedTemplate) && e.details.generation != s.Workload.Generation {
		e.details = loadedDetails{}
	}
	s.WorkloadDetails, s.DependencyFailures, s.LastCondition = e.details.value, failures, e.attempt.condition
}

// Snapshot returns the inputs of a workload's verdict; nil if there is no such workload.
func (c *Cache) Snapshot(ref model.Ref) *model.Snapshot {
	e, s := c.entries.get(ref), c.Inventory.Snapshot(ref)
	if e == nil || s == nil {
		return nil
	}
	e.mu.Lock()
	defer e.mu.Unlock()
	e.completeSnapshot(s, c.failures.get())
	return s
}

// LoadDetails reads the details in needs, and queues the workload for evaluation.
func (c *Cache) LoadDetails(ctx context.Context, ref model.Ref, needs model.DetailSet) (err error) {
	e, s := c.entries.get(ref), c.Snapshot(ref)
	if e == nil || s == nil {
		return ErrStale
	}
	if s.WorkloadDetails, err = c.Reader.ReadDetails(ctx, s, needs); err != nil {
		return err
	}
	e.mu.Lock()
	defer e.mu.Unlock()
	c.storeDetails(e, s, needs)
	return nil
}

func (c *Cache) storeDetails(e *entry, s *model.Snapshot, needs model.DetailSet) {
	e.details = loadedDetails{s.WorkloadDetails, s.Groups.RevisionUIDs(), s.Workload.Generation, needs, c.Now()}
	c.markDirty(e)
	if unread := uint32(s.WorkloadDetails.Unread); unread&^c.loggedUnread.Or(unread) != 0 {
		v, _ := analysis.Evaluate(s, c.Policy, e.history, c.Clock.Instant())
		c.Log.Warn("cannot read all inputs of fault attribution, so a good release can be aborted; apply the install again to grant the permissions",
			"workload", e.ref.String(), "unseen", v.Unseen)
	}
}
