// Package detection runs the same releases under the guard and under its alternatives, and measures
// the time to abort and the false aborts of each.
package detection

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"time"

	"github.com/rollout-guard/rollout-guard/e2e/bench/measure"
	"github.com/rollout-guard/rollout-guard/e2e/harness/cluster"
	"github.com/rollout-guard/rollout-guard/e2e/harness/fixture"
	"github.com/rollout-guard/rollout-guard/e2e/harness/guard"
	"github.com/rollout-guard/rollout-guard/e2e/harness/scenario"
)

const resultsFile = "detection.json"

// Results are the observations of one run.
type Results struct {
	Deadline time.Duration
	// CPUUtilization holds the machine's CPU utilization for each minute.
	CPUUtilization []float64 `json:"Busy"`
	Trials         []*trial
}

// Run runs the trials of plan concurrently. It writes the results, the guard's log and a snapshot of
// each false abort to dir.
func Run(t scenario.T, c *cluster.Cluster, plan Plan, dir string) *Results {
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	g, err := guard.Start(ctx, c, guard.Options{})
	scenario.Must(t, err)

	results := &Results{Deadline: plan.Deadline, Trials: plan.generateTrials()}
	traces := map[string]*trace{}
	for _, tr := range results.Trials {
		traces[tr.Namespace] = tr.trace
	}
	startTracing(ctx, c, traces)

	results.CPUUtilization, err = measure.RunTrials(ctx, results.Trials, func(tr *trial, t scenario.T) {
		tr.run(t, scenario.Env{Cluster: c, Guard: g}, plan.Deadline, dir)
	})

	stalls := measure.FindLogRecords(g, measure.MessageStalled)
	for _, tr := range results.Trials {
		tr.Stall = stalls["rollout "+tr.Namespace+"/"+fixture.Name]
	}
	scenario.Must(t, os.WriteFile(filepath.Join(dir, "detection.log"), []byte(g.ReadLog()), 0o600))
	scenario.Must(t, errors.Join(err, measure.SaveResults(filepath.Join(dir, resultsFile), results)))
	return results
}

// LoadResults reads the results that Run wrote to dir.
func LoadResults(dir string) (*Results, error) {
	results := &Results{}
	return results, measure.LoadResults(filepath.Join(dir, resultsFile), results)
}
