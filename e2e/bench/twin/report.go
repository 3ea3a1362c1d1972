package twin

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/rollout-guard/rollout-guard/e2e/bench/measure"
	"github.com/rollout-guard/rollout-guard/e2e/harness/fixture"
)

func (r *Results) String() string {
	table := &measure.Table{
		Title:  fmt.Sprint(len(r.Trials), " twin trials"),
		Header: []string{"Fault", "Reason to wait", "Trials", "Ready unguarded", "Lost", "Lost with retry", "Harmed", "Others aborted, median"},
	}
	for _, f := range faults {
		r.addRow(table, f.name, cmp.Or(string(f.waitReason), "none"), func(tr *trial) bool { return tr.Fault == f.name })
	}
	r.addRow(table, "All", "", func(*trial) bool { return true })
	crashing := func(promoted func(*trial) bool) int { return len(r.filterTrials(promoted)) }
	return fmt.Sprintf("%s\nCrashing revisions that were promoted before their second crash: %d guarded, %d unguarded. After it: %d guarded, %d unguarded.\n\n%s", table,
		crashing(func(tr *trial) bool { return tr.Guarded.isPromotedBeforeCrashLoop() }), crashing(func(tr *trial) bool { return tr.Unguarded.isPromotedBeforeCrashLoop() }),
		crashing(func(tr *trial) bool { return tr.Guarded.isPromotedAfterCrashLoop() }), crashing(func(tr *trial) bool { return tr.Unguarded.isPromotedAfterCrashLoop() }),
		r.buildPodSecondsTable())
}

func (r *Results) buildPodSecondsTable() *measure.Table {
	table := &measure.Table{Title: "Pod-seconds that Deployments lost until the deadline", Header: []string{"Fault", "Unguarded", "Guarded"}}
	for _, f := range faults {
		trials := r.filterTrials(func(tr *trial) bool { return tr.Fault == f.name && tr.Workload.Kind == fixture.KindDeployment })
		var unguarded, guarded int
		for _, tr := range trials {
			unguarded, guarded = unguarded+tr.computePodSecondsLost(tr.Unguarded, r.Deadline), guarded+tr.computePodSecondsLost(tr.Guarded, r.Deadline)
		}
		if len(trials) > 0 {
			table.AddRow(f.name, measure.FormatCount(unguarded), measure.FormatCount(guarded))
		}
	}
	return table
}

func (r *Results) addRow(table *measure.Table, name, reason string, inRow func(*trial) bool) {
	filterRow := func(predicate func(*trial) bool) []*trial {
		return r.filterTrials(func(tr *trial) bool { return inRow(tr) && predicate(tr) })
	}
	count := func(predicate func(*trial) bool) string { return measure.FormatCount(len(filterRow(predicate))) }
	failed := filterRow(func(tr *trial) bool { return !tr.succeedsUnguarded(r.Deadline) })
	aborted := filterRow(func(tr *trial) bool { return !tr.succeedsUnguarded(r.Deadline) && tr.Guarded.AbortedAt > 0 })
	others := fmt.Sprint(len(aborted), " of ", len(failed))
	if len(aborted) > 0 {
		others += ", " + measure.FormatDuration(measure.Median(measure.Map(aborted, func(tr *trial) time.Duration { return time.Duration(tr.Guarded.AbortedAt) * time.Second })))
	}
	table.AddRow(name, reason, count(inRow),
		count(func(tr *trial) bool { return tr.succeedsUnguarded(r.Deadline) }),
		count(func(tr *trial) bool { return tr.isLost(tr.Guarded, r.Deadline) }),
		count(func(tr *trial) bool { return tr.isLost(tr.Retrying, r.Deadline) }),
		count(func(tr *trial) bool { return tr.isHarmed(tr.Guarded) || tr.isHarmed(tr.Retrying) }), others)
}

func (r *Results) filterTrials(predicate func(*trial) bool) []*trial {
	return slices.DeleteFunc(slices.Clone(r.Trials), func(tr *trial) bool { return !predicate(tr) })
}
