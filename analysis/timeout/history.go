package timeout

import (
	"slices"
	"time"

	"github.com/rollout-guard/rollout-guard/analysis/attribution"
	"github.com/rollout-guard/rollout-guard/analysis/diagnose"
	"github.com/rollout-guard/rollout-guard/analysis/diagnose/scheduling"
	"github.com/rollout-guard/rollout-guard/analysis/model"
)

// History is what the stage needs from earlier evaluations. It only ever delays a stall.
type History struct {
	// Previous is the last verdict's first fault, and HasPrevious is set if that verdict was ok or waiting, on the same revision.
	Previous    Summary
	HasPrevious bool
	// HopefulUntil is when the verdict last stopped being hopeful. As an outage
	// ends, the other affected workloads recover while this one is still in back-off.
	HopefulUntil time.Time
	// NotBefore delays every stall.
	NotBefore time.Time
}

// Summary is the part of a Fault that a History keeps.
type Summary struct {
	Cause    model.Cause
	Outlook  model.Outlook
	StallsAt StallTime
}

// Observe returns h with HopefulUntil set to now if the previous hopeful fault is among faults, and doubtful.
func (h History) Observe(faults []attribution.Fault, clock *model.Clock) History {
	if h.HasPrevious && h.Previous.Outlook == model.Hopeful && slices.ContainsFunc(faults, func(f attribution.Fault) bool {
		return f.Cause == h.Previous.Cause && f.EffectiveOutlook(clock) == model.Doubtful
	}) {
		h.HopefulUntil = clock.Now().Truncate(time.Second)
	}
	return h
}

// Debounce delays, in place, a stall that the previous verdict did not predict, and returns the next history. When the pod that held the
// capacity is gone, the pending pod looks as if it had been stuck all along, until the scheduler's back-off ends.
func (h History) Debounce(faults []Fault, clock *model.Clock) History {
	if len(faults) == 0 {
		h.Previous = Summary{}
		return h
	}
	first := &faults[0]
	// A failed attempt may bring a stall forward too, but leaves the outlook unchanged.
	isSudden := h.Previous.StallsAt == Never || h.Previous.StallsAt.at.After(clock.Now()) && h.Previous.Outlook.BetterThan(first.Outlook)
	isTimeBased := first.Cause == diagnose.ProgressDeadlineExceeded || first.Cause == diagnose.NotReady
	if h.HasPrevious && isSudden && !isTimeBased && first.StallsAt.notBefore(h.NotBefore).notAfter(first.limit).IsReached(clock) {
		h.NotBefore = clock.Now().Add(scheduling.MaxBackOff).Truncate(time.Second)
	}
	for i := range faults {
		f := &faults[i]
		f.StallsAt, f.EarliestStall = f.StallsAt.notBefore(h.NotBefore).notAfter(f.limit), f.EarliestStall.notBefore(h.NotBefore)
	}
	// A crash loop's limit is not delayed, so it may now come first.
	if i := slices.IndexFunc(faults, func(f Fault) bool { return f.limit.Compare(first.StallsAt) < 0 }); i > 0 {
		faults[0], faults[i] = faults[i], faults[0]
	}
	h.Previous = Summary{first.Cause, first.Outlook, first.StallsAt}
	return h
}
