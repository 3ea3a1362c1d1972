package compact

import (
	"cmp"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/rollout-guard/rollout-guard/analysis/fit"
	"github.com/rollout-guard/rollout-guard/analysis/model"
)

// compactContainers returns the containers that have a waiting error, or that have terminated and will restart.
func compactContainers(specs []corev1.Container, statuses []corev1.ContainerStatus, init bool) (compacted []model.Container) {
	for i := range statuses {
		status := &statuses[i]
		c := model.Container{Name: status.Name, Image: status.Image, Init: init, Restarts: status.RestartCount}
		sidecar := false
		if k := slices.IndexFunc(specs, func(spec corev1.Container) bool { return spec.Name == status.Name }); k >= 0 {
			c.Image, c.MemoryLimit = specs[k].Image, specs[k].Resources.Limits.Memory().Value()
			c.HasProbe = specs[k].ReadinessProbe != nil || specs[k].StartupProbe != nil
			sidecar = fit.IsSidecar(&specs[k])
		}
		c.Last = compactRun(status.LastTerminationState.Terminated)
		switch state := status.State; {
		case state.Terminated != nil && state.Terminated.ExitCode == 0 && init && !sidecar:
			continue // a completed init container
		case state.Terminated != nil:
			c.Last, c.Previous = compactRun(state.Terminated), c.Last
		case state.Running != nil:
			c.RunningSince = state.Running.StartedAt.Time
		case state.Waiting != nil && state.Waiting.Reason != "ContainerCreating" && state.Waiting.Reason != "PodInitializing":
			c.Reason, c.Message = state.Waiting.Reason, extractWaitingMessage(state.Waiting)
		}
		if c.Last != nil || c.Reason != "" {
			compacted = append(compacted, c)
		}
	}
	return compacted
}

func compactRun(terminated *corev1.ContainerStateTerminated) *model.Run {
	if terminated == nil {
		return nil
	}
	return &model.Run{
		Started: terminated.StartedAt.Time, Finished: terminated.FinishedAt.Time,
		ExitCode: terminated.ExitCode, Reason: terminated.Reason, Message: extractRuntimeMessage(terminated),
	}
}

// extractRuntimeMessage returns the termination message only if the runtime wrote it. A program's own output may be confidential.
func extractRuntimeMessage(terminated *corev1.ContainerStateTerminated) string {
	if terminated.Reason == "StartError" || terminated.Reason == "ContainerCannotRun" {
		return removeCommand(terminated.Message)
	}
	return ""
}

// extractWaitingMessage omits a hook's error, which contains its command and output.
func extractWaitingMessage(waiting *corev1.ContainerStateWaiting) string {
	if strings.HasSuffix(waiting.Reason, "HookError") {
		return ""
	}
	return removeCommand(waiting.Message)
}

// attributeImageVolumeErrors sets a container's Image to that of a volume whose pull error its status reports.
func attributeImageVolumeErrors(containers []model.Container, volumes []corev1.Volume) {
	for i := range containers {
		for _, v := range volumes {
			if c := &containers[i]; v.Image != nil && v.Image.Reference != "" && strings.Contains(strings.ReplaceAll(c.Message, `"`+c.Image+`"`, ""), v.Image.Reference+`"`) {
				c.Image = v.Image.Reference
			}
		}
	}
}

// ListTerminationMessages returns what p's programs wrote on exit, with p's literal env values masked.
// The caller must still redact them.
func ListTerminationMessages(p *corev1.Pod) (messages []string) {
	for _, s := range slices.Concat(p.Status.InitContainerStatuses, p.Status.ContainerStatuses) {
		if terminated := cmp.Or(s.State.Terminated, s.LastTerminationState.Terminated); terminated != nil && terminated.Message != "" && extractRuntimeMessage(terminated) == "" {
			messages = append(messages, s.Name+": "+NewEnvMasker(&p.Spec).Mask(terminated.Message))
		}
	}
	return messages
}

// findSidecars returns the running containers of p that c may depend on: those on their first run that are unready or
// have a probe. A regular container can depend on any other, and an init container only on a native sidecar.
func findSidecars(p *corev1.Pod, c *model.Container) (sidecars []model.Sidecar) {
	specs := model.Filter(p.Spec.InitContainers, func(spec corev1.Container) bool { return fit.IsSidecar(&spec) })
	if !c.Init {
		specs = append(specs, p.Spec.Containers...)
	}
	for _, spec := range specs {
		status, probe := findStatus(p, spec.Name), cmp.Or(spec.ReadinessProbe, spec.StartupProbe)
		if spec.Name == c.Name || status.State.Running == nil || status.RestartCount > 0 || status.Ready && probe == nil {
			continue
		}
		sidecar := model.Sidecar{Name: spec.Name, Ready: status.Ready, Started: status.State.Running.StartedAt.Time}
		if probe != nil {
			sidecar.ProbeDelay = time.Duration(probe.InitialDelaySeconds) * time.Second
		}
		sidecars = append(sidecars, sidecar)
	}
	return sidecars
}

// findStatus returns the zero value if p has no status for the container.
func findStatus(p *corev1.Pod, name string) corev1.ContainerStatus {
	for _, statuses := range [][]corev1.ContainerStatus{p.Status.InitContainerStatuses, p.Status.ContainerStatuses} {
		if i := slices.IndexFunc(statuses, func(s corev1.ContainerStatus) bool { return s.Name == name }); i >= 0 {
			return statuses[i]
		}
	}
	return corev1.ContainerStatus{}
}
