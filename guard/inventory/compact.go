package inventory

import (
	"reflect"
	"unique"

	rolloutsv1 "github.com/argoproj/argo-rollouts/pkg/apis/rollouts/v1alpha1"
	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/rollout-guard/rollout-guard/guard/apis"
	"github.com/rollout-guard/rollout-guard/guard/compact"
	"github.com/rollout-guard/rollout-guard/guard/kinds"
)

// The kinds in the owner chain between a pod and its workload.
const (
	replicaSetKind = "ReplicaSet"
	experimentKind = "Experiment"
	runKind        = "AnalysisRun"
	jobKind        = "Job"
)

// Compact compacts object, so that the full object can be freed. It returns nil for an irrelevant kind, and an Entry unchanged.
func (inv *Inventory) Compact(object runtime.Object) Entry {
	switch o := object.(type) {
	case Entry:
		return o
	case *appsv1.ReplicaSet:
		owner := getController(o)
		kind := kinds.FindByOwner(owner.kind)
		if kind == nil {
			return newRow(inv.replicaSets, o, owner, nil)
		}
		info := kind.Info()
		return newRow(inv.replicaSets, o, owner, compact.ReplicaSet(o, info.HashLabel, info.RevisionAnnotation))
	case *corev1.Pod:
		return newRow(inv.pods, o, getController(o), compact.Pod(o))
	case *appsv1.ControllerRevision:
		return newRow(inv.revisions, o, getController(o), compact.ControllerRevision(o))
	case *batchv1.Job:
		return newRow(inv.analysisJobs, o, getController(o), compact.AnalysisJob(o))
	case *rolloutsv1.AnalysisRun:
		return newRow(inv.analysisRuns, o, getController(o), compact.AnalysisRun(o))
	case *rolloutsv1.Experiment:
		return newRow(inv.experiments, o, getController(o), compact.Experiment(o))
	case *corev1.Event:
		involved := parent{o.InvolvedObject.Kind, o.InvolvedObject.Name, o.InvolvedObject.UID}
		if involved.uid == "" {
			return newRow(inv.events, o, involved, nil)
		}
		return newRow(inv.events, o, involved, compact.Event(o))
	case *corev1.PersistentVolumeClaim:
		return newRow(inv.claims, o, parent{}, compact.Claim(o))
	case *corev1.ResourceQuota:
		return newRow(inv.quotas, o, parent{}, compact.Quota(o))
	case *corev1.Service:
		return newRow(inv.servedHashes, o, parent{}, o.Spec.Selector[apis.RolloutHashLabel])
	case *corev1.Namespace:
		return newRow(inv.namespaces, o, parent{}, compact.Namespace(o))
	case *corev1.LimitRange:
		return newRow(inv.limitRanges, o, parent{}, compact.LimitRange(o))
	case *corev1.Node:
		node := compact.Node(o)
		if previous := inv.previousCluster.Node(o.Name); reflect.DeepEqual(node, previous) {
			node = previous
		}
		return newRow(inv.nodes, o, parent{}, node)
	case *apis.NodePool:
		return newRow(inv.nodePools, o, parent{}, compact.NodePool(o))
	case *corev1.ConfigMap:
		return newRow(inv.autoscalerStatus, o, parent{}, compact.AutoscalerStatus(o))
	}
	return inv.compactWorkload(object)
}

func (st *store) compactWorkload(object runtime.Object) Entry {
	if workload, is := kinds.Wrap(object); is {
		w := workload.Compact()
		return newRow(st.workloads[w.Kind], object.(metav1.Object), parent{}, w)
	}
	return nil
}

func newRow[T comparable](t *table[T], object metav1.Object, p parent, value T) *row[T] {
	return &row[T]{table: t, Namespace: compact.Intern(object.GetNamespace()), Name: object.GetName(), parent: unique.Make(p), value: value}
}

func getController(object metav1.Object) parent {
	if owner := metav1.GetControllerOfNoCopy(object); owner != nil {
		return parent{owner.Kind, owner.Name, owner.UID}
	}
	return parent{}
}
