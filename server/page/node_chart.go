package page

import (
	"slices"

	g "maragu.dev/gomponents"
	h "maragu.dev/gomponents/html"

	"github.com/rollout-guard/rollout-guard/analysis"
	"github.com/rollout-guard/rollout-guard/analysis/diagnose/scheduling"
	"github.com/rollout-guard/rollout-guard/analysis/explain"
	"github.com/rollout-guard/rollout-guard/analysis/fit"
	"github.com/rollout-guard/rollout-guard/analysis/model"
)

const (
	maxChartRows  = 8
	maxChartCells = 48
)

// contentionCauses are the causes that depend on the other pods on a node.
var contentionCauses = []model.Cause{scheduling.InsufficientResources, scheduling.TooManyPods, scheduling.HostPort}

// renderNodeChart shows which nodes reject the first unscheduled pod, if any. The service does not
// cache other workloads' pods, so it applies only the filters that need just the pod and the node.
func renderNodeChart(s *model.Snapshot, v analysis.Verdict) g.Node {
	if s == nil || len(s.Cluster.Nodes) == 0 || len(v.Group(s).Unscheduled()) == 0 {
		return nil
	}
	requirements := v.Group(s).Unscheduled()[0].Pending.Requirements
	feasibleText := "selector, taints and size allow it; `rollout-guard explain` shows what does not"
	if slices.Contains(contentionCauses, v.Cause) {
		feasibleText = "would hold it if empty; `rollout-guard explain` shows what is in the way"
	}
	var rows g.Group
	nodes, omittedCount := len(s.Cluster.Nodes), 0
	for _, group := range explain.GroupNodes(fit.NewEmptySimulation(requirements), explain.ListNodes(s.Cluster)) {
		if len(rows) == maxChartRows {
			omittedCount += group.Count
			continue
		}
		reasons := g.Map(group.Reasons, func(reason explain.Reason) g.Node { return h.Span(h.Class("reason"), g.Text(reason.Text)) })
		cells := max(1, group.Count*min(nodes, maxChartCells)/nodes)
		rows = append(rows, h.Div(g.If(group.IsFeasible(), h.Class("open")),
			h.Span(h.Class("count"), g.Textf("%d", group.Count)),
			h.Span(h.Class("cells"), h.Aria("hidden", "true"), slices.Repeat(g.Group{h.I()}, cells)),
			h.Span(h.Class("reasons"), reasons, g.If(group.IsFeasible(), renderInlineCode(feasibleText))),
			h.Span(h.Class("names"), g.Text(group.Label()))))
	}
	return renderField("Nodes", h.Class("picture"), rows, g.If(omittedCount > 0, h.Small(g.Textf("%d more, further away", omittedCount))))
}
