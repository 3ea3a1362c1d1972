package scale

import (
	"fmt"

	"github.com/rollout-guard/rollout-guard/e2e/bench/measure"
)

func buildReport(idle result, results []result) *measure.Table {
	table := &measure.Table{
		Title: fmt.Sprintf("Scale (idle: the guard %s, the informers %s)", idle.guard.Peak, idle.informers.Peak),
		Header: append([]string{""}, measure.Map(results, func(r result) string {
			return fmt.Sprintf("%s pods, %s nodes", measure.FormatCount(r.pods), measure.FormatCount(r.nodes))
		})...),
	}
	addRow := func(label string, cell func(result) string) { table.AddRow(label, measure.Map(results, cell)...) }
	guard := func(r result) measure.Bytes { return (r.guard.Peak - idle.guard.Peak) / measure.Bytes(r.pods) }
	informers := func(r result) measure.Bytes { return (r.informers.Peak - idle.informers.Peak) / measure.Bytes(r.pods) }

	addRow("Peak memory: guard / informers", func(r result) string { return formatPair(r.guard.Peak.String(), r.informers.Peak.String()) })
	addRow("Above idle, a pod: guard / informers", func(r result) string { return formatPair(guard(r).String(), informers(r).String()) })
	addRow("The guard's share of that", func(r result) string { return measure.FormatPercent(float64(guard(r) / informers(r))) })
	addRow("The guard's, while it lists everything again", func(r result) string { return ((r.relistPeak - idle.guard.Peak) / measure.Bytes(r.pods)).String() })
	addRow("Guard's peak after the load and the page", func(r result) string { return r.finalPeak.String() })
	addRow("Start to ready: guard / informers", func(r result) string {
		return formatPair(measure.FormatDuration(r.guard.duration), measure.FormatDuration(r.informers.duration))
	})
	addRow("CPU to start: guard / informers", func(r result) string {
		return formatPair(measure.FormatDuration(r.guard.CPU), measure.FormatDuration(r.informers.CPU))
	})
	addRow("Responses per second: `/verdict` / `/healthz`", func(r result) string {
		return formatPair(measure.FormatCount(r.verdictRate), measure.FormatCount(r.probeRate))
	})
	addRow("`/verdict` as a share of `/healthz`", func(r result) string { return measure.FormatPercent(r.rateRatio) })
	addRow(fmt.Sprintf("API reads, Lease renewals, other writes: %.0f s idle", idleDuration.Seconds()), func(r result) string { return r.idleRequests.String() })
	addRow("The same under load", func(r result) string {
		return fmt.Sprintf("%s for %s verdicts", r.loadRequests, measure.FormatCount(r.verdictCount))
	})
	addRow("The page", func(r result) string {
		return fmt.Sprintf("%s, %s", measure.FormatDuration(r.pageDuration), r.pageSize)
	})
	addRow("`check NAME`", func(r result) string { return r.checkOne.String() })
	addRow("`check -A`", func(r result) string { return r.checkAll.String() })
	addRow("`explain NAME`", func(r result) string { return r.explain.String() })
	addRow("`explain -A`", func(r result) string { return r.explainAll.String() })
	addRow("Rollouts in the release", func(r result) string { return measure.FormatCount(computeManifestSize(r.nodes * podsPerNode)) })
	addRow("`wait -f` on it, complete", func(r result) string { return r.waitFile.String() })
	addRow("`preflight` on it", func(r result) string { return r.preflight.String() })
	addRow("Pod lists across namespaces: `check NAME` / `-A` / `explain`", func(r result) string {
		return fmt.Sprintf("%.0f / %.0f / %.0f", r.checkOne.clusterListCount, r.checkAll.clusterListCount, r.explain.clusterListCount)
	})
	return table
}

func formatPair(a, b string) string { return a + " / " + b }

func (c requestCounts) String() string {
	return fmt.Sprintf("%.0f, %.0f, %.0f", c.reads, c.renewals, c.writes)
}

func (c commandResult) String() string {
	return fmt.Sprintf("%s, %s", measure.FormatDuration(c.duration), c.Peak)
}
