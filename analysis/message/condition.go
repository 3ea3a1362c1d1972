package message

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/rollout-guard/rollout-guard/analysis/action"
	"github.com/rollout-guard/rollout-guard/analysis/diagnose"
	"github.com/rollout-guard/rollout-guard/analysis/model"
	"github.com/rollout-guard/rollout-guard/analysis/safetext"
)

// The message of the guard's condition is a stored format: "[tag] Cause: text. Remedy. Retry sentence."
// Argo CD's health check matches its prefix, and once an abort has removed the pods it is the only
// record of the cause and of the planned retry. This file is the only code that parses the guard's own text.

// deadlineReason replaces ProgressDeadlineExceeded, because Argo Rollouts reports Degraded if any condition has that reason.
const deadlineReason = "DeadlinePassed"

var (
	retrySentences = regexp.MustCompile("(?: (?:The guard retries its abort by (\\S+)|(?:To try again,|It is paused until its template changes or you) run `[^`]*`)\\.)+$")
	// podSentences matches the sentences of a remedy that need the pods to exist.
	podSentences = regexp.MustCompile("(?:Read its output|If this lasts, read the Events) with `kubectl [^`]*`\\.|Read the pods' logs, and check that probe\\.")
)

// formatTag ties a condition to its revision.
func formatTag(u *model.Update) string {
	switch w := u.Workload; {
	// A paused Deployment keeps its revision when it gets a new template, and Argo CD must not report that as Degraded.
	case u.New == nil, w.Traits.PausedByGuard:
		return fmt.Sprintf("[generation %d] ", w.Generation)
	case w.Hash == "":
		return fmt.Sprintf("[revision %d] ", w.Revision)
	default:
		return "[" + w.Hash + "] "
	}
}

func formatRetryPlan(at time.Time) string {
	return " The guard retries its abort by " + at.UTC().Format(time.RFC3339) + "."
}

// EncodeCondition returns the condition for a verdict with the given cause, message and remedy.
func EncodeCondition(u *model.Update, d action.Decision, cause model.Cause, text, remedy string) model.Condition {
	c := model.Condition{Present: true, True: d.Stalled, Reason: string(cause), Message: fmt.Sprintf("%s%s: %s", formatTag(u), cause, text)}
	if cause == diagnose.ProgressDeadlineExceeded {
		c.Reason = deadlineReason
	}
	if remedy != "" {
		c.Message = strings.TrimSuffix(c.Message, ".") + ". " + remedy
	}
	if d.Abort && !d.RetryAt.IsZero() {
		c.Message += formatRetryPlan(d.RetryAt)
	}
	return c
}

// DecodeCondition returns the stall that is stored for the current revision; the zero value if there is none.
func DecodeCondition(u *model.Update) (stored action.StoredStall) {
	c := u.Workload.Guard
	if !c.True && (u.Workload.Aborted || u.DesiredPods() == 0) { // the abort may have overwritten it
		c = u.LastCondition
	}
	// During the guard's pause any tag is accepted, because the condition is written before the pause.
	if !c.True || !u.Workload.Traits.PausedByGuard && !strings.HasPrefix(c.Message, formatTag(u)) {
		return stored
	}
	_, untagged, _ := strings.Cut(c.Message, "] ")
	cause, text, _ := strings.Cut(untagged, ": ")
	if !slices.Contains(diagnose.AllCauses, model.Cause(cause)) {
		return stored
	}
	if match := retrySentences.FindStringSubmatch(text); match != nil {
		stored.RetryAt, _ = time.Parse(time.RFC3339, match[1]) // zero if the sentence gives a command
	}
	stored.Cause, stored.StalledAt, stored.Text = model.Cause(cause), c.TransitionTime.UTC(), retrySentences.ReplaceAllString(safetext.ReplaceNonGraphic(text), "")
	return stored
}

// DescribeAborted returns the message for an aborted update: the stored text, and how the update can be retried.
func DescribeAborted(w *model.Workload, stored action.StoredStall, retryAt time.Time) string {
	text, command := RewriteAfterAbort(stored.Text, w.Ref), w.Command(w.Kubectl.Retry)
	if w.Traits.PausedByGuard {
		text += " It is paused until its template changes or you run " + command + "."
	}
	if !retryAt.IsZero() {
		text += formatRetryPlan(retryAt)
	} else if !w.Traits.PausedByGuard {
		text += " To try again, run " + command + "."
	}
	return text
}

// RewriteAfterAbort replaces the sentences of a remedy that need the pods with the history command.
func RewriteAfterAbort(remedy string, ref model.Ref) string {
	history := ref.Command("rollout-guard history " + strings.ToLower(string(ref.Kind)) + "/")
	return podSentences.ReplaceAllLiteralString(remedy, "The pods go with the abort; "+history+" has what was saved of them.")
}

// RemovePodSentences removes those sentences from a stored remedy.
func RemovePodSentences(remedy string) string {
	return strings.Join(strings.Fields(podSentences.ReplaceAllLiteralString(remedy, "")), " ")
}

// MentionsScheduling reports whether a progress deadline's text, which is all that an abort leaves, names unschedulable pods.
func MentionsScheduling(text string) bool { return strings.Contains(text, "cannot be scheduled") }
