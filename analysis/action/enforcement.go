package action

import (
	"slices"

	"k8s.io/utils/ptr"

	"github.com/rollout-guard/rollout-guard/analysis/config"
	"github.com/rollout-guard/rollout-guard/analysis/model"
)

// Enforcement is who would carry out an abort. The values are a public contract.
type Enforcement string

// The enforcers.
const (
	ByGuard  Enforcement = "guard"  // the guard itself, in mode abort
	ByMetric Enforcement = "metric" // Argo Rollouts, when the guard's metric fails
	ByNobody Enforcement = "none"
)

// FindEnforcement also returns the reason for ByNobody.
func FindEnforcement(u *model.Update, c config.Config) (by Enforcement, reason string) {
	switch traits := u.Workload.Traits; {
	case !c.CanAbort:
		return ByNobody, "only reported on"
	case traits.Owner != "" && !u.Workload.Aborted:
		return ByNobody, traits.Owner
	case c.Mode == config.Off:
		return ByNobody, "its mode is off"
	case c.Suspended:
		return ByNobody, "aborts are suspended"
	case c.SkipHash != "" && c.SkipHash == u.Hash():
		return ByNobody, "skip-hash names this revision"
	case c.Mode == config.Abort:
		return ByGuard, ""
	case traits.UsesMetric:
		return ByMetric, ""
	case traits.SupportsMetric:
		return ByNobody, "its mode is observe, and no background analysis asks the guard"
	}
	return ByNobody, "its mode is observe"
}

// IsOwnAbort reports whether the guard, or its metric, aborted the update.
func IsOwnAbort(s *model.Snapshot) bool {
	abort := ptr.Deref(s.Workload.Abort, model.Abort{})
	return abort.By == model.Guard || abort.Metric == model.Guard ||
		abort.Metric != "" && slices.ContainsFunc(s.FailedMetrics, func(m *model.FailedMetric) bool { return m.Hash == s.Workload.Hash })
}
