package verdicts

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/util/retry"

	"github.com/rollout-guard/rollout-guard/e2e/harness/fixture"
	"github.com/rollout-guard/rollout-guard/e2e/harness/guard"
	"github.com/rollout-guard/rollout-guard/e2e/harness/kubelet"
	"github.com/rollout-guard/rollout-guard/e2e/harness/scenario"
)

// proxyStartupTime exceeds the time that three restarts, the doubtful budget and the metric's interval take.
const proxyStartupTime = 30 * time.Second

var proxyContainer = corev1.Container{
	Name: "mesh-proxy", Image: "registry.example/mesh-proxy:1",
	ReadinessProbe: &corev1.Probe{Exec: &corev1.ExecAction{Command: []string{"ready"}}},
}

func TestCrashWhileNativeSidecarStartsIsNotAborted(t *testing.T) {
	t.Parallel()
	app := s.NewDeployedApp(t, fixture.Mode("abort"))
	pod := releaseWithNativeSidecar(t, app, kubelet.Fault{Kind: kubelet.Crash, Backoff: time.Second, ResolvesAfter: proxyStartupTime})

	// The application's last failing run ends up to 1 s after HealsAfter, and StartTime is truncated to seconds.
	app.AssertNotAborted(time.Until(pod.Status.StartTime.Add(proxyStartupTime - 5*time.Second)))
	assertWaitingForProxy(t, app)
	app.AssertNotAborted(time.Until(pod.Status.StartTime.Add(proxyStartupTime + 3*time.Second)))
	setNativeSidecarReady(t, pod)

	app.AwaitPausedWithoutAbort()
}

func TestCrashAfterNativeSidecarIsReadyIsAborted(t *testing.T) {
	t.Parallel()
	app := s.NewDeployedApp(t, fixture.Mode("abort"))
	pod := releaseWithNativeSidecar(t, app, kubelet.Fault{Kind: kubelet.Crash, Backoff: time.Second})
	assertWaitingForProxy(t, app)

	setNativeSidecarReady(t, pod)

	assert.Equal(t, "CrashLoop", app.AwaitAbortVerdict().Cause)
}

// The simulated kubelet reports only a pod's first container. Here that is the proxy, and the test reports the application.
func TestCrashWhileProxyContainerStartsIsNotAborted(t *testing.T) {
	t.Parallel()
	app := s.NewDeployedApp(t, fixture.Mode("abort"))
	app.ApplyRelease(fixture.KubeletFault(kubelet.Fault{Kind: kubelet.NotReady, ResolvesAfter: proxyStartupTime}),
		fixture.MutatePodSpec(func(p *corev1.PodSpec) { p.Containers = slices.Insert(p.Containers, 0, proxyContainer) }))
	pod := awaitStartedCanaryPod(app)

	for restartCount := int32(1); time.Since(pod.Status.StartTime.Time) < proxyStartupTime-10*time.Second; restartCount++ {
		updatePodStatus(t, pod, func(live *corev1.Pod) {
			live.Status.ContainerStatuses = append(live.Status.ContainerStatuses[:1], newCrashLoopStatus(live.Spec.Containers[1], restartCount))
		})
		app.AssertNotAborted(2 * time.Second)
	}

	assertWaitingForProxy(t, app)
	app.AwaitPausedWithoutAbort()
}

// releaseWithNativeSidecar ships a canary whose application has the fault, and returns its pod, in which the proxy runs unready.
func releaseWithNativeSidecar(t *testing.T, app *scenario.App, fault kubelet.Fault) *corev1.Pod {
	t.Helper()
	sidecar := proxyContainer
	sidecar.RestartPolicy = new(corev1.ContainerRestartPolicyAlways)
	app.ApplyRelease(fixture.KubeletFault(fault), fixture.MutatePodSpec(func(p *corev1.PodSpec) { p.InitContainers = []corev1.Container{sidecar} }))
	pod := awaitStartedCanaryPod(app)
	updatePodStatus(t, pod, func(live *corev1.Pod) {
		live.Status.InitContainerStatuses = []corev1.ContainerStatus{{
			Name: sidecar.Name, Image: sidecar.Image, Started: new(true),
			State: corev1.ContainerState{Running: &corev1.ContainerStateRunning{StartedAt: *pod.Status.StartTime}},
		}}
	})
	return pod
}

func setNativeSidecarReady(t *testing.T, pod *corev1.Pod) {
	t.Helper()
	updatePodStatus(t, pod, func(live *corev1.Pod) { live.Status.InitContainerStatuses[0].Ready = true })
}

func assertWaitingForProxy(t *testing.T, app *scenario.App) {
	t.Helper()
	verdict := app.AwaitVerdict("a CrashLoop verdict that names the proxy", func(v guard.Verdict) bool {
		app.AssertNotAborted(0)
		return v.Cause == "CrashLoop" && v.Outlook == guard.Hopeful && strings.Contains(v.Message, proxyContainer.Name)
	})
	assert.Equal(t, guard.Waiting, verdict.Status)
}

func newCrashLoopStatus(container corev1.Container, restartCount int32) corev1.ContainerStatus {
	now := time.Now()
	return corev1.ContainerStatus{
		Name: container.Name, Image: container.Image, RestartCount: restartCount,
		State: corev1.ContainerState{Waiting: &corev1.ContainerStateWaiting{Reason: "CrashLoopBackOff"}},
		LastTerminationState: corev1.ContainerState{Terminated: &corev1.ContainerStateTerminated{
			Reason: "Error", ExitCode: 1, StartedAt: metav1.NewTime(now.Add(-time.Second)), FinishedAt: metav1.NewTime(now),
		}},
	}
}

// awaitStartedCanaryPod returns a pod of the latest release for which the kubelet has reported a container status.
func awaitStartedCanaryPod(app *scenario.App) (started *corev1.Pod) {
	app.WaitUntil("a canary pod with a container status", func() bool {
		status := app.GetRollout().Status
		for _, pod := range app.ListPods(status.CurrentPodHash) {
			if status.CurrentPodHash != status.StableRS && len(pod.Status.ContainerStatuses) > 0 {
				started = &pod
			}
		}
		return started != nil
	})
	return started
}

// updatePodStatus applies mutate to the live pod and writes its status, retrying on conflict.
func updatePodStatus(t *testing.T, pod *corev1.Pod, mutate func(live *corev1.Pod)) {
	t.Helper()
	pods := s.Cluster.Kube.CoreV1().Pods(pod.Namespace)
	require.NoError(t, retry.RetryOnConflict(retry.DefaultBackoff, func() error {
		live, err := pods.Get(t.Context(), pod.Name, metav1.GetOptions{})
		if err != nil {
			return err
		}
		mutate(live)
		_, err = pods.UpdateStatus(t.Context(), live, metav1.UpdateOptions{})
		return err
	}))
}
