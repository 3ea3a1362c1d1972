package page

import (
	"fmt"

	g "maragu.dev/gomponents"
	h "maragu.dev/gomponents/html"

	"github.com/rollout-guard/rollout-guard/analysis"
	"github.com/rollout-guard/rollout-guard/analysis/change"
)

func (v view) renderCard(verdict analysis.Verdict) g.Node {
	subtitle := fmt.Sprintf("%s, revision %d", verdict.Kind, verdict.Revision)
	if pods := verdict.Pods; pods != nil && pods.Desired > 0 {
		subtitle += fmt.Sprintf(", %d of %d new pods ready", pods.Ready, pods.Desired)
	}
	fields := g.Group{renderTextField("Why", verdict.Message)}
	if verdict.Cause != "" {
		fields[0] = renderField("Cause", h.B(g.Text(string(verdict.Cause))), g.If(verdict.Outlook != "", g.Textf(" (%s)", verdict.Outlook)), renderInlineCode(": "+verdict.Message))
	}
	fields = append(fields, g.If(verdict.Remedy() != "", renderField("Fix", h.Class("remedy"), renderInlineCode(verdict.Remedy()))), renderTextField("Abort", verdict.DescribeAbort(v.now)), v.renderChanges(verdict))
	for i, f := range verdict.Findings {
		if i > 0 {
			fields = append(fields, renderField("Also", h.B(g.Text(string(f.Cause))), g.Textf(" (%s): ", f.Outlook), h.Samp(g.Text(f.Evidence)), renderInlineCode(" "+f.Remedy)))
		} else if f.Evidence != "" {
			fields = append(fields, renderField("Evidence", h.Samp(g.Text(f.Evidence))))
		}
	}
	return h.Article(keyAttr(verdict.String()), h.Class(verdict.Headline()),
		h.H2(renderBadge(verdict.Headline()), renderWorkloadLink(verdict.Ref), h.Small(g.Text(subtitle)), h.Span(h.Class("clock"), v.renderTimer(verdict))),
		h.Dl(fields, renderListField("Warnings", verdict.Warnings), renderNodeChart(v.source.Snapshot(verdict.Ref), verdict)))
}

// renderChanges lists every change in the detail view, and a summary in the overview.
func (v view) renderChanges(verdict analysis.Verdict) g.Node {
	if v.Name == "" {
		return renderTextField("Changed", change.Describe(verdict.Changes))
	}
	texts := make([]string, len(verdict.Changes))
	for i, c := range verdict.Changes {
		texts[i] = c.InContext()
	}
	return renderListField("Changed", texts)
}

func (v view) renderTimer(verdict analysis.Verdict) g.Node {
	switch {
	case !verdict.AbortedAt.IsZero():
		return g.Group{g.Text("at " + v.formatTime(verdict.AbortedAt) + ", "), v.renderTimeSince(verdict.AbortedAt), g.Text(" ago")}
	case verdict.Status == analysis.Stalled:
		return g.Group{g.Text("stalled "), v.renderTimeSince(verdict.StallsAt), g.Text(" ago")}
	case verdict.Status != analysis.Waiting:
		return nil
	case verdict.StallsAt.IsZero():
		return g.Text("never stalls")
	}
	return g.Group{
		g.Text("stalls in "), v.renderTimeUntil(verdict.StallsAt),
		g.If(!verdict.EarliestStallAt.IsZero(), g.Group{g.Text(", or from "), v.renderTimeUntil(verdict.EarliestStallAt), g.Text(" if an attempt fails")}),
	}
}
