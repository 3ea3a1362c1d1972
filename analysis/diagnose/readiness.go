package diagnose

import (
	"cmp"
	"fmt"
	"strings"

	"k8s.io/utils/ptr"

	"github.com/rollout-guard/rollout-guard/analysis/diagnose/internal/pattern"
	"github.com/rollout-guard/rollout-guard/analysis/model"
	"github.com/rollout-guard/rollout-guard/analysis/safetext"
)

// NotReady is the cause of a scheduled pod that does not become ready.
const NotReady model.Cause = "NotReady"

var readinessCauses = []model.Cause{NotReady}

// probePatterns match a probe's result. A starting application refuses connections or returns 503; the doubtful rows indicate a misconfigured probe.
var probePatterns = pattern.NewTable("",
	pattern.NewRow(`statuscode: 40[45]`, model.Doubtful, "Correct the probe's path, or serve it."),
	pattern.NewRow(`statuscode: 40[013]`, model.Doubtful, "Let the probe's path answer without credentials, or correct its scheme and headers."),
	pattern.NewRow(`command does not exist`, model.Doubtful, "Correct the probe's command, or add it to the image."),
	pattern.NewRow(`service does not exist`, model.Doubtful, "Correct the probe's service, or serve the gRPC health protocol."),
	pattern.NewRow(`connection refused`, model.Hopeful, "Check that the application listens on the probe's port."),
)

// gatePatterns match the reason of a readiness gate's condition.
var gatePatterns = pattern.NewTable("Check the controller that sets that condition.",
	pattern.NewRow(`^Elb\.(RegistrationInProgress|InitialHealthChecking)|^LoadBalancerNegNotReady`, model.Hopeful,
		"The load balancer is still registering them; if this lasts, check its health check."),
	pattern.NewRow(`^Target\.(FailedHealthChecks|ResponseCodeMismatch|Timeout)`, model.Hopeful,
		"They fail the load balancer's health check: check its path, port and security groups."),
)

// diagnoseUnreadyPod describes an unready pod that has no other fault. It is hopeful unless a probe is
// misconfigured, because a slow start may be a migration.
func diagnoseUnreadyPod(pod *model.Pod, evidence *model.Evidence, lastSteps map[string]string) model.Fault {
	u := ptr.Deref(pod.Unready, model.Unready{Step: model.ReadinessProbe})
	f := model.Fault{
		Cause: NotReady, Outlook: model.Hopeful, Phase: model.Running, Pods: 1, Pod: pod, Since: pod.UnreadySince(),
		Evidence: fmt.Sprintf("pod %s is not ready", pod.Name), Remedy: "Read its output with " + formatLogsCommand(u.Container) + ".",
		Subject: model.Subject{Container: u.Container, Fields: processFields},
	}
	switch u.Step {
	case model.ContainerCreating:
		describeCreation(&f, u, evidence, lastSteps[u.Container])
	case model.Initializing:
		f.Description, f.Subject.Fields = fmt.Sprintf("init container %s is still running", u.Container), initContainerFields
	case model.StartupProbe, model.ReadinessProbe:
		describeProbe(&f, u, evidence)
	case model.ContainersReady:
		f.Description, f.Remedy, f.Subject = "their containers are ready, and the kubelet has yet to say so", "Check the kubelet on their node.", model.Subject{}
		if u.Gate != "" {
			f.Description = fmt.Sprintf("the readiness gate %s is not met (%s)", u.Gate, cmp.Or(u.GateReason, "nothing has set its condition"))
			f.Remedy, f.Subject.Fields = gatePatterns.Match(u.GateReason).Remedy, readinessGateFields
		}
	}
	f.Description = "are not ready: " + f.Description
	return f
}

var (
	initContainerFields  = model.CompileFields(`image|command|args|` + model.ContainerNameField)
	readinessGateFields  = model.CompileFields(`readinessGates`)
	readinessProbeFields = model.CompileFields(`readinessProbe|startupProbe|ports`)
)

// describeCreation distinguishes an image pull from a postStart hook, which have the same pod status.
func describeCreation(f *model.Fault, u model.Unready, evidence *model.Evidence, lastStep string) {
	pulling := evidence.EventsOf(f.Pod.UID, model.EventPulling).Filter(func(e *model.Event) bool { return e.AppliesTo(model.Container{Name: u.Container}) })
	f.Phase = model.Starting
	switch {
	case u.HasPostStartHook && lastStep != model.EventPulling && (lastStep != "" || len(pulling) == 0):
		f.Description, f.Remedy = fmt.Sprintf("the postStart hook of container %s is still running", u.Container), "Check what that hook waits for."
		f.Subject.Fields = postStartFields
	case lastStep == model.EventPulling || lastStep == "" && len(pulling) > 0:
		f.Description = fmt.Sprintf("image %s is still being pulled", safetext.SanitizeExcerpt(u.Image))
		f.Remedy = "If it is large, pull it onto the nodes beforehand; otherwise check the registry's speed."
	default:
		f.Description = fmt.Sprintf("container %s is still being created", u.Container)
		f.Remedy = "If this lasts, read the Events with `kubectl describe pods " + model.PodsPlaceholder + "`."
	}
}

func describeProbe(f *model.Fault, u model.Unready, evidence *model.Evidence) {
	probe := "Readiness"
	if u.Step == model.StartupProbe {
		probe = "Startup"
	}
	f.Description, f.Subject.Fields = "the "+strings.ToLower(probe)+" probe", readinessProbeFields
	if u.Container == "" {
		f.Remedy = "Read the pods' logs, and check that probe."
	} else {
		f.Description += " of container " + u.Container
	}
	if u.Probe != "" {
		f.Description += " (" + safetext.SanitizeExcerpt(u.Probe) + ")"
	}
	failure := evidence.EventsOf(f.Pod.UID, model.EventUnhealthy).Filter(func(e *model.Event) bool {
		return strings.HasPrefix(e.Message, probe) && (u.Container == "" || e.AppliesTo(model.Container{Name: u.Container})) && !e.Last.Before(f.Since)
	}).Newest()
	if failure == nil {
		f.Description += " has not passed"
		return
	}
	f.Description, f.Evidence = f.Description+" fails", failure.Message
	if _, result, hasDetail := strings.Cut(failure.Message, ": "); hasDetail {
		f.Description += ": " + safetext.SanitizeExcerpt(strings.Replace(result, "HTTP probe failed with statuscode:", "it gets HTTP status", 1))
	}
	row := probePatterns.Match(failure.Message)
	if f.Outlook, f.Remedy = row.Outlook, cmp.Or(row.Remedy, f.Remedy); f.Outlook != model.Hopeful {
		f.Since = model.Latest(f.Since, failure.First)
	}
}
