package analysis

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/rollout-guard/rollout-guard/analysis/diagnose"
	"github.com/rollout-guard/rollout-guard/analysis/model"
)

const (
	tagMissing   = `rpc error: code = NotFound desc = failed to resolve reference "example.com/app:2": example.com/app:2: not found`
	failedToPull = `Failed to pull image "example.com/app:2": `
	throttled    = "429 Too Many Requests"
)

func TestContainersThatCannotBeCreated(t *testing.T) {
	checkTimelines(t, []timeline{
		{"an invalid image name", func(w *snapshotBuilder) { w.addWaitingPod("InvalidImageName", "invalid reference format") }, diagnose.ImagePull, model.Hopeless, 15, "invalid reference format"},
		{"a missing tag, with its cause only in an event", func(w *snapshotBuilder) {
			w.addEvent(w.addWaitingPod("ImagePullBackOff", "Back-off pulling image").UID, model.EventFailed, failedToPull+tagMissing, 1, 85)
		}, diagnose.ImagePull, model.Doubtful, 85, "cannot pull example.com/app:2: not found"},
		{"a back-off with no known cause", func(w *snapshotBuilder) { w.addWaitingPod("ImagePullBackOff", "Back-off pulling image") }, diagnose.ImagePull, model.Hopeful, 600, "Back-off pulling image"},
		{"a slow pull after the tag was pushed", func(w *snapshotBuilder) {
			pod := w.addWaitingPod("ErrImagePull", tagMissing)
			w.addEvent(pod.UID, model.EventFailed, failedToPull+tagMissing, 0, 40)
			w.addEvent(pod.UID, model.EventPulling, "", 0, 85)
		}, diagnose.ImagePull, model.Doubtful, 600, "app:2: not found"},
		{"an outage does not count against a missing tag", func(w *snapshotBuilder) {
			pod := w.addWaitingPod("ErrImagePull", tagMissing)
			w.addEvent(pod.UID, model.EventFailed, failedToPull+throttled, 0, 85)
			w.addEvent(pod.UID, model.EventFailed, failedToPull+tagMissing, 170, 170)
			w.addEvent(pod.UID, model.EventFailed, failedToPull+tagMissing, 335, 335)
		}, diagnose.ImagePull, model.Doubtful, 335, "app:2: not found"},
		{"a missing Secret", func(w *snapshotBuilder) {
			w.addEvent(w.addPodWithoutSecret().UID, model.EventFailed, `Error: secret "db" not found`, 0, 66)
		}, diagnose.ContainerConfig, model.Doubtful, 66, `secret "db"`},
		{"the timeout starts after the init containers", func(w *snapshotBuilder) { w.addPodWithoutSecret().Initialized = at(300) }, diagnose.ContainerConfig, model.Doubtful, 480, `secret "db" not found`},
		{"a root image", func(w *snapshotBuilder) {
			w.addWaitingPod("CreateContainerConfigError", "container has runAsNonRoot and image will run as root")
		}, diagnose.ContainerConfig, model.Hopeless, 15, "will run as root"},
		{"a reason that is not recognised", func(w *snapshotBuilder) { w.addWaitingPod("UnknownReason", "") }, diagnose.ContainerConfig, model.Hopeful, 600, "UnknownReason"},
	})
}

func TestCrashLoops(t *testing.T) {
	checkTimelines(t, []timeline{
		{"a crash after the budget", func(w *snapshotBuilder) { w.addCrashingPod(w.newRevision, 4, 85) }, diagnose.CrashLoop, model.Doubtful, 85, "container app exits with code 1"},
		{"no crash after the budget", func(w *snapshotBuilder) { w.addCrashingPod(w.newRevision, 3, 40) }, diagnose.CrashLoop, model.Doubtful, 180, "exits with code 1"},
		{"too few restarts", func(w *snapshotBuilder) { w.addCrashingPod(w.newRevision, 2, 65) }, diagnose.CrashLoop, model.Doubtful, 600, "exits with code 1"},
		{"out of memory, in an init container", func(w *snapshotBuilder) {
			c := &w.addCrashingPod(w.newRevision, 4, 85).Containers[0]
			c.Init, c.MemoryLimit, c.Last.Reason = true, 64<<20, "OOMKilled"
		}, diagnose.OOMKilled, model.Doubtful, 85, "init container app is killed at its limit of 64Mi"},
		{"killed by its liveness probe", func(w *snapshotBuilder) {
			pod := w.addCrashingPod(w.newRevision, 4, 85)
			pod.Containers[0].Last.ExitCode = 137
			w.addEvent(pod.UID, model.EventUnhealthy, "Liveness probe failed", 5, 84)
		}, diagnose.CrashLoop, model.Doubtful, 85, "fails its liveness probe"},
		{"a garbage-collected last state", func(w *snapshotBuilder) { w.addCrashingPod(w.newRevision, 5, 0).Containers[0].Last = nil }, diagnose.CrashLoop, model.Doubtful, 180, "back-off"},
		{"old restarts do not count towards a new loop", func(w *snapshotBuilder) {
			pod := w.addCrashingPod(w.newRevision, 9, 3600)
			pod.ReadyChanged, pod.Containers[0].Message = at(3590), "back-off 10s restarting failed container"
			w.addEvent(pod.UID, model.EventBackOff, "Back-off restarting failed container", 2, 3600)
		}, diagnose.ProgressDeadlineExceeded, model.Hopeful, 4190, "they keep crashing"},
	})
}

