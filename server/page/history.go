package page

import (
	"strings"

	g "maragu.dev/gomponents"
	h "maragu.dev/gomponents/html"

	"github.com/rollout-guard/rollout-guard/analysis"
	"github.com/rollout-guard/rollout-guard/analysis/model"
	"github.com/rollout-guard/rollout-guard/analysis/safetext"
	"github.com/rollout-guard/rollout-guard/guard/apis/report"
	"github.com/rollout-guard/rollout-guard/guard/reports"
)

const maxHistoryRows = 200

// renderDetails renders the detail view of each workload that matches the query's name.
func (v view) renderDetails(verdicts []analysis.Verdict) g.Node {
	if len(verdicts) == 0 {
		return renderNotice("The guard sees no workload named " + v.Name + ". It may have been deleted, along with its reports.")
	}
	return g.Map(verdicts[:min(len(verdicts), maxCards)], func(verdict analysis.Verdict) g.Node {
		return h.Section(keyAttr(verdict.String()),
			h.P(h.Class("path"), renderLink(Query{}, g.Text("All")), g.Text(" › "), renderLink(Query{Namespace: verdict.Namespace}, g.Text(verdict.Namespace)),
				g.Text(" › "), h.B(g.Textf("%s %s", verdict.Kind, verdict.Name))),
			v.renderCard(verdict), h.H3(g.Text("Its stalls")), v.renderReports(verdict.Ref))
	})
}

func (v view) renderReports(ref model.Ref) g.Node {
	s := v.source.Snapshot(ref)
	if s == nil {
		return nil
	}
	all, err := v.listReports(ref.Namespace, reports.WorkloadSelector(s.Workload.UID))
	if err != nil || len(all) == 0 {
		return renderNoReports(err)
	}
	return g.Map(all, v.renderReport)
}

func renderNoReports(err error) g.Node {
	if err != nil {
		return renderNotice("The reports cannot be read: " + safetext.Sanitize(err.Error()))
	}
	return renderNotice("No stalls are on record.")
}

func formatOutcome(r *report.StallReport) string {
	return strings.ToLower(safetext.SanitizeShellWord(string(r.Status.Outcome)))
}

func (v view) renderReport(r *report.StallReport) g.Node {
	stall := r.Spec
	fields := g.Group{renderField("Cause", h.B(g.Text(stall.Cause)), renderInlineCode(": "+stall.Message)), renderTextField("Outcome", reports.FormatOutcome(r.Status, v.now))}
	if len(stall.Findings) > 0 {
		fields = append(fields, renderTextField("Fix", stall.Findings[0].Remedy), renderField("Evidence", h.Samp(g.Text(stall.Findings[0].Evidence))))
	}
	fields = append(fields, renderListField("Changed", stall.Changes))
	if o := stall.Output; o != nil {
		fields = append(fields,
			g.If(len(o.Log) > 0, renderField("Output", h.Small(g.Textf("%s in pod %s", o.Container, o.Pod)), h.Pre(g.Text(strings.Join(o.Log, "\n"))))),
			g.If(len(o.TerminationMessages) > 0, renderField("Ended with", h.Pre(g.Text(strings.Join(o.TerminationMessages, "\n"))))))
	}
	return h.Article(keyAttr(r.Name), h.Class("report "+formatOutcome(r)),
		h.H2(renderBadge(formatOutcome(r)), g.Textf("Revision %d", stall.Revision), h.Small(g.Text(r.Name)), h.Span(h.Class("clock"), g.Text("stalled at "+v.formatTime(stall.StalledAt.Time)))),
		h.Dl(fields))
}

func (v view) renderHistory() g.Node {
	all, err := v.listReports(v.Namespace, "")
	if all = model.Filter(all, func(r *report.StallReport) bool { return v.matches(reports.WorkloadRef(r)) }); len(all) == 0 {
		return renderNoReports(err)
	}
	rows := g.Map(all[:min(len(all), maxHistoryRows)], func(r *report.StallReport) g.Node {
		return h.Tr(keyAttr(r.Namespace+"/"+r.Name), h.Td(renderBadge(formatOutcome(r))), h.Td(renderWorkloadLink(reports.WorkloadRef(r))), h.Td(g.Text(v.formatTime(r.Spec.StalledAt.Time))),
			h.Td(h.B(g.Text(r.Spec.Cause)), renderInlineCode(": "+r.Spec.Message)))
	})
	return g.Group{
		renderTable("history", []string{"Outcome", "Workload", "Stalled at", "Cause"}, rows),
		g.If(len(all) > len(rows), renderNotice("These are the newest. Narrow them down, or run `rollout-guard history -A` for all.")),
	}
}
