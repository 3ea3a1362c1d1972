package kinds

import (
	"testing"

	rolloutsv1 "github.com/argoproj/argo-rollouts/pkg/apis/rollouts/v1alpha1"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rollout-guard/rollout-guard/analysis/fit/fittest"
	"github.com/rollout-guard/rollout-guard/analysis/model"
)

func parseRollout(manifest string) rollout {
	return rollout{fittest.Parse(&rolloutsv1.Rollout{}, manifest)}
}

func TestRolloutHoldingByStep(t *testing.T) {
	const steps = "spec: {strategy: {canary: {steps: [{setWeight: 5}, {pause: {}}, {analysis: {}}, {plugin: {name: a/b}}]}}}\n"
	for status, expected := range map[string]bool{
		"currentStepIndex: 0": false,
		"currentStepIndex: 1": true,
		"currentStepIndex: 2": true,
		"currentStepIndex: 3": true,
		"currentStepIndex: 4": false,
		"pauseConditions: [{reason: BlueGreenPause, startTime: null}]":              true,
		"blueGreen: {prePromotionAnalysisRunStatus: {name: a, status: Running}}":    true,
		"blueGreen: {prePromotionAnalysisRunStatus: {name: a, status: Successful}}": false,
	} {
		r := parseRollout(steps + "status: {currentPodHash: new, stableRS: old, " + status + "}")
		assert.Equal(t, expected, r.Compact().Holding, status)
		assert.Equal(t, r.Compact(), rollout{r.Scrub().(*rolloutsv1.Rollout)}.Compact(), status)
	}
}

func TestAReferencedDeploymentMustBeObservedToo(t *testing.T) {
	r := parseRollout(`
metadata: {generation: 4, annotations: {rollout.argoproj.io/workload-generation: "8"}}
spec: {workloadRef: {name: web}}
status: {observedGeneration: "4", workloadObservedGeneration: "7"}`)
	assert.False(t, r.Compact().Observed)
	r.Status.WorkloadObservedGeneration = "8"
	assert.True(t, r.Compact().Observed)
}

func TestNoRevisionIsNewWhileTheObjectsDisagree(t *testing.T) {
	for name, c := range map[string]struct {
		workload, stable, newest int64
		expected                 model.Role
	}{
		"they agree":                   {2, 1, 0, model.New},
		"a revision ahead of the hash": {3, 1, 0, model.Old},
		"a revert ahead of the hash":   {3, 3, 0, model.Old},
		"a ReplicaSet ahead of both":   {2, 1, 3, model.Old},
	} {
		groups := model.PodGroups{{Hash: "new", Revision: 2}, {Hash: "old", Revision: c.stable}, {Hash: "other", Revision: c.newest}}
		Rollout.Groups(&model.Workload{Revision: c.workload, Hash: "new", StableHash: "old"}, Owned{Revisions: groups})
		assert.Equal(t, []model.Role{c.expected, model.Stable, model.Old}, []model.Role{groups[0].Role, groups[1].Role, groups[2].Role}, name)
	}
}

func TestAnUnknownKindIsAnError(t *testing.T) {
	_, err := Named("CloneSet")
	require.ErrorContains(t, err, "CloneSet")
	_, err = Parse("clonesets.apps.kruise.io")
	require.Error(t, err)
	kind, err := Parse("deployments.apps")
	require.NoError(t, err)
	assert.Equal(t, Deployment, kind)
}

func TestFindByOwner(t *testing.T) {
	for ownerKind, expected := range map[string]Kind{"Deployment": Deployment, "Rollout": Rollout, "Experiment": Rollout, "CloneSet": nil, "": nil} {
		assert.Equal(t, expected, FindByOwner(ownerKind), ownerKind)
	}
}
