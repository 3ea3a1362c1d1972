package twin

import (
	"fmt"
	"net/http"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/rollout-guard/rollout-guard/e2e/bench/measure"
	"github.com/rollout-guard/rollout-guard/e2e/harness/fixture"
	"github.com/rollout-guard/rollout-guard/e2e/harness/kubelet"
	"github.com/rollout-guard/rollout-guard/e2e/harness/scenario"
)

// podsPerNode is the capacity of a node, in pods of 100m CPU.
const podsPerNode = 80

func formatCPU(pods int32) string { return fmt.Sprint(100*pods, "m") }

func injectFullPool(r *release) {
	r.deployBaseline()
	unrelatedPod := r.ScheduleUnrelatedPod("unrelated", formatCPU(podsPerNode-r.trial.Workload.Replicas), kubelet.Fault{})
	r.startUpdate()
	r.scheduleResolution(func() { r.Delete(unrelatedPod) })
}

func injectGradualCapacity(r *release) {
	r.deployBaseline()
	replicas := r.trial.Workload.Replicas
	r.ScheduleUnrelatedPod("unrelated", formatCPU(podsPerNode-2*replicas), kubelet.Fault{})
	var podsToDelete []*corev1.Pod
	for i := range replicas {
		podsToDelete = append(podsToDelete, r.ScheduleUnrelatedPod(fmt.Sprint("temporary-", i), formatCPU(1), kubelet.Fault{}))
	}
	r.startUpdate()
	for _, pod := range podsToDelete {
		scenario.Must(r.t, measure.Sleep(r.t.Context(), r.trial.ResolvesAfter/time.Duration(replicas)))
		r.Delete(pod)
	}
}

func injectExhaustedQuota(r *release) { injectQuota(r, formatCPU(r.trial.Workload.Replicas)) }
func injectZeroQuota(r *release)      { injectQuota(r, "0") }

func injectQuota(r *release, cpu string) {
	r.deployBaseline()
	r.SetQuota(cpu)
	r.startUpdate()
	r.scheduleResolution(func() { r.SetQuota("8") })
}

func injectDenyAllPolicy(r *release) {
	r.deployBaseline()
	allowPods := r.DenyAllPods()
	r.startUpdate()
	r.scheduleResolution(allowPods)
}

func injectPendingScaleUp(r *release) {
	r.deployBaseline()
	r.startUpdate(fixture.CPU("20"))
	r.PostAutoscalerEvent(fixture.ScaleUpTriggered)
	r.scheduleResolution(func() { r.AddNode(fixture.LargeNode()) })
}

func injectLateDevicePlugin(r *release) {
	r.deployBaseline()
	node := r.AddNode(fixture.NodeLabel("example.com/accelerator", "large"))
	r.startUpdate(fixture.RequestGPU())
	r.scheduleResolution(func() {
		_, err := r.Cluster.Kube.CoreV1().Nodes().
			PatchStatus(r.t.Context(), node.Name, fmt.Appendf(nil, `{"status":{"capacity":{%[1]q:"16"},"allocatable":{%[1]q:"16"}}}`, fixture.GPU))
		scenario.Must(r.t, err)
	})
}

func injectRegistryOutage(r *release) {
	image := fixture.Image(r.Repository + ":same")
	r.deployBaseline(image)
	r.Cluster.Kubelet.InjectOutage(r.Namespace, r.newTransientFault(kubelet.ImageUnauthorized))
	r.startUpdate(image, fixture.Env("POOL", "20"))
}

func injectSharedRegistryOutage(r *release) {
	updateOthers := r.DeployOtherWorkloads(2)
	r.deployBaseline()
	r.Cluster.Kubelet.InjectOutage(r.Namespace, r.newTransientFault(kubelet.ImageUnauthorized))
	r.startUpdate()
	updateOthers()
}

func injectDeletedSecret(r *release) {
	r.deployBaseline(fixture.EnvFromSecret())
	r.Cluster.Kubelet.InjectOutage(r.Namespace, r.newTransientFault(kubelet.SecretMissing))
	r.startUpdate(fixture.EnvFromSecret())
}

func injectRepeatedLateTag(r *release) {
	// Stable must become ready well within the deadline, including backoff, or it provides no startup
	// baseline.
	baselineDelay := min(100*time.Second, r.Timeout/3)
	r.deployBaseline(r.withKubeletFault(kubelet.Fault{Kind: kubelet.ImageNotFound, ResolvesAt: time.Now().Add(max(baselineDelay, r.trial.ResolvesAfter*4/5))}))
	r.startUpdate(r.withKubeletFault(r.newTransientFault(kubelet.ImageNotFound)))
}

func injectRepeatedSlowStartup(r *release) {
	r.deployBaseline(r.withKubeletFault(kubelet.Fault{StartupDelay: r.trial.ResolvesAfter * 2 / 3, ProbeStatusCode: http.StatusNotFound}))
	r.startUpdate(r.withKubeletFault(kubelet.Fault{StartupDelay: r.trial.ResolvesAfter, ProbeStatusCode: http.StatusNotFound}))
}

// injectPodSecurityAtPause makes Pod Security reject the pods of both revisions, and deletes one
// canary pod.
func injectPodSecurityAtPause(r *release) {
	r.deployBaseline(fixture.HostPID())
	r.startUpdate(fixture.HostPID())
	r.WaitUntil("a pause", func() bool { return r.takeSample().ready })
	r.EnforcePodSecurity("baseline")
	r.Delete(&r.ListPods(r.GetRollout().Status.CurrentPodHash)[0])
	scenario.Must(r.t, measure.Sleep(r.t.Context(), 2*time.Second)) // Lets the deletion reach the informer cache.
	if r.trial.ResolvesAfter > 0 {
		scenario.Must(r.t, measure.Sleep(r.t.Context(), r.trial.ResolvesAfter))
		r.EnforcePodSecurity("privileged")
	}
}

// injectSchedulerOutage binds the pods itself, because all trials share the real scheduler.
func injectSchedulerOutage(r *release) {
	ctx, stopped := r.t.Context(), func() bool {
		select {
		case <-r.applied:
			return r.trial.ResolvesAfter == 0 || time.Since(r.appliedAt) < r.trial.ResolvesAfter
		default:
			return false
		}
	}
	go func() {
		for measure.Sleep(ctx, time.Second) == nil {
			for _, pod := range r.listers.listPods(r.Namespace) {
				if pod.Spec.NodeName == "" && !stopped() {
					binding := &corev1.Binding{Name: pod.Name, Target: corev1.ObjectReference{Name: r.Namespace + "-1"}}
					_ = r.Cluster.Kube.CoreV1().Pods(r.Namespace).Bind(ctx, binding, metav1.CreateOptions{}) // The next iteration retries, unless the pod was deleted.
				}
			}
		}
	}()
	r.deployBaseline(fixture.Scheduler(r.Namespace))
	r.startUpdate(fixture.Scheduler(r.Namespace))
}

func injectMigrationJob(r *release) {
	r.deployBaseline()
	image := r.startUpdate(r.withKubeletFault(r.newTransientFault(kubelet.Crash))).Spec.Template.Spec.Containers[0].Image
	r.Apply(fixture.KindJob.BuildWorkload(fixture.Rollout(fixture.WorkloadName("migrate"), fixture.OnPool(r.Namespace), fixture.Image(image))))
	r.scheduleResolution(func() { r.FinishJobs(corev1.PodSucceeded) })
}
