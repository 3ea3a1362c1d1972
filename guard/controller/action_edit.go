package controller

import (
	"cmp"
	"context"
	"time"

	"github.com/rollout-guard/rollout-guard/analysis/model"
	"github.com/rollout-guard/rollout-guard/guard/verdictcache"
)

// edit makes the next write of a multi-step abort, or of its end. The watch event triggers the following one.
func (c *Controller) edit(ctx context.Context, ref model.Ref) error {
	live, err := c.cache.EvaluateLive(ctx, ref)
	if err != nil || !c.Leading() {
		return err
	}
	if verdictcache.IsActiveStall(live.Verdict) {
		return verdictcache.ErrStale // a stall is written only after Confirm
	}
	return c.syncStatusOrEdit(ctx, live)
}

// syncStatusOrEdit makes one write. The status goes first, so that the cause is stored before an edit removes the pods.
func (c *Controller) syncStatusOrEdit(ctx context.Context, live verdictcache.CachedVerdict) error {
	if live.Verdict.Edit == nil || len(buildStatusPatch(live, c.cache.Now())) > 0 {
		return c.syncStatus(ctx, live)
	}
	err := c.applyEdit(ctx, live.Workload, live.Verdict.Edit)
	if err == nil {
		c.recordEdit(live)
	}
	return err
}

func (c *Controller) applyEdit(ctx context.Context, w *model.Workload, edit *model.Edit) error {
	switch edit.Action {
	case model.EditScale:
		return c.client.Scale(ctx, w.Namespace, edit.Group, edit.Replicas)
	case model.EditRemoveMarker:
		return c.client.SetPauseMarker(ctx, w, nil, nil)
	}
	var marker *model.PauseMarker
	if edit.Marker != nil {
		marker = new(*edit.Marker)
		marker.At = cmp.Or(marker.At, c.cache.Now().UTC().Truncate(time.Second))
	}
	return c.client.SetPauseMarker(ctx, w, marker, new(edit.Action == model.EditPause))
}

func (c *Controller) recordEdit(live verdictcache.CachedVerdict) {
	switch edit := live.Verdict.Edit; {
	case edit.Action == model.EditPause && live.Workload.Aborted:
		c.log.Info("restored the pause annotation", "workload", live.Workload.String())
	case edit.Action == model.EditPause:
		c.recordEnforcement(live)
	case live.Verdict.Retry:
		c.recordRetry(live)
	case edit.Action == model.EditResume:
		reason := "it has a new template"
		if edit.Marker != nil {
			reason = "stable can no longer take over safely"
		}
		c.log.Info("resumed", "workload", live.Workload.String(), "because", reason)
		c.events.recordResume(live, reason)
	case edit.Action == model.EditScale:
		c.log.Info("scaled", "workload", live.Workload.String(), "replicaSet", edit.Group.Name, "from", edit.Group.Desired, "to", edit.Replicas)
	}
}