func TestCrashLoopEndsWhenRunExceedsLastRun(t *testing.T) {
	w := newSnapshotBuilder()
	pod := w.addCrashingPod(w.newRevision, 3, 40)
	c := &pod.Containers[0]
	pod.Ready, c.Reason, c.RunningSince, c.Last.Started = true, "", at(80), at(20)

	w.pause(never)
	betweenCrashes := w.evaluate(129)
	assert.Equal(t, Waiting, betweenCrashes.Status)
	assert.Zero(t, betweenCrashes.Pods.Ready)
	assert.True(t, w.evaluate(130).AllPodsReady())
}

func TestMountsAndSandboxes(t *testing.T) {
	const missing = `MountVolume.SetUp failed for volume "c" : configmap "c" not found`
	addFailingPod := func(w *snapshotBuilder, reason, message string, last int) *model.Pod {
		pod := w.addBoundPod(w.newRevision)
		pod.Starting = true
		w.addEvent(pod.UID, reason, message, 0, last)
		return pod
	}
	checkTimelines(t, []timeline{
		{"a missing ConfigMap", func(w *snapshotBuilder) { addFailingPod(w, model.EventFailedMount, missing, 64) }, diagnose.VolumeMount, model.Doubtful, 64, `configmap "c"`},
		{"a ConfigMap created before a slow pull", func(w *snapshotBuilder) {
			w.addEvent(addFailingPod(w, model.EventFailedMount, missing, 32).UID, model.EventPulling, "", 64, 64)
		},
			diagnose.ProgressDeadlineExceeded, model.Hopeful, 600, "not ready after the progress deadline"},
		{"a ConfigMap created while another volume is slow", func(w *snapshotBuilder) {
			w.addEvent(addFailingPod(w, model.EventFailedMount, missing, 4).UID, model.EventFailedMount, "timed out waiting for the condition", 123, 123)
		}, diagnose.ProgressDeadlineExceeded, model.Hopeful, 600, "timed out"},
		{"a volume in use by the stable pod", func(w *snapshotBuilder) {
			addFailingPod(w, model.EventFailedAttach, "Volume is already used by pod(s) web-old-0", 0)
		}, diagnose.VolumeMount, model.Doubtful, 180, "used by pod(s) web-old-0"},
		{"a volume in use by a deleted pod", func(w *snapshotBuilder) {
			addFailingPod(w, model.EventFailedAttach, "Volume is already used by pod(s) web-old-7", 0)
		}, diagnose.VolumeMount, model.Hopeful, 600, "that pod is leaving or gone"},
		{"no address on the node", func(w *snapshotBuilder) { addFailingPod(w, model.EventFailedSandbox, "no IP addresses left", 90) }, diagnose.Sandbox, model.Hopeful, 600, "no IP"},
	})
}

func TestEvictions(t *testing.T) {
	addEvictedPods := func(w *snapshotBuilder, message string, times int) {
		for i := range times {
			pod := w.addBoundPod(w.newRevision)
			pod.Created, pod.Termination = at(40*i), &model.Termination{Message: message, At: at(40 * (i + 1))}
		}
		w.addReadyPod(w.newRevision).Created = at(40 * times)
		w.newRevision.Desired = 1
	}
	const storageEviction = `Usage of EmptyDir volume "tmp" exceeds the limit "1Gi".`
	checkTimelines(t, []timeline{{"again and again", func(w *snapshotBuilder) { addEvictedPods(w, storageEviction, 3) }, diagnose.Evicted, model.Doubtful, 120, "EmptyDir"}})

	for name, c := range map[string]struct {
		message    string
		times, now int
	}{
		"once":                       {storageEviction, 1, 41},
		"for node pressure":          {"The node was low on resource: memory.", 5, 201},
		"until a replacement lasted": {storageEviction, 3, 250},
	} {
		w := newSnapshotBuilder()
		addEvictedPods(w, c.message, c.times)
		assert.Equal(t, OK, w.evaluate(c.now).Status, name)
	}
}
