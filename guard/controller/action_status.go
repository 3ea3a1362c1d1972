package controller

import (
	"context"
	"fmt"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/rollout-guard/rollout-guard/analysis"
	"github.com/rollout-guard/rollout-guard/analysis/config"
	"github.com/rollout-guard/rollout-guard/analysis/model"
	"github.com/rollout-guard/rollout-guard/guard/kube"
	"github.com/rollout-guard/rollout-guard/guard/verdictcache"
)

// causePrefix starts the text that is appended to Argo Rollouts' abort message.
const causePrefix = " (" + model.Guard + ": "

// condition has the six fields that Rollout and Deployment conditions share.
type condition struct {
	Type               string                 `json:"type"`
	Status             metav1.ConditionStatus `json:"status"`
	Reason             string                 `json:"reason"`
	Message            string                 `json:"message"`
	LastTransitionTime metav1.Time            `json:"lastTransitionTime"`
	LastUpdateTime     metav1.Time            `json:"lastUpdateTime"`
}

func (c *Controller) syncStatus(ctx context.Context, cached verdictcache.CachedVerdict) error {
	operations := buildStatusPatch(cached, c.cache.Now())
	if len(operations) == 0 {
		c.events.recordRecovery(cached)
		return nil
	}
	if err := c.client.PatchStatus(ctx, cached.Workload, operations); err != nil {
		return err
	}
	// The cause is appended once per abort, on whichever replica leads, so that write counts the abort.
	if isAbortCauseMissing(cached) && cached.Workload.Abort.By != model.Guard {
		via := viaOther
		if cached.MetricFailed {
			via = ViaMetric
		}
		c.recordAbort(cached.Verdict, via)
	}
	c.events.recordStatusChange(cached)
	return nil
}

// buildStatusPatch is empty if the conditions match the verdict.
func buildStatusPatch(cached verdictcache.CachedVerdict, now time.Time) (operations []kube.Operation) {
	w, v := cached.Workload, cached.Verdict
	if v.Status == analysis.Unknown && v.Mode != config.Off {
		return nil
	}
	if isAbortCauseMissing(cached) {
		// Writing this condition before Argo Rollouts would suppress its Event and notifications.
		message := fmt.Sprintf("%s%s%s: %s)", w.Progress.Message, causePrefix, v.Cause, v.Message)
		operations = append(operations, kube.NewOperation("replace", formatConditionPath(w.Progress)+"/message", message))
	}
	return append(operations, buildConditionPatch(w, v.Condition, now)...)
}

// isAbortCauseMissing reports whether Argo Rollouts has written its abort message, and the cause is not appended yet.
func isAbortCauseMissing(cached verdictcache.CachedVerdict) bool {
	w, v := cached.Workload, cached.Verdict
	return w.Aborted && v.AbortWithheld == model.AlreadyAborted && v.Mode != config.Off &&
		w.Progress.Reason == model.ReasonAborted && !strings.Contains(w.Progress.Message, causePrefix)
}

// buildConditionPatch sets the guard's condition on w to desired.
func buildConditionPatch(w *model.Workload, desired model.Condition, now time.Time) []kube.Operation {
	stored := w.Guard
	// Argo CD's health check ignores a blue-green's condition that is older than its pause.
	predatesPause := w.ActiveService != "" && stored.True && w.HeldSince.After(stored.UpdateTime)
	switch {
	case !desired.Present && stored.Present:
		return []kube.Operation{{Op: "remove", Path: formatConditionPath(stored)}}
	case desired.Matches(stored) && !predatesPause:
		return nil
	}
	// Argo Rollouts' clock, which set HeldSince, may be ahead of now.
	next := condition{model.ConditionType, metav1.ConditionFalse, desired.Reason, desired.Message, metav1.NewTime(now), metav1.NewTime(model.Latest(now, w.HeldSince))}
	if desired.True {
		next.Status = metav1.ConditionTrue
	}
	if stored.Present && stored.True == desired.True {
		next.LastTransitionTime.Time = stored.TransitionTime
	}
	switch {
	case stored.Present:
		return []kube.Operation{kube.NewOperation("replace", formatConditionPath(stored), next)}
	case w.ConditionCount > 0:
		return []kube.Operation{kube.NewOperation("add", "/status/conditions/-", next)}
	}
	return []kube.Operation{kube.NewOperation("add", "/status/conditions", []condition{next})}
}

func formatConditionPath(c model.Condition) string {
	return fmt.Sprintf("/status/conditions/%d", c.Index)
}
