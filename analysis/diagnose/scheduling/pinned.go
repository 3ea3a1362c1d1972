package scheduling

import "github.com/rollout-guard/rollout-guard/analysis/model"

// The remedies for a pod that is pinned to one node.
const (
	RemedyAvoidSmallNodes  = "Lower the request, or keep the pods off such nodes with a node affinity."
	RemedyFreeNodeCapacity = "Make room there, or give these pods a PriorityClass that preempts."
)

// computePodNodeFit checks a pinned pod against its node only, and uncached: there can be one such pod per node.
func computePodNodeFit(p *model.Pending, cluster *model.Cluster) *nodeFit {
	if node := cluster.Node(p.PinnedNode); node != nil {
		return classifyNodes(p.Requirements, []*model.Node{node}).summarize()
	}
	return computeNodeFit(p.Requirements.WithoutResources(ListDeviceClassResources(p, cluster)), cluster)
}

// applyPinnedNode restricts f to pod and its node. Capacity on other nodes does not help it.
func applyPinnedNode(f *model.Fault, pod *model.Pod) {
	f.Pod, f.InsufficientCapacity = pod, false
	f.Description += " (on " + pod.Pending.PinnedNode + ", its only node)"
	switch {
	case f.Cause == InsufficientResources && f.Outlook == model.Hopeless:
		f.Remedy = RemedyAvoidSmallNodes
	case f.Cause == InsufficientResources, f.Cause == TooManyPods:
		f.Remedy = RemedyFreeNodeCapacity
	}
}
