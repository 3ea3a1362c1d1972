package main

import (
	"fmt"
	"os"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/utils/clock"
	clocktesting "k8s.io/utils/clock/testing"

	"github.com/rollout-guard/rollout-guard/analysis/model"
	"github.com/rollout-guard/rollout-guard/guard/source/file"
)

// unreadyPod has been running without readiness since 07:00:00.
const unreadyPod = `
apiVersion: v1
kind: Node
metadata: {name: a}
---
apiVersion: v1
kind: Pod
metadata: {namespace: shop, name: web, uid: web, creationTimestamp: "2027-01-02T07:00:00Z"}
spec: {nodeName: a, containers: [{name: web, image: web, readinessProbe: {tcpSocket: {port: 80}}}]}
status:
  phase: Running
  startTime: "2027-01-02T07:00:00Z"
  conditions:
  - {type: PodScheduled, status: "True", lastTransitionTime: "2027-01-02T07:00:00Z"}
  - {type: Ready, status: "False", lastTransitionTime: "2027-01-02T07:00:00Z"}
  containerStatuses: [{name: web, started: true, state: {running: {startedAt: "2027-01-02T07:00:00Z"}}}]
`

func TestPolicyFlagsSelectWhichDetailsAreRead(t *testing.T) {
	kubeconfig, api := startCluster(t, clocktesting.NewFakePassiveClock(time.Date(2027, 1, 2, 7, 0, 10, 0, time.UTC)), unreadyPod)
	countPodReads := func(commandLine string) int {
		status, _, stderr := runCommand(t, commandLine+" pod/web -n shop"+kubeconfig)
		require.Equal(t, exitOK, status, stderr)
		return strings.Count(strings.Join(api.Requests(), ","), "GET pods")
	}
	for _, command := range []string{"check", "explain", "snapshot"} {
		assert.Greater(t, countPodReads(command+" --ready-within 5m"), countPodReads(command), command)
	}
}

func formatRollout(name, spec, status string) string {
	return fmt.Sprintf(`
---
apiVersion: argoproj.io/v1alpha1
kind: Rollout
metadata: {namespace: shop, name: %[1]s, uid: %[1]s, generation: 1, annotations: {rollout.argoproj.io/revision: "1"}}
spec: {replicas: 0, %[2]s}
status: {observedGeneration: "1", currentPodHash: %[1]s, stableRS: %[1]s, %[3]s}
---
apiVersion: apps/v1
kind: ReplicaSet
metadata:
  {namespace: shop, name: %[1]s-1, uid: %[1]s-1, labels: {rollouts-pod-template-hash: %[1]s}, annotations: {rollout.argoproj.io/revision: "1"},
  ownerReferences: [{kind: Rollout, name: %[1]s, uid: %[1]s, controller: true}]}
spec: {replicas: 0}
`, name, spec, status)
}

// instantClock ends every delay at once.
type instantClock struct{ clock.RealClock }

func (c instantClock) After(time.Duration) <-chan time.Time { return c.RealClock.After(0) }

func useInstantClock(t *testing.T) {
	localClock = instantClock{}
	t.Cleanup(func() { localClock = clock.RealClock{} })
}

func TestWaitPollsPausedWorkloadUntilOthersEnd(t *testing.T) {
	useInstantClock(t)
	for finalStatus, expected := range map[string]int{"phase: Paused": exitOK, "abort: true": exitStalled} {
		kubeconfig, api := startCluster(t, clock.RealClock{}, formatRollout("web", "paused: true", "phase: Paused")+formatRollout("api", "", "phase: Progressing"))
		var reads atomic.Int32
		api.Intercept(func(_ string, resource model.Resource) *apierrors.StatusError {
			if resource == model.Rollouts && reads.Add(1) == 10 {
				update := formatRollout("web", "paused: true", finalStatus) + formatRollout("api", "", "phase: Healthy")
				assert.NoError(t, file.Read([]string{file.Stdin}, strings.NewReader(update), api.Put))
			}
			return nil
		})

		status, stdout, stderr := runCommand(t, "wait web api -n shop --timeout 1m"+kubeconfig)

		assert.Equal(t, expected, status, stdout+stderr)
		assert.Equal(t, 1, strings.Count(stdout, "shop/web is paused"), stdout)
	}
}

func TestCheckAndExplainAcceptEveryWorkloadRefKind(t *testing.T) {
	content, err := os.ReadFile(tooLargeFile)
	require.NoError(t, err)
	require.Contains(t, string(content), `"strategy":{`)
	for _, kind := range []string{"Deployment", "PodTemplate", "ReplicaSet"} {
		path := writeInput(t, strings.Replace(string(content), `"strategy":{`, `"workloadRef":{"kind":"`+kind+`","name":"source"},"strategy":{`, 1))
		for _, command := range []string{"check", "explain"} {
			status, stdout, _ := runCommand(t, command+" web -f "+path)
			_, expected, _ := runCommand(t, command+" web -f "+tooLargeFile)
			assert.Equal(t, exitStalled, status, kind)
			assert.Equal(t, expected, stdout, kind)
		}
	}
}
