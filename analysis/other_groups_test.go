package analysis

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/rollout-guard/rollout-guard/analysis/config"
	"github.com/rollout-guard/rollout-guard/analysis/diagnose"
	"github.com/rollout-guard/rollout-guard/analysis/diagnose/scheduling"
	"github.com/rollout-guard/rollout-guard/analysis/model"
)

// addOtherGroup moves the pods that arrange adds to a group of that role, at a step that holds a canary of one pod.
func (w *snapshotBuilder) addOtherGroup(role model.Role, arrange func(*snapshotBuilder)) *model.PodGroup {
	canary, g := w.newRevision, &model.PodGroup{Name: "other", UID: "other", Role: role, Created: at(0), Origin: &model.Origin{Part: "smoke", Label: "pods of smoke"}}
	w.newRevision = g
	arrange(w)
	w.newRevision, w.Others = canary, append(w.Others, g)
	w.addReadyPod(canary)
	w.Workload.Holding, w.Workload.Replicas = true, 3
	return g
}

func TestExperimentAndAnalysisPods(t *testing.T) {
	oversized, tagIsMissing := func(w *snapshotBuilder) { w.addOversizedPod() }, func(w *snapshotBuilder) { w.addPullFailure(tagMissing, 85) }
	checkTimelines(t, []timeline{
		{"an experiment", func(w *snapshotBuilder) { w.addOtherGroup(model.Experiment, oversized) }, scheduling.InsufficientResources, model.Hopeless, 15, "1 of 1 pods of smoke cannot"},
		{"an experiment on the canary's image", func(w *snapshotBuilder) { w.setNewTag(); w.addOtherGroup(model.Experiment, tagIsMissing) }, diagnose.ImagePull, model.Doubtful, 85, "changed: image"},
		{"an experiment that loses a node", func(w *snapshotBuilder) {
			w.addOtherGroup(model.Experiment, func(w *snapshotBuilder) { w.addPodOnFullNodes().Created = at(50) }).Origin.AvailableSince = at(5)
		}, scheduling.InsufficientResources, model.Doubtful, never, "too full"},
		{"its baseline", func(w *snapshotBuilder) {
			w.setTemplates()
			w.addOtherGroup(model.Experiment, tagIsMissing)
			w.Workload.Baselines = []string{"smoke"}
		}, diagnose.ImagePull, model.Hopeful, 600, "stable runs the same image"},
		{"a test, whatever the release changed", func(w *snapshotBuilder) { w.setTemplates(); w.addOtherGroup(model.Test, tagIsMissing) }, diagnose.ImagePull, model.Doubtful, 85, "not found"},
	})

	w := newSnapshotBuilder()
	test := w.addOtherGroup(model.Test, tagIsMissing)
	assert.True(t, w.evaluate(90).Abort, "stable has to grow, and does not need that image")
	assert.Contains(t, w.evaluate(90).Remedy(), "The test is at fault")

	test.Origin.DryRun = true
	assert.Equal(t, model.DryRun, w.evaluate(90).AbortWithheld)

	w.addFlappingPod(2, 88)
	assert.Equal(t, diagnose.CrashLoop, w.evaluate(90).Cause)
	assert.True(t, w.evaluate(90).Abort, "a dry run does not hide a crashing canary")
}

func TestAStuckPreviewAnalysisIsNoCutover(t *testing.T) {
	w := newSnapshotBuilder()
	w.addOtherGroup(model.Test, func(w *snapshotBuilder) { w.addOversizedPod() })
	w.Workload.ActiveService, w.rollout().ActiveHash = "web", "old"
	assert.True(t, w.evaluate(15).Abort)
}

func TestALeftoverPodIsNamedWithTheCommand(t *testing.T) {
	w := newSnapshotBuilder()
	w.addOtherGroup(model.Leftover, func(w *snapshotBuilder) { w.addOversizedPod() })
	assert.Contains(t, w.evaluate(15).Remedy(), "`kubectl delete pod other-0 -n shop`")
}

// addPinnedPod adds a pod that can have only the first node, and has been refused for its size.
func (w *clusterBuilder) addPinnedPod(cpus string) {
	w.addUnschedulablePod(cpus, "1 Insufficient cpu, 1 node(s) didn't satisfy plugin(s) [NodeAffinity]").Pending.PinnedNode = "a"
}

