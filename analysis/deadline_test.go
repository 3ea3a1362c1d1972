package analysis

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"k8s.io/apimachinery/pkg/types"

	"github.com/rollout-guard/rollout-guard/analysis/config"
	"github.com/rollout-guard/rollout-guard/analysis/diagnose"
	"github.com/rollout-guard/rollout-guard/analysis/diagnose/scheduling"
	"github.com/rollout-guard/rollout-guard/analysis/model"
)

func setDeadlineExceeded(w *snapshotBuilder, replicaSet string, when int) {
	w.Workload.Progress = model.Condition{
		Present: true, Reason: model.ReasonDeadlineExceeded, TransitionTime: at(when), UpdateTime: at(when),
		Message: `ReplicaSet "` + replicaSet + `" has timed out progressing.`,
	}
}

func TestDeadline(t *testing.T) {
	checkTimelines(t, []timeline{
		{"by the guard's own clock", func(w *snapshotBuilder) { w.addBoundPod(w.newRevision) }, diagnose.ProgressDeadlineExceeded, model.Hopeful, 600, "deadline of 600s"},
		{"at a pause, where the controller's never fires", func(w *snapshotBuilder) { w.addBoundPod(w.newRevision); w.Workload.Holding = true }, diagnose.ProgressDeadlineExceeded, model.Hopeful, 600, "deadline of 600s"},
		{"a moment's unreadiness an hour into a pause", func(w *snapshotBuilder) {
			w.addBoundPod(w.newRevision).ReadyChanged = at(3600)
			w.Workload.Holding = true
		},
			diagnose.ProgressDeadlineExceeded, model.Hopeful, 4200, "deadline of 600s"},
		{"by the controller's condition", func(w *snapshotBuilder) {
			w.addBoundPod(w.newRevision).Bound = at(500)
			setDeadlineExceeded(w, "web-new", 601)
		}, diagnose.ProgressDeadlineExceeded, model.Hopeful, 601, "deadline of 600s"},
		{"but not about another ReplicaSet", func(w *snapshotBuilder) { w.addBoundPod(w.newRevision); setDeadlineExceeded(w, "web-older", -5) }, diagnose.ProgressDeadlineExceeded, model.Hopeful, 600, "deadline of 600s"},
		{"nor about an earlier shortage", func(w *snapshotBuilder) {
			w.addBoundPod(w.newRevision).ReadyChanged = at(900)
			setDeadlineExceeded(w, "web-new", 601)
		}, diagnose.ProgressDeadlineExceeded, model.Hopeful, 1500, "deadline of 600s"},
		{"never shorter than a budget", func(w *snapshotBuilder) {
			w.addPodOnFullNodes()
			w.Workload.Deadline = 20 * time.Second
			setDeadlineExceeded(w, "web-new", 21)
		},
			scheduling.InsufficientResources, model.Doubtful, 60, "too full"},
		{"it bounds a fault in back-off", func(w *snapshotBuilder) { w.addPodWithoutSecret(); w.Workload.Deadline = 100 * time.Second }, diagnose.ContainerConfig, model.Doubtful, 100, "not found"},
		{"it does not end a wait at a gate", func(w *snapshotBuilder) {
			w.addPodOnFullNodes().Pending.Gates = []string{"g"}
			setDeadlineExceeded(w, "web-new", 601)
		}, scheduling.SchedulingGated, model.Hopeful, never, "scheduling gate"},
		{"ready-within", func(w *snapshotBuilder) {
			w.addBoundPod(w.newRevision)
			w.Workload.Settings[config.KeyReadyWithin] = "45s"
		}, diagnose.NotReady, model.Doubtful, 45, "45s"},
	})
}

