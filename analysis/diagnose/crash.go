package diagnose

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/rollout-guard/rollout-guard/analysis/fit"
	"github.com/rollout-guard/rollout-guard/analysis/model"
	"github.com/rollout-guard/rollout-guard/analysis/safetext"
)

// The causes of a container that restarts repeatedly.
const (
	OOMKilled model.Cause = "OOMKilled"
	CrashLoop model.Cause = "CrashLoop"
)

var crashCauses = []model.Cause{OOMKilled, CrashLoop}

// The kubelet's restart back-off doubles from initialBackOff to maxBackOff.
const (
	initialBackOff = 10 * time.Second
	maxBackOff     = 5 * time.Minute
)

const (
	// A run shorter than minHealthyRun counts as a crash.
	minHealthyRun = 2 * time.Minute
	// A crash loop can stall once minFailedRestarts restarts have crashed too.
	minFailedRestarts = 3
)

const (
	crashLoopBackOff   = "CrashLoopBackOff"
	postStartHookError = "PostStartHookError"
)

var backOffMessage = regexp.MustCompile(`back-off (\w{1,12}) restarting`)

// diagnoseCrashLoop uses restart counts and run durations, because c's state alternates between running, terminated and waiting.
func diagnoseCrashLoop(pod *model.Pod, c model.Container, evidence *model.Evidence, clock *model.Clock) (model.Fault, bool) {
	running, backingOff := !c.RunningSince.IsZero(), c.Reason == crashLoopBackOff
	if c.Last == nil {
		// The kubelet drops lastState when the container is garbage-collected.
		c.Last = &model.Run{Finished: pod.UnreadySince()}
	}
	crashes := int(c.Restarts)
	if !running {
		crashes++
	}
	wasHealthyRun := c.Last.Duration() >= minHealthyRun
	// The first restart is immediate, so a loop begins with the second crash.
	if !backingOff && (crashes < 2 || wasHealthyRun) || running && clock.Reached(StableAfter(c.RunningSince, c.Last.Duration())) {
		return model.Fault{}, false
	}

	f := describeCrash(c, findKillSource(pod, c, evidence))
	backOffs := evidence.EventsOf(pod.UID, model.EventBackOff).Filter(func(e *model.Event) bool { return e.AppliesTo(c) && strings.Contains(e.Message, "restarting failed") })
	f.Since = model.Earliest(model.Latest(pod.Bound, backOffs.First()), c.Last.Finished)
	if !c.Init && len(backOffs) == 0 {
		f.Since = model.Earliest(model.Latest(f.Since, pod.Initialized), c.Last.Finished)
	}
	if wasHealthyRun || c.Last.Finished.Sub(f.Since) > maxLoopDuration(crashes, c.Last.Duration()) {
		// The crash count is too low for the elapsed time, so a healthy run lies in between. Only the back-off gives the current loop's length.
		wait := estimateBackOff(c)
		crashes = min(crashes, 1+countBackOffs(wait))
		f.Since = model.Latest(f.Since, c.Last.Finished.Add(min(0, initialBackOff-wait)))
	}
	f.Retry = &model.Retry{
		FirstFailed: f.Since, LastFailed: c.Last.Finished, MaxBackOff: maxBackOff,
		InProgress: running, TooFewAttempts: wasHealthyRun || crashes <= minFailedRestarts,
	}
	if !wasHealthyRun && crashes >= 2 {
		f.Crash = &model.Crash{LastRun: c.Last, WasReady: wasReady(pod, c)}
	}
	applySidecars(&f, pod, c, evidence)
	return f, true
}

// wasReady reports whether pod was ready before one of c's crashes. A pod that is ready now may be ready for the first
// time, but without a probe it was also ready during any run that the kubelet observed.
func wasReady(pod *model.Pod, c model.Container) bool {
	const minObservableRun = 3 * time.Second
	if pod.Ready {
		return !c.HasProbe && c.Last.Duration() >= minObservableRun
	}
	return !pod.Initialized.IsZero() && pod.ReadyChanged.After(pod.Initialized)
}

// StableAfter returns the time at which a run that began at started has clearly exceeded lastLifetime.
func StableAfter(started time.Time, lastLifetime time.Duration) time.Time {
	return started.Add(2*lastLifetime + 10*time.Second)
}

// maxLoopDuration is the upper bound on the duration of consecutive crashes that each lasted run.
func maxLoopDuration(crashes int, run time.Duration) time.Duration {
	const slack = 20 * time.Second // the kubelet syncs a pod about every 10 s
	total := time.Duration(crashes) * (2*run + slack)
	wait := initialBackOff
	for ; crashes > 2 && wait < maxBackOff; crashes-- {
		total, wait = total+wait, 2*wait
	}
	return total + time.Duration(max(0, crashes-2))*maxBackOff
}

// countBackOffs returns the number of back-offs up to and including one of duration wait.
func countBackOffs(wait time.Duration) (count int) {
	for ; wait >= initialBackOff; wait /= 2 {
		count++
	}
	return count
}

