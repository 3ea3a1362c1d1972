package model

import (
	"cmp"
	"slices"
	"time"

	"k8s.io/utils/ptr"
)

// BatchWindow is the maximum difference in creation time between objects that count as created together.
const BatchWindow = 5 * time.Second

// Update is the read-only input of the evaluation stages: a snapshot with its revisions resolved, at one time.
type Update struct {
	*Snapshot
	// New is nil if the workload is rejected or its revision is not known. Stable is nil if there is none.
	New, Stable *PodGroup
	// Details is the snapshot's WorkloadDetails, or the zero value.
	Details  WorkloadDetails
	Strategy AbortStrategy
	Deadline time.Duration
	// ResumedAt is when the guard saw spec.paused cleared. At a pause step the controller does not record that.
	ResumedAt time.Time
	Clock     *Clock
}

// NewUpdate uses defaultDeadline for a kind without progressDeadlineSeconds.
func NewUpdate(s *Snapshot, defaultDeadline time.Duration, resumedAt, now time.Time) *Update {
	u := &Update{
		Snapshot: s, Details: ptr.Deref(s.WorkloadDetails, WorkloadDetails{}), Strategy: cmp.Or[AbortStrategy](s.Workload.Strategy, BaseStrategy{}),
		Deadline: cmp.Or(s.Workload.Deadline, defaultDeadline), ResumedAt: resumedAt, Clock: NewClock(now),
	}
	if s.Workload.IsRejected() {
		u.Details.New, u.Details.Stable, u.Details.Admitted = nil, nil, nil // they belong to an earlier spec
	} else {
		u.New, u.Stable = s.Groups.WithRole(New), s.Groups.WithRole(Stable)
	}
	return u
}

// SplitByGroup returns u, followed by one Update for each of Others with that group as New. The workload's
// hold waits for those pods and so is no evidence about them; an experiment holds once it has had all its pods.
// It returns nil for an inconsistent snapshot.
func (u *Update) SplitByGroup() []*Update {
	if u.FindInconsistency() != "" {
		return nil
	}
	parts := []*Update{u}
	if u.New == nil {
		return parts
	}
	for _, g := range u.Others {
		part, s, w := *u, *u.Snapshot, *u.Workload
		w.HeldSince, w.Holding = g.OriginOrZero().AvailableSince, !g.OriginOrZero().AvailableSince.IsZero()
		w.AwaitsPromotion, w.Surges, w.ProgressThreshold, w.Updating = false, false, nil, true
		s.Workload, part.Snapshot, part.New = &w, &s, g
		parts = append(parts, &part)
	}
	return parts
}

// FindInconsistency returns why the snapshot allows no verdict; empty if it allows one.
func (u *Update) FindInconsistency() string {
	switch reason := u.Strategy.FindInconsistency(u); {
	case u.Workload.IsRejected():
	case len(u.Groups) == 0:
		return "no ReplicaSet or ControllerRevision of it was found"
	case reason != "":
		return reason
	case u.New == nil:
		return "it is changing revision, or the ReplicaSet of its current revision was not found"
	case u.New.Existing > 0 && u.Unread.Has(Pods):
		return "its pods were not read"
	}
	return ""
}

// HasUnobservedChange reports whether the controller has yet to react to a spec change, a retry or a resume.
func (u *Update) HasUnobservedChange() bool {
	w := u.Workload
	retried := !w.Aborted && w.Progress.Reason == ReasonAborted
	resumed := w.Updating && !w.Paused && !w.Holding && w.Progress.Reason == ReasonPaused
	return !w.Observed || retried || resumed || !w.Paused && u.Strategy.HasPendingTemplate(u)
}

// Hash returns the new revision's hash.
func (u *Update) Hash() string {
	if u.New == nil {
		return u.Workload.Hash
	}
	return u.New.Hash
}

// DesiredPods returns the new revision's desired replicas.
func (u *Update) DesiredPods() int {
	if u.New == nil {
		return 0
	}
	return int(u.New.Desired)
}

// InProgress is false on a first deploy, and once the update is fully promoted.
func (u *Update) InProgress() bool { return u.New != nil && u.Strategy.IsUpdatingTo(u.Workload, u.New) }

// IsBaseline reports whether New is an experiment's copy of stable.
func (u *Update) IsBaseline() bool {
	return u.New != nil && u.New.Role == Experiment && slices.Contains(u.Workload.Baselines, u.New.OriginOrZero().Part)
}

// AnyNewPod reports whether a pod of New or of Others satisfies match.
func (u *Update) AnyNewPod(match func(*Pod) bool) bool {
	return slices.ContainsFunc(append(PodGroups{u.New}, u.Others...), func(g *PodGroup) bool { return slices.ContainsFunc(g.Pods, match) })
}

// HasRun reports whether a container of the new version has run.
func (u *Update) HasRun() bool { return u.AnyNewPod(func(pod *Pod) bool { return pod.HasRun }) }

// RestartedAt returns when the update last continued after an abort or a pause.
// Pods can outlive both, and the time that their faults lasted before must not count.
func (u *Update) RestartedAt() (at time.Time) {
	switch progress := u.Workload.Progress; progress.Reason {
	case ReasonRetry, ReasonProgressing:
		at = progress.TransitionTime
	case ReasonResumed, ReasonDeploymentResumed:
		at = progress.UpdateTime // paused and resumed have the same status, so lastTransitionTime does not change
	}
	return Latest(at, u.ResumedAt)
}

// RetriedAt returns zero unless the new revision was aborted and started again.
func (u *Update) RetriedAt() time.Time {
	w := u.Workload
	switch abortedAt := u.EventsOf(w.UID, ReasonAborted).Last(); {
	case !w.Traits.RetriedAt.IsZero():
		return w.Traits.RetriedAt
	case w.Progress.Reason == ReasonRetry:
		return w.Progress.TransitionTime
	case abortedAt.After(u.New.Created):
		return abortedAt
	}
	return time.Time{}
}
