package health

import (
	"fmt"
	"strings"
	"testing"

	"github.com/argoproj/gitops-engine/pkg/health"
	"github.com/stretchr/testify/assert"
)

// Fragments of a status, in flow-style YAML.
const (
	current     = `observedGeneration: "3", currentPodHash: abc, `
	progressing = current + `phase: Progressing, message: updating, `
	paused      = current + `phase: Paused, message: CanaryPauseStep, replicas: 4, `
	createError = `{type: Progressing, status: "False", reason: ReplicaSetCreateError}`
	halfUpdated = `observedGeneration: 3, replicas: 3, updatedReplicas: 2, `
)

func newRollout(status string) string {
	return `{apiVersion: argoproj.io/v1alpha1, kind: Rollout, metadata: {name: web, generation: 3},
  spec: {strategy: {canary: {}}}, status: {` + status + `}}`
}

func newDeployment(status string) string {
	return `{apiVersion: apps/v1, kind: Deployment, spec: {replicas: 2}, status: {` + status + `},
  metadata: {name: web, generation: 3, annotations: {deployment.kubernetes.io/revision: "7"}}}`
}

// newPausedPreview returns a blue-green Rollout that paused at 12:00:00, with a GuardStalled condition updated at updateTime.
func newPausedPreview(updateTime string) string {
	return newRollout(current + `phase: Paused, message: BlueGreenPause, replicas: 8, availableReplicas: 4,
  pauseConditions: [{reason: BlueGreenPause, startTime: "2027-01-02T12:00:00Z"}],
  conditions: [{type: GuardStalled, status: "True", message: "[abc] ImagePull: no such tag.", lastUpdateTime: "2027-01-02T` + updateTime + `Z"}]`)
}

func newDeploymentPausedByGuard(status string) string {
	return strings.NewReplacer("replicas: 2}", "replicas: 2, paused: true}", "annotations: {", `namespace: shop, annotations: {rollout-guard/pause: '{"paused":true,"revision":7}', `).
		Replace(newDeployment(status))
}

// newAppsWorkload returns a StatefulSet or a DaemonSet with 2 desired pods.
func newAppsWorkload(kind, strategy, status string) string {
	return `{apiVersion: apps/v1, kind: ` + kind + `, spec: {replicas: 2, updateStrategy: {` + strategy + `}},
  status: {updateRevision: abc, desiredNumberScheduled: 2, ` + status + `},
  metadata: {name: web, generation: 3, annotations: {deprecated.daemonset.template.generation: "7"}}}`
}

func formatStalled(tag string, others ...string) string { return formatConditions("True", tag, others) }
func formatWaiting(tag string, others ...string) string {
	return formatConditions("False", tag, others)
}

func formatConditions(status, tag string, others []string) string {
	guard := fmt.Sprintf(`{type: GuardStalled, status: %q, message: "[%s] ImagePull: no such tag."}`, status, tag)
	return "conditions: [" + strings.Join(append(others, guard), ", ") + "]"
}

