//go:build kubelet

package kubelet

import (
	"net/http"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/rollout-guard/rollout-guard/e2e/harness/fixture"
	"github.com/rollout-guard/rollout-guard/e2e/harness/guard"
	"github.com/rollout-guard/rollout-guard/e2e/harness/kubelet"
	"github.com/rollout-guard/rollout-guard/e2e/harness/scenario"
)

// podObservation is a pod's status and Warning Event reasons, and the guard's cause and outlook for it.
type podObservation struct {
	Cause, Outlook string
	Phase          corev1.PodPhase
	// Conditions has the status and reason of each type.
	Conditions map[corev1.PodConditionType]string
	Warnings   []string
}

func observePod(t *testing.T, app *scenario.App) podObservation {
	t.Helper()
	v := app.AwaitVerdict("a verdict with a cause", func(v guard.Verdict) bool { return v.Cause != "" })
	pod := app.ListPods(v.Hash)[0]
	p := podObservation{v.Cause, v.Outlook, pod.Status.Phase, map[corev1.PodConditionType]string{}, nil}
	for _, c := range pod.Status.Conditions {
		p.Conditions[c.Type] = string(c.Status) + " " + c.Reason
	}
	events, err := s.Cluster.Kube.CoreV1().Events(app.Namespace).List(t.Context(), metav1.ListOptions{FieldSelector: "type=Warning,involvedObject.name=" + pod.Name})
	require.NoError(t, err)
	reasons := sets.New[string]()
	for _, e := range events.Items {
		reasons.Insert(e.Reason)
		t.Log(app.Namespace, e.Reason, e.Count, e.FirstTimestamp.Sub(pod.CreationTimestamp.Time), e.LastTimestamp.Sub(pod.CreationTimestamp.Time), e.Message)
	}
	// This node has no cluster DNS.
	p.Warnings = sets.List(reasons.Delete("MissingClusterDNS", "DNSConfigForming"))
	return p
}

// All other test packages and the benchmarks depend on the simulated kubelet.
func TestSimulatedKubeletMatchesRealKubelet(t *testing.T) {
	t.Parallel()
	settings := corev1.Volume{Name: "settings",
		ConfigMap: &corev1.ConfigMapVolumeSource{Name: "settings"}}
	for kind, c := range map[kubelet.Kind]struct {
		status  int
		release fixture.Option
	}{
		kubelet.ImageNotFound:      {http.StatusNotFound, fixture.CombineOptions()},
		kubelet.ImageUnauthorized:  {http.StatusUnauthorized, fixture.CombineOptions()},
		kubelet.RegistryThrottling: {http.StatusTooManyRequests, fixture.CombineOptions()},
		kubelet.InvalidImageName:   {0, fixture.Image("NOT:a:name")},
		kubelet.SecretMissing:      {0, fixture.EnvFromSecret()},
		kubelet.RunsAsRoot:         {0, mutateContainer(func(c *corev1.Container) { c.SecurityContext = &corev1.SecurityContext{RunAsNonRoot: new(true)} })},
		kubelet.ConfigMapMissing: {0, fixture.MutatePodSpec(func(p *corev1.PodSpec) {
			p.Volumes, p.Containers[0].VolumeMounts = []corev1.Volume{settings}, []corev1.VolumeMount{{Name: "settings", MountPath: "/settings"}}
		})},
		kubelet.Crash: {0, fixture.CombineOptions(fixture.ShellCommand("exit 1"), mutateContainer(func(c *corev1.Container) {
			c.ReadinessProbe = &corev1.Probe{ProbeHandler: newExecHandler("true"), InitialDelaySeconds: 9}
		}))},
		kubelet.PostStartHookFailure: {0, withPostStartHook("exit 1")},
		kubelet.NotReady:             {0, fixture.ReadinessProbe("/ready", allocatePort(t))},
		kubelet.ReadinessGateUnmet:   {0, fixture.ReadinessGate()},
	} {
		t.Run(string(kind), func(t *testing.T) {
			t.Parallel()
			realApp, registry := newStableApp(t, fixture.NoAnalysis())
			simulatedApp := s.NewDeployedApp(t, fixture.Replicas(1), fixture.NoAnalysis())
			registry.RejectPull(realApp.Repository+":2", c.status)

			realApp.ApplyRelease(c.release)
			simulatedApp.ApplyRelease(c.release, fixture.KubeletFault(kubelet.Fault{Kind: kind}))

			realApp.AssertNotAborted(2 * time.Minute)
			assert.Equal(t, observePod(t, realApp), observePod(t, simulatedApp))
		})
	}
}