func TestMinorityAndRestartedTimers(t *testing.T) {
	oneOfThree := func(w *snapshotBuilder) {
		w.addCrashingPod(w.newRevision, 4, 85)
		w.addReadyPod(w.newRevision)
		w.addReadyPod(w.newRevision)
	}
	checkTimelines(t, []timeline{
		{"one bad pod among many", oneOfThree, diagnose.CrashLoop, model.Hopeful, 600, "1 of 3 new pods"},
		{"one bad pod among many, at a pause", func(w *snapshotBuilder) { oneOfThree(w); w.Workload.Holding = true }, diagnose.CrashLoop, model.Hopeful, never, "most new pods show no fault"},
		{"one bad pod while the others are starting", func(w *snapshotBuilder) {
			w.addCrashingPod(w.newRevision, 4, 85)
			w.addBoundPod(w.newRevision)
			w.addBoundPod(w.newRevision)
		}, diagnose.CrashLoop, model.Hopeful, 600, "most new pods show no fault"},
		{"half of the pods", func(w *snapshotBuilder) { w.addCrashingPod(w.newRevision, 4, 85); w.addReadyPod(w.newRevision) }, diagnose.CrashLoop, model.Doubtful, 85, "1 of 2"},
		{"a doubtful fault on a first deploy", func(w *snapshotBuilder) { w.addPodOnFullNodes(); w.Workload.Updating = false }, scheduling.InsufficientResources, model.Doubtful, 600, "too full"},
		{"a retry restarts the clock of a pod that remained", func(w *snapshotBuilder) {
			w.addOversizedPod()
			w.Workload.Progress = model.Condition{Reason: model.ReasonRetry, TransitionTime: at(100)}
		}, scheduling.InsufficientResources, model.Hopeless, 115, "requests 64 CPUs"},
		{"and of a crash loop, after the retry has made progress", func(w *snapshotBuilder) {
			w.addCrashingPod(w.newRevision, 4, 85)
			w.addEvent("web", model.ReasonAborted, "", 86, 86)
			w.Workload.Progress.TransitionTime = at(100)
		}, diagnose.CrashLoop, model.Doubtful, 345, "exits with code 1"},
	})
}

func TestIgnoredPods(t *testing.T) {
	for name, arrange := range map[string]func(*snapshotBuilder, *model.Pod){
		"being deleted":      func(_ *snapshotBuilder, pod *model.Pod) { pod.Terminating = true },
		"on a deleted node":  func(_ *snapshotBuilder, pod *model.Pod) { pod.Node = "gone" },
		"on an unready node": func(w *snapshotBuilder, _ *model.Pod) { w.nodes[0].Down = true },
	} {
		w := newSnapshotBuilder()
		arrange(w, w.addCrashingPod(w.newRevision, 4, 85))
		assert.Equal(t, OK, w.evaluate(3600).Status, name)
	}
}

func TestCanaryWithoutPodsAtAPause(t *testing.T) {
	// The pod is created in the same second as the pause begins, or after it, as when one update overtakes another.
	overtaking := func(w *snapshotBuilder, created int) {
		w.setTemplates(cpuField, "64")
		w.pause(never)
		w.addOversizedPod().Created, w.newRevision.Resized = at(created), at(1)
	}
	const resources = scheduling.InsufficientResources
	checkTimelines(t, []timeline{
		{"a hopeless change stalls at its budget", func(w *snapshotBuilder) { overtaking(w, 1) }, resources, model.Hopeless, 16, "CPU request 1 → 64"},
		{"whatever the order of the timestamps", func(w *snapshotBuilder) { overtaking(w, 0) }, resources, model.Hopeless, 15, "CPU request 1 → 64"},
		{"a doubtful fault stalls at the deadline", func(w *snapshotBuilder) { w.setTemplates(cpuField, "4"); w.pause(never); w.addPodOnFullNodes() }, resources, model.Hopeful, 600, "may have had its pods"},
		{"a hopeless fault in no changed field too", func(w *snapshotBuilder) { w.pause(never); w.addOversizedPod() }, resources, model.Hopeful, 600, "may have had its pods"},
		{"a pod on a node is evidence", func(w *snapshotBuilder) { w.addReadyPod(w.newRevision); w.setCreateFailure(noAccount); w.pause(never) }, diagnose.AdmissionDenied, model.Doubtful, never, "1 of 2 new pods cannot be created"},
		{"a Scheduled Event is evidence", func(w *snapshotBuilder) {
			overtaking(w, 1)
			w.WorkloadDetails.ScheduledPods = []model.ScheduledPod{{Name: "web-new-x", Node: "a", At: at(0)}}
		}, resources, model.Hopeless, never, "64 CPUs"},
		{"a failed read of those Events extends the timeout", func(w *snapshotBuilder) { overtaking(w, 0); w.WorkloadDetails.Failed = model.DetailScheduledPods },
			resources, model.Hopeful, 600, "failed to read the Scheduled Events"},
	})
}

