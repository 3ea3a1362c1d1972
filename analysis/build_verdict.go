package analysis

import (
	"cmp"
	"slices"
	"time"

	"k8s.io/utils/ptr"

	"github.com/rollout-guard/rollout-guard/analysis/action"
	"github.com/rollout-guard/rollout-guard/analysis/attribution"
	"github.com/rollout-guard/rollout-guard/analysis/change"
	"github.com/rollout-guard/rollout-guard/analysis/config"
	"github.com/rollout-guard/rollout-guard/analysis/diagnose"
	"github.com/rollout-guard/rollout-guard/analysis/message"
	"github.com/rollout-guard/rollout-guard/analysis/model"
	"github.com/rollout-guard/rollout-guard/analysis/timeout"
)

const (
	// conditionAfter is how long a fault must have been waiting before it is written to the condition.
	conditionAfter = 30 * time.Second
	// maxChanges bounds Verdict.Changes.
	maxChanges = 100
)

// stageResults has the outputs of the stages that a verdict is built from.
type stageResults struct {
	release    change.Release
	attributed []attribution.Fault
	faults     []timeout.Fault
	stored     action.StoredStall
	decision   action.Decision
}

func buildVerdict(u *model.Update, cfg config.Config, r stageResults, diagnoseGroup func(*model.PodGroup) diagnose.Diagnosis) Verdict {
	w, d := u.Workload, r.decision
	v := NewUnknownVerdict(w.Ref, d.UnknownReason)
	v.addDependencies(r.attributed)
	if d.UnknownReason == "" {
		changes := change.Summarize(r.release.Changes)
		v.Status, v.Changes, v.RequiredDetails = OK, changes[:min(len(changes), maxChanges)], listRequiredDetails(u, r)
		v.Pods = &PodCounts{Desired: u.DesiredPods(), Ready: diagnoseGroup(u.New).Ready}
		if d.Restored {
			v.Cause, v.StallsAt, v.Message = r.stored.Cause, r.stored.StalledAt, message.DescribeAborted(w, r.stored, d.RetryAt)
		} else if len(r.faults) > 0 {
			v.addFaults(u, r)
		}
	}
	if d.Stalled {
		v.Status = Stalled
	}
	v.Hash, v.Revision = u.Hash(), cmp.Or(w.Revision, ptr.Deref(u.New, model.PodGroup{}).Revision)
	v.Abort, v.AbortWithheld, v.RetryAt, v.Enforce, v.Retry, v.Edit = d.Abort, d.Withheld, d.RetryAt, d.Enforce, d.Retry, d.Edit
	v.Mode, v.Warnings = cfg.Mode, cfg.Warnings
	v.Enforcement, v.UnenforcedReason = action.FindEnforcement(u, cfg)
	if w.Abort != nil {
		v.AbortedAt, v.AbortedBy = w.Abort.At.UTC(), message.DescribeAborter(u.Snapshot)
	}
	if v.Mode != config.Off && (d.Stalled || v.Status == Waiting && u.Clock.Reached(v.Since.Add(conditionAfter))) {
		remedy := v.Remedy()
		if v.Abort && v.Enforcement != action.ByNobody { // a notification can be sent before the condition is written again
			remedy = message.RewriteAfterAbort(remedy, v.Ref)
		}
		v.Condition = message.EncodeCondition(u, d, v.Cause, v.Message, remedy)
	}
	return v
}

// addFaults takes the cause from the first fault, and a finding from each.
func (v *Verdict) addFaults(u *model.Update, r stageResults) {
	first := r.faults[0]
	v.Status, v.Cause, v.Outlook, v.Message = Waiting, first.Cause, first.Outlook, message.DescribeFault(u, first)
	v.Since, v.StallsAt, v.OtherGroupUID = first.Since.UTC(), first.StallsAt.Time(), ptr.Deref(first.Group, model.PodGroup{}).UID
	if first.EarliestStall.Compare(first.StallsAt) < 0 && u.Clock.Before(v.StallsAt) {
		v.EarliestStallAt = first.EarliestStall.Time()
	}
	if r.decision.Withheld == model.ManagedByOwner {
		v.Message = message.AppendOwner(v.Message, u.Workload)
	}
	for _, f := range r.faults {
		v.Findings = append(v.Findings, Finding{f.Cause, f.Outlook, f.Pods, message.Sanitize(u, f.Evidence), message.DescribeRemedy(u, f)})
	}
	for _, f := range r.attributed {
		if f.IsShared {
			v.SharedFault = f.Suspect
		}
	}
	v.Unseen = listUnseen(u, r.release, v.RequiredDetails)
}

// addDependencies keeps the first suspect and the first failure for each dependency.
func (v *Verdict) addDependencies(faults []attribution.Fault) {
	for _, f := range faults {
		if f.Suspect.Name != "" && !slices.Contains(v.SuspectDependencies, f.Suspect) {
			v.SuspectDependencies = append(v.SuspectDependencies, f.Suspect)
		}
		if f.Failure != nil && !slices.ContainsFunc(v.DependencyFailures, func(other model.DependencyFailure) bool { return other.Dependency == f.Failure.Dependency }) {
			v.DependencyFailures = append(v.DependencyFailures, *f.Failure)
		}
	}
}

// listRequiredDetails returns the parts of the WorkloadDetails that bear on the verdict.
func listRequiredDetails(u *model.Update, r stageResults) (details model.DetailSet) {
	if u.Workload.IsRejected() {
		return model.DetailRejectedTemplate
	}
	if u.Stable == nil && len(r.faults) == 0 {
		return 0
	}
	if details = model.DetailTemplates; len(r.faults) > 0 && u.New.SamplePod() != nil {
		details |= model.DetailPod
	}
	if len(r.faults) > 0 && u.InProgress() {
		details |= u.Workload.Traits.Details
	}
	if slices.ContainsFunc(r.attributed, func(f attribution.Fault) bool { return f.Suspect.Name != "" }) {
		details |= model.DetailAffectedWorkloads
	}
	for _, f := range r.faults {
		details |= attribution.ListRequiredDetails(u, f.Fault)
	}
	return details
}

// listUnseen names the inputs that were not read, each of which might have lengthened the timeout.
func listUnseen(u *model.Update, release change.Release, required model.DetailSet) (names []string) {
	if u.Stable != nil && !release.IsKnown() {
		names = append(names, "stable's template")
	}
	if u.Workload.AwaitsStep && u.Unread.HasAny(model.Experiments, model.AnalysisRuns, model.Jobs) {
		names = append(names, "the pods of its experiment or analysis")
	}
	details := ptr.Deref(u.WorkloadDetails, model.WorkloadDetails{Unread: ^model.DetailScheduledPods})
	return append(names, attribution.DescribeDetails(required&(details.Unread|details.Failed))...)
}
