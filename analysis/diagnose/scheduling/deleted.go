package scheduling

import (
	"slices"
	"time"

	"github.com/rollout-guard/rollout-guard/analysis/fit"
	"github.com/rollout-guard/rollout-guard/analysis/model"
)

// applyDeletedNodes makes f hopeful for model.NodeRecoveryWindow if a node that could hold pods was deleted.
func applyDeletedNodes(f *model.Fault, pods []*model.Pod, scheduled []model.ScheduledPod, evidence *model.Evidence, clock *model.Clock) {
	cluster, requirements := evidence.Cluster, pods[0].Pending.Requirements
	var nodeName string
	var deletedAt time.Time
	for _, node := range cluster.DeletedNodes {
		if requirements.Check(node.Node)&^fit.Unavailable == 0 && node.ReadyChanged.After(deletedAt) {
			nodeName, deletedAt = node.Name, node.ReadyChanged
		}
	}
	// After a restart DeletedNodes is empty. The replacement pod's creation then dates the deletion.
	created := slices.MaxFunc(pods, func(a, b *model.Pod) int { return a.Created.Compare(b.Created) }).Created
	for _, earlier := range scheduled {
		// Taints do not count: the node had a pod of this revision, and may have been tainted for its shutdown.
		isMisfit := func(node *model.Node) bool {
			return node.Name == earlier.Node && requirements.Check(node.Node).Has(fit.Selector|fit.Size)
		}
		isDeleted := !evidence.Unread.Has(model.Nodes) && cluster.Node(earlier.Node) == nil
		if isDeleted && earlier.At.Before(created) && created.After(deletedAt) && !slices.ContainsFunc(cluster.DeletedNodes, isMisfit) {
			nodeName, deletedAt = earlier.Node, created
		}
	}
	if nodeName != "" {
		f.MarkHopefulUntil(deletedAt.Add(model.NodeRecoveryWindow), "node "+nodeName+" was deleted and may soon be replaced", clock)
	}
}

// dropEarlierAttempts removes the pods that were scheduled before the newest of peers was created.
// After a rollback those belong to the revision's earlier use, and no pending pod replaces them.
func dropEarlierAttempts(scheduled []model.ScheduledPod, peers model.PodGroups) []model.ScheduledPod {
	return model.Filter(scheduled, func(pod model.ScheduledPod) bool {
		return !slices.ContainsFunc(peers, func(g *model.PodGroup) bool { return g.Created.After(pod.At) })
	})
}
