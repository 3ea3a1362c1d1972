package analysis

import (
	"testing"

	"github.com/stretchr/testify/assert"
	corev1 "k8s.io/api/core/v1"

	"github.com/rollout-guard/rollout-guard/analysis/diagnose/scheduling"
	"github.com/rollout-guard/rollout-guard/analysis/fit"
	"github.com/rollout-guard/rollout-guard/analysis/model"
)

const (
	noSelectorMatch = "2 node(s) didn't match Pod's node affinity/selector"
	hiddenTaint     = "1 node(s) had untolerated taint(s)"
)

// addPinnedPod adds a third node with taints, and a pod that selects it.
func addPinnedPod(w *snapshotBuilder, taints ...corev1.Taint) {
	w.addNode("c", "8", taints...)
	w.addUnschedulablePod("1", hiddenTaint+", "+noSelectorMatch).Pending.Requirements = newRequirements("1", map[string]string{"name": "c"})
}

// withScheduledPod returns details which show that a pod of the new revision was on a node.
func withScheduledPod() *model.WorkloadDetails {
	return &model.WorkloadDetails{ScheduledPods: []model.ScheduledPod{{Name: "web-new-x", Node: "a", At: at(0)}}}
}

func TestSchedulingCauseComesFromSelectedNodes(t *testing.T) {
	checkTimelines(t, []timeline{
		{"larger than every node", func(w *snapshotBuilder) { w.addOversizedPod() },
			scheduling.InsufficientResources, model.Hopeless, 15, "1 of 1 new pods cannot be scheduled: it requests 64 CPUs, the largest node it may use has 8, and no autoscaler is present"},
		{"a resource that no node offers", func(w *snapshotBuilder) {
			w.addUnschedulablePod("1", "2 Insufficient example.com/gpu").Pending.Requirements.Requests = fit.Resources{{Name: "example.com/gpu", Value: 1}}
		}, scheduling.InsufficientResources, model.Hopeless, 15, "1 of example.com/gpu, no node it may use has any"},
		{"a label that no node has", func(w *snapshotBuilder) {
			w.addUnschedulablePod("1", noSelectorMatch).Pending.Requirements = newRequirements("1", map[string]string{"pool": "typo"})
		}, scheduling.NodeAffinity, model.Hopeless, 15, "no node has the label pool=typo"},
		{"a taint that the scheduler does not name", func(w *snapshotBuilder) { addPinnedPod(w, newTaint("dedicated", longAgo)) },
			scheduling.UntoleratedTaint, model.Hopeless, 15, "dedicated:NoSchedule"},
		{"nodes that are full", func(w *snapshotBuilder) { w.addPodOnFullNodes() }, scheduling.InsufficientResources, model.Doubtful, 60, "too full for its 4 CPUs"},
		{"a shortage only on nodes that are too small anyway", func(w *snapshotBuilder) {
			w.addNode("tiny", "1")
			w.addUnschedulablePod("4", "1 Insufficient cpu, 2 node(s) didn't match pod anti-affinity rules")
		}, scheduling.PodAntiAffinity, model.Doubtful, 60, "anti-affinity"},
		{"a request that the scheduler does not report as insufficient", func(w *snapshotBuilder) { w.addUnschedulablePod("64", "2 cannot allocate all claims") },
			scheduling.DeviceClaim, model.Doubtful, 60, "claims"},
		{"a node cordoned long ago", func(w *snapshotBuilder) { addPinnedPod(w, newTaint(corev1.TaintNodeUnschedulable, longAgo)) },
			scheduling.NodeUnavailable, model.Doubtful, 60, "(c) is cordoned"},
		{"no nodes to read", func(w *snapshotBuilder) { w.addOversizedPod(); w.Unread.Insert(model.Nodes); w.nodes = nil },
			scheduling.InsufficientResources, model.Doubtful, 120, "Insufficient cpu"},
		{"a cluster scaled to zero", func(w *snapshotBuilder) {
			w.addOversizedPod().Pending.Refusal.Message = "no nodes available to schedule pods"
			w.nodes = nil
		}, scheduling.NoNodes, model.Hopeless, 120, "no nodes"},
		{"a missing scheduler", func(w *snapshotBuilder) { w.addOversizedPod().Pending.Refusal = model.Condition{} },
			scheduling.NoScheduler, model.Doubtful, 70, `"default-scheduler"`},
		{"the time behind a gate does not count", func(w *snapshotBuilder) {
			w.addEvent(w.addOversizedPod().UID, model.EventFailedScheduling, "", 300, 300)
		},
			scheduling.InsufficientResources, model.Hopeless, 315, "it requests 64 CPUs"},
	})
}

