package page_test

import (
	"context"
	"fmt"
	"io"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rollout-guard/rollout-guard/analysis"
	"github.com/rollout-guard/rollout-guard/analysis/diagnose/scheduling"
	"github.com/rollout-guard/rollout-guard/analysis/fit"
	"github.com/rollout-guard/rollout-guard/analysis/fit/fittest"
	"github.com/rollout-guard/rollout-guard/analysis/model"
	"github.com/rollout-guard/rollout-guard/guard/apis/report"
	"github.com/rollout-guard/rollout-guard/server/page"
)

const xssPayload = `"><script>alert(1)</script>`

var testTime = time.Date(2027, 1, 2, 12, 0, 0, 0, time.UTC)

// fakeSource returns the same snapshot for every workload: one unscheduled pod of 64 CPUs.
type fakeSource struct {
	verdicts []analysis.Verdict
	snapshot *model.Snapshot
}

func (s fakeSource) Verdicts(string) []analysis.Verdict { return slices.Clone(s.verdicts) }
func (s fakeSource) Snapshot(model.Ref) *model.Snapshot { return s.snapshot }
func (fakeSource) Covers(ref model.Ref) bool            { return ref.Namespace != "unwatched" }
func (fakeSource) Ready() bool                          { return true }
func (fakeSource) Now() time.Time                       { return testTime }

// newFakeSource spreads the workloads over 50 namespaces, with the waiting ones last.
func newFakeSource(workloads, unscheduled, nodeCount int) (s fakeSource) {
	for i := range workloads {
		v := analysis.Verdict{
			Namespace: fmt.Sprint("team-", i%50), Kind: "Rollout", Name: fmt.Sprint("web-", i),
			Status: analysis.OK, Pods: &analysis.PodCounts{Desired: 1},
		}
		if i >= workloads-unscheduled {
			v.Status, v.Cause, v.Message, v.StallsAt = analysis.Waiting, scheduling.InsufficientResources, xssPayload, testTime.Add(90*time.Second)
			v.Findings, v.Warnings = []analysis.Finding{{Evidence: xssPayload, Remedy: xssPayload}}, []string{xssPayload}
		}
		s.verdicts = append(s.verdicts, v)
	}
	var nodes []*model.Node
	for i := range nodeCount {
		taints := fmt.Sprintf(`taints: [{key: pool, value: %q, effect: NoSchedule}]`, fmt.Sprint(xssPayload, i%10))
		nodes = append(nodes, &model.Node{Node: fit.NewNode(fittest.NewNode(fmt.Sprint("node-", i), "", taints))})
	}
	s.snapshot = &model.Snapshot{
		Workload: &model.Workload{}, Cluster: model.NewCluster(nodes, nil, nil),
		Groups: model.PodGroups{{Role: model.New, Pods: []*model.Pod{{Pending: &model.Pending{Requirements: fit.NewRequirements(fittest.NewPod("web", "64", ""))}}}}},
	}
	return s
}

// listOneReport returns a report with xssPayload in every field that holds text from the cluster.
func listOneReport(context.Context, string, string) ([]*report.StallReport, error) {
	return []*report.StallReport{{
		Spec: report.Stall{
			Workload: report.Workload{Kind: xssPayload, Name: xssPayload}, Cause: xssPayload, Message: "`" + xssPayload + "`", Changes: []string{xssPayload},
			Findings: []report.Finding{{Evidence: xssPayload, Remedy: xssPayload}}, Output: &report.Output{Log: []string{"fatal: " + xssPayload}, TerminationMessages: []string{xssPayload}},
		},
		Status: report.Status{Outcome: xssPayload, AbortWithheld: xssPayload},
	}}, nil
}

func renderPage(t *testing.T, s fakeSource, query page.Query) string {
	t.Helper()
	var html strings.Builder
	require.NoError(t, page.Render(t.Context(), &html, s, listOneReport, query))
	assert.NotContains(t, html.String(), "<script>")
	return html.String()
}

func TestOverviewOrdersStalledThenWaitingThenAborted(t *testing.T) {
	s := newFakeSource(7, 4, 20)
	s.verdicts[1].AbortedAt = testTime.Add(-time.Hour)
	s.verdicts[3].Status, s.verdicts[3].AbortedAt = analysis.Stalled, testTime.Add(-time.Minute)
	s.verdicts[5].StallsAt = testTime.Add(time.Second)
	s.verdicts[6].Status = analysis.Stalled
	s.verdicts[2].Status = analysis.Waiting // with a zero StallsAt

	html := renderPage(t, s, page.Query{})

	assert.Regexp(t, `1 stalled.*3 waiting.*2 aborted.*1 ok.*web-6.*web-5.*web-4.*stalls in <time[^>]*>1m30s<.*too small for 64 CPUs.*4 more, further away`+
		`.*web-3.*at 11:59:00 UTC.*web-1.*at 11:00:00 UTC.*web-2.*web-0`, html)
	assert.Contains(t, html, "&lt;script&gt;")
}

func TestEveryWorkloadIsListedAndHasDetailView(t *testing.T) {
	s := newFakeSource(200, 100, 1)

	all, one := renderPage(t, s, page.Query{}), renderPage(t, s, page.Query{Namespace: "team-49", Name: "web-199"})

	assert.Equal(t, 24, strings.Count(all, "<article"))
	assert.Equal(t, 176, strings.Count(all, "<tr data-key"))
	assert.Contains(t, all, `href="./?kind=Rollout&amp;name=web-199&amp;namespace=team-49"`)
	assert.Contains(t, one, "fatal: ")
	assert.NotContains(t, one, "web-149")
	assert.Contains(t, renderPage(t, s, page.Query{History: true}), "<code>&#34;&gt;&lt;script&gt;")
	assert.Equal(t, 1, strings.Count(renderPage(t, s, page.Query{Search: "WEB-19", State: "ok"}), "<tr data-key"))
	assert.Contains(t, renderPage(t, s, page.Query{Search: xssPayload}), "No workloads match.")
}

// BenchmarkRender renders 5,000 workloads, 50 of them waiting, on 1,000 nodes.
func BenchmarkRender(b *testing.B) {
	s := newFakeSource(5000, 50, 1000)
	for b.Loop() {
		require.NoError(b, page.Render(b.Context(), io.Discard, s, listOneReport, page.Query{}))
	}
}
