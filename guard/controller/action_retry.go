package controller

import (
	"context"

	"github.com/rollout-guard/rollout-guard/analysis/model"
	"github.com/rollout-guard/rollout-guard/guard/verdictcache"
)

// retry removes the condition in the same patch. The condition stores the planned retry, so it cannot run twice.
func (c *Controller) retry(ctx context.Context, cached verdictcache.CachedVerdict) error {
	aborter, ok := findAborter(cached.Workload.Ref)
	if !ok {
		return c.syncStatus(ctx, cached)
	}
	err := c.client.PatchStatus(ctx, cached.Workload, append(aborter.Retry(), buildConditionPatch(cached.Workload, model.Condition{}, c.cache.Now())...))
	if err == nil {
		c.recordRetry(cached)
	}
	return err
}

func (c *Controller) recordRetry(cached verdictcache.CachedVerdict) {
	v := cached.Verdict
	c.log.Info("retried", "workload", v.String(), "hash", v.Hash, "cause", v.Cause)
	c.observer.ObserveRetry(v.Cause)
	c.events.recordRetry(cached)
}
