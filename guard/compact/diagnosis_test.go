package compact_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/rollout-guard/rollout-guard/analysis/diagnose"
	"github.com/rollout-guard/rollout-guard/analysis/diagnose/scheduling"
	"github.com/rollout-guard/rollout-guard/analysis/model"
	"github.com/rollout-guard/rollout-guard/guard/compact"
)

// These tests diagnose pods from their API form, before and after Scrub.

var podCreated = time.Date(2027, 1, 2, 12, 0, 0, 0, time.UTC)

func afterCreation(seconds int) time.Time {
	return podCreated.Add(time.Duration(seconds) * time.Second)
}

func newNode(t *testing.T, name, cpus string) *model.Node {
	t.Helper()
	return compact.Node(parse[corev1.Node](t, fmt.Sprintf(
		`{metadata: {name: %s}, status: {allocatable: {cpu: %q, pods: "9"}, conditions: [{type: Ready, status: "True"}]}}`, name, cpus)))
}

// podFixture is the environment of one pod. The cluster has the node "a" with 2 CPUs, and another revision was created at -100 s.
type podFixture struct {
	events        []*model.Event
	deletedNodes  []*model.Node
	scheduledPods []model.ScheduledPod
}

// diagnosePod returns the pod's only fault 200 s after its creation.
func (fixture podFixture) diagnosePod(t *testing.T, manifest string) model.Fault {
	t.Helper()
	pod := parse[corev1.Pod](t, manifest)
	pod.UID, pod.CreationTimestamp.Time = "pod", podCreated
	evidence := &model.Evidence{Events: map[types.UID][]*model.Event{"pod": fixture.events}, Cluster: model.NewCluster([]*model.Node{newNode(t, "a", "2")}, nil, nil)}
	evidence.Cluster.DeletedNodes = fixture.deletedNodes
	require.Equal(t, compact.Pod(pod), compact.Pod(compact.Scrub(pod).(*corev1.Pod)))

	group := &model.PodGroup{Desired: 1, Pods: []*model.Pod{compact.Pod(pod)}}
	options := diagnose.Options{ScheduledPods: fixture.scheduledPods}
	faults := diagnose.AnalyzeGroup(group, model.PodGroups{group, {Created: afterCreation(-100)}}, evidence, options, model.NewClock(afterCreation(200))).Faults
	require.Len(t, faults, 1)
	return faults[0]
}

func TestCrashWaitsForSidecar(t *testing.T) {
	const (
		app = `{name: app, restartCount: 3, state: {waiting: {reason: CrashLoopBackOff}},
  lastState: {terminated: {exitCode: 1, reason: %s, startedAt: "2027-01-02T12:01:10Z", finishedAt: "2027-01-02T12:01:11Z"}}}`
		proxy    = `{name: proxy, %s, state: {running: {startedAt: "2027-01-02T12:00:00Z"}}}`
		probe    = `readinessProbe: {tcpSocket: {port: 1}, initialDelaySeconds: %d}`
		ordinary = `{spec: {nodeName: a, containers: [{name: app}, {name: proxy, ` + probe + `}]}, status: {containerStatuses: [` + app + `, ` + proxy + `]}}`
		native   = `{spec: {nodeName: a, containers: [{name: app}], initContainers: [{name: proxy, restartPolicy: Always, ` + probe + `}]},
  status: {containerStatuses: [` + app + `], initContainerStatuses: [` + proxy + `]}}`
	)
	probeFailure := &model.Event{Reason: model.EventUnhealthy, Container: "proxy", Message: "Readiness probe failed", First: podCreated, Last: afterCreation(115)}
	backOff := &model.Event{Reason: model.EventBackOff, Container: "app", Message: "Back-off restarting failed container", First: afterCreation(2), Last: afterCreation(150)}
	for name, row := range map[string]struct {
		exitReason, proxyStatus string
		initialDelay            int
		events                  []*model.Event
		outlook                 model.Outlook
		blockedUntil            time.Time
	}{
		"unready on its first run":     {"Error", "ready: false", 0, nil, model.Hopeful, time.Time{}},
		"unready after a restart":      {"Error", "restartCount: 1", 0, nil, model.Doubtful, time.Time{}},
		"unready during an OOM kill":   {"OOMKilled", "ready: false", 0, nil, model.Doubtful, time.Time{}},
		"ready from the start":         {"Error", "ready: true", 0, nil, model.Doubtful, time.Time{}},
		"ready after its delay":        {"Error", "ready: true", 120, nil, model.Doubtful, afterCreation(135)},
		"ready after failed probes":    {"Error", "ready: true", 0, []*model.Event{probeFailure, backOff}, model.Doubtful, afterCreation(130)},
		"ready, with Events throttled": {"Error", "ready: true", 0, []*model.Event{probeFailure}, model.Doubtful, afterCreation(415)},
	} {
		for _, manifest := range []string{ordinary, native} {
			f := podFixture{events: row.events}.diagnosePod(t, fmt.Sprintf(manifest, row.initialDelay, row.exitReason, row.proxyStatus))
			assert.Equal(t, row.outlook, f.Outlook, name)
			assert.Equal(t, row.blockedUntil, f.BlockedUntil.UTC(), name)
			if row.outlook == model.Hopeful {
				assert.Contains(t, f.Description, "sidecar proxy", name)
				assert.False(t, f.NeverStalls, name)
			}
		}
	}
}

