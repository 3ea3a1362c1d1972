package inventory

import "github.com/rollout-guard/rollout-guard/analysis/model"

// These functions map a changed row to the verdicts that depend on it. They run under the inventory's lock.

func selectWorkload(r *row[*model.Workload]) Change { return Change{Workload: r.value.Ref} }

func selectNamespace[T comparable](r *row[T]) Change {
	return Change{Unhealthy: true, Namespace: r.Namespace}
}

func selectOwner[T comparable](inv *Inventory) func(*row[T]) Change {
	return func(r *row[T]) Change { return inv.resolveOwnerWorkload(r.Namespace, r.parent.Value()) }
}

func selectCluster[T comparable](inv *Inventory) func(*row[T]) Change {
	return func(*row[T]) Change {
		inv.resetCluster()
		return Change{Unhealthy: true}
	}
}

// resolveOwnerWorkload follows owner references to a workload. If an owner is not stored yet, storing it reports the change.
func (st *store) resolveOwnerWorkload(namespace string, from parent) Change {
	// The longest chain is Pod, Job, AnalysisRun, Experiment. The limit also ends owner cycles.
	const maxOwnerDepth = 4
	for range maxOwnerDepth + 1 {
		name := key{Namespace: namespace, Name: from.name}
		switch kind := model.Kind(from.kind); kind {
		case "PersistentVolumeClaim":
			return Change{Unhealthy: true, Namespace: namespace}
		case "Pod":
			from = st.pods.getParent(name)
		case replicaSetKind:
			from = st.replicaSets.getParent(name)
		case jobKind:
			from = st.analysisJobs.getParent(name)
		case runKind:
			from = st.analysisRuns.getParent(name)
		case experimentKind:
			from = st.experiments.getParent(name)
		default:
			if st.workloads[kind] != nil {
				return Change{Workload: model.Ref{Namespace: namespace, Kind: kind, Name: from.name}}
			}
			return Change{}
		}
	}
	return Change{}
}

func (st *store) selectBySettings(r *row[*model.Namespace]) Change {
	if r.Name == st.guardNamespace {
		return Change{All: true}
	}
	return Change{All: true, Namespace: r.Name}
}
