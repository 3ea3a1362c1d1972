// Package strategy has the model.AbortStrategy of each kind that can be aborted, with the fields that only that kind has.
package strategy

import (
	"time"

	"github.com/rollout-guard/rollout-guard/analysis/model"
)

// cutoverMargin is how long before the end of its pause a blue-green counts as switching.
const cutoverMargin = 3 * time.Second

// Rollout is aborted through status.abort, and Argo Rollouts does the rest.
type Rollout struct {
	model.BaseStrategy
	// ActiveHash is a blue-green's status.blueGreen.activeSelector.
	ActiveHash string
	// RoutesTraffic is set for a canary with trafficRouting.
	RoutesTraffic bool
}

// IsAtCutover guards against an abort that leaves a blue-green's active Service without pods. The Service
// switches before the status records it, and a fully available preview can switch at any moment unless a pause holds it.
func (r *Rollout) IsAtCutover(u *model.Update, heldByOthers bool) bool {
	w := u.Workload
	if w.ActiveService == "" {
		return false
	}
	isHeld := heldByOthers || w.Holding && w.AwaitsPromotion || !w.PausedUntil.IsZero() && u.Clock.Before(w.PausedUntil.Add(-cutoverMargin))
	return r.ActiveHash == w.Hash || u.ServedHash == w.Hash || u.New.Available >= u.New.Desired && !isHeld
}

// NewPodsServe implements model.AbortStrategy.
func (r *Rollout) NewPodsServe(w *model.Workload, readyCount int) bool {
	if r.RoutesTraffic {
		return w.CanaryWeight > 0
	}
	return w.ActiveService == "" && readyCount > 0
}
