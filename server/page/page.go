// Package page renders the read-only HTML view of all workloads. It uses typed nodes,
// which escape all text and, unlike html/template, keep the linker's dead code elimination.
package page

import (
	"context"
	"embed"
	"fmt"
	"io"
	"net/url"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/util/sets"
	g "maragu.dev/gomponents"
	h "maragu.dev/gomponents/html"

	"github.com/rollout-guard/rollout-guard/analysis"
	"github.com/rollout-guard/rollout-guard/analysis/model"
	"github.com/rollout-guard/rollout-guard/guard/apis/report"
)

// ContentSecurityPolicy allows only same-origin scripts, styles, images and requests.
const ContentSecurityPolicy = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; " +
	"form-action 'self'; base-uri 'none'; frame-ancestors 'none'"

// Assets holds the page's script, style sheet and icon, under assets/.
//
//go:embed assets
var Assets embed.FS

// Source provides the verdicts and snapshots that the page shows.
type Source interface {
	// Verdicts returns the verdicts in namespace, or all if namespace is empty.
	Verdicts(namespace string) []analysis.Verdict
	// Snapshot returns nil if the workload does not exist.
	Snapshot(model.Ref) *model.Snapshot
	Covers(model.Ref) bool
	// Ready is false until the initial sync has completed.
	Ready() bool
	// Now returns the API server's time.
	Now() time.Time
}

// ReportLister lists the reports in namespace that match the selector labels, newest first. An empty argument matches all.
type ReportLister func(ctx context.Context, namespace, labels string) ([]*report.StallReport, error)

// Query is the page's parsed URL query. An empty field matches everything.
type Query struct {
	// Ref.Name selects the detail view.
	model.Ref
	// Search is a substring of "namespace/name", and State is one of States.
	Search, State string
	// History selects the list of StallReports instead of workloads.
	History bool
}

func (q Query) String() string {
	query := url.Values{}
	for key, value := range map[string]string{"namespace": q.Namespace, "kind": string(q.Kind), "name": q.Name, "q": q.Search, "status": q.State} {
		if value != "" {
			query.Set(key, value)
		}
	}
	if q.History {
		query.Set("view", "history")
	}
	return "./" + strings.TrimSuffix("?"+query.Encode(), "?")
}

func (q Query) matches(ref model.Ref) bool {
	return (q.Namespace == "" || q.Namespace == ref.Namespace) && (q.Kind == "" || q.Kind == ref.Kind) && (q.Name == "" || q.Name == ref.Name) &&
		strings.Contains(ref.Namespace+"/"+ref.Name, strings.ToLower(strings.TrimSpace(q.Search)))
}

type view struct {
	Query
	source      Source
	listReports func(namespace, labels string) ([]*report.StallReport, error)
	now         time.Time
}

// Render writes the page for query to out.
func Render(ctx context.Context, out io.Writer, source Source, reports ReportLister, query Query) error {
	v := view{Query: query, source: source, now: source.Now()}
	v.listReports = func(namespace, labels string) ([]*report.StallReport, error) { return reports(ctx, namespace, labels) }
	all, namespaces := source.Verdicts(""), sets.New(query.Namespace)
	for _, verdict := range all {
		namespaces.Insert(verdict.Namespace)
	}
	verdicts := model.Filter(all, func(verdict analysis.Verdict) bool { return query.matches(verdict.Ref) })
	sortByUrgency(verdicts)

	var content g.Node
	switch {
	case query.Namespace != "" && !source.Covers(model.Ref{Namespace: query.Namespace}):
		content = renderNotice("The guard does not watch the namespace " + query.Namespace + ". See its `--namespace` flag.")
	case !source.Ready():
		content = renderNotice("Reading the cluster for the first time…")
	case query.History:
		content = v.renderHistory()
	case query.Name != "":
		content = v.renderDetails(verdicts)
	default:
		content = v.renderOverview(verdicts)
	}
	return renderLayout(v.formatTitle(verdicts), "./", h.Script(h.Src("assets/page.js"), h.Defer()),
		g.Group{v.renderTabs(), v.renderSearchForm(sets.List(namespaces.Delete("")))}, h.Main(h.Data("now", formatUnixMilli(v.now)), content)).Render(out)
}

// RenderError writes an error page with message to out.
func RenderError(out io.Writer, message string) error {
	return renderLayout("No such page · ", "/", nil, nil,
		h.Main(renderNotice("There is no such page: "+message+"."), h.P(h.A(h.Href("/"), g.Text("Show all workloads"))))).Render(out)
}

func renderLayout(title, root string, script, controls, main g.Node) g.Node {
	return h.Doctype(h.HTML(h.Lang("en"),
		h.Head(
			h.Meta(h.Charset("utf-8")), h.Meta(h.Name("viewport"), h.Content("width=device-width, initial-scale=1")),
			h.TitleEl(g.Text(title+model.Guard)), script,
			h.Link(h.Rel("icon"), h.Href(root+"assets/icon.svg")), h.Link(h.Rel("stylesheet"), h.Href(root+"assets/page.css"))),
		h.Body(
			h.P(h.ID("offline"), h.Role("alert"), h.Hidden(""), g.Text("The guard does not answer. This is how things stood "), h.Span(), g.Text(" ago.")),
			h.Header(h.H1(h.A(h.Href(root), g.Text(model.Guard))), controls), main)))
}

func (v view) formatTitle(verdicts []analysis.Verdict) string {
	switch {
	case v.History:
		return "History · "
	case v.Name != "":
		return v.Name + " · "
	case len(verdicts) == 0 || verdicts[0].Headline() == string(analysis.OK):
		return ""
	}
	first := verdicts[0].Headline()
	return fmt.Sprintf("%d %s · ", countByState(verdicts)[first], first)
}

func (v view) renderTabs() g.Node {
	renderTab := func(name string, history bool) g.Node {
		target := Query{Namespace: v.Namespace, Search: v.Search, History: history}
		return renderLink(target, ariaCurrentAttr(v.Name == "" && v.History == history), g.Text(name))
	}
	return h.Nav(renderTab("Workloads", false), renderTab("History", true))
}

// renderSearchForm does not submit on change, because the arrow keys also change a select element.
func (v view) renderSearchForm(namespaces []string) g.Node {
	return h.Form(h.Role("search"), h.AutoComplete("off"),
		g.If(v.History, h.Input(h.Type("hidden"), h.Name("view"), h.Value("history"))),
		h.Select(h.Name("namespace"), h.Aria("label", "Namespace"),
			h.Option(h.Value(""), g.Text("All namespaces")),
			g.Map(namespaces, func(name string) g.Node {
				return h.Option(keyAttr(name), g.If(name == v.Namespace, h.Selected()), g.Text(name))
			})),
		h.Input(h.Type("search"), h.Name("q"), h.Value(v.Search), h.Placeholder("Name"), h.Aria("label", "Search by name")),
		h.Button(g.Text("Show")))
}
