package analysis

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rollout-guard/rollout-guard/analysis/config"
	"github.com/rollout-guard/rollout-guard/analysis/model"
	"github.com/rollout-guard/rollout-guard/guard/kinds/strategy"
)

// newDeploymentBuilder builds a rolling Deployment in mode abort, whose new pod fits no node.
func newDeploymentBuilder() *snapshotBuilder {
	w := newSnapshotBuilder()
	w.policy.Mode, w.policy.AbortDeployments = config.Abort, true
	w.Workload.Kind, w.Workload.Hash, w.Workload.StableHash = "Deployment", "", ""
	w.Workload.Traits = model.AbortTraits{Supported: true, RequiresOptIn: true, GrowsStableFirst: true}
	w.Workload.Strategy = &strategy.Deployment{Template: 2, MaxPods: 3, HistoryLimit: 10}
	w.stable.Template, w.newRevision.Template = 1, 2
	w.addOversizedPod()
	return w
}

func (w *snapshotBuilder) useRecreate() {
	w.deployment().Recreates, w.deployment().UnavailableSince = true, at(-30)
	w.stable.Pods, w.stable.Desired, w.stable.Available, w.stable.Resized = nil, 0, 0, at(-30)
}

func (w *snapshotBuilder) markComplete(replicaSet string) {
	w.Workload.Updating, w.Workload.Progress.Message = false, fmt.Sprintf("ReplicaSet %q has successfully progressed.", replicaSet)
}

// applyGuardPause applies the guard's pause.
func (w *snapshotBuilder) applyGuardPause() {
	v := w.evaluate(15)
	w.Workload.Guard, w.deployment().Marker, w.newRevision.Marker = v.Condition, v.Edit.Marker, v.Edit.Marker
	w.Workload.Aborted, w.Workload.Abort = true, &model.Abort{At: at(15), By: model.Guard}
	w.Workload.Traits.PausedByGuard, w.Workload.Traits.AbortFinished = true, true
}

func TestDeploymentAbortBlockers(t *testing.T) {
	recreated := func(change func(*snapshotBuilder)) func(*snapshotBuilder) {
		return func(w *snapshotBuilder) { w.useRecreate(); change(w) }
	}
	for name, c := range map[string]struct {
		arrange  func(*snapshotBuilder)
		withheld model.Withheld
	}{
		"rolling":               {func(*snapshotBuilder) {}, ""},
		"under Recreate":        {(*snapshotBuilder).useRecreate, ""},
		"still called complete": {recreated(func(w *snapshotBuilder) { w.markComplete("web-old") }), ""},
		"complete, and down":    {recreated(func(w *snapshotBuilder) { w.markComplete("web-new") }), model.NoUpdateInProgress},
		"without the flag":      {func(w *snapshotBuilder) { w.policy.AbortDeployments = false }, model.NotARollout},
		"skipped by hash":       {func(w *snapshotBuilder) { w.Workload.Settings[config.KeySkipHash] = "new" }, model.Disabled},
		"a Rollout's source":    {func(w *snapshotBuilder) { w.WorkloadDetails = &model.WorkloadDetails{ReferencingRollout: "web"} }, model.WorkloadRef},
		"a Helm release's":      {func(w *snapshotBuilder) { w.Workload.Traits.Owner = "Helm release shop owns it" }, model.ManagedByOwner},
		"resumed":               {func(w *snapshotBuilder) { w.newRevision.Marker = &model.PauseMarker{Paused: true, Revision: 2} }, model.OperatorOverride},
		"with an old marker":    {func(w *snapshotBuilder) { w.newRevision.Marker = &model.PauseMarker{Paused: true, Revision: 1} }, ""},
		"half of it serves":     {func(w *snapshotBuilder) { w.addReadyPod(w.newRevision); w.addReadyPod(w.newRevision) }, model.TrafficSwitched},
		"stable lacks capacity": {func(w *snapshotBuilder) { w.addReadyPod(w.newRevision); w.Workload.Replicas = 3 }, model.StableUnavailable},
		"a container has run":   {recreated(func(w *snapshotBuilder) { w.addUnreadyPod() }), model.NewVersionHasRun},
		"down before":           {recreated(func(w *snapshotBuilder) { w.deployment().UnavailableSince = at(-300) }), model.StableUnavailable},
		"down only later":       {recreated(func(w *snapshotBuilder) { w.deployment().UnavailableSince = at(1) }), model.StableUnavailable},
		"no history":            {recreated(func(w *snapshotBuilder) { w.deployment().HistoryLimit = 0 }), model.StableUnavailable},
		"stable is long gone":   {recreated(func(w *snapshotBuilder) { w.deployment().Recreates, w.stable.Resized = false, at(-3600) }), model.StableUnavailable},
	} {
		t.Run(name, func(t *testing.T) {
			w := newDeploymentBuilder()
			c.arrange(w)
			v := w.evaluate(20)
			require.Equal(t, Stalled, v.Status, v.Message)
			assert.Equal(t, c.withheld, v.AbortWithheld)
			assert.Equal(t, c.withheld == "", v.Edit != nil && v.Edit.Action == model.EditPause)
		})
	}
}

func TestAPausedDeploymentKeepsItsCause(t *testing.T) {
	for _, retry := range []bool{false, true} {
		w := newDeploymentBuilder()
		w.policy.Retry = retry
		w.applyGuardPause()
		w.newRevision.Pods, w.newRevision.Desired = nil, 0
		first := w.evaluate(20)
		w.Workload.Guard, w.Workload.Generation = first.Condition, 9

		again := w.evaluate(21)

		assert.Equal(t, first.Message, again.Message)
		assert.Regexp(t, "^\\[generation 9\\] InsufficientResources: .* or you run `retry web -n shop`", again.Condition.Message)
		assert.Equal(t, retry, !again.RetryAt.IsZero())
		assert.Nil(t, again.Edit)
	}
}

