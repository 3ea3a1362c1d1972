package controller

import (
	"context"

	"github.com/rollout-guard/rollout-guard/analysis/model"
)

// confirm confirms a stall. The leader then writes it, with the resourceVersion of the live read.
func (c *Controller) confirm(ctx context.Context, ref model.Ref) error {
	live, err := c.cache.Confirm(ctx, ref)
	if err != nil || !c.Leading() {
		return err
	}
	return c.syncStatusOrEdit(ctx, live)
}
