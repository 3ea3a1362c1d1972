package timeout

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/rollout-guard/rollout-guard/analysis/attribution"
	"github.com/rollout-guard/rollout-guard/analysis/config"
	"github.com/rollout-guard/rollout-guard/analysis/diagnose"
	"github.com/rollout-guard/rollout-guard/analysis/model"
)

// addDeadlineFaults adds the faults whose only budget is the progress deadline.
func (in Input) addDeadlineFaults(faults []Fault) []Fault {
	if in.New == nil {
		return faults
	}
	overdue := in.buildDeadlineFault(faults)
	// Another fault is more specific, if it stalls as soon.
	isFirst := len(faults) == 0 || compareFaults(overdue, faults[0]) < 0
	if slow := in.SlowStart; slow.Pods > 0 && !slices.ContainsFunc(faults, func(f Fault) bool { return f.Cause == slow.Cause }) {
		index := len(model.Filter(faults, func(f Fault) bool { return f.StallsAt != Never }))
		faults = slices.Insert(faults, index, Fault{Fault: slow, StallsAt: overdue.StallsAt, BaseBudget: in.Deadline})
	}
	if isFirst && overdue.StallsAt.IsReached(in.Clock) {
		faults = slices.Insert(faults, 0, overdue)
	}
	return faults
}

// buildDeadlineFault describes the progress deadline in terms of what blocks the pods. Its StallsAt is Never if no deadline runs.
func (in Input) buildDeadlineFault(others []Fault) Fault {
	f := in.findUnreadyDeadline()
	if reported := in.findReportedDeadline(others); compareFaults(reported, f) < 0 {
		f = reported
	}
	if f.StallsAt == Never {
		return f
	}
	setting := "progressDeadlineSeconds"
	if in.Workload.Deadline == 0 {
		setting = config.KeyDeadline
	}
	f.Cause, f.Outlook, f.Phase = diagnose.ProgressDeadlineExceeded, model.Hopeful, model.Running
	f.Description = fmt.Sprintf("are not ready after the progress deadline of %ds", in.Deadline/time.Second)
	f.Remedy = "If they are only slow, raise " + setting + "."
	if len(others) > 0 && !others[0].NeverStalls {
		first := others[0]
		f.Description, f.Remedy, f.Evidence, f.Changes = f.Description+": they "+first.Description, first.Remedy, first.Evidence, first.Changes
		// A short deadline does not shorten a budget. A fault whose start keeps moving postpones the deadline by one budget at most.
		budgetEnd := model.Earliest(first.Since, f.StallsAt.at).Add(in.Config.LongestBudget(first.Cause))
		f.StallsAt = f.StallsAt.notBefore(budgetEnd, findAwaitedAttempt(first.Fault.Fault))
	} else if slow := in.SlowStart; slow.Pod != nil {
		f.Description += strings.TrimPrefix(slow.Description, "are not ready")
		f.Remedy, f.Evidence, f.Changes = slow.Remedy+" "+f.Remedy, slow.Evidence, slow.Changes
	}
	return f
}

// newDeadlineFault stalls one progress deadline after since, but no sooner than the shortest budget or ready-within.
func (in Input) newDeadlineFault(podCount int, evidence string, since time.Time) (f Fault) {
	f.Pods, f.Evidence, f.Since, f.BaseBudget = podCount, evidence, model.Latest(since, in.RestartedAt()), in.Deadline
	f.StallsAt = At(f.Since.Add(max(in.Deadline, in.Config.HopelessAfter, in.ReadyTimeout)))
	return f
}

// findUnreadyDeadline measures from the pods' own timestamps. The controller's
// deadline stops at pause and analysis steps, and is reset by every pod that turns ready.
func (in Input) findUnreadyDeadline() Fault {
	scheduled := in.Diagnosis.ScheduledPods()
	unready := model.Filter(scheduled, func(pod *model.Pod) bool { return !pod.Ready })
	if len(unready) == 0 || in.Workload.Holding && attribution.IsMinority(len(unready), len(scheduled)) {
		return Fault{}
	}
	slices.SortStableFunc(unready, func(a, b *model.Pod) int { return a.UnreadySince().Compare(b.UnreadySince()) })
	pod := unready[0]
	if in.Workload.Holding { // a minority never stalls here, so the time counts from the pod that completes half
		pod = unready[(len(scheduled)-1)/2]
	}
	return in.newDeadlineFault(len(unready), fmt.Sprintf("pod %s is not ready", pod.Name), pod.UnreadySince())
}

// findReportedDeadline uses the controller's Progressing condition, if that concerns this revision and the pods that it lacks now.
func (in Input) findReportedDeadline(others []Fault) Fault {
	progress, missing := in.Workload.Progress, in.DesiredPods()-in.Diagnosis.Ready
	if progress.Reason != model.ReasonDeadlineExceeded || missing <= 0 || !strings.Contains(progress.Message, strconv.Quote(in.New.Name)) {
		return Fault{}
	}
	wereMissingThen := in.New.Failure != nil || in.New.Existing < in.New.Desired ||
		slices.ContainsFunc(in.Diagnosis.Pods, func(pod *model.Pod) bool {
			return !pod.Ready && !pod.Created.After(progress.UpdateTime) && (pod.Pending != nil || !pod.ReadyChanged.After(progress.UpdateTime))
		})
	if !wereMissingThen || slices.ContainsFunc(others, func(f Fault) bool { return f.NeverStalls }) {
		return Fault{}
	}
	f := in.newDeadlineFault(missing, progress.Message, progress.UpdateTime.Add(-in.Deadline))
	f.StallsAt = f.StallsAt.notBefore(progress.UpdateTime)
	return f
}