func TestSchedulingRecoveryWithoutAutoscaler(t *testing.T) {
	checkTimelines(t, []timeline{
		{"preemption", func(w *snapshotBuilder) { w.addPodOnFullNodes().Pending.Nominated = true }, scheduling.InsufficientResources, model.Hopeful, 600, "preempted"},
		{"capacity used by a terminating stable pod", func(w *snapshotBuilder) { w.addPodOnFullNodes(); w.stable.Pods[0].Terminating = true },
			scheduling.InsufficientResources, model.Hopeful, 600, "about to free room"},
		{"capacity used by a ReplicaSet that is due to scale down", func(w *snapshotBuilder) { w.addPodOnFullNodes(); w.stable.ScaleDownScheduled = true },
			scheduling.InsufficientResources, model.Hopeful, 600, "about to free room"},
		{"a terminating pod does not help an oversized one", func(w *snapshotBuilder) { w.addOversizedPod(); w.stable.Pods[0].Terminating = true },
			scheduling.InsufficientResources, model.Hopeless, 15, "the largest node it may use has 8"},
		{"a node that was cordoned five minutes before", func(w *snapshotBuilder) { addPinnedPod(w, newTaint(corev1.TaintNodeUnschedulable, -300)) },
			scheduling.NodeUnavailable, model.Doubtful, 300, "(c) is cordoned"},
		{"a node whose network agent is starting", func(w *snapshotBuilder) {
			addPinnedPod(w, corev1.Taint{Key: "node.cilium.io/agent-not-ready", Effect: corev1.TaintEffectNoSchedule})
		}, scheduling.NodeUnavailable, model.Hopeful, 600, "may come back"},
		{"a booting node with no allocatable resources", func(w *snapshotBuilder) {
			w.addNode("c", "0", newTaint(corev1.TaintNodeNotReady, 0))
			w.addUnschedulablePod("64", hiddenTaint+", 2 Insufficient cpu")
		}, scheduling.NodeUnavailable, model.Doubtful, 600, "(c) is cordoned, unready or still starting"},
		{"a node that the scheduler has not tried", func(w *snapshotBuilder) { w.addPodOnFullNodes(); w.addNode("c", "8") },
			scheduling.InsufficientResources, model.Hopeful, 600, "opened up"},
		{"the first node that is large enough, not yet tried", func(w *snapshotBuilder) { w.addOversizedPod(); w.addNode("c", "128") },
			scheduling.InsufficientResources, model.Hopeful, 600, "opened up"},
		{"a new node that is still full of start-up pods", func(w *snapshotBuilder) { w.addPodOnFullNodes(); w.nodes[0].ReadyChanged = at(50) },
			scheduling.InsufficientResources, model.Doubtful, 110, "too full for its 4 CPUs"},
		{"a scheduler that has processed other pods", func(w *snapshotBuilder) {
			w.addReadyPod(w.newRevision)
			w.addPodOnFullNodes().Pending.Refusal = model.Condition{}
		},
			scheduling.NoScheduler, model.Hopeful, 610, "taken others"},
		{"a message that is not recognised", func(w *snapshotBuilder) { w.addOversizedPod().Pending.Refusal.Message = "queue <b>7</b> is closed" },
			scheduling.Unschedulable, model.Hopeful, 600, "queue <b>7</b> is closed"},
		{"one reason that is not recognised", func(w *snapshotBuilder) { w.addUnschedulablePod("4", "1 Insufficient cpu, 1 node(s) were excluded") },
			scheduling.InsufficientResources, model.Hopeful, 600, "too full for its 4 CPUs"},
		{"a gate", func(w *snapshotBuilder) { w.addOversizedPod().Pending.Gates = []string{"example.com/queue"} }, scheduling.SchedulingGated, model.Hopeful, never, "example.com/queue"},
		{"a paused canary that lost its node", func(w *snapshotBuilder) {
			w.addOversizedPod()
			w.Workload.Holding, w.WorkloadDetails = true, withScheduledPod()
		}, scheduling.InsufficientResources, model.Hopeless, never, "64 CPUs"},
	})
}

