// Package timeout gives each attributed fault the time at which it stalls.
package timeout

import (
	"cmp"
	"slices"
	"time"

	"github.com/rollout-guard/rollout-guard/analysis/attribution"
	"github.com/rollout-guard/rollout-guard/analysis/config"
	"github.com/rollout-guard/rollout-guard/analysis/diagnose"
	"github.com/rollout-guard/rollout-guard/analysis/model"
)

// retryBudgets is after how many budgets a fault in back-off stalls without a visible failed attempt.
const retryBudgets = 3

// Fault is an attributed fault with its stall time.
type Fault struct {
	attribution.Fault
	StallsAt StallTime
	// EarliestStall is the time to which a failed attempt could bring StallsAt forward.
	EarliestStall StallTime
	// BaseBudget is its budget without MinBudget.
	BaseBudget time.Duration
	// Group is set if the pods are not the new revision's.
	Group *model.PodGroup

	// limit is the latest allowed StallsAt, whatever the budget.
	limit StallTime
}

// Input is what the stage reads about one group of pods, which is Update.New.
type Input struct {
	*model.Update
	attribution.Result
	Config config.Config
	// HopefulUntil is when the verdict last stopped being hopeful. Only an attempt that fails later counts.
	HopefulUntil time.Time
}

// Assign returns one fault per cause, in the order in which they stall.
func Assign(in Input) []Fault {
	faults := make([]Fault, len(in.Faults))
	for i, attributed := range in.Faults {
		faults[i].Fault = attributed
	}
	in.limitCrashLoops(faults)
	for i := range faults {
		f := &faults[i]
		switch {
		case f.limit != Never:
		case in.canAdvanceDespite(f.Fault.Fault): // the controller counts each of its ready periods as progress
			f.Since = model.Latest(f.Since, in.RetriedAt(), in.ResumedAt)
		default:
			f.Since = model.Latest(f.Since, in.RestartedAt())
		}
		if !f.NeverStalls {
			f.StallsAt, f.EarliestStall = in.computeStallTimes(f.Fault)
		}
		f.StallsAt, f.Outlook = f.StallsAt.notAfter(f.limit), f.EffectiveOutlook(in.Clock)
		f.BaseBudget = in.findBudget(attribution.Fault{Fault: f.Fault.Fault})
	}
	slices.SortFunc(faults, compareFaults)
	faults = in.addDeadlineFaults(mergeByCause(faults))
	for i := range faults {
		if in.New != nil && !in.New.Role.IsRevision() {
			faults[i].Group = in.New
		}
	}
	return faults
}

// Merge combines the results of Assign for several groups into one fault per cause, in the order in which they stall.
func Merge(faults []Fault, clock *model.Clock) []Fault {
	isDryRun := func(f Fault) bool { return f.Group.OriginOrZero().DryRun }
	// A dry run must not hide a fault that requires an abort.
	if slices.ContainsFunc(faults, func(f Fault) bool { return !isDryRun(f) && f.StallsAt.IsReached(clock) }) {
		faults = slices.DeleteFunc(faults, isDryRun)
	}
	if slices.ContainsFunc(faults, func(f Fault) bool { return f.Group != nil }) {
		slices.SortStableFunc(faults, func(a, b Fault) int { return a.StallsAt.Compare(b.StallsAt) })
	}
	return mergeByCause(faults)
}

// mergeByCause keeps the first fault of each cause, with the pod count of all that are in its group.
func mergeByCause(faults []Fault) (merged []Fault) {
	for _, f := range faults {
		if i := slices.IndexFunc(merged, func(m Fault) bool { return m.Cause == f.Cause }); i < 0 {
			merged = append(merged, f)
		} else if merged[i].Group == f.Group {
			merged[i].Pods += f.Pods
		}
	}
	return merged
}

// compareFaults orders by stall time, and breaks ties deterministically.
func compareFaults(a, b Fault) int {
	return cmp.Or(
		a.StallsAt.Compare(b.StallsAt),
		cmp.Compare(slices.Index(diagnose.AllCauses, a.Cause), slices.Index(diagnose.AllCauses, b.Cause)),
		a.Since.Compare(b.Since), cmp.Compare(a.Description, b.Description), cmp.Compare(a.Evidence, b.Evidence))
}

// findBudget returns how long f may last.
func (in Input) findBudget(f attribution.Fault) time.Duration {
	switch {
	case f.Cause == diagnose.JobFailed:
		return 0
	// Outside an update there is nothing to abort, and an early Degraded would fail an Argo CD sync.
	case f.Outlook == model.Hopeful, f.Outlook == model.Doubtful && !in.InProgress():
		return in.findMaxBudget(f.Cause)
	case f.Cause == diagnose.NotReady && in.ReadyTimeout > 0:
		return in.ReadyTimeout
	}
	return max(in.Config.Budget(f.Fault), f.MinBudget)
}

// findMaxBudget returns the progress deadline, or a configured budget if that is longer.
func (in Input) findMaxBudget(cause model.Cause) time.Duration {
	return max(in.Deadline, in.Config.LongestBudget(cause), in.ReadyTimeout)
}

// computeStallTimes returns when f stalls if nothing changes, and when at the earliest if an attempt fails.
func (in Input) computeStallTimes(f attribution.Fault) (stallsAt, earliest StallTime) {
	budget, deadline := in.findBudget(f), At(f.Since.Add(in.findMaxBudget(f.Cause)))
	clamp := func(t StallTime) StallTime {
		return t.notBefore(f.HopefulUntil).notAfter(deadline).notBefore(findAwaitedAttempt(f.Fault))
	}
	budgetEnd := f.Since.Add(budget)
	if f.Retry == nil || f.Outlook == model.Hopeful {
		return clamp(At(budgetEnd)), Never
	}
	return clamp(findFailedAttempt(f.Fault, model.Latest(budgetEnd, f.BlockedUntil, in.HopefulUntil), budget)), clamp(At(budgetEnd))
}

// findFailedAttempt returns when a fault in back-off is known to have lasted beyond budgetEnd. The fault may be gone with
// the next attempt not yet due, so this takes an attempt that failed later, or a fresh read that shows its rule still in force.
func findFailedAttempt(f model.Fault, budgetEnd time.Time, budget time.Duration) StallTime {
	r, fallback := f.Retry, At(f.Since.Add(retryBudgets*budget)).notBefore(budgetEnd)
	if r.Rule != model.RuleInEffect {
		// Events can be dropped. A status that has outlasted a back-off shows a failure too.
		fallback = fallback.notBefore(r.NextAttemptAfter(budgetEnd))
	}
	switch {
	case r.TooFewAttempts:
		return Never
	case r.Rule == model.RuleInEffect && f.Outlook == model.Hopeless:
		return At(budgetEnd)
	case !r.LastFailed.Before(budgetEnd):
		return At(r.LastFailed).notAfter(fallback)
	case r.InProgress:
		return Never
	}
	return fallback
}

// findAwaitedAttempt returns the next attempt of a fault whose rule has been lifted, and otherwise zero. Not even the deadline aborts before it.
func findAwaitedAttempt(f model.Fault) time.Time {
	if f.Retry == nil || f.Retry.Rule != model.RuleRemoved {
		return time.Time{}
	}
	return f.Retry.NextAttemptAfter(f.Retry.LastFailed)
}
