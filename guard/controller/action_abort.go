package controller

import (
	"context"

	"github.com/rollout-guard/rollout-guard/analysis"
	"github.com/rollout-guard/rollout-guard/analysis/config"
	"github.com/rollout-guard/rollout-guard/analysis/model"
	"github.com/rollout-guard/rollout-guard/guard/kinds"
	"github.com/rollout-guard/rollout-guard/guard/verdictcache"
)

// Via is the mechanism of an abort.
type Via string

// The mechanisms.
const (
	ViaMetric        Via = "metric"
	ViaDirect        Via = "direct"
	ViaFollowThrough Via = "follow_through"
	// viaOther is a person, another metric, or Argo Rollouts' progress deadline.
	viaOther Via = "other"
)

// abort never relies on an earlier confirmation: its precondition is the resourceVersion of its own live read.
func (c *Controller) abort(ctx context.Context, ref model.Ref) error {
	live, err := c.cache.Confirm(ctx, ref)
	if err != nil || !c.Leading() {
		return err
	}
	aborter, ok := findAborter(ref)
	if !ok || !live.Verdict.Enforce {
		return c.syncStatusOrEdit(ctx, live)
	}
	err = c.client.PatchStatus(ctx, live.Workload, append(aborter.Abort(), buildStatusPatch(live, c.cache.Now())...))
	if err == nil {
		c.recordEnforcement(live)
	}
	return err
}

// findAborter returns false for a kind that is aborted by Verdict.Edit, or not at all.
func findAborter(ref model.Ref) (kinds.Aborter, bool) {
	kind, _ := kinds.Named(ref.Kind) // an evaluated workload has a registered kind
	aborter, ok := kind.(kinds.Aborter)
	return aborter, ok
}

// recordEnforcement records an abort that the guard has written itself.
func (c *Controller) recordEnforcement(cached verdictcache.CachedVerdict) {
	via := ViaFollowThrough
	if cached.Verdict.Mode == config.Abort {
		via = ViaDirect
	}
	c.recordAbort(cached.Verdict, via)
	c.events.recordAbort(cached)
}

// recordAbort logs any abort, and counts those that the guard caused.
func (c *Controller) recordAbort(v analysis.Verdict, via Via) {
	by := v.AbortedBy
	if via != viaOther {
		by = model.Guard
		c.observer.ObserveAbort(v, via)
	}
	c.log.Info("aborted", "workload", v.String(), "hash", v.Hash, "cause", v.Cause, "via", via, "by", by, "message", v.Message)
}
