package verdicts

import (
	"fmt"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	resourcev1 "k8s.io/api/resource/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/rollout-guard/rollout-guard/e2e/harness/fixture"
	"github.com/rollout-guard/rollout-guard/e2e/harness/guard"
	"github.com/rollout-guard/rollout-guard/e2e/harness/scenario"
)

// Each manifest is a format string of the App's namespace, which also names its cluster-scoped objects.
const (
	unattachedDevice = `
{apiVersion: resource.k8s.io/v1, kind: DeviceClass, metadata: {name: %[1]s}, spec: {selectors: [{cel: {expression: 'device.driver == "%[1]s.example"'}}]}}
---
apiVersion: resource.k8s.io/v1
kind: ResourceSlice
metadata: {name: %[1]s}
spec:
  driver: %[1]s.example
  pool: {name: fabric, generation: 1, resourceSliceCount: 1}
  nodeSelector: {nodeSelectorTerms: [{matchExpressions: [{key: pool, operator: In, values: [%[1]s]}]}]}
  devices: [{name: gpu, bindsToNode: true, bindingConditions: [Attached], bindingFailureConditions: [AttachFailed]}]
---
apiVersion: resource.k8s.io/v1
kind: ResourceClaim
metadata: {name: gpu}
spec: {devices: {requests: [{name: gpu, exactly: {deviceClassName: %[1]s}}]}}`

	delayedStorageClass = `
{apiVersion: storage.k8s.io/v1, kind: StorageClass, metadata: {name: %[1]s}, provisioner: example.com/disk, volumeBindingMode: WaitForFirstConsumer}`

	provisionedVolume = `
apiVersion: v1
kind: PersistentVolume
metadata: {name: %[1]s}
spec:
  storageClassName: %[1]s
  capacity: {storage: 1Gi}
  accessModes: [ReadWriteOnce]
  claimRef: {namespace: %[1]s, name: data}
  hostPath: {path: /data}`
)

// A pendingBinding holds a pod in the scheduler's PreBind phase, where it has a nominatedNodeName.
type pendingBinding struct {
	// setup creates the objects that the returned option refers to.
	setup    func(*scenario.App) fixture.Option
	complete func(*testing.T, *scenario.App)
}

var pendingBindings = map[string]pendingBinding{
	"device": {
		setup: func(app *scenario.App) fixture.Option {
			app.ApplyYAML(fmt.Appendf(nil, unattachedDevice, app.Namespace))
			return fixture.MutatePodSpec(func(p *corev1.PodSpec) {
				p.ResourceClaims = []corev1.PodResourceClaim{{Name: "device", ResourceClaimName: new("gpu")}}
			})
		},
		complete: attachDevice,
	},
	"volume": {
		setup: func(app *scenario.App) fixture.Option {
			app.ApplyYAML(fmt.Appendf(nil, delayedStorageClass, app.Namespace))
			app.Apply(fixture.PersistentVolumeClaim("data", app.Namespace))
			return fixture.VolumeClaim("data")
		},
		complete: func(_ *testing.T, app *scenario.App) {
			app.ApplyYAML(fmt.Appendf(nil, provisionedVolume, app.Namespace))
		},
	},
}

func TestPodInPreBindIsNotAborted(t *testing.T) {
	t.Parallel()
	for name, binding := range pendingBindings {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			app := s.NewDeployedApp(t, fixture.Mode("abort"))

			app.ApplyRelease(binding.setup(app))

			require.Empty(t, awaitNominatedPod(app).Status.Conditions)
			assertWaitingForBinding(t, app)
			binding.complete(t, app)
			app.AwaitPausedWithoutAbort()
		})
		// The pod keeps the PodScheduled=False condition of its first scheduling attempt.
		t.Run(name+" after FailedScheduling", func(t *testing.T) {
			t.Parallel()
			app := s.NewDeployedApp(t, fixture.Mode("abort"))
			app.ApplyRelease(binding.setup(app), fixture.OversizedCPU(), fixture.Budgets(longBudget, longBudget))
			app.AwaitUnschedulable()

			app.AddNode(fixture.LargeNode())

			awaitNominatedPod(app)
			app.AnnotateRollout("rollout-guard/hopeless-after", "3s")
			app.AnnotateRollout("rollout-guard/doubtful-after", "6s")
			assertWaitingForBinding(t, app)
			binding.complete(t, app)
			app.AwaitPausedWithoutAbort()
		})
	}
}

func awaitNominatedPod(app *scenario.App) corev1.Pod {
	var pods []corev1.Pod
	app.WaitUntil("a pod with a nominatedNodeName", func() bool {
		pods = slices.DeleteFunc(app.ListPods(""), func(pod corev1.Pod) bool { return pod.Status.NominatedNodeName == "" })
		return len(pods) > 0
	})
	return pods[0]
}

func assertWaitingForBinding(t *testing.T, app *scenario.App) {
	t.Helper()
	app.AwaitWaiting(guard.Hopeful)
	app.AssertNotAborted(observationPeriod)
	verdict := app.GetVerdict()
	assert.Equal(t, guard.Hopeful, verdict.Outlook, verdict.Message)
	assert.NotRegexp(t, `(?i)being preempted|missing|not exist|not found`, verdict.Message)
}

// attachDevice sets the binding condition of the namespace's allocated device, as its driver would.
func attachDevice(t *testing.T, app *scenario.App) {
	t.Helper()
	claims := s.Cluster.Kube.ResourceV1().ResourceClaims(app.Namespace)
	claim, err := claims.Get(t.Context(), "gpu", metav1.GetOptions{})
	require.NoError(t, err)
	require.NotNil(t, claim.Status.Allocation)
	device := claim.Status.Allocation.Devices.Results[0]
	claim.Status.Devices = []resourcev1.AllocatedDeviceStatus{{
		Driver: device.Driver, Pool: device.Pool, Device: device.Device,
		Conditions: []metav1.Condition{{Type: "Attached", Status: metav1.ConditionTrue, Reason: "Attached", LastTransitionTime: metav1.Now()}},
	}}
	_, err = claims.UpdateStatus(t.Context(), claim, metav1.UpdateOptions{})
	require.NoError(t, err)
}
