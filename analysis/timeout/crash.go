package timeout

import (
	"fmt"
	"time"

	"github.com/rollout-guard/rollout-guard/analysis/attribution"
	"github.com/rollout-guard/rollout-guard/analysis/model"
)

// metricLead is how long before the end of a pause a stall must come for the web metric to abort in time. It polls every 5 s, with a 5 s timeout.
const metricLead = 15 * time.Second

// limitCrashLoops sets the limit of crash loops that most pods have. Pods that are ready between
// crashes advance a Rollout through its steps while stable is scaled down, so no budget may outlast the step.
func (in Input) limitCrashLoops(faults []Fault) {
	w := in.Workload
	beforeStep := in.Config.CanAbort && in.InProgress() && !w.AwaitsPromotion && !w.Paused && !in.IsBaseline()
	isPromoted := in.New != nil && !in.InProgress() && len(in.Groups) > 1
	if !beforeStep && !isPromoted || !attribution.MostPodsCrash(in.Diagnosis, in.Clock) {
		return
	}
	for i := range faults {
		switch f := &faults[i]; {
		case beforeStep && in.canAdvanceDespite(f.Fault.Fault):
			f.Description += ", and count as ready between crashes"
			f.limit = At(f.Since).notBefore(w.PausedUntil.Add(-metricLead))
		// A revision that was promoted while it crashed gets an update's budget, not the deadline.
		case isPromoted && f.Crash != nil && f.Outlook == model.Doubtful && f.Since.Before(model.Latest(in.New.Created, w.PromotedAt).Add(in.Deadline)):
			f.limit = At(f.Since.Add(in.Config.DoubtfulAfter))
			f.Remedy = fmt.Sprintf("It has been promoted, so undo it: revert the change, or run %s. %s", w.Command(w.Kubectl.Undo), f.Remedy)
		}
	}
}

// canAdvanceDespite reports whether the update could take its next step although f is a crash loop.
func (in Input) canAdvanceDespite(f model.Fault) bool {
	if f.Crash == nil || !f.Crash.LastRun.Finished.After(in.RetriedAt()) {
		return false
	}
	if w := in.Workload; w.Holding && f.Crash.LastRun.Finished.After(w.HeldSince) {
		return true // a hold ends whatever the state of the pods
	}
	return f.Crash.WasReady && f.Crash.LastRun.Duration() >= in.Workload.MinReady
}
