package analysis

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/rollout-guard/rollout-guard/analysis/config"
	"github.com/rollout-guard/rollout-guard/analysis/model"
)

func TestWithheldAborts(t *testing.T) {
	blueGreen := func(w *snapshotBuilder) {
		w.Workload.ActiveService, w.rollout().ActiveHash, w.ServedHash = "web", "old", "old"
	}
	dynamic := func(w *snapshotBuilder, weight int32) {
		w.rollout().RoutesTraffic, w.Workload.Traits.GrowsStableFirst, w.Workload.CanaryWeight, w.Workload.Replicas = true, true, weight, 4
	}
	for name, c := range map[string]struct {
		arrange  func(*snapshotBuilder)
		expected model.Withheld
	}{
		"a canary":                          {func(*snapshotBuilder) {}, ""},
		"a blue-green preview":              {blueGreen, ""},
		"a Deployment":                      {func(w *snapshotBuilder) { w.Workload.Traits.Supported = false }, model.NotARollout},
		"aborted":                           {func(w *snapshotBuilder) { w.Workload.Aborted = true }, model.AlreadyAborted},
		"a first deploy, or fully promoted": {func(w *snapshotBuilder) { w.Workload.Updating = false }, model.NoUpdateInProgress},

		"cut over":                       {func(w *snapshotBuilder) { blueGreen(w); w.rollout().ActiveHash = "new" }, model.TrafficSwitched},
		"cut over, ahead of the status":  {func(w *snapshotBuilder) { blueGreen(w); w.ServedHash = "new" }, model.TrafficSwitched},
		"a preview about to be cut over": {func(w *snapshotBuilder) { blueGreen(w); w.newRevision.Available = 1 }, model.TrafficSwitched},

		"promote --full":           {func(w *snapshotBuilder) { w.Workload.Traits.Overridden = true }, model.OperatorOverride},
		"paused by hand":           {func(w *snapshotBuilder) { w.Workload.Paused = true }, model.OperatorOverride},
		"a revert":                 {func(w *snapshotBuilder) { w.newRevision.Created = at(2 * longAgo) }, model.RollingBack},
		"a revert within a second": {func(w *snapshotBuilder) { w.stable.Created, w.newRevision.Reused = at(0), true }, model.RollingBack},

		"stable is down": {func(w *snapshotBuilder) { w.stable.Available = 0 }, model.StableUnavailable},
		"stable is gone": {func(w *snapshotBuilder) { w.Groups = model.PodGroups{w.newRevision} }, model.StableUnavailable},
		"stable is ready only between crashes": {func(w *snapshotBuilder) {
			w.stable.Pods = nil
			w.addCrashingPod(w.stable, 9, 10).Ready = true
		}, model.StableUnavailable},
		"stable has the same fault, and the canary serves": {func(w *snapshotBuilder) {
			w.addPod(w.stable).Pending = w.newRevision.Pods[0].Pending
			w.addReadyPod(w.newRevision)
		}, model.StableUnavailable},
		"stable has the same fault, and the canary does not serve": {func(w *snapshotBuilder) { w.addPod(w.stable).Pending = w.newRevision.Pods[0].Pending }, ""},
		"stable would have to grow":                                {func(w *snapshotBuilder) { dynamic(w, 50) }, model.StableUnavailable},
		"stable still takes all the traffic":                       {func(w *snapshotBuilder) { dynamic(w, 0) }, ""},

		"mode off on the Namespace":      {func(w *snapshotBuilder) { w.NamespaceSettings = model.Settings{config.KeyMode: "off"} }, model.Disabled},
		"suspended":                      {func(w *snapshotBuilder) { w.GuardSettings = model.Settings{config.KeySuspend: "true"} }, model.Disabled},
		"suspend on the wrong Namespace": {func(w *snapshotBuilder) { w.NamespaceSettings = model.Settings{config.KeySuspend: "true"} }, ""},
		"this hash skipped":              {func(w *snapshotBuilder) { w.Workload.Settings[config.KeySkipHash] = "new" }, model.Disabled},
		"another hash skipped":           {func(w *snapshotBuilder) { w.Workload.Settings[config.KeySkipHash] = "old" }, ""},
		"this cause exempt": {func(w *snapshotBuilder) {
			w.Workload.Settings[config.KeyNeverAbortFor] = "ImagePull, insufficientresources"
		}, model.Disabled},
		"another cause exempt": {func(w *snapshotBuilder) { w.Workload.Settings[config.KeyNeverAbortFor] = "ImagePull" }, ""},
		"a misspelt cause":     {func(w *snapshotBuilder) { w.Workload.Settings[config.KeyNeverAbortFor] = "Insufficient" }, model.Disabled},
	} {
		t.Run(name, func(t *testing.T) {
			w := newSnapshotBuilder()
			w.policy.Mode = config.Abort
			w.addOversizedPod()
			c.arrange(w)
			v := w.evaluate(20)
			assert.Equal(t, Stalled, v.Status)
			assert.Equal(t, c.expected, v.AbortWithheld)
			assert.Equal(t, c.expected == "", v.Abort)
			assert.Equal(t, c.expected == "", v.Enforce)
		})
	}
}

