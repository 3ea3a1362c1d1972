package analysis

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/rollout-guard/rollout-guard/analysis/diagnose/scheduling"
	"github.com/rollout-guard/rollout-guard/analysis/model"
)

const (
	nominated    = "Pod should schedule on: nodeclaim/big-x7"
	noInstance   = "Failed to schedule pod, no instance type has enough resources, requirements=pool In [big]"
	poolAtLimit  = noInstance + "; all available instance types exceed limits for nodepool (NodePool=small)"
	noGroup      = "pod didn't trigger scale-up: 2 Insufficient cpu"
	groupAtLimit = noGroup + ", 1 max node group size reached"
)

func TestAutoscalers(t *testing.T) {
	addEvent := func(w *snapshotBuilder, pod *model.Pod, reason, message string, when int) {
		w.addEvent(pod.UID, reason, message, when, when)
	}
	refusedByKarpenter := func(w *snapshotBuilder) *model.Pod {
		pod := w.addOversizedPod()
		addEvent(w, pod, model.EventFailedScheduling, noInstance, 2)
		return pod
	}
	checkTimelines(t, []timeline{
		{"present without an event", func(w *snapshotBuilder) { w.addOversizedPod(); w.addNodePool(longAgo) }, scheduling.InsufficientResources, model.Hopeful, 600, "Karpenter is present and has not refused"},
		{"detected from a node label", func(w *snapshotBuilder) { w.addOversizedPod(); w.nodes[0].Labels["karpenter.sh/nodepool"] = "x" }, scheduling.InsufficientResources, model.Hopeful, 600, "Karpenter is present"},
		{"declared present", func(w *snapshotBuilder) { w.addOversizedPod(); w.policy.Autoscaler = scheduling.AutoscalerPresent }, scheduling.InsufficientResources, model.Hopeful, 600, "an autoscaler is present and has not refused"},
		{"undetected on cloud nodes", func(w *snapshotBuilder) { w.addOversizedPod(); w.nodes[0].Provider = "gce" }, scheduling.InsufficientResources, model.Hopeless, 120, "it requests 64 CPUs"},
		{"kind is not a cloud provider", func(w *snapshotBuilder) { w.addOversizedPod(); w.nodes[0].Provider = "kind" }, scheduling.InsufficientResources, model.Hopeless, 15, "no autoscaler is present"},
		{"declared absent", func(w *snapshotBuilder) {
			w.addOversizedPod()
			w.nodes[0].Provider, w.status, w.policy.Autoscaler = "aws", &model.AutoscalerStatus{}, scheduling.AutoscalerNone
		}, scheduling.InsufficientResources, model.Hopeless, 15, "no autoscaler is present"},
		{"a final refusal starts the timeout", func(w *snapshotBuilder) { refusedByKarpenter(w) }, scheduling.InsufficientResources, model.Hopeless, 17, "Karpenter says: " + noInstance},
		{"a refusal, while a node could be freed", func(w *snapshotBuilder) { addEvent(w, w.addPodOnFullNodes(), model.EventNotTriggerScaleUp, noGroup, 9) }, scheduling.InsufficientResources, model.Doubtful, 69, "Cluster Autoscaler says: pod didn't trigger scale-up"},
		{"a refusal that mentions a limit", func(w *snapshotBuilder) {
			addEvent(w, w.addOversizedPod(), model.EventFailedScheduling, poolAtLimit, 2)
		}, scheduling.InsufficientResources, model.Doubtful, 62, "exceed limits for nodepool"},
		{"a refusal, while a NodePool is not ready", func(w *snapshotBuilder) { refusedByKarpenter(w); w.addNodePool(longAgo).Ready = false }, scheduling.InsufficientResources, model.Doubtful, 62, "Karpenter says"},
		{"a refusal, while a NodePool is new", func(w *snapshotBuilder) { refusedByKarpenter(w); w.addNodePool(-1) }, scheduling.InsufficientResources, model.Hopeless, 59, "Karpenter says"},
		{"a refusal, while another autoscaler has no event", func(w *snapshotBuilder) { refusedByKarpenter(w); w.status = &model.AutoscalerStatus{} }, scheduling.InsufficientResources, model.Hopeful, 602, "Cluster Autoscaler is present"},
		{"both refuse", func(w *snapshotBuilder) {
			addEvent(w, refusedByKarpenter(w), model.EventNotTriggerScaleUp, noGroup, 10)
		}, scheduling.InsufficientResources, model.Hopeless, 25, "Karpenter says"},
		{"a refusal, then a nomination", func(w *snapshotBuilder) { addEvent(w, refusedByKarpenter(w), model.EventNominated, nominated, 5) }, scheduling.InsufficientResources, model.Hopeful, 602, "nodeclaim/big-x7"},
		{"a nomination, then a refusal", func(w *snapshotBuilder) { addEvent(w, refusedByKarpenter(w), model.EventNominated, nominated, 1) }, scheduling.InsufficientResources, model.Hopeful, 602, "Karpenter"},
		{"a sibling's nomination", func(w *snapshotBuilder) {
			refusedByKarpenter(w)
			addEvent(w, w.addOversizedPod(), model.EventNominated, nominated, 1)
		}, scheduling.InsufficientResources, model.Hopeful, 602, "2 of 2"},
		{"a group at its limit with nodes booting", func(w *snapshotBuilder) {
			addEvent(w, w.addOversizedPod(), model.EventNotTriggerScaleUp, groupAtLimit, 5)
			w.status = &model.AutoscalerStatus{ScalingUp: true}
		}, scheduling.InsufficientResources, model.Hopeful, 605, "in progress"},
		{"pod affinity is unaffected by a NodePool", func(w *snapshotBuilder) {
			w.addUnschedulablePod("1", "2 node(s) didn't match pod affinity rules")
			w.addNodePool(longAgo)
		}, scheduling.PodAffinity, model.Doubtful, 60, "pod affinity rules"},
	})
}

func TestCloudClusterIsHopefulDuringGracePeriod(t *testing.T) {
	w := newSnapshotBuilder()
	w.addOversizedPod()
	w.nodes[0].Provider = "aws"
	v := w.evaluate(119)
	assert.Equal(t, model.Hopeful, v.Outlook)
	assert.NotContains(t, v.Message, "no autoscaler is present")
}
