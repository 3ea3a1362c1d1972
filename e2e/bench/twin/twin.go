// Package twin compares each guarded release with an identical unguarded one. A trial generates a
// workload and a fault and runs both concurrently, so the test oracle is the cluster and not the
// guard's rules.
package twin

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"time"

	"github.com/rollout-guard/rollout-guard/e2e/bench/measure"
	"github.com/rollout-guard/rollout-guard/e2e/harness/cluster"
	"github.com/rollout-guard/rollout-guard/e2e/harness/fixture"
	"github.com/rollout-guard/rollout-guard/e2e/harness/guard"
	"github.com/rollout-guard/rollout-guard/e2e/harness/scenario"
)

// Plan configures the size of a run.
type Plan struct {
	// The trials use consecutive seeds, starting at FirstSeed.
	FirstSeed, Trials int
	// Deadline is every Rollout's progressDeadlineSeconds.
	Deadline time.Duration
	// Window is the interval over which the trials' start times are spread.
	Window time.Duration
}

// Full runs each fault 10 times. Quick runs each once, with a short deadline.
var (
	Full  = Plan{Trials: 10 * len(faults), Deadline: 600 * time.Second, Window: 12 * time.Minute}
	Quick = Plan{Trials: len(faults), Deadline: 200 * time.Second, Window: 30 * time.Second}
)

// Results are the observations of one run.
type Results struct {
	Deadline       time.Duration
	CPUUtilization []float64
	Trials         []*trial
}

// trial is one generated workload and fault, with the outcome of each arm.
type trial struct {
	Seed     int
	Fault    string
	Workload workloadConfig
	// ResolvesAfter is the time from the start of the update until the fault resolves; zero means
	// never.
	ResolvesAfter time.Duration
	// Retrying is nil if the fault never resolves or the kind cannot be aborted.
	Unguarded, Guarded, Retrying *release

	fault      `json:"-"`
	startDelay time.Duration
}

// generateTrial selects the fault round-robin by seed, and samples the other values from seed.
func (p Plan) generateTrial(seed int) *trial {
	random := rand.New(rand.NewChaCha8(sha256.Sum256(fmt.Append(nil, seed))))
	tr := &trial{Seed: seed, fault: faults[seed%len(faults)], Workload: generateWorkloadConfig(random)}
	if tr.Fault = tr.name; tr.adjustConfig != nil {
		tr.adjustConfig(&tr.Workload)
	}
	tr.Unguarded = newRelease(tr, "unguarded", fixture.Mode("off"), fixture.NoAnalysis())
	tr.Guarded = newRelease(tr, "guarded", tr.Workload.guardOption())
	if bounds := tr.resolution; bounds.maxSeconds > 0 && random.Float64() >= bounds.neverProbability {
		// The delay is log-uniform, and ends at least 100 s before the deadline to allow for a budget.
		latest := min(float64(bounds.maxSeconds), (p.Deadline - 100*time.Second).Seconds())
		earliest := min(float64(bounds.minSeconds), latest)
		tr.ResolvesAfter = time.Duration(earliest*math.Pow(latest/earliest, random.Float64())) * time.Second
	}
	if tr.ResolvesAfter > 0 && tr.Workload.isAbortable() {
		tr.Retrying = newRelease(tr, "retrying", tr.Workload.guardOption(), fixture.Annotation("rollout-guard/retry", "true"))
	}
	// Trials that can run until the deadline start earlier, which shortens the run.
	windowFraction := random.Float64()
	if tr.waitReason == noReason || tr.ResolvesAfter == 0 {
		windowFraction /= 2
	} else {
		windowFraction = 0.25 + 0.75*math.Sqrt(windowFraction)
	}
	tr.startDelay = time.Duration(windowFraction * float64(p.Window))
	return tr
}

// Run runs the trials of plan. It writes the results and the guard's log to dir.
func Run(t scenario.T, c *cluster.Cluster, plan Plan, dir string) *Results {
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	scenario.Must(t, c.ApplyYAML(ctx, "", fixture.ExternalSecretCRD))
	g, err := guard.Start(ctx, c, guard.Options{Args: []string{"--abort-deployments"}})
	scenario.Must(t, err)

	results, caches := &Results{Deadline: plan.Deadline}, startInformers(ctx, c)
	var releases []*release
	for i := range plan.Trials {
		tr := plan.generateTrial(plan.FirstSeed + i)
		results.Trials = append(results.Trials, tr)
		releases = append(append(releases, tr.Unguarded), tr.listGuardedReleases()...)
	}
	results.CPUUtilization, err = measure.RunTrials(ctx, releases, func(r *release, t scenario.T) {
		r.run(t, scenario.Env{Cluster: c, Guard: g, PollInterval: 4 * time.Second}, caches, plan.Deadline)
	})
	scenario.Must(t, errors.Join(err,
		measure.SaveResults(filepath.Join(dir, "twin.json"), results), os.WriteFile(filepath.Join(dir, "twin.log"), []byte(g.ReadLog()), 0o600)))
	return results
}

func (tr *trial) listGuardedReleases() []*release {
	if tr.Retrying == nil {
		return []*release{tr.Guarded}
	}
	return []*release{tr.Guarded, tr.Retrying}
}
