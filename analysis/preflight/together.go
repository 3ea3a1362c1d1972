package preflight

import (
	"fmt"
	"math/big"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/rollout-guard/rollout-guard/analysis/fit"
	"github.com/rollout-guard/rollout-guard/analysis/model"
	"github.com/rollout-guard/rollout-guard/analysis/safetext"
)

// plan holds the resources that a release uses once it is applied.
type plan struct {
	*Release
	replicas int
	// newUsage and oldUsage are the quota usage of its new and old pods.
	newUsage, oldUsage quotaUsage
	// nodes has bit i set if State.Nodes[i], when empty, can hold one of its pods.
	nodes    *big.Int
	requests fit.Resources
}

// isLongRunning is false for Jobs and CronJobs, whose pods never compete for capacity with certainty.
func (p plan) isLongRunning() bool { return p.Strategy.Type != ToCompletion }

func (p plan) usesNodeSubsetOf(other plan) bool {
	return new(big.Int).AndNot(p.nodes, other.nodes).Sign() == 0
}

func (c *check) buildPlan() plan {
	requirements := fit.NewRequirements(c.Pod)
	p := plan{c.Release, c.replicas, computeUsage(c.replicas, c.Pod), computeUsage(1, c.OldPods...), new(big.Int), requirements.Requests}
	for i, node := range c.State.Nodes {
		if isFeasibleAfterRecovery(requirements.Check(node)) {
			p.nodes.SetBit(p.nodes, i, 1)
		}
	}
	return p
}

// recordPlan adds the release to Input.planned, unless it has an error of its own.
func (c *check) recordPlan() {
	fails := !c.isIdle() && slices.ContainsFunc(c.report.Problems, func(p Problem) bool { return p.Severity == Error })
	if c.replicas == 0 || c.Scheduled || fails {
		return
	}
	if c.input.planned = append(c.input.planned, c.buildPlan()); c.isIdle() {
		return
	}
	for _, pod := range c.OldPods {
		c.input.replaced.Insert(types.NamespacedName{Namespace: pod.Namespace, Name: pod.Name})
	}
	simulation := fit.NewSimulation(c.Pod, c.buildPlannedState())
	simulation.OnePerNode = c.PerNode
	simulation.PlaceReplicas(c.replicas, isFeasible)
	simulation.AddPlaced(c.input.placed)
}

// buildPlannedState returns the cluster state after the planned releases have replaced their old pods.
func (c *check) buildPlannedState() *fit.ClusterState {
	return c.State.WithoutPods(func(other *fit.PlacedPod) bool {
		return c.input.replaced.Has(types.NamespacedName{Namespace: other.Namespace, Name: other.Name})
	}).WithPods(c.input.placed)
}

// findCombinedShortage describes a resource that the release's nodes lack under any bin packing.
// It counts the planned releases that can use no other nodes.
func (c *check) findCombinedShortage() (description string) {
	own := c.buildPlan()
	competitors := model.Filter(c.input.planned, func(p plan) bool { return p.isLongRunning() && p.usesNodeSubsetOf(own) })
	if len(competitors) == 0 {
		return ""
	}
	all := append(slices.Clone(competitors), own)
	for _, desired := range own.requests {
		// A unit of 1 compares totals. A unit equal to a request counts the pods of at least that size.
		units := sets.New[int64](1)
		for _, p := range all {
			units.Insert(p.requests.Get(desired.Name).Value)
		}
		for unit := range units.Delete(0) {
			if unit > desired.Value {
				continue
			}
			var available int64
			for i, node := range c.State.Nodes {
				if own.nodes.Bit(i) == 1 {
					available += node.Allocatable.Get(desired.Name).Value / unit
				}
			}
			for _, p := range all {
				available -= int64(p.replicas) * (p.requests.Get(desired.Name).Value / unit)
			}
			if available < 0 {
				return fmt.Sprintf("its pods and those of %s need more %s than their nodes can hold", formatPlanNames(competitors), desired.Name)
			}
		}
	}
	return ""
}

// sumPlannedUsage returns the quota usage of the new and old pods of the namespace's planned releases.
func (c *check) sumPlannedUsage(certain bool) (newUsage, oldUsage quotaUsage, plans []plan) {
	newUsage, oldUsage = quotaUsage{}, quotaUsage{}
	for _, p := range c.input.planned {
		if p.Namespace == c.Namespace && (p.isLongRunning() || !certain) {
			newUsage.addAll(p.newUsage, 1)
			oldUsage.addAll(p.oldUsage, 1)
			plans = append(plans, p)
		}
	}
	return newUsage, oldUsage, plans
}

func formatPlanNames(plans []plan) string {
	var names []string
	for _, p := range plans {
		names = append(names, strings.ToLower(string(p.Kind))+"/"+p.Name)
	}
	return safetext.JoinList(names, "and")
}