func TestADeploymentIsRetriedOnce(t *testing.T) {
	w := newDeploymentBuilder()
	w.policy.Retry = true
	w.applyGuardPause()
	edit := w.evaluate(int(w.evaluate(16).RetryAt.Sub(at(0)) / time.Second)).Edit
	require.Equal(t, model.EditResume, edit.Action)

	edit.Marker.At = at(30)
	w.Workload.Aborted, w.Workload.Abort, w.deployment().Marker = false, nil, edit.Marker
	w.Workload.Traits.PausedByGuard, w.Workload.Traits.RetriedAt = false, edit.Marker.At
	v := w.evaluate(60)

	assert.Equal(t, model.EditPause, v.Edit.Action)
	assert.Zero(t, v.RetryAt)
}

func TestAPauseEndsWithItsTemplate(t *testing.T) {
	for name, change := range map[string]func(*snapshotBuilder){
		"a new one": func(w *snapshotBuilder) { w.deployment().Template, w.Workload.Observed = 3, false },
		"a revert": func(w *snapshotBuilder) {
			w.Workload.Revision, w.stable.Role, w.newRevision.Role = 3, model.New, model.Old
		},
		"its ReplicaSet deleted": func(w *snapshotBuilder) { w.Groups = w.Groups[:1] },
		"in mode off":            func(w *snapshotBuilder) { w.deployment().Template, w.policy.Mode = 3, config.Off },
	} {
		w := newDeploymentBuilder()
		w.applyGuardPause()
		change(w)
		v := w.evaluate(20)
		assert.Equal(t, &model.Edit{Action: model.EditResume}, v.Edit, name)
		assert.Equal(t, Unknown, v.Status, name)
	}
}

func TestLostPauseMarkerIsRestored(t *testing.T) {
	w := newDeploymentBuilder()
	w.applyGuardPause()
	marker := w.deployment().Marker
	w.deployment().Marker = nil
	v := w.evaluate(20)
	assert.Equal(t, model.AlreadyAborted, v.AbortWithheld)
	assert.Equal(t, &model.Edit{Action: model.EditPause, Marker: marker}, v.Edit)

	w.Workload.Revision, w.Workload.Observed, w.newRevision.Role = 0, false, model.Old
	assert.Nil(t, w.evaluate(20).Edit, "the controller has yet to restore the revision annotation")

	w.Workload.Observed = true
	assert.Equal(t, &model.Edit{Action: model.EditResume}, w.evaluate(20).Edit, "no ReplicaSet has the template")
}

// resize simulates the ReplicaSet controller, which removes unready pods first.
func (w *snapshotBuilder) resize(g *model.PodGroup, replicas int32) {
	ready := min(g.Available, replicas)
	g.Pods, g.Desired, g.Existing, g.Available = nil, 0, 0, 0
	for i := range replicas {
		if i < ready {
			w.addReadyPod(g)
		} else {
			w.addBoundPod(g)
		}
	}
}

// rebalance simulates the Deployment controller during a pause.
func (w *snapshotBuilder) rebalance() {
	active := model.Filter(w.Groups, func(g *model.PodGroup) bool { return g.Desired > 0 })
	if len(active) == 1 {
		w.resize(active[0], w.Workload.Replicas)
		return
	}
	missing := w.deployment().MaxPods
	for _, g := range active {
		missing -= g.Desired
	}
	if missing > 0 {
		slices.Reverse(active) // of two that are as large, it grows the newer and shrinks the older
	}
	largest := slices.MaxFunc(active, func(a, b *model.PodGroup) int { return int(a.Desired - b.Desired) })
	w.resize(largest, largest.Desired+missing)
}

func TestRollbackScalingTerminatesAndKeepsServingPods(t *testing.T) {
	random := rand.New(rand.NewPCG(14, 0))
	for range 500 {
		w := newDeploymentBuilder()
		w.applyGuardPause()
		old := &model.PodGroup{Name: "web-other", UID: "other", Hash: "other", Revision: 1}
		w.Groups, w.Workload.Replicas = model.PodGroups{w.stable, old, w.newRevision}, 2+random.Int32N(9)
		replicas, surge := w.Workload.Replicas, random.Int32N(4)
		w.deployment().MaxPods = replicas + surge
		// The state of a stalled update: the minimum of pods serve, and stable has most of those.
		serving := 1 + random.Int32N(min(replicas, replicas+surge-1))
		old.Available, w.newRevision.Available = random.Int32N(serving/3+1)/2, random.Int32N(serving/3+1)/2
		w.stable.Available = serving - old.Available - w.newRevision.Available
		stuck := random.Int32N(replicas + surge - serving)
		w.resize(w.stable, w.stable.Available)
		w.resize(old, old.Available+stuck)
		w.resize(w.newRevision, w.newRevision.Available+replicas+surge-serving-stuck)
		start := fmt.Sprint(replicas, surge, *w.stable, *old, *w.newRevision)

		for step := 0; w.stable.Available != replicas || old.Desired+w.newRevision.Desired > 0; step++ {
			require.Less(t, step, 30, start)
			if edit := w.evaluate(20).Edit; edit != nil {
				require.Equal(t, model.EditScale, edit.Action, start)
				w.resize(edit.Group, edit.Replicas)
				w.rebalance()
			} else {
				w.stable.Available = w.stable.Desired
				w.resize(w.stable, w.stable.Desired)
			}
			require.GreaterOrEqual(t, w.stable.Available+old.Available+w.newRevision.Available, serving, start)
		}
	}
}
