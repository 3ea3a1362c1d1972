package live

import (
	"cmp"
	"context"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/utils/ptr"

	"github.com/rollout-guard/rollout-guard/analysis/attribution"
	"github.com/rollout-guard/rollout-guard/analysis/change"
	"github.com/rollout-guard/rollout-guard/analysis/model"
	"github.com/rollout-guard/rollout-guard/guard/compact"
	"github.com/rollout-guard/rollout-guard/guard/kinds"
	"github.com/rollout-guard/rollout-guard/guard/kube"
)

// maxAffectedWorkloads bounds the other workloads that are read for one dependency.
const maxAffectedWorkloads = 2 * attribution.MaxDependencyFailures

// completeSnapshots adds WorkloadDetails and dependency failures to snapshots. Unless isWholeCluster
// is set, it also reads the other workloads that their suspected dependencies affect.
func (r Reader) completeSnapshots(ctx context.Context, snapshots []*model.Snapshot, isWholeCluster bool) error {
	if err := r.addAllDetails(ctx, snapshots); err != nil {
		return err
	}
	dependents := map[model.Dependency][]*model.Snapshot{}
	for _, s := range model.Filter(snapshots, func(s *model.Snapshot) bool { return s.WorkloadDetails != nil }) {
		for _, dependency := range r.evaluate(s).SuspectDependencies {
			dependents[dependency] = append(dependents[dependency], s)
		}
	}
	if len(dependents) == 0 {
		return nil
	}
	known := snapshots
	for dependency := range dependents {
		if isWholeCluster {
			break
		}
		affected, err := r.listAffectedWorkloads(ctx, dependency, known)
		known = slices.Concat(known, affected)
		for _, s := range dependents[dependency] {
			if apierrors.IsForbidden(err) {
				s.WorkloadDetails.Unread |= model.DetailAffectedWorkloads
			} else if err != nil {
				s.WorkloadDetails.Failed |= model.DetailAffectedWorkloads
			}
		}
	}
	var failures []model.DependencyFailure
	for _, s := range known {
		failures = append(failures, r.evaluate(s).DependencyFailures...)
	}
	byDependency := attribution.GroupByDependency(failures)
	for _, s := range snapshots {
		s.DependencyFailures = byDependency
	}
	return ctx.Err()
}

// listAffectedWorkloads reads the workloads, other than known, that dependency may affect. On error the result is partial.
func (r Reader) listAffectedWorkloads(ctx context.Context, dependency model.Dependency, known []*model.Snapshot) (affected []*model.Snapshot, _ error) {
	seen := sets.New[types.UID]()
	for _, s := range known {
		seen.Insert(s.Workload.UID)
		for _, g := range s.Groups {
			seen.Insert(g.UID)
		}
	}
	var replicaSets []corev1.ObjectReference
	query, affectedOwner := newSymptomQuery(dependency)
	query.BestEffort, query.IdleTimeout = true, kube.LongIdleTimeout
	_, err := r.Client.ForEach(ctx, query, func(object runtime.Object) {
		if rs := affectedOwner(object); rs.Kind == "ReplicaSet" && !seen.Has(rs.UID) && len(replicaSets) < maxAffectedWorkloads {
			seen.Insert(rs.UID)
			replicaSets = append(replicaSets, rs)
		}
	})
	r.Visit = nil
	for _, rs := range replicaSets {
		s, readErr := r.readOwnerWorkload(ctx, rs, known[0].Cluster)
		// A workload that has been deleted, or is of an unknown kind, is skipped.
		if s != nil && !seen.Has(s.Workload.UID) {
			seen.Insert(s.Workload.UID)
			affected = append(affected, s)
		} else if !apierrors.IsNotFound(readErr) {
			err = cmp.Or(err, readErr)
		}
	}
	return affected, cmp.Or(err, r.addAllDetails(ctx, affected))
}

// newSymptomQuery returns a query for the objects that can show a failure of d, and a function
// that returns the owner of the affected pods if an object shows it.
func newSymptomQuery(d model.Dependency) (kube.ListQuery, func(runtime.Object) corev1.ObjectReference) {
	podQuery := func(namespace, fields string, isAffected func(*model.Pod) bool) (kube.ListQuery, func(runtime.Object) corev1.ObjectReference) {
		return kube.ListQuery{Resource: model.Pods, Namespace: namespace, Fields: fields}, func(object runtime.Object) (rs corev1.ObjectReference) {
			pod := object.(*corev1.Pod)
			if owner := metav1.GetControllerOfNoCopy(pod); owner != nil && isAffected(compact.Pod(pod)) {
				rs = corev1.ObjectReference{Kind: owner.Kind, Namespace: pod.Namespace, Name: owner.Name, UID: owner.UID}
			}
			return rs
		}
	}
	switch d.Kind {
	case model.Registry:
		return podQuery("", "status.phase=Pending", func(pod *model.Pod) bool {
			return slices.ContainsFunc(pod.Containers, func(c model.Container) bool { return strings.HasPrefix(change.Repository(c.Image), d.Name+"/") })
		})
	case model.Scheduler:
		return podQuery("", "spec.nodeName=,spec.schedulerName="+d.Name, func(pod *model.Pod) bool { return pod.Pending != nil && !pod.Pending.Refusal.Present })
	case model.Backend:
		return podQuery(d.Name, "", func(pod *model.Pod) bool { return len(pod.Containers) > 0 })
	default:
		return kube.ListQuery{Resource: model.Events, Fields: "reason=" + model.EventFailedCreate}, func(object runtime.Object) (rs corev1.ObjectReference) {
			if e := object.(*corev1.Event); strings.Contains(e.Message, d.Name) {
				rs = e.InvolvedObject
			}
			return rs
		}
	}
}

// readOwnerWorkload reads the workload that owns rs, or returns nil if its kind is unknown.
func (r Reader) readOwnerWorkload(ctx context.Context, rs corev1.ObjectReference, cluster *model.Cluster) (*model.Snapshot, error) {
	object, err := r.Client.Get(ctx, model.ReplicaSets, rs.Namespace, rs.Name)
	if err != nil {
		return nil, err
	}
	owner := ptr.Deref(metav1.GetControllerOfNoCopy(object.(metav1.Object)), metav1.OwnerReference{})
	if !slices.Contains(kinds.Names(), model.Kind(owner.Kind)) {
		return nil, nil
	}
	ref := model.Ref{Namespace: rs.Namespace, Kind: model.Kind(owner.Kind), Name: owner.Name}
	s, err := r.readSnapshot(ctx, ref, readOptions{notBefore: r.Client.Clock.Now().Add(-maxClusterAge), skipCluster: true})
	if err == nil && len(cluster.Nodes) == 0 {
		s.Unread = s.Unread.Clone().Insert(model.Nodes)
	} else if err == nil {
		s.Cluster = cluster
	}
	return s, err
}
