package model

import (
	"cmp"
	"reflect"
	"slices"
	"time"

	"k8s.io/utils/lru"

	"github.com/rollout-guard/rollout-guard/analysis/fit"
)

// Cluster is the state of the nodes and autoscalers. All snapshots share it.
type Cluster struct {
	Nodes     []*Node // by name
	NodePools []*NodePool
	// DeletedNodes holds the last state of the nodes that were deleted within NodeRecoveryWindow,
	// with Down set and ReadyChanged at the time of deletion.
	DeletedNodes []*Node
	// Status is Cluster Autoscaler's, if it publishes one.
	Status *AutoscalerStatus

	// HasKarpenter and HasClusterAutoscaler are set if any object shows that autoscaler.
	HasKarpenter, HasClusterAutoscaler bool
	InCloud                            bool
	// NodeFits caches the result of the node filters, keyed by pod requirements.
	NodeFits *lru.Cache
}

// NodeRecoveryWindow is how long a node that went unready or was deleted is expected to return or be replaced.
const NodeRecoveryWindow = 10 * time.Minute

// maxNodeFits exceeds the expected number of distinct requirements among pending pods.
const maxNodeFits = 2048

// Node is a compact node.
type Node struct {
	fit.Node
	Created time.Time
	// Down is set if its Ready condition is false or unknown.
	Down         bool
	ReadyChanged time.Time
	// Provider is the scheme of its providerID.
	Provider string
	// HasAutoscalerAnnotation is set if the node has an annotation of Cluster Autoscaler.
	HasAutoscalerAnnotation bool
	// Deleted is set for an element of Cluster.DeletedNodes.
	Deleted bool
}

// NodePool is a Karpenter NodePool.
type NodePool struct {
	Name    string
	Created time.Time
	Ready   bool
}

// AutoscalerStatus is Cluster Autoscaler's status ConfigMap.
type AutoscalerStatus struct {
	// ScalingUp is set while any node group is scaling up, for any pod.
	ScalingUp bool
}

// NewCluster sorts its arguments and computes the properties that do not depend on a workload.
// Nodes with Deleted set go to DeletedNodes.
func NewCluster(nodes []*Node, pools []*NodePool, status *AutoscalerStatus) *Cluster {
	nodes = slices.SortedFunc(slices.Values(nodes), func(a, b *Node) int { return cmp.Compare(a.Name, b.Name) })
	deleted := Filter(nodes, func(n *Node) bool { return n.Deleted })
	nodes = slices.DeleteFunc(nodes, func(n *Node) bool { return n.Deleted })
	return &Cluster{
		Nodes: nodes, DeletedNodes: deleted,
		NodePools: slices.SortedFunc(slices.Values(pools), func(a, b *NodePool) int { return cmp.Compare(a.Name, b.Name) }),
		Status:    status,
		NodeFits:  lru.New(maxNodeFits),
		InCloud:   slices.ContainsFunc(nodes, (*Node).isInCloud),

		HasKarpenter:         len(pools) > 0 || slices.ContainsFunc(nodes, (*Node).IsKarpenterManaged),
		HasClusterAutoscaler: status != nil || slices.ContainsFunc(nodes, (*Node).IsClusterAutoscalerManaged),
	}
}

// Equals reports whether c and other have pointer-identical Nodes, and equal NodePools and Status.
func (c *Cluster) Equals(other *Cluster) bool {
	return slices.Equal(c.Nodes, other.Nodes) && reflect.DeepEqual(c.NodePools, other.NodePools) && reflect.DeepEqual(c.Status, other.Status)
}

// AsDeleted returns a copy of n for Cluster.DeletedNodes.
func (n *Node) AsDeleted(deletedAt time.Time) *Node {
	deleted := *n
	deleted.Deleted, deleted.Down, deleted.ReadyChanged = true, true, deletedAt.Truncate(time.Second)
	return &deleted
}

// Node returns the node called name, or nil.
func (c *Cluster) Node(name string) *Node {
	i, found := slices.BinarySearchFunc(c.Nodes, name, func(n *Node, name string) int { return cmp.Compare(n.Name, name) })
	if !found {
		return nil
	}
	return c.Nodes[i]
}

func (n *Node) isInCloud() bool {
	return !slices.Contains([]string{"", "kwok", "kind", "k3s"}, n.Provider)
}

const (
	nodePoolLabel    = "karpenter.sh/nodepool"
	provisionerLabel = "karpenter.sh/provisioner-name"
	computeTypeLabel = "eks.amazonaws.com/compute-type"
)

// IsKarpenterLabel reports whether key can identify a node that Karpenter provisioned.
func IsKarpenterLabel(key string) bool {
	return key == nodePoolLabel || key == provisionerLabel || key == computeTypeLabel
}

// IsKarpenterManaged reports whether Karpenter provisioned n.
func (n *Node) IsKarpenterManaged() bool {
	return n.Labels[nodePoolLabel] != "" || n.Labels[provisionerLabel] != "" || n.Labels[computeTypeLabel] == "auto"
}

// IsClusterAutoscalerManaged reports whether n has a taint or annotation of Cluster Autoscaler.
func (n *Node) IsClusterAutoscalerManaged() bool {
	for _, taint := range n.Spec.Taints {
		if taint.Key == "ToBeDeletedByClusterAutoscaler" || taint.Key == "DeletionCandidateOfClusterAutoscaler" {
			return true
		}
	}
	return n.HasAutoscalerAnnotation
}
