package explain

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/rollout-guard/rollout-guard/analysis/diagnose/scheduling"
	"github.com/rollout-guard/rollout-guard/analysis/fit"
	"github.com/rollout-guard/rollout-guard/analysis/model"
	"github.com/rollout-guard/rollout-guard/analysis/safetext"
)

// Group is a set of nodes that reject a pod for the same reasons.
type Group struct {
	Count int `json:"count"`
	// Names has the first maxNames nodes.
	Names   []string `json:"names"`
	Reasons []Reason `json:"reasons"`

	members []rankedNode // sorted by compareByCost
}

// Reason describes one filter's rejection of a Group.
type Reason struct {
	Cause model.Cause `json:"cause"`
	Text  string      `json:"text"`
}

// IsFeasible reports whether no filter rejects the pod on the group's nodes.
func (g Group) IsFeasible() bool { return len(g.Reasons) == 0 }

// Label returns the first two node names and the count of the others.
func (g Group) Label() string { return joinNames(g.Names[:min(len(g.Names), 2)], g.Count) }

// rankedNode is a node with the cost of the changes after which the pod fits it.
type rankedNode struct {
	fit.Node
	rejections []fit.Rejection
	cost       int
	// shortfall is the sum, over all requests, of the fraction that is not available.
	shortfall float64
}

func compareByCost(a, b rankedNode) int {
	return cmp.Or(cmp.Compare(a.cost, b.cost), cmp.Compare(a.shortfall, b.shortfall), cmp.Compare(a.Name, b.Name))
}

const (
	maxNames = 3
	// unselectedCost applies to a node that the pod does not select, and infeasibleCost to one that no change to the pod makes feasible.
	unselectedCost = 1 << 8
	infeasibleCost = 1 << 16
)

// rejectionCost is higher for a rejection that is more likely to be intended.
func rejectionCost(rejection fit.Rejection) int {
	switch {
	case rejection.Filter == fit.VolumeZone, rejection.Filter == fit.Size && rejection.Available.Value == 0:
		return infeasibleCost
	case rejection.Filter == fit.Selector:
		return unselectedCost
	case rejection.Filter == fit.Taint:
		return 4
	case rejection.Filter.Has(fit.Size | fit.Unavailable):
		return 3
	default:
		return 2
	}
}

func rankNode(simulation *fit.Simulation, node fit.Node) rankedNode {
	r := rankedNode{Node: node, rejections: simulation.FindRejections(node)}
	for _, rejection := range r.rejections {
		r.cost += rejectionCost(rejection)
		if rejection.Filter.Has(fit.Size | fit.InsufficientCapacity) {
			r.shortfall += 1 - float64(rejection.Available.Value)/float64(simulation.Requests.Get(corev1.ResourceName(rejection.Key)).Value)
		}
	}
	return r
}

// GroupNodes groups nodes by their rejections, in ascending order of cost.
func GroupNodes(simulation *fit.Simulation, nodes []fit.Node) (groups []Group) {
	indexByKey := map[string]int{}
	var key []byte
	for _, node := range nodes {
		r := rankNode(simulation, node)
		key = key[:0]
		for _, rejection := range r.rejections {
			key = append(append(append(key, byte(rejection.Filter), byte(rejection.Filter>>8)), rejection.Rule...), rejection.Key...) //nolint:gosec // both bytes are kept
			if rejectionCost(rejection) == infeasibleCost {
				key = append(key, '!')
			}
		}
		index, seen := indexByKey[string(key)]
		if !seen {
			index, groups = len(groups), append(groups, Group{})
			indexByKey[string(key)] = index
		}
		groups[index].members = append(groups[index].members, r)
	}
	for i := range groups {
		groups[i].summarize(simulation)
	}
	slices.SortFunc(groups, func(a, b Group) int { return compareByCost(a.members[0], b.members[0]) })
	return groups
}

func (g *Group) summarize(simulation *fit.Simulation) {
	slices.SortFunc(g.members, compareByCost)
	g.Count, g.Reasons = len(g.members), []Reason{}
	for _, node := range g.members[:min(g.Count, maxNames)] {
		g.Names = append(g.Names, node.Name)
	}
	for i, rejection := range g.members[0].rejections {
		for _, node := range g.members {
			rejection.Available.Value = max(rejection.Available.Value, node.rejections[i].Available.Value)
		}
		g.Reasons = append(g.Reasons, Reason{scheduling.CauseForFilter(rejection.Filter), safetext.Sanitize(scheduling.FormatRejection(rejection, simulation.Requirements))})
	}
}

// selectNearest returns up to limit nodes that changes can make feasible, round-robin over groups so that their
// changes differ. It falls back to nodes that fail prefer, then to unselected nodes, only if there are no others.
func selectNearest(groups []Group, limit int, prefer func(rankedNode) bool) (picked []rankedNode) {
	for _, accept := range []func(rankedNode) bool{
		func(n rankedNode) bool { return n.cost < unselectedCost && prefer(n) },
		func(n rankedNode) bool { return n.cost < unselectedCost },
		func(n rankedNode) bool { return n.cost < infeasibleCost && prefer(n) },
		func(n rankedNode) bool { return n.cost < infeasibleCost },
	} {
		rounds := make([][]rankedNode, limit)
		for _, g := range groups {
			accepted := model.Filter(g.members, accept)
			for round, node := range accepted[:min(len(accepted), limit)] {
				rounds[round] = append(rounds[round], node)
			}
		}
		if picked = slices.Concat(rounds...); len(picked) > 0 {
			break
		}
	}
	picked = picked[:min(len(picked), limit)]
	slices.SortFunc(picked, compareByCost)
	return picked
}

// joinNames joins up to maxNames of names, and says how many of count are omitted.
func joinNames(names []string, count int) string {
	shown := names[:min(len(names), maxNames)]
	if count > len(shown) {
		return fmt.Sprintf("%s and %d more", strings.Join(shown, ", "), count-len(shown))
	}
	return strings.Join(shown, ", ")
}
