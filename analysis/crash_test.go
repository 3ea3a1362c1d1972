package analysis

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/rollout-guard/rollout-guard/analysis/diagnose"
	"github.com/rollout-guard/rollout-guard/analysis/model"
)

func TestACrashingCanaryNeverAdvances(t *testing.T) {
	const crashLoop, doubtful = diagnose.CrashLoop, model.Doubtful
	young := func(w *snapshotBuilder, created int) {
		pod := w.addReadyPod(w.newRevision)
		pod.Created, pod.Bound, pod.ReadyChanged = at(created), at(created), at(created)
	}
	for name, c := range map[string]struct {
		arrange  func(*snapshotBuilder)
		now      int
		expected Status
	}{
		"no pause holds it":                 {func(w *snapshotBuilder) { w.addFlappingPod(1, 17) }, 17, Stalled},
		"an analysis can end any time":      {func(w *snapshotBuilder) { w.addCrashingPod(w.newRevision, 1, 17); w.Workload.Holding = true }, 17, Stalled},
		"a pause is about to end":           {func(w *snapshotBuilder) { w.addFlappingPod(1, 17); w.pause(25) }, 17, Stalled},
		"it is up between two crashes":      {func(w *snapshotBuilder) { restartContainer(w.addFlappingPod(2, 17), 27) }, 28, Stalled},
		"a later step has added young pods": {func(w *snapshotBuilder) { w.addFlappingPod(1, 17); young(w, 12); young(w, 12); young(w, 12) }, 17, Stalled},
		"no budget outlasts it":             {func(w *snapshotBuilder) { w.addFlappingPod(1, 17); w.policy.DoubtfulAfter = time.Hour }, 17, Stalled},

		"its first crash":                  {func(w *snapshotBuilder) { w.addFlappingPod(0, 8) }, 9, Waiting},
		"it has never been ready":          {func(w *snapshotBuilder) { w.addCrashingPod(w.newRevision, 1, 17).Initialized = at(0) }, 17, Waiting},
		"it is ready for the first time":   {func(w *snapshotBuilder) { restartContainer(w.addFlappingPod(2, 17), 27).HasProbe = true }, 28, Waiting},
		"it never becomes available":       {func(w *snapshotBuilder) { w.addFlappingPod(1, 17); w.Workload.MinReady = 30 * time.Second }, 17, Waiting},
		"its siblings of the same age run": {func(w *snapshotBuilder) { w.addFlappingPod(1, 17); young(w, 0); young(w, 0) }, 17, Waiting},
		"the later pods have outlived it":  {func(w *snapshotBuilder) { w.addFlappingPod(1, 17); young(w, 12); young(w, 12) }, 38, Waiting},
		"it crashed before a retry": {func(w *snapshotBuilder) {
			w.addFlappingPod(1, 17)
			w.Workload.Progress = model.Condition{Reason: model.ReasonRetry, TransitionTime: at(20)}
		}, 21, Waiting},
	} {
		w := newSnapshotBuilder()
		c.arrange(w)
		v := w.evaluate(c.now)
		assert.Equal(t, c.expected, v.Status, name)
		assert.Equal(t, c.expected == Stalled, v.Abort, name)
		w.history = History{hash: "new", isOpen: true}
		assert.Equal(t, v.Abort, w.advance(c.now).Abort, "%s: the stall is not debounced", name)
	}

	promoted := func(w *snapshotBuilder) { w.Workload.Updating = false; w.addFlappingPod(2, 35) }
	checkTimelines(t, []timeline{
		{"before a timed pause ends", func(w *snapshotBuilder) { w.addFlappingPod(1, 17); w.pause(61) }, crashLoop, doubtful, 46, "ready between crashes"},
		{"a long pause leaves it its budget", func(w *snapshotBuilder) { w.addFlappingPod(4, 85); w.pause(3600) }, crashLoop, doubtful, 85, "ready between crashes"},
		{"so does a person's", func(w *snapshotBuilder) {
			w.addFlappingPod(4, 85)
			w.pause(never)
			w.Workload.Progress.TransitionTime = at(80)
		}, crashLoop, doubtful, 85, "exits with code 1"},
		{"promoted while crashing", promoted, crashLoop, doubtful, 60, "exits with code 1"},
		{"a first deploy has no previous revision", func(w *snapshotBuilder) { promoted(w); w.Groups = w.Groups[1:] }, crashLoop, doubtful, 600, "exits with code 1"},
		{"a revision that has run well gets the deadline", func(w *snapshotBuilder) { promoted(w); w.newRevision.Created = at(longAgo) }, crashLoop, doubtful, 600, "exits with code 1"},
	})

	w := newSnapshotBuilder()
	promoted(w)
	assert.Contains(t, w.evaluate(60).Remedy(), "`undo web -n shop`")
}

func TestACrashingPreviewIsAbortedBeforeItsCutover(t *testing.T) {
	w := newSnapshotBuilder()
	restartContainer(w.addFlappingPod(2, 17), 40)
	w.pause(61)
	w.Workload.ActiveService, w.rollout().ActiveHash, w.newRevision.Available = "web", "old", 1
	assert.True(t, w.evaluate(46).Abort)
	assert.Equal(t, model.TrafficSwitched, w.evaluate(58).AbortWithheld)
}

// restartContainer restarts a pod's container, and makes it ready.
func restartContainer(pod *model.Pod, since int) *model.Container {
	c := &pod.Containers[0]
	pod.Ready, pod.ReadyChanged, c.Reason, c.RunningSince = true, at(since), "", at(since)
	return c
}
