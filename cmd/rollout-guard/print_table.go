package main

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/rollout-guard/rollout-guard/analysis"
	"github.com/rollout-guard/rollout-guard/analysis/action"
	"github.com/rollout-guard/rollout-guard/analysis/safetext"
)

var abortCells = map[action.Enforcement]string{action.ByGuard: "by guard", action.ByMetric: "by metric", action.ByNobody: "by nothing"}

func printTable(out io.Writer, verdicts []analysis.Verdict, now time.Time, withNamespace, wide bool) error {
	table := tabwriter.NewWriter(out, 0, 0, 3, ' ', 0)
	row := func(cells ...string) {
		if !wide {
			cells = slices.Delete(cells, 7, 9)
		}
		if !withNamespace {
			cells = cells[1:]
		}
		fmt.Fprintln(table, strings.Join(cells, "\t"))
	}
	row("NAMESPACE", "NAME", colorize(out, "", "STATUS"), "READY", "CAUSE", "STALLS", "ABORT", "MODE", "GUARDED", "MESSAGE")
	for _, v := range verdicts {
		ready, stalls, abort := "-", "-", "-"
		if v.Pods != nil && !v.IsAborted() {
			ready = fmt.Sprintf("%d/%d", v.Pods.Ready, v.Pods.Desired)
		}
		switch {
		case v.IsAborted():
			abort = cmp.Or(v.FormatAbortOrigin(now), "aborted")
		case v.Status == analysis.Stalled:
			stalls, abort = formatElapsed(v.StallsAt, now)+" ago", cmp.Or(string(v.AbortWithheld), abortCells[v.Enforcement])
		case v.Status == analysis.Waiting && v.StallsAt.IsZero():
			stalls = "never"
		case !v.EarliestStallAt.IsZero():
			stalls = "in " + formatElapsed(now, v.EarliestStallAt) + " to " + formatElapsed(now, v.StallsAt)
		case v.Status == analysis.Waiting:
			stalls = "in " + formatElapsed(now, v.StallsAt)
		}
		row(safetext.Sanitize(v.Namespace), strings.ToLower(string(v.Kind))+"/"+safetext.Sanitize(v.Name), formatHeadline(out, v),
			ready, cmp.Or(string(v.Cause), "-"), stalls, abort, cmp.Or(string(v.Mode), "-"), describeEnforcement(v), cmp.Or(strings.Trim(v.Message+"; "+strings.Join(v.Warnings, "; "), "; "), "-"))
	}
	return table.Flush()
}

// describeEnforcement names what would abort a stalled update, or the reason that nothing would.
func describeEnforcement(v analysis.Verdict) string {
	switch {
	case v.Enforcement == "":
		return "-"
	case v.Enforcement != action.ByNobody:
		return abortCells[v.Enforcement]
	default:
		return "no: " + v.UnenforcedReason
	}
}
