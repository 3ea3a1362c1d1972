package inventory

import (
	"slices"
	"sync"
	"time"

	"github.com/rollout-guard/rollout-guard/analysis/model"
)

// maxDeletedNodes bounds Cluster.DeletedNodes.
const maxDeletedNodes = 1000

// Cluster returns the current nodes and autoscalers.
func (inv *Inventory) Cluster() *model.Cluster {
	inv.mu.RLock()
	defer inv.mu.RUnlock()
	return inv.cluster()
}

func (st *store) resetCluster() {
	st.cluster = sync.OnceValue(func() *model.Cluster {
		var status *model.AutoscalerStatus
		for _, r := range st.autoscalerStatus.rows {
			if status == nil || r.value.ScalingUp {
				status = r.value
			}
		}
		nodes := st.nodes.listGroup("")
		// Unread nodes can be stale. Their rows are kept so that the next list reveals deletions.
		if st.unread.Has(model.Nodes) {
			nodes = model.Filter(nodes, isDeleted)
		}
		return model.NewCluster(nodes, st.nodePools.listGroup(""), status)
	})
}

func isDeleted(node *model.Node) bool { return node.Deleted }

// TrackDeletedNodes makes Remove and Replace move nodes to Cluster.DeletedNodes. It must be called before inv is filled.
func (inv *Inventory) TrackDeletedNodes(now func() time.Time) {
	inv.nodes.tombstone = func(node *model.Node) *model.Node { return node.AsDeleted(now()) }
}

// PruneDeletedNodes drops the nodes deleted before model.NodeRecoveryWindow, and the oldest beyond maxDeletedNodes.
func (inv *Inventory) PruneDeletedNodes(now time.Time) {
	inv.update(func(notify func(Change)) {
		deleted := model.Filter(inv.nodes.listGroup(""), isDeleted)
		for _, node := range deleted[len(selectRecentlyDeleted(deleted, now)):] {
			inv.nodes.rows[key{Name: node.Name}].remove(notify)
		}
	})
}

// selectRecentlyDeleted sorts deleted in place, newest first, and returns the prefix to retain.
func selectRecentlyDeleted(deleted []*model.Node, now time.Time) []*model.Node {
	slices.SortFunc(deleted, func(a, b *model.Node) int { return b.ReadyChanged.Compare(a.ReadyChanged) })
	recent := model.Filter(deleted, func(node *model.Node) bool { return now.Sub(node.ReadyChanged) < model.NodeRecoveryWindow })
	return recent[:min(len(recent), maxDeletedNodes)]
}

// MergeCluster returns Cluster for a list that started at listedAt. The nodes of cached that the list lacks are in
// DeletedNodes. If nothing has changed it returns cached, which keeps its NodeFits.
func (inv *Inventory) MergeCluster(cached *model.Cluster, listedAt time.Time) *model.Cluster {
	listed := inv.Cluster()
	if listed.Equals(cached) {
		return cached
	}
	deleted := model.Filter(cached.DeletedNodes, func(node *model.Node) bool { return listed.Node(node.Name) == nil })
	if !inv.Unread().Has(model.Nodes) {
		for _, node := range cached.Nodes {
			// cached can be newer than a shared list.
			if listed.Node(node.Name) == nil && node.Created.Before(listedAt.Truncate(time.Second)) {
				deleted = append(deleted, node.AsDeleted(listedAt))
			}
		}
	}
	if len(deleted) == 0 {
		return listed
	}
	return model.NewCluster(slices.Concat(listed.Nodes, selectRecentlyDeleted(deleted, listedAt)), listed.NodePools, listed.Status)
}