func TestHealthIncludesCause(t *testing.T) {
	checks := loadShippedChecks(t)
	for name, test := range map[string]struct {
		manifest string
		status   health.HealthStatusCode
		message  string
	}{
		"stalled": {
			newRollout(progressing + formatStalled("abc")),
			health.HealthStatusDegraded, "[abc] ImagePull: no such tag.",
		},
		"waiting": {
			newRollout(progressing + formatWaiting("abc")),
			health.HealthStatusProgressing, "updating; [abc] ImagePull: no such tag.",
		},
		"stalled at a pause": {
			newRollout(paused + `availableReplicas: 3, ` + formatStalled("abc")),
			health.HealthStatusDegraded, "[abc] ImagePull: no such tag.",
		},
		"a preview that is stalled at its pause": {newPausedPreview("12:00:00"), health.HealthStatusDegraded, "[abc] ImagePull: no such tag."},
		"waiting at a pause": {
			newRollout(paused + `availableReplicas: 4, ` + formatWaiting("abc")),
			health.HealthStatusSuspended, "CanaryPauseStep; [abc] ImagePull: no such tag.",
		},
		"aborted": {
			newRollout(current + `phase: Degraded, message: RolloutAborted, abort: true, ` + formatStalled("abc")),
			health.HealthStatusDegraded, "Aborted: [abc] ImagePull: no such tag.",
		},
		"degraded for a reason of its own too": {
			newRollout(current + `phase: Degraded, message: InvalidSpec, ` + formatStalled("abc")),
			health.HealthStatusDegraded, "InvalidSpec; [abc] ImagePull: no such tag.",
		},
		"ReplicaSet refused": {
			newRollout(current + `phase: Healthy, ` + formatStalled("generation 3", createError)),
			health.HealthStatusDegraded, "[generation 3] ImagePull: no such tag.",
		},
		"ReplicaSet refused for now": {
			newRollout(current + `phase: Healthy, ` + formatWaiting("generation 3", createError)),
			health.HealthStatusHealthy, "[generation 3] ImagePull: no such tag.",
		},
		"Deployment stalled": {
			newDeployment(halfUpdated + formatStalled("revision 7")),
			health.HealthStatusDegraded, "[revision 7] ImagePull: no such tag.",
		},
		"Deployment just paused by the guard": {
			newDeploymentPausedByGuard(`observedGeneration: 2, ` + formatStalled("revision 7")),
			health.HealthStatusDegraded, "Aborted: [revision 7] ImagePull: no such tag.",
		},
		"Deployment paused by the guard": {
			newDeploymentPausedByGuard(halfUpdated + formatStalled("generation 3")),
			health.HealthStatusDegraded, "Aborted: [generation 3] ImagePull: no such tag.",
		},
		"Deployment changed under the guard's pause": {
			newDeploymentPausedByGuard(halfUpdated + formatStalled("generation 2")),
			health.HealthStatusProgressing,
			"rollout-guard has paused it, and has yet to see the latest change. If the guard is not running: kubectl rollout resume deployment/web -n shop",
		},
		"Deployment whose ReplicaSet is refused": {
			newDeployment(`observedGeneration: 3, replicas: 2, availableReplicas: 2, ` + formatStalled("generation 3", createError)),
			health.HealthStatusDegraded, "[generation 3] ImagePull: no such tag.",
		},
		"Deployment whose first ReplicaSet is refused": {
			newDeployment(formatStalled("generation 3", createError)),
			health.HealthStatusDegraded, "[generation 3] ImagePull: no such tag.",
		},
		"StatefulSet stalled": {
			newAppsWorkload("StatefulSet", "", `observedGeneration: 3, readyReplicas: 1, `+formatStalled("abc")),
			health.HealthStatusDegraded, "[abc] ImagePull: no such tag.",
		},
		"StatefulSet waiting": {
			newAppsWorkload("StatefulSet", "", `observedGeneration: 3, readyReplicas: 1, `+formatWaiting("abc")),
			health.HealthStatusProgressing, "Waiting for 1 pods to be ready...; [abc] ImagePull: no such tag.",
		},
		"DaemonSet stalled under maxSurge": {
			newAppsWorkload("DaemonSet", "", `observedGeneration: 3, numberAvailable: 2, `+formatStalled("revision 7")),
			health.HealthStatusDegraded, "[revision 7] ImagePull: no such tag.",
		},
		"Deployment waiting": {
			newDeployment(halfUpdated + formatWaiting("revision 7")),
			health.HealthStatusProgressing,
			"Waiting for rollout to finish: 1 old replicas are pending termination...; [revision 7] ImagePull: no such tag.",
		},
	} {
		t.Run(name, func(t *testing.T) {
			expected := health.HealthStatus{Status: test.status, Message: test.message}
			assert.Equal(t, expected, evaluateHealth(t, checks, parseManifest(t, test.manifest)))
		})
	}
}

func TestStaleConditionIsIgnored(t *testing.T) {
	checks := loadShippedChecks(t)
	for name, manifest := range map[string]string{
		"an earlier hash":                              newRollout(progressing + formatStalled("abb")),
		"a hash with the same prefix":                  newRollout(progressing + formatStalled("abcd")),
		"a hash that is a prefix":                      newRollout(progressing + formatStalled("ab")),
		"no message":                                   newRollout(progressing + `conditions: [{type: GuardStalled, status: "True"}]`),
		"a spec not yet observed":                      newRollout(`observedGeneration: "2", currentPodHash: abc, phase: Progressing, ` + formatStalled("abc")),
		"healthy since":                                newRollout(current + `phase: Healthy, ` + formatStalled("abc")),
		"paused with all its pods":                     newRollout(paused + `availableReplicas: 4, ` + formatStalled("abc")),
		"a preview available since":                    newPausedPreview("11:59:59"),
		"a refusal that has ended":                     newRollout(progressing + formatStalled("generation 3")),
		"an earlier refusal":                           newRollout(current + `phase: Healthy, ` + formatStalled("generation 2", createError)),
		"the revision before a refusal":                newRollout(progressing + formatStalled("abc", createError)),
		"StatefulSet, another revision":                newAppsWorkload("StatefulSet", "", `observedGeneration: 3, `+formatStalled("old")),
		"StatefulSet, ready since":                     newAppsWorkload("StatefulSet", "", `observedGeneration: 3, readyReplicas: 2, `+formatStalled("abc")),
		"DaemonSet, another revision":                  newAppsWorkload("DaemonSet", "", `observedGeneration: 3, `+formatStalled("revision 6")),
		"Deployment, paused by a person after a retry": strings.Replace(newDeploymentPausedByGuard(formatStalled("revision 7")), `"paused":true`, `"paused":false`, 1),
		"Deployment, another revision":                 newDeployment(halfUpdated + formatStalled("revision 70")),
		"Deployment, not yet observed":                 newDeployment(`observedGeneration: 2, ` + formatStalled("revision 7")),
		"Deployment, healthy since":                    newDeployment(`observedGeneration: 3, replicas: 2, updatedReplicas: 2, availableReplicas: 2, ` + formatStalled("revision 7")),
	} {
		t.Run(name, func(t *testing.T) {
			object := parseManifest(t, manifest)
			assert.Equal(t, evaluateHealth(t, builtIn, object), evaluateHealth(t, checks, object))
		})
	}
}
