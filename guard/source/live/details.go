package live

import (
	"cmp"
	"context"
	"time"

	"golang.org/x/sync/errgroup"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/utils/ptr"

	"github.com/rollout-guard/rollout-guard/analysis"
	"github.com/rollout-guard/rollout-guard/analysis/model"
	"github.com/rollout-guard/rollout-guard/guard/apis"
	"github.com/rollout-guard/rollout-guard/guard/compact"
	"github.com/rollout-guard/rollout-guard/guard/kinds"
	"github.com/rollout-guard/rollout-guard/guard/kube"
)

// ReadDetails reads the parts in needs for the workload of s, and copies the other parts from s.WorkloadDetails.
// The templates and the admitted pod are immutable, so they are read only if s.WorkloadDetails lacks them.
func (r Reader) ReadDetails(ctx context.Context, s *model.Snapshot, needs model.DetailSet) (*model.WorkloadDetails, error) {
	return r.readDetails(ctx, s, needs, time.Time{})
}

func (r Reader) readDetails(ctx context.Context, s *model.Snapshot, needs model.DetailSet, notBefore time.Time) (*model.WorkloadDetails, error) {
	b, namespace := r.newBatch(ctx), s.Workload.Namespace
	b.Visit = b.collector.Add
	details, sample := ptr.Deref(s.WorkloadDetails, model.WorkloadDetails{}), s.Groups.WithRole(model.New).SamplePod()
	if kind, err := kinds.Named(s.Workload.Kind); err == nil && needs.Has(model.DetailTemplates) && details.New == nil {
		for _, g := range model.Filter(s.Groups, func(g *model.PodGroup) bool { return g.Role != model.Old && g.Name != "" }) {
			b.get(kind.Info().Revisions.Resource, namespace, g.Name)
		}
	}
	if needs.Has(model.DetailRejectedTemplate) {
		b.get(apis.ResourceOf(s.Workload.Kind), namespace, s.Workload.Name)
	}
	if sample != nil && needs.Has(model.DetailPod) && details.Admitted == nil {
		b.get(model.Pods, namespace, sample.Name)
	}
	if sample != nil {
		b.listDetails(needs&model.DetailLastSteps, namespace, kube.ListQuery{Resource: model.Events, Fields: "involvedObject.uid=" + string(sample.UID), BestEffort: true})
	}
	// Not best effort: a Rollout that references a Deployment blocks its abort.
	b.listDetails(needs&model.DetailReferencingRollout, namespace, kube.ListQuery{Resource: model.Rollouts, Optional: true})
	b.listDetails(needs&model.DetailJobs, namespace, kube.ListQuery{Resource: model.Jobs, BestEffort: true})
	for _, kind := range apis.SecretSources {
		b.listDetails(needs&model.DetailSecretSources, namespace, kube.ListQuery{Resource: apis.ResourceOf(kind.Kind), Version: kind.Version, BestEffort: true})
	}
	scheduled := &batch{}
	if needs.Has(model.DetailScheduledPods) {
		b.join(&scheduled, sharedKey{name: "Scheduled Events", namespace: namespace}, notBefore, func(shared *batch) {
			shared.Visit = shared.collector.Add
			shared.listDetails(model.DetailScheduledPods, namespace,
				kube.ListQuery{Resource: model.Events, Fields: "reason=" + compact.EventScheduled, BestEffort: true, IdleTimeout: kube.LongIdleTimeout, Projection: shared.use})
		})
	}
	if err := b.group.Wait(); err != nil {
		return nil, err
	}
	mergeDetails(&details, b.collector.BuildDetails(s), needs)
	details.ScheduledPods = scheduled.collector.ScheduledPods(s)
	needs &^= model.DetailAffectedWorkloads // read by completeSnapshots
	details.Unread, details.Failed = details.Unread&^needs|b.forbidden|scheduled.forbidden, details.Failed&^needs|b.failed|scheduled.failed
	return &details, nil
}

// listDetails starts a list for part, unless that is 0, and records an unread list in b.forbidden or b.failed.
func (b *batch) listDetails(part model.DetailSet, namespace string, query kube.ListQuery) {
	if query.Namespace = namespace; part == 0 {
		return
	}
	b.group.Go(func() error {
		_, err := b.Client.ForEach(b.ctx, query, b.visit)
		b.mu.Lock()
		defer b.mu.Unlock()
		if isUnread := query.ClassifyError(err) == kube.OutcomeUnread; isUnread && apierrors.IsForbidden(err) {
			b.forbidden |= part
		} else if isUnread {
			b.failed |= part
		}
		return b.handleError(err, query)
	})
}

// mergeDetails copies the parts in needs from fresh to details.
func mergeDetails(details, fresh *model.WorkloadDetails, needs model.DetailSet) {
	// A pod has all env values of its template, so its masker replaces the template's.
	if details.Admitted == nil && (fresh.Admitted != nil || fresh.New != nil) {
		details.Admitted, details.Masker = fresh.Admitted, fresh.Masker
	}
	if needs.Has(model.DetailRejectedTemplate) {
		details.Masker = fresh.Masker
	}
	if details.New == nil {
		details.New, details.Stable, details.Requirements = fresh.New, fresh.Stable, fresh.Requirements
	}
	if needs.Has(model.DetailLastSteps) {
		details.LastSteps = fresh.LastSteps
	}
	if needs.Has(model.DetailReferencingRollout) {
		details.ReferencingRollout = fresh.ReferencingRollout
	}
	if needs.Has(model.DetailJobs) {
		details.Jobs = fresh.Jobs
	}
	if needs.Has(model.DetailSecretSources) {
		details.SecretSources = fresh.SecretSources
	}
}

func (r Reader) evaluate(s *model.Snapshot) analysis.Verdict {
	return analysis.EvaluateOnce(s, r.Policy, r.Client.Clock.Now())
}

// addDetails reads into s.WorkloadDetails the parts that the verdict on s needs and loaded lacks, and returns the new value
// of loaded. It repeats, because one part can make the verdict need another.
func (r Reader) addDetails(ctx context.Context, s *model.Snapshot, loaded model.DetailSet, notBefore time.Time) (_ model.DetailSet, err error) {
	if s.WorkloadDetails == nil {
		loaded = 0
	}
	for err == nil {
		missing := r.evaluate(s).RequiredDetails &^ loaded
		if missing == 0 {
			break
		}
		s.WorkloadDetails, err = r.readDetails(ctx, s, missing, notBefore)
		loaded |= missing
	}
	return loaded, err
}

// addAllDetails calls addDetails for each snapshot, with bounded concurrency.
func (r Reader) addAllDetails(ctx context.Context, snapshots []*model.Snapshot) error {
	const concurrency = 8
	r.Shared = cmp.Or(r.Shared, &SharedReads{})
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(concurrency)
	for _, s := range snapshots {
		group.Go(func() error {
			_, err := r.addDetails(ctx, s, 0, time.Time{})
			return err
		})
	}
	return group.Wait()
}
