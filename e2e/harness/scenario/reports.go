package scenario

import (
	"encoding/json/v2"
	"errors"
	"slices"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// ReportsPath is the API path of the StallReport group and version.
const ReportsPath = "/apis/rollout-guard.github.io/v1"

// Report is a subset of a StallReport, decoded independently of the guard's types.
type Report struct {
	metav1.ObjectMeta `json:"metadata"`
	Spec              struct {
		Revision  int       `json:"revision"`
		Attempt   int       `json:"attempt"`
		Cause     string    `json:"cause"`
		Message   string    `json:"message"`
		StalledAt time.Time `json:"stalledAt"`
		Changes   []string  `json:"changes"`
		Output    struct {
			Log                 []string `json:"log"`
			TerminationMessages []string `json:"terminationMessages"`
		} `json:"output"`
	} `json:"spec"`
	Status struct {
		Outcome       string    `json:"outcome"`
		AbortedBy     string    `json:"abortedBy"`
		AbortWithheld string    `json:"abortWithheld"`
		AbortedAt     time.Time `json:"abortedAt"`
		EndedAt       time.Time `json:"endedAt"`
	} `json:"status"`
}

// ReportList is the response to a list request for StallReports.
type ReportList struct {
	Items []Report `json:"items"`
}

// ListReports lists the namespace's StallReports, oldest first.
func (a *appReader) ListReports() []Report {
	a.t.Helper()
	var list ReportList
	content, err := a.Cluster.Kube.Discovery().RESTClient().Get().AbsPath(ReportsPath, "namespaces", a.Namespace, "stallreports").DoRaw(a.t.Context())
	Must(a.t, errors.Join(err, json.Unmarshal(content, &list)))
	slices.SortFunc(list.Items, func(x, y Report) int { return x.Spec.StalledAt.Compare(y.Spec.StalledAt) })
	return list.Items
}

// AwaitReportOutcomes waits until the outcomes of ListReports equal outcomes, and returns the last
// report.
func (a *appWaiter) AwaitReportOutcomes(outcomes ...string) Report {
	a.t.Helper()
	var reports []Report
	a.WaitUntil("reports with the outcomes "+strings.Join(outcomes, ", "), func() bool {
		reports = a.ListReports()
		return slices.EqualFunc(reports, outcomes, func(r Report, outcome string) bool { return r.Status.Outcome == outcome })
	})
	return reports[len(reports)-1]
}
