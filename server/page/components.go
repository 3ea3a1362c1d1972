package page

import (
	"strconv"
	"strings"
	"time"

	g "maragu.dev/gomponents"
	h "maragu.dev/gomponents/html"

	"github.com/rollout-guard/rollout-guard/analysis/message"
	"github.com/rollout-guard/rollout-guard/analysis/model"
)

// keyAttr identifies an element across refreshes, for patchNode in page.js.
func keyAttr(name string) g.Node { return h.Data("key", name) }

func ariaCurrentAttr(isCurrent bool) g.Node { return g.If(isCurrent, h.Aria("current", "page")) }

func renderLink(target Query, children ...g.Node) g.Node {
	return h.A(h.Href(target.String()), g.Group(children))
}

func renderWorkloadLink(ref model.Ref) g.Node {
	return renderLink(Query{Ref: ref}, g.Text(ref.Namespace+"/"+ref.Name))
}

func renderBadge(state string) g.Node { return h.Span(h.Class("badge "+state), g.Text(state)) }

func renderNotice(text string) g.Node { return h.P(h.Class("notice"), renderInlineCode(text)) }

// renderInlineCode renders text, with the parts between backticks as code elements.
func renderInlineCode(text string) g.Group {
	before, rest, _ := strings.Cut(text, "`")
	code, after, isClosed := strings.Cut(rest, "`")
	if !isClosed {
		return g.Group{g.Text(text)}
	}
	return append(g.Group{g.Text(before), h.Code(g.Text(code))}, renderInlineCode(after)...)
}

func renderField(name string, value ...g.Node) g.Node {
	return g.Group{h.Dt(keyAttr(name), g.Text(name)), h.Dd(keyAttr(name+" is"), g.Group(value))}
}

func renderTextField(name, text string) g.Node {
	return g.If(text != "", renderField(name, renderInlineCode(text)))
}

func renderListField(name string, items []string) g.Node {
	return g.If(len(items) > 0, renderField(name, h.Ul(g.Map(items, func(item string) g.Node { return h.Li(g.Text(item)) }))))
}

func formatUnixMilli(t time.Time) string { return strconv.FormatInt(t.UnixMilli(), 10) }

// renderTimeUntil renders a countdown to t, which page.js keeps updating.
func (v view) renderTimeUntil(t time.Time) g.Node { return renderDuration("until", t, t.Sub(v.now)) }
func (v view) renderTimeSince(t time.Time) g.Node { return renderDuration("since", t, v.now.Sub(t)) }

func renderDuration(direction string, t time.Time, duration time.Duration) g.Node {
	return h.Time(h.Data(direction, formatUnixMilli(t)), g.Text(max(0, duration).Truncate(time.Second).String()))
}

func (v view) formatTime(t time.Time) string { return message.FormatTime(t, v.now) }
