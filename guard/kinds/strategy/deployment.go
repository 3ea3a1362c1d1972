package strategy

import (
	"cmp"
	"strings"
	"time"

	"github.com/rollout-guard/rollout-guard/analysis/model"
)

// statusLag is how long after its old pods are scaled down a Deployment can take to report Available=False.
const statusLag = 30 * time.Second

// Deployment is aborted by pausing it and scaling its ReplicaSets, so that its template stays as Git has it.
type Deployment struct {
	model.BaseStrategy
	// Marker is the one in its annotations, of whichever revision; nil if there is none.
	Marker *model.PauseMarker
	// Template is the digest of spec.template.
	Template model.Digest
	// Recreates is set if two revisions must never run at once. Otherwise MaxPods is replicas plus maxSurge.
	Recreates bool
	MaxPods   int32
	// HistoryLimit is revisionHistoryLimit. A paused controller prunes the ReplicaSets beyond it.
	HistoryLimit int32
	// UnavailableSince is zero while the Available condition is true.
	UnavailableSince time.Time
}

// IsUpdatingTo also detects an update whose Progressing condition still reports the previous
// revision as complete. Under Recreate that is permanent if one status write of the controller is lost.
func (d *Deployment) IsUpdatingTo(w *model.Workload, g *model.PodGroup) bool {
	if w.Updating || w.Revision <= 1 {
		return w.Updating
	}
	return d.Recreates && !d.UnavailableSince.IsZero() && !d.UnavailableSince.After(model.Latest(g.Created, g.Resized)) &&
		!strings.Contains(w.Progress.Message, `"`+g.Name+`"`)
}

// FindInconsistency implements model.AbortStrategy.
func (d *Deployment) FindInconsistency(u *model.Update) string {
	if !d.isPauseObsolete(u) {
		return ""
	}
	return "the guard's pause holds up a new template; if the guard is not running, lift it with " + u.Workload.Command(u.Workload.Kubectl.Retry)
}

// HasPendingTemplate is true while a pause, or old pods under Recreate, delay the next ReplicaSet.
func (d *Deployment) HasPendingTemplate(u *model.Update) bool {
	return u.New != nil && d.Template.DiffersFrom(u.New.Template)
}

// isPauseObsolete reports whether the guard's pause blocks another template than the one that it aborted.
func (d *Deployment) isPauseObsolete(u *model.Update) bool {
	w := u.Workload
	// A write that replaces all annotations also removes the revision, until the controller sets it again.
	if !w.Aborted || w.Revision == 0 && !w.Observed {
		return false
	}
	return d.Marker.IsPause() && !d.Marker.IsFor(w.Revision) || u.New == nil || d.HasPendingTemplate(u)
}

// FindBlocker implements model.AbortStrategy, in the order of docs/deployments.md.
func (d *Deployment) FindBlocker(u *model.Update, health model.HealthFunc) model.Withheld {
	w := u.Workload
	isRetry := d.Marker.IsFor(w.Revision) && !d.Marker.Paused
	switch {
	case u.Details.ReferencingRollout != "":
		return model.WorkloadRef
	case w.Traits.Owner != "":
		return model.ManagedByOwner
	case !isRetry && model.FindPauseMarker(w.Revision, d.Marker, u.New.Marker) != nil:
		return model.OperatorOverride // a person has resumed it
	case u.Stable != nil && u.Stable.Desired == 0 && !d.canRestartStable(u):
		return cmp.Or(d.findRollbackBlocker(u, health), model.StableUnavailable)
	}
	return d.findRollbackBlocker(u, health)
}

// findRollbackBlocker returns why scaling cannot safely replace the new pods with stable's.
// It is checked before the pause, and again before each scaling step.
func (d *Deployment) findRollbackBlocker(u *model.Update, health model.HealthFunc) model.Withheld {
	if u.Stable == nil {
		return model.StableUnavailable
	}
	switch serving := countServingPods(u.New, health); {
	case d.Recreates && u.Stable.Desired == 0 && u.HasRun():
		return model.NewVersionHasRun
	case serving > 0 && serving >= u.Stable.Desired:
		return model.TrafficSwitched // the new ReplicaSet would stay the largest, and be scaled up again
	case !d.Recreates && u.Stable.Desired == 0 && d.MaxPods == 1:
		return model.StableUnavailable // the controller would remove stable's one pod again
	}
	return ""
}

// canRestartStable applies to a stable revision without pods. It must have served until this update scaled it down, and must survive pruning.
func (d *Deployment) canRestartStable(u *model.Update) bool {
	stoppedAt, downAt := u.Stable.Resized, d.UnavailableSince
	newer := model.Filter(u.Groups, func(g *model.PodGroup) bool { return g.Role == model.Old && g.Revision > u.Stable.Revision })
	if len(newer) >= int(d.HistoryLimit) || !u.Clock.Before(stoppedAt.Add(2*max(u.Deadline, model.DefaultDeadline))) {
		return false
	}
	return !d.Recreates || downAt.After(u.Stable.Created) && !downAt.Before(stoppedAt.Add(-time.Second)) && downAt.Before(stoppedAt.Add(statusLag))
}
