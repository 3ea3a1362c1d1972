package reports

import (
	"context"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/rollout-guard/rollout-guard/analysis/model"
	"github.com/rollout-guard/rollout-guard/guard/apis/report"
	"github.com/rollout-guard/rollout-guard/guard/kube"
)

const writeTimeout = time.Minute

func (rc *Reconciler) process(ctx context.Context, ref model.Ref) {
	ctx, cancel := context.WithTimeout(ctx, writeTimeout)
	defer cancel()
	err := rc.reconcile(ctx, ref)
	if err == nil {
		rc.queue.Forget(ref)
		return
	}
	if !apierrors.IsConflict(err) && !apierrors.IsAlreadyExists(err) && ctx.Err() == nil {
		rc.Log.Warn("cannot write a report, will retry", "workload", ref.String(), "error", err)
	}
	rc.queue.AddRateLimited(ref)
}

// reconcile writes the pending transitions of ref.
func (rc *Reconciler) reconcile(ctx context.Context, ref model.Ref) error {
	rc.mu.Lock()
	tracked := rc.tracked[ref]
	if tracked == nil {
		rc.mu.Unlock()
		return nil
	}
	transitions := tracked.pending
	tracked.pending = nil
	rc.mu.Unlock()

	cached, _ := rc.Cache.Get(ref)
	leading, firstStall := rc.Leading(), slices.IndexFunc(transitions, func(change transition) bool { return change.buildReport != nil })
	if rc.shouldPrefetchLog(cached.Verdict) {
		rc.readLog(ctx, tracked, cached.Verdict, rc.Cache.Snapshot(ref))
	}
	var isOpen, deferred bool
	var err error
	switch {
	case len(transitions) == 0:
		return nil
	case rc.ShouldDefer(rc.Client.Clock.Since(transitions[0].at), maxDeferral),
		!leading && firstStall >= 0 && rc.Client.Clock.Since(transitions[firstStall].at) < followerDelay:
		deferred = true
		rc.queue.AddAfter(ref, writeDelay)
	case leading:
		isOpen, err = rc.writeReports(ctx, ref, tracked, transitions, true)
	case firstStall >= 0:
		_, err = rc.writeReports(ctx, ref, tracked, transitions[firstStall:], false)
	}

	rc.mu.Lock()
	defer rc.mu.Unlock()
	if err = rc.ignorePermanentError(err); err != nil || deferred {
		tracked.pending = keepNewest(append(transitions, tracked.pending...))
	} else if !isOpen && !tracked.last.stalled && len(tracked.pending) == 0 && !rc.shouldPrefetchLog(cached.Verdict) && rc.tracked[ref] == tracked {
		delete(rc.tracked, ref)
	}
	return err
}

// writeReports applies transitions to a workload's reports, and writes the difference. Only the leader patches a report.
func (rc *Reconciler) writeReports(ctx context.Context, ref model.Ref, tracked *trackedWorkload, transitions []transition, leading bool) (isOpen bool, _ error) {
	stored, err := List(ctx, rc.Client, ref.Namespace, WorkloadSelector(tracked.uid))
	if err != nil {
		return false, err
	}
	all := applyTransitions(stored, transitions)
	added := len(all) - len(stored)
	for i, r := range slices.Backward(all) {
		switch {
		case i >= maxPerWorkload && i >= added:
			err = rc.Client.Delete(ctx, model.Reports, r.Namespace, r.Name)
		case i >= maxPerWorkload:
		case i < added:
			err = rc.Client.Create(ctx, model.Reports, r.Namespace, r)
		case leading && !equality.Semantic.DeepEqual(r.Status, stored[i-added].Status):
			err = rc.Client.PatchReport(ctx, r)
		}
		if err != nil {
			return false, err
		}
		isOpen = isOpen || r.Status.EndedAt == nil
	}
	return isOpen, nil
}

// applyTransitions returns any new reports, followed by updated copies of stored.
func applyTransitions(stored []*report.StallReport, transitions []transition) (all []*report.StallReport) {
	for _, r := range stored {
		all = append(all, r.DeepCopy())
	}
	for _, change := range transitions {
		if change.buildReport != nil {
			all = insertReport(all, change.buildReport().DeepCopy(), change)
		}
		for _, r := range all {
			// After a partially failed write, a report can be newer than the transition.
			if !change.at.Before(findLastChange(r)) {
				updateOutcome(r, change.workloadState, change.at)
			}
		}
	}
	return all
}

func insertReport(all []*report.StallReport, draft *report.StallReport, change transition) []*report.StallReport {
	if slices.ContainsFunc(all, func(r *report.StallReport) bool { return isSameAttempt(r, draft) }) {
		return all
	}
	var attempts int32
	for _, r := range all {
		if change.matchesRevision(r) {
			attempts = max(attempts, r.Spec.Attempt)
		}
		if updateOutcome(r, change.workloadState, change.at); r.Status.EndedAt == nil {
			closeReport(r, new(metav1.NewTime(change.at.Truncate(time.Second))))
		}
	}
	assignName(draft, attempts+1)
	return slices.Insert(all, 0, draft)
}

func findLastChange(r *report.StallReport) time.Time {
	at := r.Spec.StalledAt.Time
	for _, t := range []*metav1.Time{r.Status.AbortedAt, r.Status.RetriedAt} {
		if t != nil {
			at = model.Latest(at, t.Time)
		}
	}
	return at
}

// ignorePermanentError logs a missing CRD or permission once, and returns any other error.
func (rc *Reconciler) ignorePermanentError(err error) error {
	if !kube.IsNotServed(err) && !apierrors.IsForbidden(err) {
		return err
	}
	rc.logWriteErrorOnce.Do(func() {
		rc.Log.Warn("cannot keep reports on stalls; apply the install again for the StallReport CRD and its rights", "error", err)
	})
	return nil
}
