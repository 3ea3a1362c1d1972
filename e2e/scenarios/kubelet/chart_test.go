//go:build kubelet

package kubelet

import (
	"fmt"
	"net/url"
	"os"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/rollout-guard/rollout-guard/e2e/harness/fixture"
	"github.com/rollout-guard/rollout-guard/e2e/harness/guard"
	"github.com/rollout-guard/rollout-guard/e2e/harness/image"
	"github.com/rollout-guard/rollout-guard/e2e/harness/manifests"
	"github.com/rollout-guard/rollout-guard/e2e/harness/process"
	"github.com/rollout-guard/rollout-guard/e2e/harness/realnode"
)

// This test is not parallel, because the CPU load of the image build would break the other tests' timeouts.
func TestImageRunsFromChart(t *testing.T) {
	app, registry := newStableApp(t)
	layout, port, localPort, namespace := t.TempDir(), allocatePort(t), allocatePort(t), "from-the-chart"
	image.Build(t).RunBuildah(t, "push", image.Name, "oci:"+layout)
	require.NoError(t, registry.LoadImage(registry.Host+"/guard:built", os.DirFS(layout)))

	chart, err := manifests.RenderChart(t.Context(), namespace, "replicas=1", "hopelessAfter=2s", "image.repository="+registry.Host+"/guard", "image.tag=built",
		"nodeSelector.pool="+realnode.Pool, "tolerations[0].key=pool,tolerations[0].operator=Exists", "watchNamespaces={"+app.Namespace+"}")
	require.NoError(t, err)
	deployments, err := manifests.ConvertObjects[appsv1.Deployment](chart.FilterByKind("Deployment"))
	require.NoError(t, err)
	deployment := useHostLoopback(t, &deployments[0], port, localPort)
	app.Apply(fixture.Namespace(namespace, nil))
	require.NoError(t, chart.FilterByKind("ServiceAccount", "ClusterRole", "ClusterRoleBinding", "Role", "RoleBinding").Apply(t.Context(), s.Cluster))
	app.Apply(deployment)
	app.WaitUntil("the guard's pod to be ready", func() bool {
		live, err := s.Cluster.Kube.AppsV1().Deployments(namespace).Get(t.Context(), deployment.Name, metav1.GetOptions{})
		return err == nil && live.Status.ReadyReplicas == 1
	})

	app.ApplyRelease(fixture.BackgroundAnalysis(fmt.Sprint("http://", process.Loopback, ":", port)), fixture.CPU("999"))

	assert.Equal(t, "InsufficientResources", app.AwaitMetricAbort().Cause)
	inPod, err := (&guard.Guard{URL: fmt.Sprint("http://", process.Loopback, ":", localPort)}).GetVerdict(t.Context(), app.Namespace, "rollout", fixture.Name)
	require.NoError(t, err)
	assert.Contains(t, inPod.Message, "CPU request 1m → 999")
	app.Delete(deployment)
}

// useHostLoopback changes d to use the host's loopback interface, because the node has no pod network and no Services.
func useHostLoopback(t *testing.T, d *appsv1.Deployment, port, localPort int) *appsv1.Deployment {
	t.Helper()
	server, err := url.Parse(s.Cluster.Config.Host)
	require.NoError(t, err)
	pod := &d.Spec.Template.Spec
	c := &pod.Containers[0]
	pod.HostNetwork, c.Ports = true, nil
	c.Args = append(c.Args, fmt.Sprint("--cluster-listen=", process.Loopback, ":", port), fmt.Sprint("--listen=", process.Loopback, ":", localPort))
	c.Env = append(c.Env, corev1.EnvVar{Name: "KUBERNETES_SERVICE_HOST", Value: server.Hostname()}, corev1.EnvVar{Name: "KUBERNETES_SERVICE_PORT", Value: server.Port()})
	for _, probe := range []*corev1.Probe{c.ReadinessProbe, c.LivenessProbe} {
		probe.HTTPGet.Host, probe.HTTPGet.Port = process.Loopback, intstr.FromInt32(int32(port))
	}
	return d
}
