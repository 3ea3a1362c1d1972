package analysis

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rollout-guard/rollout-guard/analysis/config"
	"github.com/rollout-guard/rollout-guard/analysis/diagnose"
	"github.com/rollout-guard/rollout-guard/analysis/model"
)

func TestShortWaitWritesNoCondition(t *testing.T) {
	w := newSnapshotBuilder()
	w.addPodOnFullNodes()
	assert.Zero(t, w.evaluate(29).Condition)
	waiting, stalled := w.evaluate(30).Condition, w.evaluate(60).Condition
	require.True(t, waiting.Present)
	assert.False(t, waiting.True)
	assert.Equal(t, model.Condition{Present: true, True: true, Reason: "InsufficientResources", Message: waiting.Message}, stalled)

	w.policy.Mode = config.Off
	assert.Zero(t, w.evaluate(60).Condition)
}

// Argo Rollouts would call the Rollout Degraded for as long as it carried that reason.
func TestTheConditionNeverHasTheControllersReason(t *testing.T) {
	w := newSnapshotBuilder()
	w.addBoundPod(w.newRevision)
	v := w.evaluate(600)
	require.Equal(t, diagnose.ProgressDeadlineExceeded, v.Cause)
	assert.NotEqual(t, model.ReasonDeadlineExceeded, v.Condition.Reason)
}

// storedCondition is the stored format. It must be understood by every later release.
const storedCondition = "[new] InsufficientResources: 1 of 1 new pods cannot be scheduled: it requests 64 CPUs, " +
	"the largest node it may use has 8, and no autoscaler is present. Lower the CPU request to 8 or less, or add a larger node."

func TestCauseIsRestoredFromTheCondition(t *testing.T) {
	stalled := newSnapshotBuilder()
	stalled.addOversizedPod()
	condition := stalled.evaluate(15).Condition
	require.Regexp(t, `^\[new\] InsufficientResources: 1 of 1 new pods .*\. Lower .*\.$`, condition.Message)
	condition.Message = storedCondition

	for name, arrange := range map[string]func(*snapshotBuilder){
		"in the condition": func(w *snapshotBuilder) {
			w.Workload.Aborted, w.Workload.Guard = true, model.Condition{True: true, Message: storedCondition}
		},
		"in memory": func(w *snapshotBuilder) { w.Workload.Aborted, w.LastCondition = true, condition },
		"before the status substring aborted": func(w *snapshotBuilder) {
			w.LastCondition, w.FailedMetrics = condition, []*model.FailedMetric{{Hash: "new", At: at(19)}}
		},
	} {
		w := newSnapshotBuilder()
		arrange(w)
		v := w.evaluate(20)
		assert.Equal(t, model.AlreadyAborted, v.AbortWithheld, name)
		assert.Equal(t, storedCondition+" To try again, run `retry web -n shop`.", v.Condition.Message, name)

		w.Workload.Guard = v.Condition
		assert.Equal(t, v.Condition, w.evaluate(21).Condition, "%s: it is written once", name)
	}
}

func TestAConditionDoesNotLatch(t *testing.T) {
	w := newSnapshotBuilder()
	w.Workload.Guard = model.Condition{True: true, Message: storedCondition}
	assert.Equal(t, OK, w.evaluate(20).Status, "after a retry")

	w.Workload.Aborted, w.Workload.Hash, w.newRevision.Hash = true, "newer", "newer"
	assert.Equal(t, OK, w.evaluate(20).Status, "when a later revision is aborted by hand")
}

func TestSuddenStallIsDebounced(t *testing.T) {
	for name, c := range map[string]struct {
		before, after func(*snapshotBuilder)
		now           int
		isDebounced   bool
	}{
		"the pod that held the capacity is gone": {
			func(w *snapshotBuilder) { w.addPodOnFullNodes(); w.stable.Pods[0].Terminating = true }, func(w *snapshotBuilder) { w.stable.Pods[0].Terminating = false }, 100, true,
		},
		"a pause is promoted": {func(w *snapshotBuilder) {
			w.addPodOnFullNodes()
			w.addReadyPod(w.newRevision)
			w.Workload.Holding = true
		}, func(w *snapshotBuilder) { w.Workload.Holding = false }, 100, true},
		"a status precedes its Event": {func(w *snapshotBuilder) { w.addBoundPod(w.newRevision) }, func(w *snapshotBuilder) { w.addPodWithoutSecret() }, 200, true},
		"the budget runs out":         {func(w *snapshotBuilder) { w.addPodOnFullNodes() }, func(*snapshotBuilder) {}, 60, false},
		"a cloud's grace runs out":    {func(w *snapshotBuilder) { w.addOversizedPod(); w.nodes[0].Provider = "aws" }, func(*snapshotBuilder) {}, 120, false},
		"the deadline passes":         {func(w *snapshotBuilder) { w.addBoundPod(w.newRevision) }, func(*snapshotBuilder) {}, 600, false},
		"an attempt fails too late":   {func(w *snapshotBuilder) { w.addPodWithoutSecret() }, func(w *snapshotBuilder) { w.addEvent("web-new-0", model.EventFailed, `secret "db" not found`, 0, 70) }, 70, false},
	} {
		t.Run(name, func(t *testing.T) {
			w := newSnapshotBuilder()
			c.before(w)
			w.evaluate(c.now - 1)
			history := w.history
			c.after(w)
			require.True(t, w.evaluate(c.now).Abort)
			w.history = history

			for _, later := range []int{0, 9, 10} {
				assert.Equal(t, !c.isDebounced || later == 10, w.advance(c.now+later).Abort)
			}
		})
	}
}

func TestSuddenStallIsDebouncedDespiteAnUnobservedChange(t *testing.T) {
	w := newSnapshotBuilder()
	w.addPodOnFullNodes()
	w.stable.Pods[0].Terminating = true
	w.evaluate(99)

	// The capacity is freed just as an HPA changes the replicas.
	w.stable.Pods[0].Terminating, w.Workload.Observed = false, false
	w.advance(100)
	w.Workload.Observed = true
	assert.False(t, w.advance(101).Abort)
	assert.True(t, w.advance(110).Abort)
}
