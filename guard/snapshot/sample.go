package snapshot

import (
	"bytes"
	"cmp"
	"encoding/json/v2"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/rollout-guard/rollout-guard/analysis/diagnose/scheduling"
	"github.com/rollout-guard/rollout-guard/analysis/fit"
	"github.com/rollout-guard/rollout-guard/analysis/model"
	"github.com/rollout-guard/rollout-guard/guard/compact"
)

// nodeClass holds the node properties that affect a verdict.
type nodeClass struct {
	filters                           fit.Filters
	size, taints, provider            string
	down, deleted, annotated, managed bool
}

// sampleNodes returns the nodes that the pods of s use and, if a pod is unscheduled,
// the newest node of each nodeClass. It drops the labels that affect no verdict.
func sampleNodes(s *model.Snapshot) (nodes []runtime.Object) {
	usedNodes, requirements := collectPlacements(s)
	encoded, _ := json.Marshal(requirements, JSONOptions) // every field is encodable
	isReferenced := func(name string) bool { return bytes.Contains(encoded, []byte(strconv.Quote(name))) }

	sample := sets.New[*model.Node]()
	for _, r := range requirements {
		sample.Insert(findNewestPerClass(s.Cluster, *r)...)
	}
	for name := range usedNodes {
		sample.Insert(s.Cluster.Node(name))
	}
	sample.Insert(model.Filter(s.Cluster.DeletedNodes, func(n *model.Node) bool { return usedNodes.Has(n.Name) && s.Cluster.Node(n.Name) == nil })...)
	for i, n := range slices.SortedFunc(maps.Keys(sample.Delete(nil)), func(a, b *model.Node) int { return cmp.Compare(a.Name, b.Name) }) {
		node := compact.ExpandNode(n)
		maps.DeleteFunc(node.Labels, func(key, _ string) bool { return !isReferenced(key) && !scheduling.IsDiagnosticLabel(key) })
		if !usedNodes.Has(n.Name) && !isReferenced(n.Name) {
			node.Name = fmt.Sprint("sample-", i)
		}
		// For a node that no pod selects, only the label keys affect the verdict.
		if !usedNodes.Has(n.Name) && !slices.ContainsFunc(requirements, func(r *fit.Requirements) bool { return !r.Check(n.Node).Has(fit.Selector) }) {
			anonymizeNode(node, isReferenced)
		}
		nodes = append(nodes, node)
	}
	return nodes
}

// collectPlacements returns the nodes that pods are or were bound or pinned to, and the requirements of each group's unscheduled pods.
func collectPlacements(s *model.Snapshot) (usedNodes sets.Set[string], requirements []*fit.Requirements) {
	usedNodes = sets.New[string]()
	for _, pod := range cmp.Or(s.WorkloadDetails, &model.WorkloadDetails{}).ScheduledPods {
		usedNodes.Insert(pod.Node)
	}
	for _, g := range s.AllGroups() {
		for _, pod := range g.Pods {
			if usedNodes.Insert(pod.Node); pod.Pending != nil {
				usedNodes.Insert(pod.Pending.PinnedNode)
			}
		}
		if unscheduled := g.Unscheduled(); len(unscheduled) > 0 {
			requirements = append(requirements, unscheduled[0].Pending.Requirements)
		}
	}
	return usedNodes, requirements
}

// anonymizeNode drops the taints of node, and replaces the label values that no pod references.
func anonymizeNode(node *corev1.Node, isReferenced func(string) bool) {
	node.Spec.Taints = nil
	for key, value := range node.Labels {
		if !isReferenced(value) && value != "auto" {
			node.Labels[key] = "other"
		}
	}
}

// findNewestPerClass caches its result for requirements that differ only in Requests, which is common when many workloads stall.
func findNewestPerClass(cluster *model.Cluster, r fit.Requirements) []*model.Node {
	r.Requests = nil
	placement, _ := json.Marshal(r, JSONOptions) // every field is encodable
	type sampleKey string
	if known, found := cluster.NodeFits.Get(sampleKey(placement)); found {
		return known.([]*model.Node)
	}
	newest := map[nodeClass]*model.Node{}
	for _, n := range slices.Concat(cluster.Nodes, cluster.DeletedNodes) {
		if class := classifyNode(n, &r); newest[class] == nil || getLastChange(n).After(getLastChange(newest[class])) {
			newest[class] = n
		}
	}
	sample := slices.Collect(maps.Values(newest))
	cluster.NodeFits.Add(sampleKey(placement), sample)
	return sample
}

func getLastChange(n *model.Node) time.Time { return model.Latest(n.Created, n.ReadyChanged) }

func classifyNode(n *model.Node, r *fit.Requirements) nodeClass {
	class := nodeClass{filters: r.Check(n.Node), provider: n.Provider, down: n.Down, deleted: n.Deleted, annotated: n.IsClusterAutoscalerManaged(), managed: n.IsKarpenterManaged()}
	if class.filters.Has(fit.Selector) {
		return nodeClass{filters: fit.Selector, deleted: n.Deleted, provider: n.Provider, annotated: class.annotated, managed: class.managed}
	}
	for _, amount := range n.Allocatable {
		class.size += amount.String() // String rounds; nodes of one type differ by a few pages of memory
	}
	for _, taint := range n.Spec.Taints {
		class.taints += taint.Key + " "
	}
	return class
}