// estimateBackOff returns the back-off that follows c's last crash.
func estimateBackOff(c model.Container) time.Duration {
	var wait time.Duration
	switch match := backOffMessage.FindStringSubmatch(c.Message); {
	case match != nil:
		wait, _ = time.ParseDuration(match[1]) // zero on a parse error, which means a short loop
	case !c.RunningSince.IsZero():
		wait = c.RunningSince.Sub(c.Last.Finished)
	case c.Previous != nil:
		wait = c.Last.Finished.Sub(c.Previous.Finished) - c.Last.Duration()
	}
	return min(max(wait, 0), maxBackOff)
}

const postStartHook = "postStart"

// findKillSource returns the hook or probe for which the kubelet kills c, or "". The kubelet drops most Events
// after a pod's first 25, so an old Event counts for as long as the runs end by a signal.
func findKillSource(pod *model.Pod, c model.Container, evidence *model.Evidence) string {
	if c.Reason == postStartHookError {
		return postStartHook
	}
	for _, e := range slices.Backward(evidence.EventsOf(pod.UID, model.EventUnhealthy, model.EventFailedHook)) {
		inLastRun := !e.Last.Before(c.Last.Started)
		if !e.AppliesTo(c) || !c.Last.WasStopped() && (e.Reason != model.EventFailedHook || !inLastRun) || c.Last.ExitCode == 0 && !inLastRun {
			continue
		}
		if e.Reason == model.EventFailedHook {
			return postStartHook
		}
		if probe, _, _ := strings.Cut(e.Message, " probe "); probe == "Liveness" || probe == "Startup" {
			return strings.ToLower(probe)
		}
	}
	return ""
}

func describeCrash(c model.Container, killSource string) model.Fault {
	logs := formatLogsCommand(c.Name, "--previous")
	container := "container " + c.Name
	if c.Init {
		container = "init " + container
	}
	f := model.Fault{
		Cause: CrashLoop, Outlook: model.Doubtful, Phase: model.Running, Pods: 1,
		Description: fmt.Sprintf("keep crashing: %s exits with code %d", container, c.Last.ExitCode),
		Remedy:      "Read its output with " + logs + ".",
		Subject:     model.Subject{Container: c.Name, Fields: processFields},
		Evidence: fmt.Sprintf("%s has restarted %d times; its last run lasted %s and ended with %s, exit code %d",
			container, c.Restarts, c.Last.Duration(), c.Last.Reason, c.Last.ExitCode),
	}
	switch {
	case *c.Last == model.Run{Finished: c.Last.Finished}:
		f.Description, f.Evidence = fmt.Sprintf("keep crashing: %s is in back-off", container), c.Message
	case c.Last.Reason == string(OOMKilled) && c.MemoryLimit > 0:
		limit := fit.Amount{Name: corev1.ResourceMemory, Value: c.MemoryLimit}.FormatValue()
		f.Cause, f.Description = OOMKilled, fmt.Sprintf("keep running out of memory: %s is killed at its limit of %s", container, limit)
		f.Remedy = fmt.Sprintf("Raise its memory limit above %s, or find what uses the memory.", limit)
	case c.Last.Reason == string(OOMKilled):
		f.Cause, f.Description = OOMKilled, fmt.Sprintf("keep running out of memory: %s is killed", container)
		f.Remedy = "It has no limit, so its node ran out: request the memory that it needs, or find what uses it."
	case killSource == postStartHook:
		f.Description, f.Subject.Fields = fmt.Sprintf("keep being restarted: the postStart hook of %s fails", container), postStartFields
		f.Remedy = "Correct that hook, which runs as the container starts and may come too early for it."
	case killSource != "":
		f.Description, f.Subject.Fields = fmt.Sprintf("keep being restarted: %s fails its %s probe", container, killSource), killingProbeFields
		f.Remedy = "Correct that probe or give it more time. Read its output with " + logs + "."
	case c.Last.Message != "":
		f.Description = fmt.Sprintf("keep failing to start %s: %s", container, safetext.SanitizeExcerpt(c.Last.Message))
		f.Remedy = "Correct the container's command, or the image."
	}
	if f.Cause == OOMKilled {
		f.Subject.Fields = memoryFields
	}
	return f
}

// The template fields whose changes a crash message lists.
var (
	processFields      = model.CompileFields(`image|command|args|env|envFrom`)
	killingProbeFields = model.CompileFields(`livenessProbe|startupProbe`)
	postStartFields    = model.CompileFields(`postStart`)
	memoryFields       = model.CompileFields(`image|(requests|limits)\.memory`)
)

// formatLogsCommand returns the kubectl command that prints the logs of container in the new pods.
func formatLogsCommand(container string, flags ...string) string {
	return "`" + strings.Join(append([]string{"kubectl logs", model.PodsPlaceholder, "-c", safetext.SanitizeShellWord(container)}, flags...), " ") + "`"
}
