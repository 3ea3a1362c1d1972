package measure

import (
	"context"
	"errors"
	"fmt"
	"log"
	"sync"
	"sync/atomic"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"

	"github.com/rollout-guard/rollout-guard/e2e/harness/scenario"
)

// RunTrials calls runTrial concurrently for each of trials. It returns the machine's CPU utilization
// for each minute, and the joined failures.
func RunTrials[T fmt.Stringer](ctx context.Context, trials []T, runTrial func(T, scenario.T)) (utilization []float64, err error) {
	samplerCtx, stop := context.WithCancel(ctx)
	var running, sampler sync.WaitGroup
	var finishedCount atomic.Int32
	failures := make([]error, len(trials))
	for i, trial := range trials {
		running.Go(func() {
			defer finishedCount.Add(1)
			if err := scenario.Run(ctx, func(t scenario.T) { runTrial(trial, t) }); err != nil && ctx.Err() == nil {
				failures[i] = fmt.Errorf("%s: %w", trial, err)
				log.Print(failures[i])
			}
		})
	}
	sampler.Go(func() {
		var previous CPUTimes
		wait.UntilWithContext(samplerCtx, func(context.Context) {
			current, err := ReadCPUTimes()
			if err != nil {
				log.Print(err)
				return
			}
			if previous != (CPUTimes{}) {
				utilization = append(utilization, current.UtilizationSince(previous))
				log.Printf("%d of %d releases have finished; CPU utilization is %s", finishedCount.Load(), len(trials), FormatPercent(current.UtilizationSince(previous)))
			}
			previous = current
		}, time.Minute)
	})
	running.Wait()
	stop()
	sampler.Wait()
	return utilization, errors.Join(errors.Join(failures...), ctx.Err())
}
