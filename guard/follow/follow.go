// Package follow polls the progress of updates, with the caller's credentials.
package follow

import (
	"context"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/rollout-guard/rollout-guard/analysis"
	"github.com/rollout-guard/rollout-guard/analysis/model"
	"github.com/rollout-guard/rollout-guard/guard/apis"
	"github.com/rollout-guard/rollout-guard/guard/kinds"
	"github.com/rollout-guard/rollout-guard/guard/reports"
	"github.com/rollout-guard/rollout-guard/guard/source/live"
)

const (
	// evidenceTTL is how long Nodes and Events, the expensive lists, are cached between polls.
	evidenceTTL = 10 * time.Second
	// sharedReadTTL is the maximum age of another Follower's lists that a workload without a fault reuses.
	sharedReadTTL = 4 * time.Second
)

// Follower polls one workload, and evaluates it with Reader.Policy.
type Follower struct {
	Reader live.Reader
	Target
	// Tail holds a failing container's output, read before an abort deletes its pod.
	Tail reports.LogTail

	snapshot      *model.Snapshot
	fullReadAt    time.Time
	history       analysis.History
	version       specVersion
	mismatchSince time.Time
	// last is the result of the previous poll, whether or not it was confirmed.
	last kinds.Progress
	// lastFault is the last verdict with a cause. It is reported after an abort has deleted the pods.
	lastFault analysis.Verdict
}

// Poll returns Unconfirmed for a terminal phase until two consecutive polls of one specVersion agree,
// because a controller can update observedGeneration before the rest of the status.
func (f *Follower) Poll(ctx context.Context) (kinds.Progress, error) {
	p, err := f.readProgress(ctx)
	switch deletedHook := f.IsHook && apierrors.IsNotFound(err); {
	case deletedHook && f.last.Phase.IsFailure():
		return f.last, nil // a hook-failed deletion policy removed it before the confirmation
	case deletedHook:
		return kinds.Progress{Phase: kinds.Absent, Detail: "it is a hook, which may have been removed or never run", Verdict: analysis.NewUnknownVerdict(f.Ref, "")}, nil
	case err != nil:
		return p, err
	}
	confirmed := p.Phase == f.last.Phase && p.Verdict.Hash == f.last.Verdict.Hash
	f.last = p
	if p.Verdict.Cause != "" {
		f.Tail.Update(ctx, f.Reader.Client, p.Verdict, f.snapshot)
	}
	if p.Phase == kinds.Aborted && confirmed && f.Tail.Output == nil {
		f.Tail.Output = reports.ReadSavedOutput(ctx, f.Reader.Client, p.Verdict, f.snapshot.Workload.UID)
	}
	switch {
	case p.Verdict.Cause != "":
		f.lastFault = p.Verdict
	case p.Phase == kinds.Aborted && f.lastFault.Hash == p.Verdict.Hash && f.lastFault.Cause != "":
		f.lastFault.AbortedAt, f.lastFault.AbortedBy = p.Verdict.AbortedAt, p.Verdict.AbortedBy
		p.Verdict = f.lastFault
	case p.Verdict.AllPodsReady() && p.Verdict.Pods.Ready > 0:
		f.lastFault = analysis.Verdict{}
	}
	if p.Phase.IsTerminal() && !confirmed {
		return kinds.Progress{Phase: kinds.Unconfirmed}, nil
	}
	return p, nil
}

func (f *Follower) readProgress(ctx context.Context) (kinds.Progress, error) {
	var workload kinds.Object
	reader, replicaSetsByHash := f.Reader, map[string]*appsv1.ReplicaSet{}
	reader.Visit = func(object runtime.Object) {
		if wrapped, is := kinds.Wrap(object); is && wrapped.Compact().Ref == f.Ref {
			workload = wrapped
		} else if rs, is := object.(*appsv1.ReplicaSet); is {
			replicaSetsByHash[rs.Labels[apis.RolloutHashLabel]] = rs
		}
	}
	if err := f.updateSnapshot(ctx, reader); err != nil {
		return kinds.Progress{}, err
	}
	release := workload.Release()
	source, err := f.readTemplateSource(ctx, release)
	if err != nil {
		return kinds.Progress{}, err
	}
	f.trackVersion(source)
	if !f.isStatusCurrent(workload, release, source, replicaSetsByHash[f.snapshot.Workload.Hash]) {
		return kinds.Progress{Phase: kinds.Unobserved}, nil
	}
	var v analysis.Verdict
	v, f.history = analysis.Evaluate(f.snapshot, reader.Policy, f.history, reader.Client.Clock.Instant())
	// With an unresolved workloadRef, only the controller's InvalidSpec is a result.
	if p := workload.Progress(v); release.Template != nil || p.Phase.IsFailure() {
		return p, nil
	}
	return kinds.Progress{Phase: kinds.Unobserved}, nil
}

// updateSnapshot reuses the cached evidence, except after a stall, a new fault or a change of revision.
func (f *Follower) updateSnapshot(ctx context.Context, reader live.Reader) (err error) {
	now, last, s := reader.Client.Clock.Now(), f.last.Verdict, f.snapshot
	needsFullRead := last.Status == analysis.Stalled && !last.IsAborted() || last.Cause != "" && !f.fullReadAt.After(last.Since)
	// Refresh fails without the right to read Namespaces and Services, which a pipeline may lack.
	if s != nil && !needsFullRead && now.Sub(f.fullReadAt) < evidenceTTL && !s.Unread.HasAny(model.Namespaces, model.Services) {
		if s, err = reader.Refresh(ctx, s, now.Add(-sharedReadTTL)); err != nil {
			return err
		} else if s.Groups.RevisionUIDs() == f.snapshot.Groups.RevisionUIDs() {
			f.snapshot = s
			return nil
		}
	}
	if last.Cause != "" {
		s, err = reader.ReadSnapshot(ctx, f.Ref)
	} else {
		now = now.Add(-sharedReadTTL)
		s, err = reader.ReadSharedSnapshot(ctx, f.Ref, now)
	}
	if err == nil {
		f.snapshot, f.fullReadAt = s, now
	}
	return err
}