func TestPinnedPodIsEvaluatedAgainstItsNode(t *testing.T) {
	checkTimelines(t, []timeline{
		{"with an autoscaler and a larger node", func(w *snapshotBuilder) { w.addNodePool(longAgo); w.addNode("c", "128"); w.addPinnedPod("64") },
			scheduling.InsufficientResources, model.Hopeless, 15, "(on a, its only node)"},
		{"a full node under the same requests", func(w *snapshotBuilder) { w.setNewTag(); w.addPinnedPod("4") }, scheduling.InsufficientResources, model.Hopeful, 600, "stable asks as much"},
		{"one node of three", func(w *snapshotBuilder) {
			w.addPinnedPod("64")
			w.addReadyPod(w.newRevision)
			w.addReadyPod(w.newRevision)
			w.Workload.Holding = true
		}, scheduling.InsufficientResources, model.Hopeful, never, "most new pods show no fault"},
	})

	w := newSnapshotBuilder()
	w.addPinnedPod("64")
	w.nodes[0].Down = true
	assert.Equal(t, OK, w.evaluate(600).Status, "its node is down")
}

func TestAKindWithoutADeadlineGetsOne(t *testing.T) {
	without := func(w *snapshotBuilder) { w.Workload.Deadline = 0; w.addUnreadyPod() }
	checkTimelines(t, []timeline{
		{"by default", without, diagnose.ProgressDeadlineExceeded, model.Hopeful, 600, "deadline of 600s"},
		{"by annotation", func(w *snapshotBuilder) { without(w); w.Workload.Settings[config.KeyDeadline] = "30m" }, diagnose.ProgressDeadlineExceeded, model.Hopeful, 1800, "1800s"},
	})
}

func TestAnalysisFaultThatCouldAffectStableIsNotAborted(t *testing.T) {
	for name, arrange := range map[string]func(*snapshotBuilder){
		"a frozen quota": func(w *snapshotBuilder) { w.setQuota("0"); w.setCreateFailure(quotaUsedUp) },
		"a full pool that stable has to grow into": func(w *snapshotBuilder) { w.addPodOnFullNodes(); w.Workload.Traits.GrowsStableFirst = true },
		"a node with no network": func(w *snapshotBuilder) {
			pod := w.addBoundPod(w.newRevision)
			pod.Starting = true
			w.addEvent(pod.UID, model.EventNetworkNotReady, "network is not ready", 0, 590)
		},
	} {
		w := newSnapshotBuilder()
		w.addOtherGroup(model.Test, arrange)
		assert.Equal(t, model.StableUnavailable, w.evaluate(700).AbortWithheld, name)
	}
}

func TestLoweredQuotaIsNotAttributedToTheAnalysis(t *testing.T) {
	w := newSnapshotBuilder()
	w.addOtherGroup(model.Test, func(w *snapshotBuilder) { w.setQuota("0"); w.setCreateFailure(quotaUsedUp) })
	assert.Equal(t, Waiting, w.evaluate(599).Status)
}

func TestBaselineFaultIsNotAttributedToTheRelease(t *testing.T) {
	for name, arrange := range map[string]func(*snapshotBuilder){
		"it crashes":                  func(w *snapshotBuilder) { w.addCrashingPod(w.newRevision, 4, 85) },
		"it is ready between crashes": func(w *snapshotBuilder) { w.addFlappingPod(2, 30) },
		"its probe gets a 404":        func(w *snapshotBuilder) { w.addProbeFailure(status404) },
		"it is denied, templates unread": func(w *snapshotBuilder) {
			const denial = `admission webhook "a.example" denied the request: no`
			w.WorkloadDetails = nil
			w.setCreateFailure(denial)
			w.addEvent(w.newRevision.UID, model.EventFailedCreate, denial, 0, 85)
		},
	} {
		w := newSnapshotBuilder()
		w.setNewTag()
		w.addOtherGroup(model.Experiment, arrange)
		w.Workload.Replicas = w.stable.Desired
		assert.True(t, w.evaluate(599).Abort, "on the canary's template: %s", name)

		w.Workload.Baselines = []string{"smoke"}
		v := w.evaluate(599)
		assert.Equal(t, Waiting, v.Status, name)
		assert.Contains(t, v.Message, ", but stable ", name)
	}
}
