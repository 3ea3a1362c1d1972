package compact_test

import (
	"testing"
	"time"

	rolloutsv1 "github.com/argoproj/argo-rollouts/pkg/apis/rollouts/v1alpha1"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/yaml"

	"github.com/rollout-guard/rollout-guard/analysis/model"
	"github.com/rollout-guard/rollout-guard/guard/compact"
)

func parse[T any](t *testing.T, text string) *T {
	t.Helper()
	var object T
	require.NoError(t, yaml.UnmarshalStrict([]byte(text), &object))
	return &object
}

func TestFailedMetricIgnoresDryRunsAndOtherMetrics(t *testing.T) {
	run := parse[rolloutsv1.AnalysisRun](t, `
metadata: {labels: {rollouts-pod-template-hash: new}}
spec: {metrics: [{name: m, provider: {web: {url: "{{args.guard-url}}/verdict?namespace=shop"}}}]}
status: {phase: Failed, metricResults: [{name: m, phase: Failed, measurements: [{phase: Failed, finishedAt: "2027-01-02T12:00:00Z"}]}]}`)
	require.NotNil(t, compact.FindFailedMetric(run))
	assert.Equal(t, "new", compact.FindFailedMetric(run).Hash)

	dryRun, another := run.DeepCopy(), run.DeepCopy()
	dryRun.Status.MetricResults[0].DryRun = true
	another.Spec.Metrics[0].Provider.Web.URL = "http://errors.example/rate"
	assert.Nil(t, compact.FindFailedMetric(dryRun))
	assert.Nil(t, compact.FindFailedMetric(another))
}

func TestPodKeepsOnlyUnhealthyContainers(t *testing.T) {
	pod := compact.Pod(parse[corev1.Pod](t, `
spec:
  nodeName: a
  initContainers: [{name: done}, {name: sidecar, restartPolicy: Always}]
  containers: [{name: fine}, {name: later}]
status:
  phase: Pending
  initContainerStatuses:
  - {name: done, restartCount: 2, state: {terminated: {exitCode: 0}}, lastState: {terminated: {exitCode: 1}}}
  - {name: sidecar, restartCount: 2, state: {terminated: {exitCode: 0, message: its own words}}}
  containerStatuses:
  - {name: fine, state: {running: {}}}
  - {name: later, state: {waiting: {reason: PodInitializing}}}`))
	assert.Equal(t, []model.Container{{Name: "sidecar", Init: true, Restarts: 2, Last: &model.Run{}}}, pod.Containers)
	assert.False(t, pod.Starting)
}

func TestEvents(t *testing.T) {
	series := compact.Event(parse[corev1.Event](t, `
reason: Unhealthy
message: "Readiness probe failed: connecting as admin"
reportingComponent: kubelet
involvedObject: {fieldPath: "spec.containers{app}"}
eventTime: "2027-01-02T12:00:00.900000Z"
series: {lastObservedTime: "2027-01-02T12:00:30.000000Z"}`))
	start := time.Date(2027, 1, 2, 12, 0, 0, 0, time.UTC).Local()
	assert.Equal(t, &model.Event{
		Reason: "Unhealthy", Message: "Readiness probe failed", Source: "kubelet", Container: "app", First: start, Last: start.Add(30 * time.Second),
	}, series)
	assert.Nil(t, compact.Event(&corev1.Event{Reason: "Sync"}))
}

func TestOnlyAnEarlierRevisionMakesAReplicaSetReused(t *testing.T) {
	for history, expected := range map[string]bool{"": false, "3": false, "3,3": false, "1": true, "1,3": true} {
		rs := &appsv1.ReplicaSet{}
		rs.Annotations = map[string]string{compact.RolloutRevision: "3", "rollout.argoproj.io/revision-history": history}
		assert.Equal(t, expected, compact.ReplicaSet(rs, "", compact.RolloutRevision).Reused, history)
	}
}

func TestProbeEventOmitsProgramOutput(t *testing.T) {
	for answer, expected := range map[string]string{
		"failed: HTTP probe failed with statuscode: 404":                                                   "failed: HTTP probe failed with statuscode: 404",
		`failed: Get "http://10.0.0.1:81/?key=hunter2": dial tcp 10.0.0.1:81: connect: connection refused`: "failed: connection refused",
		`errored: rpc error: OCI runtime exec failed: exec: "hunter2": executable file not found in $PATH`: "errored: the command does not exist",
		"failed: error: this server does not implement the grpc health protocol":                           "failed: the gRPC service does not exist",
		"failed: cat: hunter2: no such file or directory":                                                  "failed",
	} {
		for _, message := range []string{answer, expected} { // a snapshot file stores the summarized form
			assert.Equal(t, "Readiness probe "+expected, compact.Event(&corev1.Event{Reason: "Unhealthy", Message: "Readiness probe " + message}).Message)
		}
	}
}

func TestUnreadyStep(t *testing.T) {
	const spec = `
spec:
  nodeName: a
  readinessGates: [{conditionType: lb}]
  initContainers: [{name: init}, {name: proxy, restartPolicy: Always, startupProbe: {tcpSocket: {port: 9}}}]
  containers: [{name: app, readinessProbe: {httpGet: {path: "/up?key=x", port: http}}}]
status: `
	const initialized = `initContainerStatuses: [{name: init, state: {terminated: {}}}, {name: proxy, ready: true}], `
	for status, expected := range map[string]model.Unready{
		`initContainerStatuses: [{name: init, state: {running: {}}}]`: {Step: model.Initializing, Container: "init", FirstRun: true},
		`initContainerStatuses: [{name: init, state: {terminated: {}}}, {name: proxy, restartCount: 1, state: {running: {}}}]`: {
			Step: model.StartupProbe, Container: "proxy", Probe: "TCP on port 9",
		},
		initialized: {Step: model.ContainerCreating, Container: "app"},
		initialized + `containerStatuses: [{name: app, state: {running: {}}}]`: {
			Step: model.ReadinessProbe, Container: "app", Probe: "GET /up on port http", FirstRun: true,
		},
		initialized + `containerStatuses: [{name: app, ready: true}], conditions: [{type: lb, status: "False", reason: Slow}]`: {Gate: "lb", GateReason: "Slow"},
	} {
		assert.Equal(t, &expected, compact.Pod(parse[corev1.Pod](t, spec+"{"+status+"}")).Unready, status)
	}
}

func TestImageVolumePullErrorNamesTheVolumeImage(t *testing.T) {
	pod := compact.Pod(parse[corev1.Pod](t, `
spec:
  nodeName: a
  containers: [{name: app, image: "app:1", volumeMounts: [{name: weights}]}]
  volumes: [{name: weights, image: {reference: "weights:9"}}]
status:
  containerStatuses: [{name: app, image: "app:1", state: {waiting: {reason: ImagePullBackOff, message: 'Back-off pulling image "weights:9"'}}}]`))
	assert.Equal(t, "weights:9", pod.Containers[0].Image)
}
