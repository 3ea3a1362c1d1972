package scale

import (
	"context"
	"fmt"
	"log"
	"net/http"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"

	"github.com/rollout-guard/rollout-guard/e2e/bench/measure"
	"github.com/rollout-guard/rollout-guard/e2e/harness/guard"
	"github.com/rollout-guard/rollout-guard/e2e/harness/process"
	"github.com/rollout-guard/rollout-guard/e2e/harness/scenario"
)

const startRounds = 3

// timedUsage is the wall time and resource usage of a start-up or a command.
type timedUsage struct {
	duration time.Duration
	measure.Usage
}

// measureStartups starts the guard and the informers alternately, and returns the median of each.
func (b bench) measureStartups(informers string) (guardMedian, informersMedian timedUsage) {
	var guardRuns, informerRuns []timedUsage
	for range startRounds {
		g, s := b.startGuard()
		scenario.Must(b, g.Stop())
		guardRuns, informerRuns = append(guardRuns, s), append(informerRuns, b.startInformers(informers))
		log.Printf("guard %v, informers %v", s, informerRuns[len(informerRuns)-1])
	}
	return computeMedianUsage(guardRuns), computeMedianUsage(informerRuns)
}

func (s timedUsage) String() string {
	return fmt.Sprintf("ready in %s with %s and %s of CPU", measure.FormatDuration(s.duration), s.Peak, measure.FormatDuration(s.CPU))
}

// startGuard returns after the guard has evaluated every workload.
func (b bench) startGuard(args ...string) (*guard.Guard, timedUsage) {
	_, err := guard.ResolveBinary(b.Context())
	scenario.Must(b, err)
	startedAt := time.Now()
	g, err := guard.StartAsync(b.Context(), b.Cluster, guard.Options{Args: args})
	scenario.Must(b, err)
	b.awaitReady(g.Process, g.URL+"/readyz")
	ready := time.Since(startedAt)
	scenario.Must(b, g.WaitUntil(b.Context(), func(context.Context) error {
		if evaluationCount := b.sumMetric(g, "judgements_total"); evaluationCount < float64(b.Population.Rollouts) {
			return fmt.Errorf("%.0f workloads evaluated", evaluationCount)
		}
		return nil
	}))
	return g, timedUsage{ready, b.readUsage(g.PID())}
}

func (b bench) startInformers(path string) timedUsage {
	address, err := process.AllocateAddress(b.Context())
	scenario.Must(b, err)
	p := &process.Process{Name: "informers", Path: path, Args: []string{"-kubeconfig=" + b.Kubeconfig, "-listen=" + address}}
	startedAt := time.Now()
	scenario.Must(b, b.StartProcess(p))
	defer p.Kill()
	b.awaitReady(p, "http://"+address)
	return timedUsage{time.Since(startedAt), b.readUsage(p.PID())}
}

// awaitReady polls more often than Process.AwaitURL, because the time to readiness is measured.
func (b bench) awaitReady(p *process.Process, url string) {
	err := wait.PollUntilContextTimeout(b.Context(), 20*time.Millisecond, 3*time.Minute, true, func(ctx context.Context) (bool, error) {
		if !p.IsRunning() {
			return false, fmt.Errorf("%s exited:\n%s", p.Name, p.TailLog(20, ""))
		}
		request, err := http.NewRequestWithContext(ctx, http.MethodGet, url, nil)
		if err != nil {
			return false, err
		}
		response, requestErr := http.DefaultClient.Do(request)
		return requestErr == nil && response.Body.Close() == nil && response.StatusCode == http.StatusOK, nil
	})
	scenario.Must(b, err)
}

func computeMedianUsage(runs []timedUsage) (median timedUsage) {
	median.duration = measure.Median(measure.Map(runs, func(s timedUsage) time.Duration { return s.duration }))
	median.Peak = measure.Median(measure.Map(runs, func(s timedUsage) measure.Bytes { return s.Peak }))
	median.CPU = measure.Median(measure.Map(runs, func(s timedUsage) time.Duration { return s.CPU }))
	return median
}
