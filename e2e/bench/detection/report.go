package detection

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/rollout-guard/rollout-guard/e2e/bench/measure"
)

// String reports the results as Markdown.
func (r *Results) String() string {
	a := r.buildApproaches()
	tables := []*measure.Table{a.buildSummaryTable(), a.buildPersistentFaultTable(), a.buildFalseAbortTable(), a.buildSweepTable(), r.buildLatencyTable(a)}
	return strings.Join(measure.Map(tables, (*measure.Table).String), "\n")
}

func (a approaches) buildSummaryTable() *measure.Table {
	table := a.newTable("Detection", "")
	a.addRow(table, "False aborts", func(a approach) string {
		return formatRatio(a.filterAborted(a.filterByClass(transient)), a.filterByClass(transient))
	})
	a.addRow(table, "Persistent faults missed", func(a approach) string {
		return fmt.Sprintf("%d of %d", len(a.filterPersistent())-len(a.filterAborted(a.filterPersistent())), len(a.filterPersistent()))
	})
	for _, class := range []class{hopeless, doubtful, hopeful} {
		a.addRow(table, fmt.Sprintf("Median time to abort, %s", class), func(a approach) string { return formatAbortTime(a.computeMedianAbortTime(a.filterByClass(class))) })
	}
	a.addRow(table, "Median time to abort, all", func(a approach) string { return formatAbortTime(a.computeMedianAbortTime(a.filterPersistent())) })
	a.addRow(table, "Stable pod-seconds lost, mean", func(a approach) string { return measure.FormatCount(a.computePodSecondsLost()) })
	return table
}

func (a approaches) buildPersistentFaultTable() *measure.Table {
	table := a.newTable("Median time to abort, by fault", "Fault (class; the guard's cause)")
	for _, c := range persistentCases {
		causes := measure.Map(a.direct.filterByCase(c), func(tr *trial) string { return tr.Stall.Cause })
		label := fmt.Sprintf("%s (%s; %s)", c.name, c.class, strings.Join(slices.Compact(slices.Sorted(slices.Values(causes))), ", "))
		a.addRow(table, label, func(a approach) string { return formatAbortTime(a.computeMedianAbortTime(a.filterByCase(c))) })
	}
	return table
}

func (a approaches) buildFalseAbortTable() *measure.Table {
	table := a.newTable("False aborts, by release", "Release (resolves after)")
	for _, c := range transientCases {
		label := fmt.Sprintf("%s (%.0f to %.0f s)", c.name, c.resolveRange.From.Seconds(), c.resolveRange.To.Seconds())
		a.addRow(table, label, func(a approach) string { return measure.FormatCount(len(a.filterAborted(a.filterByCase(c)))) })
	}
	return table
}

func (a approaches) buildSweepTable() *measure.Table {
	table := a.newTable("The longest resolve delay that was not aborted / the shortest that was aborted", "Fault")
	formatQuantile := func(trials []*trial, q float64) string {
		if len(trials) == 0 {
			return "none"
		}
		return fmt.Sprintf("%.0f s", measure.Quantile(measure.Map(trials, func(tr *trial) time.Duration { return tr.ResolvesAfter }), q).Seconds())
	}
	for _, c := range buildSweepCases([]time.Duration{0}) {
		a.addRow(table, c.name, func(a approach) string {
			notAborted := filterTrials(a.filterByCase(c), func(tr *trial) bool { return a.abortTime(tr) == never })
			return formatQuantile(notAborted, 1) + " / " + formatQuantile(a.filterAborted(a.filterByCase(c)), 0)
		})
	}
	return table
}

// buildLatencyTable reports the abort latency, the error of the derived deadline and the CPU
// utilization.
func (r *Results) buildLatencyTable(a approaches) *measure.Table {
	table := &measure.Table{Title: "Abort latency", Header: []string{"", "Count", "Median", "p99"}}
	add := func(label string, trials []*trial, delay func(*trial) time.Duration) {
		delays := measure.Map(trials, delay)
		table.AddRow(label, measure.FormatCount(len(delays)), measure.FormatDuration(measure.Median(delays)), measure.FormatDuration(measure.Quantile(delays, 0.99)))
	}
	delayAfterStall := func(tr *trial) time.Duration { return tr.AppliedAt.Add(tr.Aborted).Sub(tr.Stall.StallsAt) }
	direct := a.direct.filterAborted(a.direct.trials)
	add("From the end of a budget to the abort, mode `abort`", filterTrials(direct, func(tr *trial) bool { return !tr.stalledOnRetry() }), delayAfterStall)
	// The timestamp of a failed retry is truncated to seconds, so stallsAt can precede the failure by
	// up to 1 s.
	add("From the guard's first observation of a failed retry to the abort", filterTrials(direct, (*trial).stalledOnRetry), func(tr *trial) time.Duration {
		return tr.AppliedAt.Add(tr.Aborted).Sub(tr.Stall.EvaluatedAt)
	})
	add("From that retry's timestamp to the abort", filterTrials(direct, (*trial).stalledOnRetry), delayAfterStall)
	add("From `stallsAt` to the abort, web metric", a.metric.filterAborted(a.metric.trials), delayAfterStall)
	add("From the derived deadline to the controller's abort", a.native.filterAborted(a.native.trials), func(tr *trial) time.Duration {
		return tr.Aborted - tr.computeDeadlineExpiry(r.Deadline)
	})
	table.AddRow("CPU utilization, per minute", measure.FormatCount(len(r.CPUUtilization)), measure.FormatPercent(measure.Median(r.CPUUtilization)), measure.FormatPercent(measure.Quantile(r.CPUUtilization, 0.99)))
	return table
}

// stalledOnRetry reports whether stallsAt is the timestamp of a failed retry.
func (tr *trial) stalledOnRetry() bool {
	retried := []string{"QuotaExceeded", "AdmissionDenied", "ImagePull", "ContainerConfig", "VolumeMount", "CrashLoop", "OOMKilled"}
	return tr.Class != hopeless && tr.Class != hopeful && slices.Contains(retried, tr.Stall.Cause)
}

func (a approaches) newTable(title, firstHeader string) *measure.Table {
	return &measure.Table{Title: title, Header: append([]string{firstHeader}, measure.Map(a.list(), func(a approach) string { return a.name })...)}
}

func (a approaches) addRow(table *measure.Table, label string, cell func(approach) string) {
	table.AddRow(label, measure.Map(a.list(), cell)...)
}

func (a approach) filterByCase(c faultCase) []*trial {
	return filterTrials(a.filterByClass(c.class), func(tr *trial) bool { return tr.Case == c.name })
}

func formatRatio(subset, all []*trial) string { return fmt.Sprintf("%d of %d", len(subset), len(all)) }

func formatAbortTime(d time.Duration) string {
	if d == never {
		return "missed"
	}
	return measure.FormatDuration(d)
}
