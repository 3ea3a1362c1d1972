package inventory

import (
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/utils/ptr"

	"github.com/rollout-guard/rollout-guard/analysis/model"
	"github.com/rollout-guard/rollout-guard/guard/kinds"
)

// Workloads returns every workload, unordered.
func (inv *Inventory) Workloads() []model.Ref {
	inv.mu.RLock()
	defer inv.mu.RUnlock()
	var refs []model.Ref
	for _, t := range inv.workloads {
		for _, r := range t.rows {
			refs = append(refs, r.value.Ref)
		}
	}
	return refs
}

// Snapshots returns a snapshot of every workload, unordered.
func (inv *Inventory) Snapshots() (snapshots []*model.Snapshot) {
	for _, ref := range inv.Workloads() {
		if s := inv.Snapshot(ref); s != nil {
			snapshots = append(snapshots, s)
		}
	}
	return snapshots
}

// Snapshot returns nil if ref does not exist.
func (inv *Inventory) Snapshot(ref model.Ref) *model.Snapshot {
	kind, err := kinds.Named(ref.Kind)
	if err != nil {
		return nil
	}
	inv.mu.RLock()
	defer inv.mu.RUnlock()
	w := inv.workloads[ref.Kind].get(ref.Namespace, ref.Name)
	if w == nil {
		return nil
	}
	s := &model.Snapshot{
		Workload:          w,
		ServedHash:        inv.servedHashes.get(ref.Namespace, w.ActiveService),
		NamespaceSettings: inv.getNamespace(ref.Namespace).Settings,
		GuardSettings:     inv.getNamespace(inv.guardNamespace).Settings,
	}
	for _, run := range inv.analysisRuns.listGroup(string(w.UID)) {
		if s.MetricUnreachable = s.MetricUnreachable || run.MetricUnreachable; run.Failed != nil {
			s.FailedMetrics = append(s.FailedMetrics, run.Failed)
		}
	}
	owned := kinds.Owned{
		Revisions: append(inv.copyGroups(inv.replicaSets, w.UID), inv.copyGroups(inv.revisions, w.UID)...),
		Pods:      inv.pods.listGroup(string(w.UID)), CreateFailures: inv.listCreateFailures(w.UID),
	}
	// A workload that is a pod owns itself.
	if pod := inv.pods.get(ref.Namespace, ref.Name); pod != nil && pod.UID == w.UID {
		owned.Pods = []*model.Pod{pod}
	}
	for _, g := range append(kind.Groups(w, owned), inv.findStepGroups(w)...) {
		if g.Role.IsRevision() {
			s.Groups = append(s.Groups, g)
		} else {
			s.Others = append(s.Others, g)
		}
	}
	s.Evidence = inv.buildEvidence(s)
	return s
}

// copyGroups returns copies of the groups of owner, each with its pods.
func (st *store) copyGroups(t *table[*model.PodGroup], owner types.UID) (groups model.PodGroups) {
	for _, stored := range t.listGroup(string(owner)) {
		g := *stored
		g.Pods = st.pods.listGroup(string(g.UID))
		groups = append(groups, &g)
	}
	return groups
}

func (st *store) listCreateFailures(creator types.UID) model.EventList {
	return model.EventList(st.events.listGroup(string(creator))).WithReasons(model.EventFailedCreate)
}

func (st *store) buildEvidence(s *model.Snapshot) model.Evidence {
	namespace := s.Workload.Namespace
	e := model.Evidence{
		Events: map[types.UID][]*model.Event{}, Claims: map[string]*model.Claim{},
		Quotas: st.quotas.listGroup(namespace), LimitRanges: st.limitRanges.listGroup(namespace), PodSecurity: st.getNamespace(namespace).PodSecurity,
		Cluster: st.cluster(), Unread: st.unread,
	}
	addEvents := func(involved types.UID) {
		if events := st.events.listGroup(string(involved)); events != nil {
			e.Events[involved] = events
		}
	}
	addEvents(s.Workload.UID)
	for _, g := range s.AllGroups() {
		addEvents(g.UID)
		for _, pod := range g.Pods {
			addEvents(pod.UID)
			for _, name := range ptr.Deref(pod.Pending, model.Pending{}).Claims {
				if claim := st.claims.get(namespace, name); claim != nil {
					e.Claims[name] = claim
					addEvents(claim.UID)
				}
			}
		}
	}
	return e
}

// Namespace returns the zero value for a Namespace that is missing or has no relevant metadata.
func (inv *Inventory) Namespace(name string) model.Namespace {
	inv.mu.RLock()
	defer inv.mu.RUnlock()
	return inv.getNamespace(name)
}

func (st *store) getNamespace(name string) model.Namespace {
	return ptr.Deref(st.namespaces.get("", name), model.Namespace{})
}
