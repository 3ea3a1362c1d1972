package scale

import (
	"cmp"
	"encoding/json/v2"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/rollout-guard/rollout-guard/e2e/bench/measure"
	"github.com/rollout-guard/rollout-guard/e2e/bench/population"
	"github.com/rollout-guard/rollout-guard/e2e/harness/guard"
	"github.com/rollout-guard/rollout-guard/e2e/harness/scenario"
)

const (
	// largeCanaryPodCount is the canary size in odd-numbered namespaces. In the others it is 1.
	largeCanaryPodCount = 20
	heartbeatCount      = 1000
	// longBudget exceeds the duration of the measurements that require waiting Rollouts.
	longBudget = 9 * time.Minute
	// startupAllowance is the time before the stalls in which the guard syncs, acquires the Lease and
	// reads each update's templates.
	startupAllowance = 40 * time.Second
)

// RunStalls measures a cluster in which every Rollout stalls in the same second.
func RunStalls(t scenario.T, rollouts, nodes int) fmt.Stringer {
	prototypes := createPrototypes(t, func(bench) {})
	// The faults are old enough for the waiting condition to be written before the measurement starts.
	since := time.Now().Add(-time.Minute).Truncate(time.Second)
	b := startPopulatedCluster(t, prototypes, population.Population{Rollouts: rollouts, Nodes: nodes, StalledCanary: func(i int) population.Canary {
		// Each CPU request is distinct, so no evaluation can reuse another's cached result.
		return population.Canary{Pods: []int{1, largeCanaryPodCount}[i/population.RolloutsPerNamespace%2], CPU: fmt.Sprint(64 + i), Since: since}
	}})
	defer b.Stop()
	table := &measure.Table{Title: fmt.Sprintf("%d Rollouts stalling at once on %s nodes", rollouts, measure.FormatCount(nodes)), Header: []string{"Figure", "Measured"}}

	g, _ := b.startGuard(buildBudgetFlags(longBudget)...)
	b.awaitIdle(g)
	table.AddRow(fmt.Sprintf("Evaluations caused by %s node heartbeats", measure.FormatCount(heartbeatCount)), measure.FormatCount(b.countEvaluationsDuring(g, b.postHeartbeats)))
	scenario.Must(b, g.Stop())
	table.AddRow(fmt.Sprintf("CPU for an evaluation after a node changes: 1 pending pod / %d", largeCanaryPodCount),
		formatPair(measure.FormatDuration(b.measureEvaluationCPU(0)), measure.FormatDuration(b.measureEvaluationCPU(1))))

	stallsAt := time.Now().Add(startupAllowance).Truncate(time.Second)
	g, _ = b.startGuard(append(buildBudgetFlags(stallsAt.Sub(since)), "--default-mode=abort")...)
	b.awaitIdle(g)
	if time.Now().After(stallsAt) {
		b.Fatalf("the guard took over %s to start", startupAllowance)
	}
	scenario.Must(b, measure.Sleep(b.Context(), time.Until(stallsAt)-time.Second))
	used := b.countRequestsDuring(g, func() { b.awaitAborts(g) })
	for _, step := range [][2]string{{"evaluated", measure.MessageStalled}, {"`abort: true` confirmed", measure.MessageConfirmed}, {"abort written", measure.MessageAborted}} {
		delays := measure.Map(slices.Collect(maps.Values(measure.FindLogRecords(g, step[1]))), func(r measure.LogRecord) time.Duration { return cmp.Or(r.EvaluatedAt, r.Time).Sub(stallsAt) })
		table.AddRow("From `stallsAt` to "+step[0]+": first / median / last",
			fmt.Sprintf("%s / %s / %s", measure.FormatDuration(measure.Quantile(delays, 0)), measure.FormatDuration(measure.Median(delays)), measure.FormatDuration(measure.Quantile(delays, 1))))
	}
	table.AddRow("API reads, Lease renewals, other writes", used.String())
	versions := b.awaitReports()
	table.AddRow("From `stallsAt` to the last report", measure.FormatDuration(time.Since(stallsAt)))
	table.AddRow("Peak memory", b.readUsage(g.PID()).Peak.String())

	namespace, name := population.RolloutName(0)
	table.AddRow("`history NAME` / `history -A`", formatPair(b.measureCommand(0, "history", name, "-n", namespace).String(), b.measureCommand(0, "history", "-A").String()))
	overview, _ := b.measurePage(g, "/")
	history, _ := b.measurePage(g, "/?view=history")
	table.AddRow("The page: workloads / history", formatPair(measure.FormatDuration(overview), measure.FormatDuration(history)))

	scenario.Must(b, g.Stop())
	scenario.Must(b, g.Restart(b.Context()))
	b.awaitIdle(g)
	scenario.Must(b, measure.Sleep(b.Context(), 15*time.Second))
	if !maps.Equal(versions, b.awaitReports()) {
		b.Fatalf("the resourceVersions of the reports changed after a restart")
	}
	scenario.Must(b, g.Stop())
	table.AddRow("With no guard, one write to the status of each", measure.FormatDuration(b.measureBaselineWrites()))
	return table
}

