package page

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	g "maragu.dev/gomponents"
	h "maragu.dev/gomponents/html"

	"github.com/rollout-guard/rollout-guard/analysis"
)

// maxCards bounds the cost of one response, since each card checks a pod against every node. Further workloads get a table row.
const maxCards = 24

// States are the values of Verdict.Headline, in descending urgency.
var States = []string{string(analysis.Stalled), string(analysis.Waiting), "aborted", string(analysis.Unknown), string(analysis.OK)}

// sortByUrgency sorts by state, then by descending AbortedAt, then by ascending StallsAt with the zero time last.
func sortByUrgency(verdicts []analysis.Verdict) {
	slices.SortFunc(verdicts, func(a, b analysis.Verdict) int {
		stallOrder := a.StallsAt.Compare(b.StallsAt)
		if a.StallsAt.IsZero() || b.StallsAt.IsZero() {
			stallOrder = -stallOrder
		}
		return cmp.Or(slices.Index(States, a.Headline())-slices.Index(States, b.Headline()), b.AbortedAt.Compare(a.AbortedAt), stallOrder,
			cmp.Compare(a.Namespace, b.Namespace), cmp.Compare(a.Name, b.Name), cmp.Compare(a.Kind, b.Kind))
	})
}

func countByState(verdicts []analysis.Verdict) map[string]int {
	counts := map[string]int{}
	for _, v := range verdicts {
		counts[v.Headline()]++
	}
	return counts
}

func (v view) renderOverview(verdicts []analysis.Verdict) g.Node {
	counts := countByState(verdicts)
	renderFilter := func(state string) g.Node {
		target := v.Query
		if target.State = state; v.State == state {
			target.State = ""
		}
		return g.If(counts[state] > 0 || v.State == state,
			renderLink(target, keyAttr(state), h.Class("badge "+state), ariaCurrentAttr(v.State == state), g.Textf("%d %s", counts[state], state)))
	}
	var cards, rows g.Group
	for _, verdict := range verdicts {
		switch {
		case v.State != "" && v.State != verdict.Headline():
		case (verdict.Cause != "" || verdict.IsAborted()) && len(cards) < maxCards:
			cards = append(cards, v.renderCard(verdict))
		default:
			rows = append(rows, v.renderRow(verdict))
		}
	}
	return g.Group{
		h.P(h.Class("tallies"), g.Map(States, renderFilter)), cards,
		g.If(len(rows) > 0, renderTable("workloads", []string{"Status", "Workload", "Kind", "Ready", "Notes"}, rows)),
		g.If(len(cards)+len(rows) == 0, renderNotice("No workloads match.")),
	}
}

func renderTable(class string, columns []string, rows g.Group) g.Node {
	return h.Table(keyAttr(class), h.Class("rows "+class),
		h.THead(h.Tr(g.Map(columns, func(name string) g.Node { return h.Th(g.Text(name)) }))), h.TBody(rows))
}

func (v view) renderRow(verdict analysis.Verdict) g.Node {
	ready, notes := "", cmp.Or(string(verdict.Cause), verdict.Message)
	if verdict.IsAborted() {
		notes = verdict.DescribeAbort(v.now)
	} else if verdict.Pods != nil {
		ready = fmt.Sprintf("%d/%d", verdict.Pods.Ready, verdict.Pods.Desired)
	}
	return h.Tr(keyAttr(verdict.String()), h.Td(renderBadge(verdict.Headline())), h.Td(renderWorkloadLink(verdict.Ref)), h.Td(g.Text(string(verdict.Kind))), h.Td(g.Text(ready)),
		h.Td(renderInlineCode(strings.TrimSpace(notes+" "+strings.Join(verdict.Warnings, " ")))))
}
