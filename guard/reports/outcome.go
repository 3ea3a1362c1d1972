package reports

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/rollout-guard/rollout-guard/analysis"
	"github.com/rollout-guard/rollout-guard/analysis/message"
	"github.com/rollout-guard/rollout-guard/analysis/model"
	"github.com/rollout-guard/rollout-guard/guard/apis/report"
)

// workloadState has the fields of a verdict that determine a report's outcome.
type workloadState struct {
	revision               int64
	hash                   string
	aborted, stalled       bool
	scaledUp, allPodsReady bool
	withheld               model.Withheld
	abortedAt              time.Time
	abortedBy              string
}

func newWorkloadState(v analysis.Verdict) workloadState {
	return workloadState{
		revision: v.Revision, hash: v.Hash, aborted: v.IsAborted(), stalled: v.Status == analysis.Stalled,
		scaledUp: v.Pods.Desired > 0, allPodsReady: v.AllPodsReady() && v.Pods.Ready > 0,
		withheld: v.AbortWithheld, abortedAt: v.AbortedAt, abortedBy: v.AbortedBy,
	}
}

func (s workloadState) matchesRevision(r *report.StallReport) bool {
	return s.revision == r.Spec.Revision && s.hash == r.Spec.Hash
}

// updateOutcome applies s, the workload's state at the given time, to r.
func updateOutcome(r *report.StallReport, s workloadState, at time.Time) {
	status, now := &r.Status, new(metav1.NewTime(at.Truncate(time.Second)))
	switch {
	case status.EndedAt != nil:
	case !s.matchesRevision(r):
		closeReport(r, now)
	case s.aborted:
		// Argo Rollouts sets abortedAt shortly after the abort is requested.
		if status.Outcome != report.Aborted {
			status.Outcome, status.AbortedAt = report.Aborted, now
		}
		if !s.abortedAt.IsZero() && s.abortedAt.Before(status.AbortedAt.Time) {
			status.AbortedAt = new(metav1.NewTime(s.abortedAt))
		}
		status.AbortedBy = cmp.Or(status.AbortedBy, s.abortedBy)
	case s.allPodsReady:
		status.Outcome, status.EndedAt = report.Recovered, now
	case status.AbortedAt != nil:
		if s.scaledUp && status.Outcome == report.Aborted {
			status.Outcome, status.RetriedAt = report.Retried, now
		}
	case s.stalled && s.withheld != "":
		status.Outcome, status.AbortWithheld = report.Withheld, string(s.withheld)
	case s.stalled:
		status.Outcome = report.Stalled
	}
	r.Labels[report.OpenLabel] = strconv.FormatBool(status.EndedAt == nil)
}

func closeReport(r *report.StallReport, at *metav1.Time) {
	if r.Status.EndedAt = at; r.Status.AbortedAt == nil {
		r.Status.Outcome = report.Superseded
	}
	r.Labels[report.OpenLabel] = "false"
}

// isSameAttempt reports whether r, which another replica or process may have written, is about the same attempt as later.
func isSameAttempt(r, later *report.StallReport) bool {
	endedAt := cmp.Or(r.Status.AbortedAt, r.Status.EndedAt)
	return r.Spec.Revision == later.Spec.Revision && r.Spec.Hash == later.Spec.Hash && (endedAt == nil || !later.Spec.StalledAt.After(endedAt.Time))
}

// FormatOutcome formats the outcome of a report.
func FormatOutcome(s report.Status, now time.Time) string {
	formatTime := func(t *metav1.Time) string {
		if t == nil {
			return ""
		}
		return " at " + message.FormatTime(t.Time, now)
	}
	text := "stalled, and not aborted"
	if s.AbortedAt != nil {
		text = "aborted" + formatTime(s.AbortedAt) + " by " + cmp.Or(s.AbortedBy, "someone")
	} else if s.AbortWithheld != "" {
		text = fmt.Sprintf("abort withheld (%s)", s.AbortWithheld)
	}
	if s.RetriedAt != nil {
		text += ", retried" + formatTime(s.RetriedAt)
	}
	switch s.Outcome {
	case report.Recovered:
		text += ", came up" + formatTime(s.EndedAt)
	case report.Superseded:
		text += ", replaced by another revision" + formatTime(s.EndedAt)
	}
	return text
}

// Totals summarizes the reports of one namespace.
type Totals struct {
	Namespace string `json:"namespace"`
	Stalls    int    `json:"stalls"`
	Aborts    int    `json:"aborts"`
	// Healed counts the stalls whose revision became ready, so that an abort would have been wrong.
	Healed int `json:"healed"`
	// SecondsSaved sums the time from abort to deadline, over the guard's aborts that were not retried.
	SecondsSaved int64 `json:"secondsSaved"`
}

// ComputeTotals returns the Totals of each namespace, sorted by name.
func ComputeTotals(all []*report.StallReport) []Totals {
	byNamespace := map[string]Totals{}
	for _, r := range all {
		t, status := byNamespace[r.Namespace], r.Status
		t.Namespace, t.Stalls = r.Namespace, t.Stalls+1
		if status.AbortedAt != nil {
			t.Aborts++
		}
		if status.Outcome == report.Recovered {
			t.Healed++
		}
		if status.Outcome == report.Aborted && status.AbortedBy == model.Guard && status.AbortedAt != nil && r.Spec.DeadlineAt != nil {
			t.SecondsSaved += int64(max(0, r.Spec.DeadlineAt.Sub(status.AbortedAt.Time)) / time.Second)
		}
		byNamespace[r.Namespace] = t
	}
	return slices.SortedFunc(maps.Values(byNamespace), func(a, b Totals) int { return cmp.Compare(a.Namespace, b.Namespace) })
}
