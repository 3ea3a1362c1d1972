package diagnose

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/rollout-guard/rollout-guard/analysis/change"
	"github.com/rollout-guard/rollout-guard/analysis/diagnose/internal/pattern"
	"github.com/rollout-guard/rollout-guard/analysis/model"
	"github.com/rollout-guard/rollout-guard/analysis/safetext"
)

// The causes of a container that cannot be created.
const (
	ImagePull       model.Cause = "ImagePull"
	ContainerConfig model.Cause = "ContainerConfig"
)

var containerCauses = []model.Cause{ImagePull, ContainerConfig}

func newImageSubject(fields string) model.Subject {
	return model.Subject{
		NamedBy: regexp.MustCompile(`\]\.image(\.reference)?$`), Fields: model.CompileFields(fields), UnchangedText: "runs the same image",
	}
}

// registrySubject is for a pull error that may be a registry failure shared with other workloads.
var registrySubject = func() model.Subject {
	s := newImageSubject(`imagePullSecrets|serviceAccountName`)
	s.Dependency.Kind = model.Registry
	return s
}()

const remedyPushTag = "Push that tag, or correct the image's name."

// pullPatterns match "Reason: message". Outages precede denials, because a failing token service is reported as an authorization failure.
// NotFound precedes them too: a runtime that retries anonymously reports both errors, and the first is the cause.
var pullPatterns = pattern.NewTable("Read the runtime's message; the pull is retried by itself.",
	pattern.NewRow(`^InvalidImageName`, model.Hopeless, "Correct the image's name.").WithSubject(newImageSubject(`image`)),
	pattern.NewRow(`^ErrImageNeverPull`, model.Hopeless, "Change imagePullPolicy, or load the image onto the nodes.").
		WithSubject(newImageSubject(`imagePullPolicy|`+model.PlacementFields)),
	pattern.NewRow(`SignatureValidationFailed`, model.Hopeless, "Sign the image, or use one that is signed.").WithSubject(newImageSubject(model.PlacementFields)),
	pattern.NewRow(throttlingPattern+`|QPS exceeded|quota exceeded`, model.Hopeful,
		"If this lasts, authenticate to the registry or pull through a mirror.").WithSubject(registrySubject),
	pattern.NewRow(outagePattern, model.Hopeful, "Check that the registry is up and that the nodes can reach it.").WithSubject(registrySubject),
	pattern.NewRow(`no match for platform|no matching manifest`, model.Doubtful, "Build the image for the nodes' architecture.").
		WithSubject(newImageSubject(model.PlacementFields)),
	pattern.NewRow(`code = NotFound`, model.Doubtful, remedyPushTag).WithSubject(newImageSubject(`image`)),
	pattern.NewRow(`unauthorized|access denied|(: |= |^)denied: |authentication required|no basic auth|\b40[13] (Unauthorized|Forbidden)|insufficient_scope`,
		model.Doubtful, "Check the repository's name and the pod's imagePullSecrets.").WithSubject(registrySubject),
	pattern.NewRow(`: not found|404 Not Found|manifest unknown|name unknown|manifest for \S+ not found`, model.Doubtful, remedyPushTag).
		WithSubject(newImageSubject(`image`)),
)

// The transient errors of a registry, or of a webhook that calls one.
const (
	throttlingPattern = `toomanyrequests|too many requests|\brate[ -](limit|exceeded)|\bthrottl`
	outagePattern     = `(: |status |code )5\d\d\b|i/o timeout|timed out|deadline exceeded|connection (refused|reset)|no such host|unexpected EOF`
)

const remedyCreateObject = "Create it in this Namespace, or correct the reference."

var configPatterns = pattern.NewTable("Read the kubelet's message; the start is retried by itself.",
	pattern.NewRow(`runAsNonRoot and image|runAsUser breaks non-root policy`, model.Hopeless,
		"Set a numeric, non-zero runAsUser, or build the image with such a USER.").
		WithSubject(newSubject(`image|runAsNonRoot|runAsUser`, "runs the same image as the same user")),
	pattern.NewRow(`secrets? "(?P<name>[^"]*)" not found`, model.Doubtful, remedyCreateObject).WithSubject(secretSubject),
	pattern.NewRow(`configmaps? "(?P<name>[^"]*)" not found`, model.Doubtful, remedyCreateObject).WithSubject(configMapSubject),
	pattern.NewRow(`couldn't find key (?P<name>\S*)`, model.Doubtful, "Add that key, or correct the reference.").WithSubject(keySubject),
	pattern.NewRow(`no command specified|executable file not found|exec: (the command|\\?").*(no such file|permission denied)|unable to find user`, model.Doubtful,
		"Correct the container's command or user.").WithSubject(newSubject(`image|command|args|workingDir|volumeMounts|securityContext`, "")),
)

