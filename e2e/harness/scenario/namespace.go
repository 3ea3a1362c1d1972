package scenario

import (
	"fmt"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/rollout-guard/rollout-guard/e2e/harness/fixture"
	"github.com/rollout-guard/rollout-guard/e2e/harness/kubelet"
)

// SetQuota sets the namespace's CPU quota and waits until it is enforced.
func (a *App) SetQuota(cpu string) {
	a.t.Helper()
	a.ApplyQuota(fixture.CPUQuota(cpu))
}

// ApplyQuota applies a quota and waits until it is enforced.
func (a *App) ApplyQuota(quota *corev1.ResourceQuota) {
	a.t.Helper()
	a.Apply(quota)
	a.WaitUntil("the quota's status", func() bool {
		live, err := a.Cluster.Kube.CoreV1().ResourceQuotas(a.Namespace).Get(a.t.Context(), quota.Name, metav1.GetOptions{})
		return err == nil && len(live.Status.Used) > 0 && equality.Semantic.DeepEqual(live.Status.Hard, quota.Spec.Hard)
	})
}

// EnforcePodSecurity sets the namespace's Pod Security level and waits until the API server enforces
// it.
func (a *App) EnforcePodSecurity(level string) {
	a.t.Helper()
	namespace := fixture.Namespace(a.Namespace, nil)
	namespace.Labels = map[string]string{"pod-security.kubernetes.io/enforce": level}
	a.Apply(namespace)
	a.awaitAdmission("Pod Security level "+level, func(err error) bool {
		return level == "privileged" && err == nil || err != nil && strings.Contains(err.Error(), `PodSecurity "`+level)
	})
}

// DenyAllPods applies an admission policy that denies every pod in the namespace until allowPods is
// called.
func (a *App) DenyAllPods() (allowPods func()) {
	a.t.Helper()
	a.Apply(fixture.DenyAllPodsPolicy(a.Namespace)...)
	a.awaitAdmission("the admission policy to deny pods", func(err error) bool { return err != nil })
	return func() { a.Delete(fixture.DenyAllPodsPolicy(a.Namespace)...) }
}

// awaitAdmission creates a hostPID pod in dry-run mode until done returns true for the resulting
// error.
func (a *App) awaitAdmission(description string, done func(error) bool) {
	a.t.Helper()
	probe := fixture.UnrelatedPod("probe", a.Namespace, "1m")
	probe.Spec.HostPID = true
	a.WaitUntil(description, func() bool {
		_, err := a.Cluster.Kube.CoreV1().Pods(a.Namespace).Create(a.t.Context(), probe, metav1.CreateOptions{DryRun: []string{metav1.DryRunAll}})
		return done(err)
	})
}

// ScheduleUnrelatedPod creates a pod outside the workload that requests cpu, and waits until it is
// bound to a node in the pool.
func (a *App) ScheduleUnrelatedPod(name, cpu string, fault kubelet.Fault) *corev1.Pod {
	a.t.Helper()
	unrelatedPod := fixture.UnrelatedPod(name, a.Namespace, cpu)
	fault.AnnotatePod(&unrelatedPod.ObjectMeta)
	a.Apply(unrelatedPod)
	a.WaitUntil("pod "+name+" to be scheduled", func() bool {
		pod, err := a.Cluster.Kube.CoreV1().Pods(a.Namespace).Get(a.t.Context(), name, metav1.GetOptions{})
		return err == nil && pod.Spec.NodeName != ""
	})
	return unrelatedPod
}

// DeployOtherWorkloads deploys count Deployments with images from the App's registry. Calling update
// sets a new tag on each.
func (a *App) DeployOtherWorkloads(count int) (update func()) {
	a.t.Helper()
	apply := func(tag string) {
		for i := range count {
			a.Apply(fixture.Deployment(fixture.Rollout(fixture.WorkloadName(fmt.Sprint("other-", i)), fixture.Replicas(1),
				fixture.OnPool(a.Namespace), fixture.Image(a.Repository+"-other:"+tag), fixture.KubeletFault(kubelet.Fault{}))))
		}
	}
	apply("1")
	a.WaitUntil("the other workloads", func() bool {
		others, err := a.Cluster.Kube.AppsV1().Deployments(a.Namespace).List(a.t.Context(), metav1.ListOptions{})
		return err == nil && !slices.ContainsFunc(others.Items, func(d appsv1.Deployment) bool { return d.Status.AvailableReplicas == 0 })
	})
	return func() { apply("2") }
}

// DeleteNodePool deletes the App's nodes, so that their heartbeats stop using CPU.
func (a *App) DeleteNodePool() {
	a.t.Helper()
	pool := metav1.ListOptions{LabelSelector: fixture.PoolLabel + "=" + a.Namespace}
	Must(a.t, a.Cluster.Kube.CoreV1().Nodes().DeleteCollection(a.t.Context(), metav1.DeleteOptions{}, pool))
}
