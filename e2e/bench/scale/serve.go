package scale

import (
	"fmt"
	"log"
	"math/rand/v2"
	"net/http"
	"time"

	"github.com/rollout-guard/rollout-guard/e2e/bench/measure"
	"github.com/rollout-guard/rollout-guard/e2e/bench/population"
	"github.com/rollout-guard/rollout-guard/e2e/harness/guard"
	"github.com/rollout-guard/rollout-guard/e2e/harness/scenario"
)

const (
	loadRounds   = 7
	loadDuration = time.Second
	// idleDuration equals the total duration of the load rounds.
	idleDuration  = 2 * loadRounds * loadDuration
	pageLoadCount = 5
)

// serveResult holds the measurements of a running guard.
type serveResult struct {
	// verdictRate and probeRate are responses per second. rateRatio is the median of their ratio per
	// round.
	verdictRate, probeRate, rateRatio float64
	verdictCount                      int
	idleRequests, loadRequests        requestCounts
	pageDuration                      time.Duration
	pageSize                          measure.Bytes
	relistPeak, finalPeak             measure.Bytes
}

// requestCounts counts requests to the API server. The guard uses PUT only to renew its Lease.
type requestCounts struct{ reads, renewals, writes float64 }

func (b bench) measureServe() (s serveResult) {
	g, _ := b.startGuard()
	defer g.Kill()
	workloadCount := b.Population.Rollouts + b.StatefulSets + b.DaemonSets
	if ok := b.sumMetric(g, "workloads", "status="+guard.OK); int(ok) != workloadCount-1 {
		b.Fatalf("%.0f of %d workloads are ok, expected all but one", ok, workloadCount)
	}
	b.awaitIdle(g)
	b.forceRelist(g)
	s.relistPeak = b.readUsage(g.PID()).Peak
	s.idleRequests = b.countRequestsDuring(g, func() { scenario.Must(b, measure.Sleep(b.Context(), idleDuration)) })
	s.loadRequests = b.countRequestsDuring(g, func() { b.measureThroughput(g, &s) })
	s.pageDuration, s.pageSize = b.measurePage(g, "/")
	s.finalPeak = b.readUsage(g.PID()).Peak
	log.Printf("%.0f verdicts and %.0f probes per second", s.verdictRate, s.probeRate)
	return s
}

// forceRelist restarts the API server, so that no watch can resume, and waits until the guard has
// relisted every resource.
func (b bench) forceRelist(g *guard.Guard) {
	before := b.readUsage(g.PID()).CPU
	b.APIServer.Kill()
	scenario.Must(b, b.APIServer.Start())
	scenario.Must(b, b.AwaitAPIServer(b.Context()))
	for attempt := 0; b.isListing(g) || b.sumMetric(g, "watch_up", "resource=pods") == 0; attempt++ {
		if attempt == 20 {
			b.Fatalf("the guard did not recover:\n%s", g.TailLog(20, ""))
		}
	}
	if b.readUsage(g.PID()).CPU-before < before/2 {
		b.Fatalf("the guard used too little CPU to have relisted; its watches resumed")
	}
	b.awaitIdle(g)
}

// isListing reports whether the guard uses CPU during an interval longer than the maximum watch
// backoff.
func (b bench) isListing(g *guard.Guard) bool {
	before := b.readUsage(g.PID()).CPU
	scenario.Must(b, measure.Sleep(b.Context(), 13*time.Second))
	return b.readUsage(g.PID()).CPU-before > 100*time.Millisecond
}

// measureThroughput alternates short rounds of /healthz and /verdict, so that noise affects both
// equally.
func (b bench) measureThroughput(g *guard.Guard, s *serveResult) {
	paths := measure.Map(rand.New(rand.NewPCG(1, 1)).Perm(b.Population.Rollouts), func(i int) string {
		namespace, name := population.RolloutName(i)
		return fmt.Sprintf("/verdict?namespace=%s&rollout=%s&hash=%s", namespace, name, population.StableHash(i))
	})
	var verdicts, probes, ratios []float64
	for range loadRounds {
		probeCount, err := generateLoad(b.Context(), g.ClusterURL, []string{"/healthz"}, loadDuration)
		scenario.Must(b, err)
		verdictCount, err := generateLoad(b.Context(), g.ClusterURL, paths, loadDuration)
		scenario.Must(b, err)
		s.verdictCount += verdictCount
		verdicts, probes = append(verdicts, float64(verdictCount)/loadDuration.Seconds()), append(probes, float64(probeCount)/loadDuration.Seconds())
		ratios = append(ratios, float64(verdictCount)/float64(probeCount))
	}
	s.verdictRate, s.probeRate, s.rateRatio = measure.Median(verdicts), measure.Median(probes), measure.Median(ratios)
}

func (b bench) measurePage(g *guard.Guard, path string) (duration time.Duration, size measure.Bytes) {
	var times []time.Duration
	for range pageLoadCount {
		startedAt := time.Now()
		status, body, err := g.Get(b.Context(), path)
		scenario.Must(b, err)
		if status != http.StatusOK {
			b.Fatalf("the page returned status %d: %s", status, body)
		}
		times, size = append(times, time.Since(startedAt)), measure.Bytes(len(body))
	}
	return measure.Median(times), size
}

func (b bench) countRequestsDuring(g *guard.Guard, action func()) requestCounts {
	before := b.readRequestCounts(g)
	action()
	after := b.readRequestCounts(g)
	return requestCounts{after.reads - before.reads, after.renewals - before.renewals, after.writes - before.writes}
}

func (b bench) readRequestCounts(g *guard.Guard) requestCounts {
	families, err := g.GetMetrics(b.Context())
	scenario.Must(b, err)
	var c requestCounts
	for _, series := range families["rollout_guard_api_requests_total"].GetMetric() {
		switch count := series.GetCounter().GetValue(); series.GetLabel()[0].GetValue() {
		case "get":
			c.reads += count
		case "put":
			c.renewals += count
		default:
			c.writes += count
		}
	}
	if c.reads == 0 {
		b.Fatalf("rollout_guard_api_requests_total counts no reads, so its write count is unreliable")
	}
	return c
}

// awaitIdle waits until the guard is the leader and has made no write or evaluation for one second.
func (b bench) awaitIdle(g *guard.Guard) {
	activity := func() float64 { return b.readRequestCounts(g).writes + b.sumMetric(g, "judgements_total") }
	for range 60 {
		before := activity()
		scenario.Must(b, measure.Sleep(b.Context(), time.Second))
		if b.sumMetric(g, "leader") == 1 && activity() == before {
			return
		}
	}
	b.Fatalf("timed out waiting for the guard to become idle:\n%s", g.TailLog(20, ""))
}
