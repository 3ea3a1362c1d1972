package detection

import (
	"slices"
	"sync"
	"time"

	rolloutsv1 "github.com/argoproj/argo-rollouts/pkg/apis/rollouts/v1alpha1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"
)

const (
	// replicas is spec.replicas of every Rollout under test.
	replicas = 4
	// scheduleWindow is the age up to which kstatus tolerates an unschedulable pod.
	scheduleWindow = 15 * time.Second
)

// history is the recorded outcome of a release. Durations are relative to AppliedAt.
type history struct {
	AppliedAt time.Time `json:"Shipped"`
	// Aborted is when status.abort was first observed, or zero if it never was.
	Aborted time.Duration
	// Idle holds the spans in which the controller's progress deadline was running.
	Idle []span
	// Overdue holds the spans in which a new pod was unschedulable and older than scheduleWindow.
	Overdue []span
	// StableMissing holds one span for each missing stable pod.
	StableMissing []span `json:"Short"`
	Ended         time.Duration
}

// trace builds a history from the watch events of one namespace.
type trace struct {
	mu sync.Mutex
	history
	stableHash string
	paused     bool
	pods       map[string]*corev1.Pod
	// These hold the start times of the open spans.
	openIdle, openOverdue, openStableMissing []time.Duration
}

func (t *trace) startRecording(stableHash string) {
	t.withLock(func() { t.AppliedAt, t.stableHash = time.Now(), stableHash })
}

// stopRecording closes the open spans and returns the history.
func (t *trace) stopRecording() history {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.Ended = time.Since(t.AppliedAt)
	updateSpans(&t.Idle, &t.openIdle, nil, t.Ended)
	updateSpans(&t.Overdue, &t.openOverdue, nil, t.Ended)
	updateSpans(&t.StableMissing, &t.openStableMissing, nil, t.Ended)
	return t.history
}

func (t *trace) withLock(action func()) {
	t.mu.Lock()
	defer t.mu.Unlock()
	action()
}

func (t *trace) isRecording() bool { return !t.AppliedAt.IsZero() && t.Ended == 0 }

func (t *trace) recordRollout(rollout *rolloutsv1.Rollout) {
	status, now := rollout.Status, time.Since(t.AppliedAt)
	if !t.isRecording() || status.CurrentPodHash == t.stableHash {
		return
	}
	if status.Abort && t.Aborted == 0 {
		t.Aborted = now
	}
	t.paused = len(status.PauseConditions) > 0
	// The deadline counts from the Progressing condition's last update, and is
	// not evaluated at the pause, which is the second step.
	var since []time.Duration
	for _, c := range status.Conditions {
		if c.Type == rolloutsv1.RolloutProgressing && c.Status == corev1.ConditionTrue && ptr.Deref(status.CurrentStepIndex, 0) == 0 {
			since = append(since, max(c.LastUpdateTime.Sub(t.AppliedAt), -time.Second))
		}
	}
	updateSpans(&t.Idle, &t.openIdle, since, now)
}

func (t *trace) recordPods() {
	if !t.isRecording() {
		return
	}
	now := time.Since(t.AppliedAt)
	var overdue []time.Duration
	for _, pod := range t.listPods(false) {
		if scheduled := findCondition(pod, corev1.PodScheduled); scheduled.Reason == corev1.PodReasonUnschedulable {
			overdue = append(overdue, max(pod.CreationTimestamp.Add(scheduleWindow).Sub(t.AppliedAt), scheduled.LastTransitionTime.Sub(t.AppliedAt)))
		}
	}
	updateSpans(&t.Overdue, &t.openOverdue, overdue, now)

	missing := max(0, replicas-countReady(t.listPods(true)))
	missingSpans := append(slices.Clone(t.openStableMissing), slices.Repeat([]time.Duration{now}, replicas)...)
	updateSpans(&t.StableMissing, &t.openStableMissing, missingSpans[:missing], now)
}

// updateSpans appends to closed each span in open whose start time is not in current, and then sets
// open to current.
func updateSpans(closed *[]span, open *[]time.Duration, current []time.Duration, now time.Duration) {
	remaining := slices.Clone(current)
	for _, from := range *open {
		if i := slices.Index(remaining, from); i >= 0 {
			remaining = slices.Delete(remaining, i, i+1)
		} else if from < now {
			*closed = append(*closed, span{from, now})
		}
	}
	*open = current
}

// listPods returns the pods of the stable revision if stable is true, and otherwise the new pods.
func (t *trace) listPods(stable bool) (pods []*corev1.Pod) {
	for _, pod := range t.pods {
		if hash, owned := pod.Labels[rolloutsv1.DefaultRolloutUniqueLabelKey]; owned && (hash == t.stableHash) == stable {
			pods = append(pods, pod)
		}
	}
	return pods
}

func (t *trace) elapsed() (d time.Duration) {
	t.withLock(func() { d = time.Since(t.AppliedAt) })
	return d
}

func (t *trace) checkLocked(check func() bool) (ok bool) {
	t.withLock(func() { ok = check() })
	return ok
}

func (t *trace) isAborted() bool { return t.checkLocked(func() bool { return t.Aborted > 0 }) }

func (t *trace) isStableReady() bool {
	return t.checkLocked(func() bool { return len(t.openStableMissing) == 0 })
}

// isCanaryReady reports whether the canary has reached its pause with every pod ready.
func (t *trace) isCanaryReady() bool {
	return t.checkLocked(func() bool {
		newPods := t.listPods(false)
		return t.paused && len(newPods) > 0 && countReady(newPods) == len(newPods)
	})
}

func countReady(pods []*corev1.Pod) (ready int) {
	for _, pod := range pods {
		if findCondition(pod, corev1.PodReady).Status == corev1.ConditionTrue {
			ready++
		}
	}
	return ready
}

func findCondition(pod *corev1.Pod, kind corev1.PodConditionType) corev1.PodCondition {
	for _, c := range pod.Status.Conditions {
		if c.Type == kind {
			return c
		}
	}
	return corev1.PodCondition{}
}