var (
	pullReasons = []string{
		"ErrImagePull", "ImagePullBackOff", "InvalidImageName", "ErrImageNeverPull",
		"SignatureValidationFailed", "RegistryUnavailable", "ImageInspectError",
	}
	noPullAttemptReasons = []string{"InvalidImageName", "ErrImageNeverPull"}
	configReasons        = []string{"CreateContainerConfigError", "CreateContainerError"}
)

// diagnoseContainerStart returns the fault that prevents the creation of c, if any.
func diagnoseContainerStart(pod *model.Pod, c model.Container, evidence *model.Evidence) (model.Fault, bool) {
	isAboutContainer := func(e *model.Event) bool { return e.AppliesTo(c) }
	failures := evidence.EventsOf(pod.UID, model.EventFailed).Filter(isAboutContainer)
	var f model.Fault
	switch {
	case slices.Contains(pullReasons, c.Reason):
		f, failures = diagnoseImagePull(c, failures)
	case slices.Contains(configReasons, c.Reason), c.Last == nil && c.Reason != crashLoopBackOff && c.Reason != postStartHookError:
		errorText := cmp.Or(c.Message, c.Reason)
		f = configPatterns.Match(errorText).NewFault(ContainerConfig, model.Starting, fmt.Sprintf("cannot start container %s: %s", c.Name, safetext.SanitizeExcerpt(errorText)), errorText)
		failures = failures.Filter(func(e *model.Event) bool { return strings.Contains(e.Message, errorText) })
	default:
		return model.Fault{}, false
	}
	f.Subject.Container = c.Name
	// The kubelet creates a container only after the init containers, or after its last run.
	f.Since = model.Latest(pod.Bound, failures.First())
	if !c.Init {
		f.Since = model.Latest(f.Since, pod.Initialized)
	}
	if c.Last != nil {
		f.Since = model.Latest(f.Since, c.Last.Finished)
	}
	// The status keeps the last failure while the next pull is in progress.
	pulling := evidence.EventsOf(pod.UID, model.EventPulling).Filter(isAboutContainer).Last()
	f.Retry = &model.Retry{FirstFailed: pod.Bound, LastFailed: failures.Last(), InProgress: len(failures) > 0 && pulling.After(failures.Last())}
	if f.Cause == ImagePull && !slices.Contains(noPullAttemptReasons, c.Reason) {
		f.Retry.MaxBackOff = maxBackOff
	} else if f.Outlook == model.Hopeless {
		f.Retry.Rule = model.RuleInEffect // the kubelet retries at every pod sync, so the status is current
	}
	return f, true
}

// diagnoseImagePull also returns the pull failures that have the same outlook as the fault.
func diagnoseImagePull(c model.Container, failures model.EventList) (model.Fault, model.EventList) {
	failures = failures.Filter(func(e *model.Event) bool { return strings.HasPrefix(e.Text(), "Failed to pull image") })
	errorText := c.Message
	// On older kubelets the ImagePullBackOff message omits the cause.
	if _, cause, hasDetail := strings.Cut(errorText, " ErrImagePull: "); hasDetail {
		errorText = cause
	} else if c.Reason == "ImagePullBackOff" && len(failures) > 0 {
		_, errorText, _ = strings.Cut(failures.Newest().Message, `": `)
	}
	image, imageParts := safetext.Redact(c.Image), strings.FieldsFunc(c.Image, func(r rune) bool { return r == '/' || r == ':' || r == '@' })
	match := func(text string) pattern.Row {
		return pullPatterns.Match(c.Reason + ": " + maskNames(text, imageParts...))
	}
	row := match(errorText)
	description := fmt.Sprintf("cannot pull %s: %s", safetext.SanitizeExcerpt(c.Image), safetext.SanitizeExcerpt(extractRootCause(safetext.Redact(errorText), image)))
	f := row.NewFault(ImagePull, model.Starting, description, errorText)
	if f.Subject.NamedBy != nil {
		f.Subject.Name = image
	}
	if f.Subject.Dependency.Kind != "" {
		f.Subject.Dependency.Name, _, _ = strings.Cut(change.Repository(image), "/")
	}
	return f, failures.Filter(func(e *model.Event) bool { return match(e.Message).Outlook == row.Outlook })
}

// extractRootCause removes the wrapping errors from text, which repeat image.
func extractRootCause(text, image string) string {
	text, _, _ = strings.Cut(text, ", rpc error: ")
	if i := strings.LastIndex(text, `": `); i >= 0 {
		text = text[i+len(`": `):]
	}
	return strings.TrimPrefix(text, image+": ")
}
