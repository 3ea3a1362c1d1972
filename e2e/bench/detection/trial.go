package detection

import (
	"fmt"
	"log"
	"os"
	"path/filepath"
	"time"

	rolloutsv1 "github.com/argoproj/argo-rollouts/pkg/apis/rollouts/v1alpha1"

	"github.com/rollout-guard/rollout-guard/e2e/bench/measure"
	"github.com/rollout-guard/rollout-guard/e2e/harness/fixture"
	"github.com/rollout-guard/rollout-guard/e2e/harness/scenario"
)

// arm is an experiment arm: the mechanism that can abort a trial.
type arm string

const (
	byMetric   arm = "metric"
	byGuard    arm = "abort"
	byDeadline arm = "native"
)

var arms = map[arm]fixture.Option{
	byMetric: fixture.Mode("observe"),
	byGuard:  fixture.CombineOptions(fixture.Mode("abort"), fixture.NoAnalysis()),
	byDeadline: fixture.CombineOptions(fixture.Mode("off"), fixture.NoAnalysis(), func(r *rolloutsv1.Rollout) {
		r.Spec.ProgressDeadlineAbort = true
	}),
}

const (
	// abortGracePeriod is the time after the deadline in which an abort is still counted.
	abortGracePeriod = 45 * time.Second
	// observationPeriod is how long a ready release is observed, to detect a late abort.
	observationPeriod = 15 * time.Second
)

// trial is one run of one case in one arm.
type trial struct {
	Namespace, Case string
	Class           class
	Arm             arm
	timing
	history
	// Stall is the guard's log record of the stall, or zero if it logged none.
	Stall measure.LogRecord `json:",omitzero"`

	inject     func(*release)
	startDelay time.Duration
	trace      *trace
}

func (tr *trial) String() string { return fmt.Sprintf("%s, %q (%s)", tr.Namespace, tr.Case, tr.Arm) }

// run runs the trial to completion. It saves a snapshot of a false abort in dir.
func (tr *trial) run(t scenario.T, env scenario.Env, deadline time.Duration, dir string) {
	scenario.Must(t, measure.Sleep(t.Context(), tr.startDelay))
	r := &release{App: env.NewApp(t, tr.Namespace, fixture.Replicas(replicas), fixture.ProgressDeadline(deadline), arms[tr.Arm]), t: t, trace: tr.trace, timing: tr.timing}
	r.DeployStable()
	tr.inject(r)

	r.Timeout = deadline + abortGracePeriod + time.Minute
	if tr.Class.isPersistent() {
		r.WaitUntil("an abort or the deadline", func() bool { return r.trace.isAborted() || r.trace.elapsed() > deadline+abortGracePeriod })
		r.WaitUntil("all stable pods to be ready", func() bool { return !r.trace.isAborted() || r.trace.isStableReady() })
	} else {
		var lastUnreadyAt time.Duration
		r.WaitUntil("the release to become ready", func() bool {
			if !r.trace.isCanaryReady() {
				lastUnreadyAt = r.trace.elapsed()
			}
			return r.trace.isAborted() || r.trace.elapsed() > lastUnreadyAt+observationPeriod
		})
	}
	tr.history = r.trace.stopRecording()
	if tr.Class == transient && tr.Aborted > 0 && tr.Arm != byDeadline {
		tr.saveEvidence(r, dir)
	}
	r.deleteResources()
}

func (tr *trial) saveEvidence(r *release, dir string) {
	path := filepath.Join(dir, tr.Namespace+".snapshot")
	log.Printf("FALSE ABORT of %q (%s) after %s: see %s\n%s", tr.Case, tr.Arm, measure.FormatDuration(tr.Aborted), path, r.Guard.TailLog(5, " "+tr.Namespace+"/"))
	scenario.Must(r.t, os.WriteFile(path, []byte(r.RunCLI("snapshot", fixture.Name).Stdout), 0o600))
}

// deleteResources deletes the Rollout and its nodes, so that web metric polling, scheduler retries and
// node heartbeats stop using CPU.
func (r *release) deleteResources() {
	r.Delete(fixture.Rollout())
	r.WaitUntil("the pods to be deleted", func() bool {
		return r.trace.checkLocked(func() bool { return len(r.trace.listPods(true))+len(r.trace.listPods(false)) == 0 })
	})
	r.DeleteNodePool()
}
