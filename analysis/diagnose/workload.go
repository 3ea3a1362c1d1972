package diagnose

import (
	"cmp"
	"slices"

	"github.com/rollout-guard/rollout-guard/analysis/model"
	"github.com/rollout-guard/rollout-guard/analysis/safetext"
)

// The causes that concern a workload as a whole.
const (
	InvalidSpec model.Cause = "InvalidSpec"
	JobFailed   model.Cause = "JobFailed"
	// ProgressDeadlineExceeded is the cause when no other fault has stalled by the deadline.
	ProgressDeadlineExceeded model.Cause = "ProgressDeadlineExceeded"
)

// AllCauses lists every cause. Of faults that stall at the same time, the first listed becomes the verdict's.
var AllCauses = append(slices.Clone(Causes), InvalidSpec, JobFailed, ProgressDeadlineExceeded)

// RejectedWorkload returns the fault of a workload for which IsRejected is true.
func RejectedWorkload(w *model.Workload, evidence *model.Evidence) model.Fault {
	switch {
	case w.Invalid != nil:
		return model.Fault{
			Cause: InvalidSpec, Outlook: model.Hopeless, Since: w.Invalid.TransitionTime, Evidence: w.Invalid.Message,
			Description: "its controller does nothing with it: " + safetext.SanitizeExcerpt(w.Invalid.Message),
			Remedy:      "Correct the field that the message names, or create what it refers to.",
		}
	case w.Failed != nil:
		return model.Fault{
			Cause: JobFailed, Outlook: model.Hopeless, Since: w.Failed.TransitionTime, Evidence: w.Failed.Message,
			Description: "its controller has given up on it: " + safetext.SanitizeExcerpt(cmp.Or(w.Failed.Message, w.Failed.Reason)),
			Remedy:      "Read its output with `kubectl logs " + model.WorkloadPlaceholder + "`.",
		}
	}
	f := ClassifyCreationError(w.Progress.Message, evidence)
	f.Description, f.Pods, f.Since = "the new ReplicaSet cannot be created: "+f.Description, 0, w.Progress.UpdateTime
	f.Subject, f.Retry = model.Subject{}, nil // there is no update to abort, and the attempts leave no Events
	return f
}
