// Package message has the wording of a verdict, and the codec of the guard's condition.
package message

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"k8s.io/utils/ptr"

	"github.com/rollout-guard/rollout-guard/analysis/action"
	"github.com/rollout-guard/rollout-guard/analysis/model"
	"github.com/rollout-guard/rollout-guard/analysis/safetext"
	"github.com/rollout-guard/rollout-guard/analysis/timeout"
)

// maxPodNames bounds the pods in one command.
const maxPodNames = 10

// DescribeFault returns the one-line message for f.
func DescribeFault(u *model.Update, f timeout.Fault) string {
	text := f.Description
	if g := cmp.Or(f.Group, u.New); f.Pods > 0 {
		text = fmt.Sprintf("%d of %d %s %s", f.Pods, max(f.Pods, int(g.Desired)), cmp.Or(g.OriginOrZero().Label, "new pods"), text)
	}
	if f.Changes != "" {
		text += " (changed: " + f.Changes + ")"
	}
	return Sanitize(u, text)
}

// DescribeRemedy returns the remedy for f, with its commands completed.
func DescribeRemedy(u *model.Update, f timeout.Fault) string {
	w, g, remedy := u.Workload, ptr.Deref(cmp.Or(f.Group, u.New), model.PodGroup{}), f.Remedy
	namespace := "-n " + safetext.SanitizeShellWord(w.Namespace)
	switch g.Role {
	case model.Test:
		remedy = "The test is at fault, not the canary, so correct its AnalysisTemplate. " + remedy
	case model.Leftover:
		var names []string
		for _, pod := range g.Pods {
			names = append(names, safetext.SanitizeShellWord(pod.Name))
		}
		slices.Sort(names)
		remedy = fmt.Sprintf("The controller does not replace a pod that is not ready, so delete it: `kubectl delete pod %s %s`.",
			strings.Join(names[:min(len(names), maxPodNames)], " "), namespace)
	}
	return Sanitize(u, strings.NewReplacer(
		model.WorkloadPlaceholder, strings.ToLower(string(w.Kind))+"/"+safetext.SanitizeShellWord(w.Name)+" "+namespace,
		model.PodsPlaceholder, namespace+" "+cmp.Or(g.OriginOrZero().Selector, "-l "+w.Kubectl.HashLabel+"="+safetext.SanitizeShellWord(g.Hash))).Replace(remedy))
}

// Sanitize removes the workload's env values, credentials and control characters from text.
func Sanitize(u *model.Update, text string) string {
	return safetext.Sanitize(u.Details.Masker.Mask(text))
}

// AppendOwner adds to a message why a workload with an owner is not aborted.
func AppendOwner(text string, w *model.Workload) string {
	return strings.TrimSuffix(text, ".") + ". The guard does not pause it, because " + w.Traits.Owner
}

// DescribeAborter names who aborted the update. s.Workload.Abort must be set.
func DescribeAborter(s *model.Snapshot) string {
	switch abort := s.Workload.Abort; {
	case action.IsOwnAbort(s):
		return model.Guard
	case abort.Metric != "":
		return safetext.SanitizeExcerpt("the metric " + abort.Metric)
	default:
		return safetext.SanitizeExcerpt(abort.By)
	}
}

// WithheldExplanations completes "withheld, because" for every reason.
var WithheldExplanations = map[model.Withheld]string{
	model.NotARollout:        "the guard aborts only Rollouts, and with --abort-deployments Deployments",
	model.AlreadyAborted:     "it has been aborted",
	model.NoUpdateInProgress: "there is no update to abort",
	model.TrafficSwitched:    "its traffic has been switched, or is about to be",
	model.OperatorOverride:   "a person has paused, promoted or resumed it",
	model.RollingBack:        "it is a rollback",
	model.WorkloadRef:        "a Rollout takes its template from it",
	model.ManagedByOwner:     "a pause would hide the failure from its owner",
	model.NewVersionHasRun:   "a new container has run, and under Recreate two versions must not mix",
	model.StableUnavailable:  "stable could not take over",
	model.DryRun:             "that metric is a dry run",
	model.Disabled:           "aborts are switched off for it",
}

// FormatTime returns t in UTC, with the date unless that is the date of now.
func FormatTime(t, now time.Time) string {
	if t, now = t.UTC(), now.UTC(); t.Format(time.DateOnly) == now.Format(time.DateOnly) {
		return t.Format(time.TimeOnly) + " UTC"
	}
	return t.Format(time.DateTime) + " UTC"
}
