package diagnose

import (
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/rollout-guard/rollout-guard/analysis/diagnose/internal/pattern"
	"github.com/rollout-guard/rollout-guard/analysis/model"
	"github.com/rollout-guard/rollout-guard/analysis/safetext"
)

// The causes of a pod that fails before the kubelet creates its containers.
const (
	VolumeMount model.Cause = "VolumeMount"
	Sandbox     model.Cause = "Sandbox"
)

var setupCauses = []model.Cause{VolumeMount, Sandbox}

const remedyCreateVolumeSource = "Create it in this Namespace, correct the volume, or mark it optional."

var mountPatterns = pattern.NewTable("If this lasts, read the logs of the volume's driver.",
	pattern.NewRow(`secrets? "(?P<name>[^"]*)" not found`, model.Doubtful, remedyCreateVolumeSource).WithSubject(secretSubject),
	pattern.NewRow(`configmaps? "(?P<name>[^"]*)" not found`, model.Doubtful, remedyCreateVolumeSource).WithSubject(configMapSubject),
	pattern.NewRow(`SecretProviderClass\S* "(?P<name>[^"]*)" not found`, model.Doubtful, "Create that SecretProviderClass, or correct the volume.").
		WithSubject(newReferenceSubject("", "SecretProviderClass", `secretProviderClass`)),
	pattern.NewRow(`references non-existent (secret|config) key(: (?P<name>\S+))?`, model.Doubtful, "Add that key, or correct the volume's items.").WithSubject(keySubject),
	pattern.NewRow(`already used by (pod|\d)`, model.Doubtful, "Give each pod its own volume or a ReadWriteMany one, or stop the old pod first."),
	pattern.NewRow(`hostPath type check failed`, model.Doubtful, "Correct the hostPath, or create it on the nodes.").
		WithSubject(newSubject(`hostPath|`+model.PlacementFields, "mounts the same path on the same nodes")),
)

var sandboxPatterns = pattern.NewTable("If this lasts, check the node's network plugin and its free addresses.",
	pattern.NewRow(`no runtime for "[^"]*" is configured|failed to find runtime handler`, model.Doubtful, "Correct runtimeClassName, or select nodes that have that runtime.").
		WithSubject(newSubject(model.PlacementFields, "uses the same runtime on the same nodes")),
)

// mountBackOff is the maximum delay between attempts to mount or attach a volume.
const mountBackOff = 122 * time.Second

var (
	volumeUsers = regexp.MustCompile(`already used by pod\(s\) (.*)`)
	// sandboxID differs at every attempt.
	sandboxID = regexp.MustCompile(` "[0-9a-f]{64}"`)
)

// diagnosePodSetup finds a volume or sandbox fault. Only Events report these, and they remain after the fault has ended.
func diagnosePodSetup(pod *model.Pod, peers model.PodGroups, evidence *model.Evidence) (model.Fault, bool) {
	failures := evidence.EventsOf(pod.UID, model.EventFailedAttach, model.EventFailedMount, model.EventFailedMap, model.EventFailedSandbox, model.EventNetworkNotReady)
	lastPull := evidence.EventsOf(pod.UID, model.EventPulling).Last()
	attached := evidence.EventsOf(pod.UID, model.EventAttached).Last()
	var worst model.Fault
	for _, e := range failures {
		if !lastPull.Before(e.Last) || e.Reason == model.EventFailedAttach && !attached.Before(e.Last) || isStaleFailure(e, failures.Last()) {
			continue
		}
		if f := parseSetupEvent(e, peers); worst.Cause == "" || !f.Outlook.BetterThan(worst.Outlook) {
			worst = f
			worst.Since, worst.Retry = model.Latest(pod.Bound, e.First), &model.Retry{FirstFailed: e.First, LastFailed: e.Last, MaxBackOff: mountBackOff}
		}
	}
	return worst, worst.Cause != ""
}

// isStaleFailure reports whether e should have recurred before later: with a doubling back-off, the next attempt is due
// within the series' duration. An attach failure is reported only once, so it is never stale.
func isStaleFailure(e *model.Event, later time.Time) bool {
	return e.Reason != model.EventFailedAttach && later.After(StableAfter(e.Last, e.Last.Sub(e.First)/2))
}

func parseSetupEvent(e *model.Event, peers model.PodGroups) model.Fault {
	errorText := e.Text()
	if e.Reason == model.EventFailedSandbox || e.Reason == model.EventNetworkNotReady {
		return sandboxPatterns.Match(errorText).NewFault(Sandbox, model.Starting, "cannot be set up on their node: "+safetext.SanitizeExcerpt(sandboxID.ReplaceAllString(errorText, "")), errorText)
	}
	f := mountPatterns.Match(errorText).NewFault(VolumeMount, model.Starting, "cannot mount a volume: "+safetext.SanitizeExcerpt(errorText), errorText)
	keepsVolume := func(name string) bool { return mayKeepVolume(name, peers) }
	if users := volumeUsers.FindStringSubmatch(errorText); users != nil && !slices.ContainsFunc(strings.Split(users[1], ", "), keepsVolume) {
		f.MarkHopeful("that pod is leaving or gone")
	}
	return f
}

// mayKeepVolume is false if the pod name belongs to one of peers and is terminating or deleted.
func mayKeepVolume(name string, peers model.PodGroups) bool {
	for _, g := range peers {
		if strings.HasPrefix(name, g.Name+"-") {
			return !g.ScaleDownScheduled && slices.ContainsFunc(g.Pods, func(pod *model.Pod) bool {
				return pod.Name == name && !pod.Terminating && pod.Termination == nil
			})
		}
	}
	return true
}