func TestHistoryRecordsThatARevisionWasScheduled(t *testing.T) {
	for _, uid := range []types.UID{"new", "newer"} {
		w := newSnapshotBuilder()
		w.setTemplates(cpuField, "64")
		w.pause(never)
		w.addReadyPod(w.newRevision)
		w.evaluate(5)
		*w.newRevision = model.PodGroup{Name: "web-new", UID: uid, Role: model.New, Hash: string(uid), Created: at(0)}
		w.addOversizedPod()
		w.advance(6)
		assert.Equal(t, uid != "new", w.advance(3600).Abort, uid)
	}
}

func TestFailedOptionalReadExtendsOnlyDependentTimeouts(t *testing.T) {
	failing := func(parts model.DetailSet, arrange func(*snapshotBuilder)) func(*snapshotBuilder) {
		return func(w *snapshotBuilder) { w.WorkloadDetails = &model.WorkloadDetails{Failed: parts}; arrange(w) }
	}
	crashing := func(w *snapshotBuilder) { w.addCrashingPod(w.newRevision, 4, 85) }
	checkTimelines(t, []timeline{
		{"Secret sources", failing(model.DetailSecretSources, (*snapshotBuilder).addSecretFailures), diagnose.ContainerConfig, model.Hopeful, 600, "failed to read what is to create the Secret"},
		{"Jobs", failing(model.DetailJobs, crashing), diagnose.CrashLoop, model.Hopeful, 600, "failed to read Jobs"},
		{"an unrelated source", failing(model.DetailSecretSources, crashing), diagnose.CrashLoop, model.Doubtful, 85, "exits with code 1"},
	})
}

func TestBudgetLastsOnTheMonotonicClock(t *testing.T) {
	for name, c := range map[string]struct{ skewBefore, skewAfter, stallsAt int }{
		"an accurate Date header":         {0, 0, 60},
		"one that is 5 minutes fast":      {300, 300, 59},
		"one that jumps during the fault": {0, 300, 59},
	} {
		w := newSnapshotBuilder()
		w.Workload.Progress.UpdateTime, w.Groups = at(longAgo), w.Groups[:1]
		w.evaluate(0)
		instant := func(second, skew int) model.Instant {
			return model.Instant{Time: at(second + skew), Monotonic: at(second).Sub(at(-10))}
		}
		_, history := Evaluate(&w.Snapshot, w.policy, History{}, instant(-5, c.skewBefore))
		w.Groups = append(w.Groups, w.newRevision)
		w.addPodOnFullNodes()
		_, history = Evaluate(&w.Snapshot, w.policy, history, instant(0, c.skewBefore))

		v, history := Evaluate(&w.Snapshot, w.policy, history, instant(c.stallsAt-1, c.skewAfter))
		assert.Equal(t, Waiting, v.Status, name)
		assert.Equal(t, at(c.stallsAt+c.skewAfter), v.Expires, name)
		v, _ = Evaluate(&w.Snapshot, w.policy, history, instant(c.stallsAt, c.skewAfter))
		assert.True(t, v.Abort, name)
	}
}

func TestResumeResetsTheTimers(t *testing.T) {
	checkTimelines(t, []timeline{{"by the controller's condition", func(w *snapshotBuilder) {
		w.addOversizedPod()
		w.Workload.Progress = model.Condition{Reason: model.ReasonResumed, TransitionTime: at(5), UpdateTime: at(100)}
	}, scheduling.InsufficientResources, model.Hopeless, 115, "requests 64 CPUs"}})

	w := newSnapshotBuilder()
	w.addOversizedPod()
	w.Workload.Progress.Reason = model.ReasonPaused
	assert.Equal(t, Unknown, w.evaluate(100).Status, "before the controller has answered")

	w = newSnapshotBuilder()
	w.addWaitingPod("InvalidImageName", "")
	w.pause(never)
	w.Workload.Paused = true
	w.evaluate(99)
	w.Workload.Paused = false
	for _, now := range []int{100, 114, 115} {
		assert.Equal(t, now == 115, w.advance(now).Abort, "at a pause step, of which the controller keeps no record")
	}
}