// measureBaselineWrites times one status patch per Rollout, the minimum that an abort requires of the
// API server.
func (b bench) measureBaselineWrites() time.Duration {
	var writes errgroup.Group
	writes.SetLimit(8)
	startedAt := time.Now()
	for i := range b.Population.Rollouts {
		writes.Go(func() error {
			namespace, name := population.RolloutName(i)
			patch := []byte(`[{"op":"add","path":"/status/message","value":"written"}]`)
			return b.Cluster.Rollouts.ArgoprojV1alpha1().RESTClient().Patch(types.JSONPatchType).
				Namespace(namespace).Resource("rollouts").Name(name).SubResource("status").Throttle(nil).Body(patch).Do(b.Context()).Error()
		})
	}
	scenario.Must(b, writes.Wait())
	return time.Since(startedAt)
}

// awaitReports waits until each Rollout has exactly one report, with the outcome Aborted, and returns
// the resourceVersions by namespace/name.
func (b bench) awaitReports() map[string]string {
	for range 120 {
		var list scenario.ReportList
		content, err := b.Kube.Discovery().RESTClient().Get().AbsPath(scenario.ReportsPath, "stallreports").DoRaw(b.Context())
		scenario.Must(b, errors.Join(err, json.Unmarshal(content, &list)))
		versions := map[string]string{}
		for _, r := range list.Items {
			if r.Status.Outcome == "Aborted" {
				versions[r.Namespace+"/"+r.Name] = r.ResourceVersion
			}
		}
		if len(versions) == b.Population.Rollouts && len(list.Items) == len(versions) {
			return versions
		}
		scenario.Must(b, measure.Sleep(b.Context(), 2*time.Second))
	}
	b.Fatalf("timed out waiting for exactly one Aborted report per Rollout")
	return nil
}

func buildBudgetFlags(d time.Duration) []string {
	return []string{"--hopeless-after=" + d.String(), "--doubtful-after=" + d.String()}
}

func (b bench) awaitAborts(g *guard.Guard) {
	for range 300 {
		scenario.Must(b, measure.Sleep(b.Context(), time.Second))
		if len(measure.FindLogRecords(g, measure.MessageAborted)) == b.Population.Rollouts {
			return
		}
	}
	b.Fatalf("not every Rollout was aborted:\n%s", g.TailLog(20, ""))
}

func (b bench) countEvaluationsDuring(g *guard.Guard, action func()) float64 {
	before := b.sumMetric(g, "judgements_total")
	action()
	b.awaitIdle(g)
	return b.sumMetric(g, "judgements_total") - before
}

// postHeartbeats sends heartbeatCount node status updates that change only lastHeartbeatTime.
func (b bench) postHeartbeats() {
	var posts errgroup.Group
	posts.SetLimit(4)
	for i := range heartbeatCount {
		posts.Go(func() error {
			now := time.Now().Add(time.Duration(i/b.Nodes) * time.Second).UTC().Format(time.RFC3339)
			patch := fmt.Appendf(nil, `{"status":{"conditions":[{"type":"Ready","lastHeartbeatTime":%q}]}}`, now)
			_, err := b.Kube.CoreV1().Nodes().PatchStatus(b.Context(), population.NodeName(i%b.Nodes), patch)
			return err
		})
	}
	scenario.Must(b, posts.Wait())
}

// measureEvaluationCPU returns the mean CPU time of an evaluation in the namespace at namespaceIndex.
// Each round relabels a node, which invalidates cached results about nodes.
func (b bench) measureEvaluationCPU(namespaceIndex int) time.Duration {
	namespace, _ := population.RolloutName(namespaceIndex * population.RolloutsPerNamespace)
	b.Population.Rollouts = population.RolloutsPerNamespace
	g, _ := b.startGuard(append(buildBudgetFlags(longBudget), "--namespace="+namespace)...)
	b.awaitIdle(g)
	before := b.readUsage(g.PID()).CPU
	evaluationCount := b.countEvaluationsDuring(g, func() {
		for round := range 20 {
			patch := fmt.Appendf(nil, `{"metadata":{"labels":{"round":"%d"}}}`, round)
			_, err := b.Kube.CoreV1().Nodes().Patch(b.Context(), population.NodeName(0), types.MergePatchType, patch, metav1.PatchOptions{})
			scenario.Must(b, err)
			scenario.Must(b, measure.Sleep(b.Context(), 250*time.Millisecond))
		}
	})
	used := b.readUsage(g.PID()).CPU - before
	scenario.Must(b, g.Stop())
	return time.Duration(float64(used) / evaluationCount)
}