func TestDeletedNodeMayBeReplaced(t *testing.T) {
	const pod = `{spec: {containers: [{name: app, resources: {requests: {cpu: 4}}}]},
  status: {conditions: [{type: PodScheduled, status: "False", reason: Unschedulable, message: "0/1 nodes are available: 1 Insufficient cpu."}]}}`
	deleted := func(cpus string, taints ...corev1.Taint) []*model.Node {
		node := newNode(t, "spot", cpus)
		node.Down, node.ReadyChanged, node.Spec.Taints = true, afterCreation(-40), taints
		return []*model.Node{node}
	}
	scheduledOn := func(node string, seconds int) []model.ScheduledPod {
		return []model.ScheduledPod{{Name: "earlier", Node: node, At: afterCreation(seconds)}}
	}
	unreachable := corev1.Taint{Key: corev1.TaintNodeUnreachable, Effect: corev1.TaintEffectNoSchedule}
	interruption := corev1.Taint{Key: "example.com/interruption", Effect: corev1.TaintEffectNoSchedule}
	for name, row := range map[string]struct {
		fixture      podFixture
		hopefulUntil time.Time
	}{
		"the deleted node fits":            {podFixture{deletedNodes: deleted("8", unreachable)}, afterCreation(560)},
		"the deleted node is too small":    {podFixture{deletedNodes: deleted("3"), scheduledPods: scheduledOn("spot", -90)}, time.Time{}},
		"the deleted node is dedicated":    {podFixture{deletedNodes: deleted("8", interruption)}, time.Time{}},
		"it was tainted under its pod":     {podFixture{deletedNodes: deleted("8", interruption), scheduledPods: scheduledOn("spot", -90)}, afterCreation(600)},
		"only a Scheduled Event shows it":  {podFixture{scheduledPods: scheduledOn("spot", -90)}, afterCreation(600)},
		"the revision is rolled back to":   {podFixture{scheduledPods: scheduledOn("spot", -110)}, time.Time{}},
		"the pod is not a replacement":     {podFixture{scheduledPods: scheduledOn("spot", 5)}, time.Time{}},
		"the earlier pod's node is intact": {podFixture{scheduledPods: scheduledOn("a", -90)}, time.Time{}},
	} {
		f := row.fixture.diagnosePod(t, pod)
		assert.Equal(t, row.hopefulUntil, f.HopefulUntil.UTC(), name)
		if !row.hopefulUntil.IsZero() {
			assert.Contains(t, f.Description, "node spot was deleted", name)
		}
	}
}

func TestPodThatTheSchedulerHoldsIsHopeful(t *testing.T) {
	const (
		device  = `resourceClaims: [{name: gpu, resourceClaimName: gpu}]`
		volume  = `volumes: [{name: data, persistentVolumeClaim: {claimName: data}}]`
		refused = `, conditions: [{type: PodScheduled, status: "False", message: "0/1 nodes are available: 1 cannot allocate all claims."}]`
	)
	for _, row := range []struct {
		spec, status string
		cause        model.Cause
		message      string
	}{
		{device, "nominatedNodeName: a", scheduling.DeviceClaim, "are waiting for their devices to bind"},
		{volume, "nominatedNodeName: a", scheduling.VolumeUnbound, "are waiting for their volumes to bind"},
		{"", "nominatedNodeName: a", scheduling.Unschedulable, "are waiting to be bound"},
		{device, "nominatedNodeName: a" + refused, scheduling.DeviceClaim, "devices or volumes are being bound"},
		{"schedulingGroup: {podGroupName: train}, " + device, "", scheduling.Unschedulable, `scheduling group "train"`},
	} {
		f := podFixture{}.diagnosePod(t, "{spec: {schedulerName: default-scheduler, "+row.spec+"}, status: {"+row.status+"}}")
		assert.Equal(t, row.cause, f.Cause, row.message)
		assert.Equal(t, model.Hopeful, f.Outlook, row.message)
		assert.Contains(t, f.Description, row.message)
		assert.False(t, f.NeverStalls, row.message)
	}
}

func TestProbeCommandMatchesNoPattern(t *testing.T) {
	for message, expected := range map[string]string{
		`command "grep responded with \"NOT_SERVING\" log" timed out after 1s`:              "it times out",
		`command "grep -v HTTP response to HTTPS client" timed out after 1s`:                "it times out",
		`OCI runtime exec failed: exec: "executable file not found": permission denied`:     "",
		`service unhealthy (responded with "NOT_SERVING")`:                                  "it is not serving",
		`OCI runtime exec failed: caused "exec: \"x\": executable file not found in $PATH"`: "the command does not exist",
	} {
		if expected != "" {
			expected = ": " + expected
		}
		assert.Equal(t, "Liveness probe failed"+expected, compact.Event(&corev1.Event{Reason: "Unhealthy", Message: "Liveness probe failed: " + message}).Message)
	}
}