func TestClaims(t *testing.T) {
	const unbound = "pod has unbound immediate PersistentVolumeClaims"
	addPodWithClaim := func(w *snapshotBuilder, reasons string) *model.Claim {
		w.addUnschedulablePod("1", reasons).Pending.Claims = []string{"data"}
		w.Claims["data"] = &model.Claim{Name: "data", UID: "data"}
		return w.Claims["data"]
	}
	checkTimelines(t, []timeline{
		{"missing", func(w *snapshotBuilder) {
			addPodWithClaim(w, `persistentvolumeclaim "data" not found`)
			clear(w.Claims)
		}, scheduling.VolumeUnbound, model.Doubtful, 60, `"data" not found`},
		{"created since", func(w *snapshotBuilder) { addPodWithClaim(w, `persistentvolumeclaim "data" not found`) }, scheduling.VolumeUnbound, model.Hopeful, 600, `claim "data" is not bound yet`},
		{"with a missing StorageClass, despite an autoscaler", func(w *snapshotBuilder) {
			w.addNodePool(longAgo)
			w.addEvent(addPodWithClaim(w, unbound).UID, model.EventProvisioningFailed, `storageclass.storage.k8s.io "ssd" not found`, 0, 75)
		}, scheduling.VolumeUnbound, model.Doubtful, 75, `"ssd" not found`},
		{"whose StorageClass was created later", func(w *snapshotBuilder) {
			w.addEvent(addPodWithClaim(w, unbound).UID, model.EventProvisioningFailed, `storageclass.storage.k8s.io "ssd" not found`, 0, 30)
			w.addEvent("data", model.EventProvisioning, "provisioning a volume", 45, 45)
		}, scheduling.VolumeUnbound, model.Hopeful, 600, "provisioning a volume"},
		{"being provisioned, with no PodScheduled condition", func(w *snapshotBuilder) {
			addPodWithClaim(w, unbound).NodeSelected = true
			w.newRevision.Pods[0].Pending.Refusal = model.Condition{}
		}, scheduling.VolumeUnbound, model.Hopeful, 610, "waiting for a volume"},
	})
}

func TestOneFindingPerCause(t *testing.T) {
	w := newSnapshotBuilder()
	w.addUnschedulablePod("4", "1 Insufficient cpu, 1 Insufficient memory, 1 node(s) didn't have free ports for the requested pod ports")
	w.addUnschedulablePod("4", "2 Insufficient cpu")
	v := w.evaluate(1)
	assert.Equal(t, []Finding{
		{scheduling.InsufficientResources, model.Doubtful, 2, v.Findings[0].Evidence, v.Findings[0].Remedy},
		{scheduling.HostPort, model.Doubtful, 1, v.Findings[1].Evidence, v.Findings[1].Remedy},
	}, v.Findings)
	assert.Contains(t, v.Findings[0].Remedy, "Free room")
	assert.Contains(t, v.Findings[1].Remedy, "hostPort")
	assert.NotContains(t, v.Findings[0].Evidence, "preemption")
}
