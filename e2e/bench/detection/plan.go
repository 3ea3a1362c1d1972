package detection

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/rollout-guard/rollout-guard/e2e/bench/measure"
)

// Plan configures the size of a run.
type Plan struct {
	Repeats int
	// Deadline is every Rollout's progressDeadlineSeconds.
	Deadline time.Duration
	// Window is the interval over which trials are spread, so that CPU contention does not distort the
	// results.
	Window time.Duration
	// SweepSeconds holds the resolve delays of the sweep cases.
	SweepSeconds []int
	// MaxResolveDelay caps every resolve delay.
	MaxResolveDelay time.Duration
}

// Full is the published configuration. Quick is a smoke test whose results are not meaningful.
var (
	Full = Plan{
		Repeats: 3, Deadline: 600 * time.Second, Window: 20 * time.Minute, MaxResolveDelay: 5 * time.Minute,
		SweepSeconds: []int{10, 20, 30, 45, 55, 65, 70, 80, 90, 120, 180, 240, 300},
	}
	Quick = Plan{Repeats: 1, Deadline: 90 * time.Second, Window: 3 * time.Minute, MaxResolveDelay: 40 * time.Second, SweepSeconds: []int{10}}
)

// generateTrials uses a fixed seed, so every run has the same timings.
func (p Plan) generateTrials() (trials []*trial) {
	random := rand.New(rand.NewPCG(1, 1))
	sampleDuration := func(s span) time.Duration { return s.From + time.Duration(random.Float64()*float64(s.To-s.From)) }
	sweepCases := buildSweepCases(measure.Map(p.SweepSeconds, seconds))
	for _, c := range append(slices.Repeat(slices.Concat(persistentCases, transientCases), p.Repeats), sweepCases...) {
		sampled := timing{ResolvesAfter: min(sampleDuration(c.resolveRange), p.MaxResolveDelay), ScanDelay: sampleDuration(newSpan(1, 10))}
		for _, arm := range slices.Sorted(maps.Keys(arms)) {
			tr := &trial{
				Namespace: fmt.Sprint("trial-", len(trials)), Case: c.name, Class: c.class, Arm: arm, timing: sampled,
				inject: c.inject, trace: &trace{pods: map[string]*corev1.Pod{}},
			}
			tr.startDelay = sampleDuration(span{To: p.Window - p.estimateDuration(tr)})
			trials = append(trials, tr)
		}
	}
	return trials
}

func (p Plan) estimateDuration(tr *trial) time.Duration {
	if tr.Class == hopeful || tr.Class.isPersistent() && tr.Arm == byDeadline {
		return p.Deadline + abortGracePeriod
	}
	return tr.ResolvesAfter + 100*time.Second
}