func TestInconsistentSnapshotIsUnknown(t *testing.T) {
	for name, arrange := range map[string]func(*snapshotBuilder){
		"a change that the controller has not seen": func(w *snapshotBuilder) { w.Workload.Observed = false },
		"a retry that the controller has not seen":  func(w *snapshotBuilder) { w.Workload.Progress.Reason = model.ReasonAborted },
		"no group is known to be the new one":       func(w *snapshotBuilder) { w.newRevision.Role = model.Old },
		"no ReplicaSets":                            func(w *snapshotBuilder) { w.Groups = nil },
		"pods that were not read":                   func(w *snapshotBuilder) { w.Unread.Insert(model.Pods) },
	} {
		w := newSnapshotBuilder()
		w.addOversizedPod()
		arrange(w)
		v := w.evaluate(20)
		assert.Equal(t, Unknown, v.Status, name)
		assert.False(t, v.Abort, name)
		assert.NotEmpty(t, v.Message, name)
	}
}

func TestAnotherHashGetsNoVerdict(t *testing.T) {
	w := newSnapshotBuilder()
	w.addOversizedPod()
	v := w.evaluate(20)
	assert.True(t, v.ForHash("new").Abort)
	assert.Equal(t, Unknown, v.ForHash("newer").Status)
	assert.False(t, v.ForHash("newer").Abort)
}

func TestFollowThrough(t *testing.T) {
	w := newSnapshotBuilder()
	w.addOversizedPod()
	assert.False(t, w.evaluate(100).Enforce, "without the metric, observe only observes")

	w.FailedMetrics = []*model.FailedMetric{{Hash: "old", At: at(16)}, {Hash: "new", At: at(-50)}}
	assert.False(t, w.evaluate(100).Enforce, "the failures are another revision's and an earlier attempt's")

	w.FailedMetrics = []*model.FailedMetric{{Hash: "new", At: at(16)}}
	assert.False(t, w.evaluate(25).Enforce)
	assert.True(t, w.evaluate(26).Enforce)
}

func TestNoAbortIfStableCannotScaleUp(t *testing.T) {
	const restricted = `violates PodSecurity "restricted:latest": runAsNonRoot != true`
	for name, c := range map[string]struct {
		arrange  func(*snapshotBuilder)
		expected model.Withheld
	}{
		"pods are no longer admitted":  {func(w *snapshotBuilder) { w.setCreateFailure(restricted) }, model.StableUnavailable},
		"the quota was lowered":        {func(w *snapshotBuilder) { w.setCreateFailure(quotaUsedUp); w.setQuota("2") }, model.StableUnavailable},
		"the scheduler has stopped":    {func(w *snapshotBuilder) { w.addPodOnFullNodes().Pending.Refusal = model.Condition{} }, model.StableUnavailable},
		"a Secret has gone":            {func(w *snapshotBuilder) { w.addPodWithoutSecret() }, model.StableUnavailable},
		"the abort frees the quota":    {func(w *snapshotBuilder) { w.setCreateFailure(quotaUsedUp); w.setQuota("4") }, ""},
		"the abort frees the nodes":    {func(w *snapshotBuilder) { w.addPodOnFullNodes() }, ""},
		"the new program crashes":      {func(w *snapshotBuilder) { w.addCrashingPod(w.newRevision, 4, 85) }, ""},
		"stable is still at full size": {func(w *snapshotBuilder) { w.setCreateFailure(restricted); w.Workload.Replicas = 2 }, ""},
	} {
		w := newSnapshotBuilder()
		w.Workload.Replicas = 3
		w.addReadyPod(w.newRevision)
		c.arrange(w)
		v := w.evaluate(3600)
		assert.Equal(t, Stalled, v.Status, name)
		assert.Equal(t, c.expected, v.AbortWithheld, name)
	}
}
