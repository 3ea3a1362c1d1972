package controller

import (
	"encoding/json/v2"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/client-go/tools/record"

	"github.com/rollout-guard/rollout-guard/analysis"
	"github.com/rollout-guard/rollout-guard/analysis/diagnose"
	"github.com/rollout-guard/rollout-guard/analysis/model"
	"github.com/rollout-guard/rollout-guard/guard/kube"
	"github.com/rollout-guard/rollout-guard/guard/verdictcache"
)

var (
	desiredWaiting = model.Condition{Present: true, Reason: "ImagePull", Message: "[new] ImagePull: no such tag"}
	desiredStalled = model.Condition{Present: true, True: true, Reason: "ImagePull", Message: desiredWaiting.Message}

	noCondition      = model.Condition{}
	stalledCondition = model.Condition{Present: true, Index: 3, True: true, Reason: "ImagePull", Message: desiredStalled.Message}
)

func newCachedVerdict(status analysis.Status, desired, stored model.Condition) verdictcache.CachedVerdict {
	return verdictcache.CachedVerdict{
		Workload: &model.Workload{Ref: web, Guard: stored, ConditionCount: 4},
		Verdict: analysis.Verdict{
			Hash: "new", Status: status, Condition: desired, Cause: diagnose.ImagePull, Message: "no such tag", Pods: &analysis.PodCounts{Desired: 1},
		},
	}
}

func listOperations(cached verdictcache.CachedVerdict) (operations []string) {
	for _, o := range buildStatusPatch(cached, time.Unix(0, 0)) {
		operations = append(operations, o.Op+" "+o.Path)
	}
	return operations
}

func TestBuildStatusPatch(t *testing.T) {
	assert.Empty(t, listOperations(newCachedVerdict(analysis.Waiting, noCondition, noCondition)))
	assert.Empty(t, listOperations(newCachedVerdict(analysis.Stalled, desiredStalled, stalledCondition)))
	assert.Empty(t, listOperations(newCachedVerdict(analysis.Unknown, noCondition, stalledCondition)), "no verdict, no change")
	assert.Equal(t, []string{"add /status/conditions/-"}, listOperations(newCachedVerdict(analysis.Stalled, desiredStalled, noCondition)))
	assert.Equal(t, []string{"replace /status/conditions/3"}, listOperations(newCachedVerdict(analysis.Waiting, desiredWaiting, stalledCondition)))
	assert.Equal(t, []string{"remove /status/conditions/3"}, listOperations(newCachedVerdict(analysis.OK, noCondition, stalledCondition)))

	first := newCachedVerdict(analysis.Stalled, desiredStalled, noCondition)
	first.Workload.ConditionCount = 0
	assert.Equal(t, []string{"add /status/conditions"}, listOperations(first))
}

func TestCauseIsAppendedOnceAfterAbortMessage(t *testing.T) {
	cached := newCachedVerdict(analysis.Stalled, desiredStalled, stalledCondition)
	cached.Workload.Aborted, cached.Verdict.AbortWithheld = true, model.AlreadyAborted
	assert.Empty(t, listOperations(cached))

	const expected = "Rollout aborted update to revision 2 (rollout-guard: ImagePull: no such tag)"
	cached.Workload.Progress = model.Condition{Index: 1, Reason: model.ReasonAborted, Message: "Rollout aborted update to revision 2"}
	assert.Equal(t, []kube.Operation{kube.NewOperation("replace", "/status/conditions/1/message", expected)}, buildStatusPatch(cached, time.Time{}))

	cached.Workload.Progress.Message = expected
	assert.Empty(t, listOperations(cached))
}

func TestOneEventPerChange(t *testing.T) {
	recorder := record.NewFakeRecorder(10)
	events := &eventRecorder{EventRecorder: recorder, last: map[model.Ref]eventKey{}}
	events.recordStatusChange(newCachedVerdict(analysis.Waiting, desiredWaiting, noCondition))
	events.recordStatusChange(newCachedVerdict(analysis.Stalled, desiredStalled, noCondition))
	events.recordStatusChange(newCachedVerdict(analysis.Stalled, desiredStalled, noCondition)) // the controller dropped the condition
	recovered := newCachedVerdict(analysis.OK, noCondition, stalledCondition)
	events.recordStatusChange(recovered)
	recovered.Verdict.Pods.Ready = 1
	events.recordRecovery(recovered)
	events.recordRecovery(recovered)

	close(recorder.Events)
	var reasons []string
	for event := range recorder.Events {
		reasons = append(reasons, strings.Fields(event)[1])
	}
	assert.Equal(t, []string{reasonWaiting, reasonStalled, reasonRecovered}, reasons)
}

func TestBlueGreenConditionIsRewrittenAfterPause(t *testing.T) {
	now := time.Date(2027, 1, 2, 12, 0, 0, 0, time.UTC)
	stall := model.Condition{Present: true, True: true, UpdateTime: now.Add(-time.Minute)}
	cached := verdictcache.CachedVerdict{
		Workload: &model.Workload{Ref: web, ActiveService: "web", Guard: stall, HeldSince: now.Add(time.Second)},
		Verdict:  analysis.Verdict{Status: analysis.Stalled, Condition: stall},
	}
	require.Len(t, buildStatusPatch(cached, now), 1)

	var written condition
	require.NoError(t, json.Unmarshal(buildStatusPatch(cached, now)[0].Value, &written))
	cached.Workload.Guard.UpdateTime = written.LastUpdateTime.Time

	assert.Empty(t, buildStatusPatch(cached, now))
}
