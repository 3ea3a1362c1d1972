package churn

import (
	"fmt"
	"slices"
	"time"

	"github.com/rollout-guard/rollout-guard/e2e/bench/measure"
	"github.com/rollout-guard/rollout-guard/e2e/harness/guard"
	"github.com/rollout-guard/rollout-guard/e2e/harness/scenario"
)

const periodCount = 5

// sample holds the guard's metrics at one point in time.
type sample struct {
	completedRollouts, seriesCount     int
	aborts, resident, heap, goroutines float64
}

func takeSample(t scenario.T, g *guard.Guard, completedRollouts int) sample {
	families, err := g.GetMetrics(t.Context())
	scenario.Must(t, err)
	s := sample{completedRollouts: completedRollouts}
	for _, family := range families {
		s.seriesCount += len(family.GetMetric())
	}
	for _, series := range families["rollout_guard_aborts_total"].GetMetric() {
		s.aborts += series.GetCounter().GetValue()
	}
	gauge := func(name string) float64 { return families[name].GetMetric()[0].GetGauge().GetValue() }
	s.resident, s.heap, s.goroutines = gauge("process_resident_memory_bytes"), gauge("go_memstats_heap_alloc_bytes"), gauge("go_goroutines")
	return s
}

func buildReport(samples []sample) *measure.Table {
	table := &measure.Table{
		Title:  "Churn",
		Header: []string{"Until", "Rollouts so far", "Aborts so far", "Resident, median", "Heap, minimum", "Goroutines, median", "Series, median"},
	}
	var elapsed time.Duration
	for period := range slices.Chunk(samples, len(samples)/periodCount) {
		elapsed += time.Duration(len(period)) * createInterval
		quantile := func(q float64, getValue func(sample) float64) float64 {
			return measure.Quantile(measure.Map(period, getValue), q)
		}
		last := period[len(period)-1]
		table.AddRow(fmt.Sprintf("%.0f min", elapsed.Minutes()), measure.FormatCount(last.completedRollouts), measure.FormatCount(last.aborts),
			measure.Bytes(quantile(0.5, func(s sample) float64 { return s.resident })).String(),
			// The minimum is closest to the live heap after a garbage collection.
			measure.Bytes(quantile(0, func(s sample) float64 { return s.heap })).String(),
			measure.FormatCount(quantile(0.5, func(s sample) float64 { return s.goroutines })),
			measure.FormatCount(quantile(0.5, func(s sample) float64 { return float64(s.seriesCount) })))
	}
	return table
}
