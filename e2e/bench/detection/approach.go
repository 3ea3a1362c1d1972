package detection

import (
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/rollout-guard/rollout-guard/e2e/bench/measure"
)

// never is the abort time of a release that was not aborted.
const never = time.Duration(math.MaxInt64)

// approach is a method of aborting releases. An approach without its own arm is derived from the
// byDeadline arm: nothing modifies those releases before the deadline, so their history shows when a
// shorter timer would have expired.
type approach struct {
	name   string
	trials []*trial
	// abortTime returns when the approach aborts a trial. observedUntil returns the end of the
	// interval in which missing stable pods are counted.
	abortTime, observedUntil func(*trial) time.Duration
}

// approaches holds every approach, in the reports' column order.
type approaches struct{ metric, direct, native, tuned, timer approach }

func (r *Results) buildApproaches() approaches {
	tuned := r.computeTunedDeadline()
	return approaches{
		metric: r.buildMeasuredApproach("Guard, web metric", byMetric),
		direct: r.buildMeasuredApproach("Guard, mode `abort`", byGuard),
		native: r.buildMeasuredApproach(fmt.Sprintf("Deadline, %.0f s", r.Deadline.Seconds()), byDeadline),
		tuned:  r.buildDeadlineApproach(tuned),
		timer:  r.buildDerivedApproach("15 s timer", (*trial).computeTimerExpiry),
	}
}

func (a approaches) list() []approach {
	return []approach{a.metric, a.direct, a.native, a.tuned, a.timer}
}

func (r *Results) buildMeasuredApproach(name string, of arm) approach {
	return approach{
		name: name, trials: filterTrials(r.Trials, func(tr *trial) bool { return tr.Arm == of }),
		abortTime: (*trial).abortTime, observedUntil: func(tr *trial) time.Duration { return tr.Ended },
	}
}

// buildDerivedApproach aborts at getExpiry or at the default deadline, whichever is earlier. It adds
// no abort latency and no recovery time for stable.
func (r *Results) buildDerivedApproach(name string, getExpiry func(*trial) time.Duration) approach {
	a := r.buildMeasuredApproach(name, byDeadline)
	a.abortTime = func(tr *trial) time.Duration { return min(getExpiry(tr), tr.abortTime()) }
	a.observedUntil = a.abortTime
	return a
}

func (r *Results) buildDeadlineApproach(d time.Duration) approach {
	return r.buildDerivedApproach(fmt.Sprintf("Deadline, %.0f s", d.Seconds()), func(tr *trial) time.Duration { return tr.computeDeadlineExpiry(d) })
}

// computeTunedDeadline returns the shortest deadline that aborts no transient trial.
func (r *Results) computeTunedDeadline() (longest time.Duration) {
	for _, tr := range r.buildMeasuredApproach("", byDeadline).filterByClass(transient) {
		for _, idle := range tr.Idle {
			longest = max(longest, idle.To-idle.From)
		}
	}
	return longest.Truncate(time.Second) + time.Second
}

func (tr *trial) abortTime() time.Duration {
	if tr.Aborted == 0 {
		return never
	}
	return tr.Aborted
}

func (tr *trial) computeDeadlineExpiry(deadline time.Duration) time.Duration {
	for _, idle := range tr.Idle {
		if idle.To-idle.From > deadline {
			return idle.From + deadline
		}
	}
	return never
}

func (tr *trial) computeTimerExpiry() time.Duration {
	first := never
	for _, overdue := range tr.Overdue {
		first = min(first, overdue.From)
	}
	return first
}

func (a approach) filterByClass(classes ...class) []*trial {
	return filterTrials(a.trials, func(tr *trial) bool { return slices.Contains(classes, tr.Class) })
}

func (a approach) filterPersistent() []*trial { return a.filterByClass(hopeless, doubtful, hopeful) }

// computeMedianAbortTime ranks a missed abort as slower than any abort.
func (a approach) computeMedianAbortTime(trials []*trial) time.Duration {
	return measure.Median(measure.Map(trials, a.abortTime))
}

func (a approach) filterAborted(trials []*trial) []*trial {
	return filterTrials(trials, func(tr *trial) bool { return a.abortTime(tr) != never })
}

// computePodSecondsLost returns the mean, over persistent trials, of the total time for which stable
// pods were missing.
func (a approach) computePodSecondsLost() float64 {
	var lost time.Duration
	for _, tr := range a.filterPersistent() {
		for _, missingSpans := range tr.StableMissing {
			lost += max(0, min(missingSpans.To, a.observedUntil(tr))-missingSpans.From)
		}
	}
	return lost.Seconds() / float64(len(a.filterPersistent()))
}

func filterTrials(trials []*trial, predicate func(*trial) bool) []*trial {
	return slices.DeleteFunc(slices.Clone(trials), func(tr *trial) bool { return !predicate(tr) })
}
