package detection

import (
	"time"

	corev1 "k8s.io/api/core/v1"
	schedulingv1 "k8s.io/api/scheduling/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/rollout-guard/rollout-guard/e2e/harness/fixture"
	"github.com/rollout-guard/rollout-guard/e2e/harness/kubelet"
	"github.com/rollout-guard/rollout-guard/e2e/harness/scenario"
)

// withinBudget is the resolve range for doubtful faults, for which the guard waits only 60 s. The
// sweep cases measure longer delays.
var withinBudget = newSpan(15, 55)

// transientCases resolve without a change to the release.
var transientCases = []faultCase{
	{"Node arrives in 45 s", transient, newSpan(40, 50), func(r *release) {
		r.startUpdateOnFullNode()
		r.postEventAfterScan(fixture.ScaleUpTriggered)
		r.runAfter(r.ResolvesAfter, func() { r.AddNode() })
	}},
	{"Large node arrives in 4 min", transient, newSpan(230, 250), func(r *release) {
		r.startUpdate(fixture.OversizedCPU())
		r.postEventAfterScan(fixture.ScaleUpTriggered)
		r.runAfter(r.ResolvesAfter, func() { r.AddNode(fixture.LargeNode()) })
	}},
	{"Autoscaler in back-off", transient, newSpan(120, 200), func(r *release) {
		r.startUpdateOnFullNode()
		r.postEventAfterScan(fixture.ScaleUpInBackoff)
		r.runAfter(r.ResolvesAfter*3/4, func() { r.PostAutoscalerEvent(fixture.ScaleUpTriggered) })
		r.runAfter(r.ResolvesAfter, func() { r.AddNode() })
	}},
	{"Preemption", transient, newSpan(30, 120), func(r *release) {
		r.Apply(&schedulingv1.PriorityClass{Name: "serving", Value: 1000})
		r.ScheduleUnrelatedPod("unrelated", "6", kubelet.Fault{TerminationDelay: r.ResolvesAfter})
		r.startUpdate(fixture.CPU("4"), fixture.PriorityClass("serving"))
	}},
	{"Capacity frees up", transient, withinBudget, injectTransientFullNode},
	{"Node cordoned for a while", transient, newSpan(60, 180), injectCordonedNode},
	{"Node lost at a pause", transient, newSpan(90, 180), func(r *release) {
		r.startUpdate()
		r.AwaitPaused()
		r.DeleteNode(r.Namespace + "-1")
		r.runAfter(r.ResolvesAfter, func() { r.AddNode() })
	}},
	{"HPA growth at a pause", transient, newSpan(90, 180), func(r *release) {
		r.ScheduleUnrelatedPod("unrelated", "5", kubelet.Fault{})
		r.startUpdate(fixture.CPU("2"))
		r.AwaitPaused()
		r.PatchRollout(`{"spec":{"replicas":12}}`)
		r.runAfter(r.ResolvesAfter, func() { r.AddNode() })
	}},
	{"Scheduling gate", transient, newSpan(60, 200), injectSchedulingGate},
	{"Quota frees up", transient, withinBudget, func(r *release) {
		unrelatedPod := r.startUpdateOverQuota()
		r.runAfter(r.ResolvesAfter, func() { r.Delete(unrelatedPod) })
	}},
	{"Late ServiceAccount", transient, withinBudget, func(r *release) {
		r.startUpdate(fixture.ServiceAccount("api"))
		r.runAfter(r.ResolvesAfter, func() { r.Apply(&corev1.ServiceAccount{Name: "api"}) })
	}},
	{"Late Secret", transient, withinBudget, injectKubeletFault(kubelet.SecretMissing)},
	{"Late image", transient, withinBudget, injectKubeletFault(kubelet.ImageNotFound)},
	{"Registry throttles", transient, newSpan(30, 150), injectKubeletFault(kubelet.RegistryThrottling)},
	{"Pod network out of addresses", transient, newSpan(30, 150), injectKubeletFault(kubelet.NoPodNetwork)},
	{"Slow start", transient, newSpan(60, 200), injectKubeletFault(kubelet.NotReady)},
	// Restarts come after about 1, 14 and 40 s, so this is two or three crashes.
	{"Crashes at start-up", transient, newSpan(3, 30), injectKubeletFault(kubelet.Crash)},
}

// buildSweepCases returns two doubtful faults for each resolve delay in times: one whose pods start as
// soon as it resolves, and one that is retried with backoff.
func buildSweepCases(times []time.Duration) (cases []faultCase) {
	for _, resolveDelay := range times {
		cases = append(cases,
			faultCase{"Nodes full", sweep, span{resolveDelay, resolveDelay}, injectTransientFullNode},
			faultCase{"Image tag missing", sweep, span{resolveDelay, resolveDelay}, injectKubeletFault(kubelet.ImageNotFound)})
	}
	return cases
}

func injectTransientFullNode(r *release) {
	unrelatedPod := r.startUpdateOnFullNode()
	r.runAfter(r.ResolvesAfter, func() { r.Delete(unrelatedPod) })
}

func injectCordonedNode(r *release) {
	node := r.Namespace + "-1"
	r.CordonNode(node)
	r.startUpdate()
	r.runAfter(r.ResolvesAfter, func() {
		_, err := r.Cluster.Kube.CoreV1().Nodes().
			Patch(r.t.Context(), node, types.MergePatchType, []byte(`{"spec":{"unschedulable":null}}`), metav1.PatchOptions{})
		scenario.Must(r.t, err)
	})
}

func injectSchedulingGate(r *release) {
	r.startUpdate(fixture.SchedulingGate())
	r.runAfter(r.ResolvesAfter, func() {
		for _, pod := range r.ListPods(r.GetRollout().Status.CurrentPodHash) {
			_, err := r.Cluster.Kube.CoreV1().Pods(r.Namespace).
				Patch(r.t.Context(), pod.Name, types.MergePatchType, []byte(`{"spec":{"schedulingGates":null}}`), metav1.PatchOptions{})
			scenario.Must(r.t, err)
		}
	})
}
