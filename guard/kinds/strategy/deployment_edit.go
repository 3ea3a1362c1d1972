package strategy

import (
	"cmp"
	"slices"

	"k8s.io/utils/ptr"

	"github.com/rollout-guard/rollout-guard/analysis/model"
)

// NextEdit implements model.AbortStrategy.
func (d *Deployment) NextEdit(u *model.Update, health model.HealthFunc, abort, retry bool) *model.Edit {
	w := u.Workload
	newMarker := func() *model.PauseMarker {
		return &model.PauseMarker{Paused: true, Revision: w.Revision, Stable: ptr.Deref(u.Stable, model.PodGroup{}).Hash}
	}
	switch {
	case abort:
		return &model.Edit{Action: model.EditPause, Marker: newMarker()}
	case d.isPauseObsolete(u):
		return &model.Edit{Action: model.EditResume}
	case !w.Observed:
		// Until the controller has observed the pause, it reverts any scaling and has not copied the marker.
	case !w.Aborted:
		if d.Marker != nil && (d.Marker.Paused || !d.Marker.IsFor(w.Revision)) {
			return &model.Edit{Action: model.EditRemoveMarker}
		}
	case !d.Marker.IsPause(): // a write has replaced the annotations
		return &model.Edit{Action: model.EditPause, Marker: cmp.Or(model.FindPauseMarker(w.Revision, u.New.Marker), newMarker())}
	case retry || u.New.Desired > 0 && d.findRollbackBlocker(u, health) != "":
		return &model.Edit{Action: model.EditResume, Marker: &model.PauseMarker{Revision: w.Revision}}
	case u.Stable != nil && w.Replicas > 0:
		return d.nextScaleEdit(u, health)
	}
	return nil
}

// nextScaleEdit moves replicas to stable, and removes serving pods only as stable's replace them.
// Each edit is one that the paused controller continues, never one that it reverts:
//
//   - If one ReplicaSet has replicas, the controller gives it all of them. If none has, it picks the newest.
//   - If several have, it keeps their sum at MaxPods by scaling the largest.
func (d *Deployment) nextScaleEdit(u *model.Update, health model.HealthFunc) (next *model.Edit) {
	if u.Stable.Desired == 0 {
		return &model.Edit{Action: model.EditScale, Group: u.Stable, Replicas: 1}
	}
	stableReady, _ := health(u.Stable)
	// Without surge, one pod must be removed before its replacement can be created.
	missing := min(u.Workload.Replicas, d.MaxPods-1) - min(u.Stable.Available, stableReady)
	others := model.Filter(u.Groups, func(g *model.PodGroup) bool { return g != u.Stable && g.Desired > 0 })
	slices.SortFunc(others, func(a, b *model.PodGroup) int { return cmp.Compare(a.Revision, b.Revision) })
	for _, g := range others {
		keep := max(0, min(missing, countServingPods(g, health)))
		missing -= keep
		// The largest is scaled first, or it would receive the replicas that the others lose.
		if keep < g.Desired && keep < u.Stable.Desired && (next == nil || g.Desired > next.Group.Desired) {
			next = &model.Edit{Action: model.EditScale, Group: g, Replicas: keep}
		}
	}
	return next
}

// countServingPods returns 0 if most of g's pods crash, since the others are about to.
func countServingPods(g *model.PodGroup, health model.HealthFunc) int32 {
	readyCount, mostCrash := health(g)
	if mostCrash {
		return 0
	}
	return min(g.Desired, readyCount)
}
