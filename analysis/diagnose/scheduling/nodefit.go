package scheduling

import (
	"encoding/json/jsontext"
	"encoding/json/v2"
	"slices"
	"time"

	"github.com/rollout-guard/rollout-guard/analysis/fit"
	"github.com/rollout-guard/rollout-guard/analysis/model"
)

// nodeFit summarizes the nodes for one set of requirements. The cause is whatever blocks the nodes that the pod
// selects; the largest count in the scheduler's message is usually for other nodes.
type nodeFit struct {
	requirements *fit.Requirements
	// The numbers of selected nodes that could hold the pod if empty, that could if available, and that are available but too small.
	feasibleCount, unavailableCount, undersizedAvailableCount int

	// infeasibleFault is set if feasibleCount is 0.
	infeasibleFault model.Fault
	// unavailableSince is the latest time at which a node became unavailable; zero if that is unknown for any of them.
	unavailableSince time.Time
	// lastNodeReady is the latest time at which a node that is, or may become, large enough turned ready.
	lastNodeReady         time.Time
	newestFeasibleCreated time.Time
	// newestDeviceNodeCreated is the creation time of the newest node that may still register the pod's devices.
	newestDeviceNodeCreated time.Time
}

// computeNodeFit caches its result in cluster, so the nodes are checked once per set of requirements.
func computeNodeFit(requirements *fit.Requirements, cluster *model.Cluster) *nodeFit {
	key, _ := json.Marshal(requirements, json.Deterministic(true), jsontext.AllowInvalidUTF8(true)) // cannot fail
	if known, found := cluster.NodeFits.Get(string(key)); found {
		return known.(*nodeFit)
	}
	nodes := classifyNodes(requirements, cluster.Nodes).summarize()
	cluster.NodeFits.Add(string(key), nodes)
	return nodes
}

// candidates are the nodes that a pod selects, grouped by the first filter that rejects it.
type candidates struct {
	requirements                               *fit.Requirements
	all                                        []*model.Node
	tainted, undersized, unavailable, feasible []*model.Node
	undersizedAvailableCount                   int
}

func classifyNodes(requirements *fit.Requirements, nodes []*model.Node) *candidates {
	n := &candidates{requirements: requirements, all: nodes}
	for _, node := range nodes {
		switch filters := requirements.Check(node.Node); {
		case filters.Has(fit.Selector):
		case filters.Has(fit.Taint):
			n.tainted = append(n.tainted, node)
		case filters == fit.Size:
			n.undersized, n.undersizedAvailableCount = append(n.undersized, node), n.undersizedAvailableCount+1
		case filters.Has(fit.Size) && !n.lacksOnlyUnregisteredResources(node):
			n.undersized = append(n.undersized, node)
		case filters.Has(fit.Unavailable):
			n.unavailable = append(n.unavailable, node)
		default:
			n.feasible = append(n.feasible, node)
		}
	}
	return n
}

func (n *candidates) summarize() *nodeFit {
	s := &nodeFit{requirements: n.requirements, feasibleCount: len(n.feasible), unavailableCount: len(n.unavailable), undersizedAvailableCount: n.undersizedAvailableCount, unavailableSince: n.findUnavailableSince()}
	if s.feasibleCount == 0 {
		s.infeasibleFault = n.newInfeasibleFault()
	}
	for _, node := range slices.Concat(n.feasible, model.Filter(n.undersized, n.lacksOnlyUnregisteredResources)) {
		s.lastNodeReady = model.Latest(s.lastNodeReady, node.Created, node.ReadyChanged)
	}
	for _, node := range n.feasible {
		s.newestFeasibleCreated = model.Latest(s.newestFeasibleCreated, node.Created)
	}
	for _, node := range model.Filter(n.undersized, n.mayRegisterDevices) {
		s.newestDeviceNodeCreated = model.Latest(s.newestDeviceNodeCreated, node.Created)
	}
	return s
}

// lacksOnlyUnregisteredResources reports whether node has none at all of each resource that it is
// short of. A GPU appears only once its device plugin is up.
func (n *candidates) lacksOnlyUnregisteredResources(node *model.Node) bool {
	return !slices.ContainsFunc(n.requirements.Requests, func(request fit.Amount) bool {
		return !node.Allocatable.Satisfies(request) && node.Allocatable.Get(request.Name).Value > 0
	})
}

func (n *candidates) findUnavailableSince() (since time.Time) {
	for _, node := range n.unavailable {
		var known time.Time
		if node.Down {
			known = model.Latest(node.Created, node.ReadyChanged)
		}
		for taint := range n.requirements.UntoleratedTaints(node.Node) {
			if taint.TimeAdded != nil {
				known = model.Latest(known, taint.TimeAdded.Time)
			}
		}
		if known.IsZero() {
			return time.Time{}
		}
		since = model.Latest(since, known)
	}
	return since
}

// isFeasible reports whether node could hold the pod if it were empty.
func (s *nodeFit) isFeasible(node *model.Node) bool {
	return node != nil && s.requirements.Check(node.Node) == 0
}

// isOnlyUndersizedNodes reports whether the nodes that are too small account for the shortage r, so that another reason blocks the larger nodes.
func (s *nodeFit) isOnlyUndersizedNodes(r reason) bool {
	return r.cause == InsufficientResources && r.nodeCount <= s.undersizedAvailableCount
}

// hasNewFeasibleNode reports whether more nodes are feasible than at the time of r, so that the pod waits only for the scheduler's retry.
func (s *nodeFit) hasNewFeasibleNode(r refusal) bool {
	triedNodes := !r.hasReason(func(r reason) bool { return r.nodeCount == 0 })
	return triedNodes && s.feasibleCount > 0 && s.feasibleCount+s.undersizedAvailableCount > r.countFeasibleNodes()
}
