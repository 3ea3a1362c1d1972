package diagnose

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/rollout-guard/rollout-guard/analysis/diagnose/internal/pattern"
	"github.com/rollout-guard/rollout-guard/analysis/model"
	"github.com/rollout-guard/rollout-guard/analysis/safetext"
)

// The causes of a pod that cannot be created.
const (
	QuotaExceeded   model.Cause = "QuotaExceeded"
	AdmissionDenied model.Cause = "AdmissionDenied"
)

var creationCauses = []model.Cause{QuotaExceeded, AdmissionDenied}

// replicaSetBackOff is the maximum delay between attempts to create a pod. Each ReplicaSet update
// doubles the delay too, so it cannot be derived from the fault's age.
const replicaSetBackOff = 1000 * time.Second

const remedyChangePod = "Change the pod as the message asks, or the policy."

var admissionPatterns = pattern.NewTable("Read the API server's answer; creation is retried by itself.",
	// Webhook errors come first, because they can quote any of the other messages.
	pattern.NewRow(`failed calling (admission )?webhook`, model.Hopeful, "Bring that webhook back; the pod is retried by itself."),
	pattern.NewRow(`denied (the )?request.*(`+throttlingPattern+`|`+outagePattern+`|\btime[ -]?out\b|context canceled|\bunavailable\b|try again)`, model.Hopeful,
		"Bring back what that webhook depends on; the pod is retried by itself."),
	pattern.NewRow(`denied (the )?request`, model.Doubtful, remedyChangePod).WithSubject(denialSubject),
	pattern.NewRow(`violates PodSecurity|against any pod security policy`, model.Hopeless,
		"Set the securityContext fields that the message lists, or relax the Namespace's Pod Security level.").WithSubject(podSecuritySubject),
	pattern.NewRow(`(maximum|minimum) \S+ usage per (Container|Pod)|limit to request ratio per`, model.Hopeless,
		"Bring the requests and limits within the Namespace's LimitRange, or widen it.").WithSubject(resourcesSubject),
	pattern.NewRow(`unable to validate against any`, model.Doubtful, "Let the ServiceAccount use a security context constraint that admits the pod.").
		WithSubject(newSubject(securityFields+`|serviceAccountName`, podSecuritySubject.UnchangedText)),
	pattern.NewRow(`(error looking up service account [^/]*/|serviceaccount ")(?P<name>[^:" ]*)`, model.Doubtful,
		"Create that ServiceAccount, or correct serviceAccountName.").WithSubject(newReferenceSubject(model.ServiceAccounts, "ServiceAccount", `serviceAccountName`)),
	pattern.NewRow(`no PriorityClass with name (?P<name>\S*)`, model.Doubtful, "Create that PriorityClass, or correct priorityClassName.").
		WithSubject(newReferenceSubject(model.PriorityClasses, "PriorityClass", `priorityClassName`)),
	pattern.NewRow(`RuntimeClass "(?P<name>[^"]*)" not found`, model.Doubtful, "Create that RuntimeClass, or correct runtimeClassName.").
		WithSubject(newReferenceSubject(model.RuntimeClasses, "RuntimeClass", `runtimeClassName`)),
	pattern.NewRow(`" is invalid: `, model.Hopeless, "Correct the field that the message names in the pod template.").WithSubject(denialSubject),
)

// creationErrorPrefix matches the wrappers of the error, whose pod name differs on every attempt.
var creationErrorPrefix = regexp.MustCompile(`^(\(combined from similar events\): )?(Error creating: |[Cc]reate (Pod|Claim) .{1,600}? failed error: )?` +
	`(Failed to create new replica set "[^"]*": )?(\S+ "[^"]*" is forbidden: )?`)

var (
	invalidPodName = regexp.MustCompile(`^Pod "[^"]*"`)
	policyDenial   = regexp.MustCompile(`(?i)denied (the )?request`)
)

// ClassifyCreationError diagnoses the API server's error message for the creation of a pod or a ReplicaSet. If evidence
// is not nil, it also checks whether the rejecting rule is still in effect.
func ClassifyCreationError(message string, evidence *model.Evidence) model.Fault {
	errorText := creationErrorPrefix.ReplaceAllString(message, "")
	text := errorText
	if policyDenial.MatchString(errorText) {
		text = maskNames(errorText)
	}
	f, check := admissionPatterns.Match(text).NewFault(AdmissionDenied, model.Creating, safetext.SanitizeExcerpt(invalidPodName.ReplaceAllString(errorText, "the pod")), message), checkAdmission
	if quotaError.MatchString(errorText) {
		f, check = parseQuotaError(errorText), checkQuota
	}
	f.Evidence, f.Retry = message, &model.Retry{MaxBackOff: replicaSetBackOff}
	narrowSubject(&f.Subject, errorText)
	// Skip a webhook's denial, which can quote any built-in rule.
	if evidence != nil && (f.Outlook == model.Hopeless || f.Cause == QuotaExceeded) {
		check(&f, errorText, evidence)
	}
	return f
}

// diagnoseCreation returns the fault for which g has fewer than g.Desired pods, if any.
func diagnoseCreation(g *model.PodGroup, pods []*model.Pod, peers model.PodGroups, evidence *model.Evidence) []model.Fault {
	missing := int(g.Desired) - len(pods)
	if g.Failure == nil || missing <= 0 {
		return nil
	}
	// The condition keeps its first message while creation fails, so the current error is in the newest Event.
	f := ClassifyCreationError(g.Failure.Message, evidence)
	since, lastFailed := g.Failure.TransitionTime, g.Failure.TransitionTime
	attempts := evidence.EventsOf(cmp.Or(g.OriginOrZero().Creator, g.UID), model.EventFailedCreate).Filter(func(e *model.Event) bool { return !e.Last.Before(since) })
	if newest := attempts.Newest(); newest != nil {
		current := ClassifyCreationError(strings.TrimPrefix(newest.Message, "Error creating: "), evidence)
		if current.Remedy != f.Remedy {
			since = model.Latest(since, findReasonChangeTime(attempts, current, evidence))
		}
		if current.Remedy != f.Remedy || current.Retry.Rule != f.Retry.Rule {
			f = current
		}
		lastFailed = newest.Last
	}
	// Each created pod resets the timeout.
	for _, pod := range pods {
		since = model.Latest(since, pod.Created)
	}
	f.Description = "cannot be created: " + f.Description
	f.Pods, f.Since, f.Retry.LastFailed = missing, since, lastFailed
	// A changed LimitRange's defaults change the pod that every other rule checks.
	if f.Retry.Rule == model.RuleInEffect && slices.ContainsFunc(evidence.LimitRanges, func(l *model.LimitRange) bool { return l.Changed.After(lastFailed) }) {
		f.Retry.Rule = model.RuleUnchecked
	}
	if f.Cause == QuotaExceeded && f.Outlook == model.Doubtful && len(peers.FreedNodes()) > 0 {
		f.MarkHopeful("this workload's old pods are about to free quota")
	}
	return []model.Fault{f}
}

// findReasonChangeTime returns the time of the first of attempts that failed with the same remedy as current.
func findReasonChangeTime(attempts model.EventList, current model.Fault, evidence *model.Evidence) time.Time {
	matching := attempts.Filter(func(e *model.Event) bool { return ClassifyCreationError(e.Message, evidence).Remedy == current.Remedy })
	var at time.Time
	for _, e := range matching {
		if e.IsCombined() {
			at = model.Earliest(at, e.Last)
		} else {
			at = model.Earliest(at, e.First)
		}
	}
	return at
}
