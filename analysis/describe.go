package analysis

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"github.com/rollout-guard/rollout-guard/analysis/action"
	"github.com/rollout-guard/rollout-guard/analysis/message"
	"github.com/rollout-guard/rollout-guard/analysis/model"
)

// Headline returns the status, or "aborted".
func (v Verdict) Headline() string {
	if v.IsAborted() {
		return "aborted"
	}
	return string(v.Status)
}

// DescribeAbort says who has aborted the update or, for a stalled one, who will or why nobody does. Otherwise it returns "".
func (v Verdict) DescribeAbort(now time.Time) string {
	actors := map[action.Enforcement]string{action.ByGuard: "the guard", action.ByMetric: "Argo Rollouts, through the guard's metric"}
	switch actor, isEnforced := actors[v.Enforcement]; {
	case v.IsAborted():
		return strings.TrimSpace("aborted "+v.FormatAbortOrigin(now)) + ", for " + cmp.Or(string(v.Cause), "no fault that the guard saw")
	case v.AbortWithheld == model.ManagedByOwner && v.UnenforcedReason != "":
		return fmt.Sprintf("withheld, because %s (%s)", v.UnenforcedReason, v.AbortWithheld)
	case v.AbortWithheld != "":
		return fmt.Sprintf("withheld, because %s (%s)", message.WithheldExplanations[v.AbortWithheld], v.AbortWithheld)
	case v.Status != Stalled:
		return ""
	case !isEnforced:
		return "called for, but nothing will abort it: " + v.UnenforcedReason
	case !v.RetryAt.IsZero():
		return fmt.Sprintf("yes, by %s; the guard retries it by %s", actor, message.FormatTime(v.RetryAt, now))
	default:
		return "yes, by " + actor
	}
}

// FormatAbortOrigin returns "at TIME by AUTHOR", without the parts that are unknown.
func (v Verdict) FormatAbortOrigin(now time.Time) (text string) {
	if !v.AbortedAt.IsZero() {
		text = "at " + message.FormatTime(v.AbortedAt, now)
	}
	if v.AbortedBy != "" {
		text += " by " + v.AbortedBy
	}
	return strings.TrimSpace(text)
}
