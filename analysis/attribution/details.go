package attribution

import (
	"slices"

	"github.com/rollout-guard/rollout-guard/analysis/diagnose"
	"github.com/rollout-guard/rollout-guard/analysis/model"
	"github.com/rollout-guard/rollout-guard/analysis/safetext"
)

// ListRequiredDetails returns the parts of the WorkloadDetails that only faults such as f need.
func ListRequiredDetails(u *model.Update, f Fault) (details model.DetailSet) {
	if f.Suspect.Name != "" {
		details = model.DetailAffectedWorkloads
	}
	mayBeReplacement := func(pod *model.Pod) bool { return pod.Created.Sub(u.New.Created) > model.BatchWindow }
	switch {
	case u.New == nil:
	case isCrashLoop(f.Fault) && u.InProgress():
		details |= model.DetailJobs
	case findSecretName(f.Fault) != "":
		details |= model.DetailSecretSources
	case f.Cause == diagnose.NotReady && f.Phase == model.Starting:
		details |= model.DetailLastSteps
	case f.Phase <= model.Scheduling && u.Workload.Holding && !u.New.HasPodOnNode(),
		f.Phase == model.Scheduling && slices.ContainsFunc(u.New.Unscheduled(), mayBeReplacement):
		details |= model.DetailScheduledPods
	}
	return details
}

// DescribeDetails names those of the given parts that can make a fault hopeful.
func DescribeDetails(details model.DetailSet) (names []string) {
	for _, part := range []struct {
		model.DetailSet
		name string
	}{
		{model.DetailJobs, "Jobs"}, {model.DetailSecretSources, "what is to create the Secret"},
		{model.DetailAffectedWorkloads, "other workloads"}, {model.DetailScheduledPods, "the Scheduled Events of its pods"},
	} {
		if details.Has(part.DetailSet) {
			names = append(names, part.name)
		}
	}
	return names
}

// failedReadRule waits if the read of details that could have explained the fault returned an error.
type failedReadRule struct{ *Input }

func newFailedReadRule(in *Input) rule { return failedReadRule{in} }

func (r failedReadRule) apply(f *Fault) string {
	if r.Details.Failed == 0 || f.Outlook == model.Hopeful {
		return ""
	}
	if names := DescribeDetails(ListRequiredDetails(r.Update, *f) & r.Details.Failed); names != nil {
		return "the guard failed to read " + safetext.JoinList(names, "and")
	}
	return ""
}
