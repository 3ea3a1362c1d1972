package kinds

import (
	"testing"
	"time"

	rolloutsv1 "github.com/argoproj/argo-rollouts/pkg/apis/rollouts/v1alpha1"
	"github.com/stretchr/testify/assert"
	appsv1 "k8s.io/api/apps/v1"

	"github.com/rollout-guard/rollout-guard/analysis"
	"github.com/rollout-guard/rollout-guard/analysis/fit/fittest"
)

var (
	healthy = analysis.Verdict{Status: analysis.OK}
	waiting = analysis.Verdict{Status: analysis.Waiting, StallsAt: time.Unix(1, 0)}
	// neverStalls lacks one of its two pods.
	neverStalls = analysis.Verdict{Status: analysis.Waiting, Pods: &analysis.PodCounts{Desired: 2, Ready: 1}}
	stalled     = analysis.Verdict{Status: analysis.Stalled}
)

func TestPhaseOfARollout(t *testing.T) {
	const steps = `spec: {strategy: {canary: {steps: [{pause: {}}, {pause: {duration: 5m}}]}}}, `
	const atPause, atCutover = `pauseConditions: [{reason: CanaryPauseStep}]`, `status: {pauseConditions: [{reason: BlueGreenPause}]}`
	for _, c := range []struct {
		rollout  string
		verdict  analysis.Verdict
		expected Phase
	}{
		{`status: {phase: Healthy}`, healthy, Complete},
		{`status: {phase: Healthy}`, waiting, Progressing},
		{`status: {phase: Healthy}`, analysis.Verdict{Status: analysis.Unknown}, Progressing},
		{`status: {phase: Progressing}`, stalled, Stalled},
		{`status: {abort: true}`, healthy, Aborted},
		{`status: {phase: Degraded}`, healthy, Degraded},
		{`status: {phase: Degraded, conditions: [{reason: RolloutAborted}]}`, healthy, Progressing},
		{`spec: {paused: true}`, healthy, Paused},
		{steps + `status: {currentStepIndex: 0, ` + atPause + `}`, healthy, Paused},
		{steps + `status: {currentStepIndex: 0, ` + atPause + `}`, waiting, Progressing},
		{`spec: {paused: true}`, waiting, Progressing},
		{steps + `status: {currentStepIndex: 0, ` + atPause + `}`, neverStalls, Progressing},
		{`spec: {strategy: {canary: {replicaProgressThreshold: {type: Percent, value: 50}, steps: [{pause: {}}]}}}, status: {currentStepIndex: 0, ` + atPause + `}`, neverStalls, Paused},
		{`spec: {strategy: {canary: {steps: [{setWeight: 50}, {pause: {}}]}}}, status: {currentStepIndex: 1, ` + atPause + `}`, healthy, Progressing},
		{`spec: {strategy: {canary: {maxSurge: 0, steps: [{setWeight: 5}, {pause: {}}]}}}, status: {currentStepIndex: 1, ` + atPause + `}`, healthy, Paused},
		{steps + `status: {currentStepIndex: 1, ` + atPause + `}`, healthy, Progressing},
		{`status: {pauseConditions: [{reason: InconclusiveAnalysisRun}]}`, healthy, Paused},
		{`spec: {strategy: {blueGreen: {autoPromotionEnabled: false}}}, ` + atCutover, healthy, Paused},
		{`spec: {strategy: {blueGreen: {autoPromotionSeconds: 30}}}, ` + atCutover, healthy, Progressing},
	} {
		assert.Equal(t, c.expected, rollout{fittest.Parse(&rolloutsv1.Rollout{}, "{"+c.rollout+"}")}.Progress(c.verdict).Phase, c.rollout)
	}
}

func TestPhaseOfADeployment(t *testing.T) {
	for manifest, expected := range map[string]Phase{
		`status: {replicas: 1, updatedReplicas: 1, availableReplicas: 1}`: Complete,
		`status: {replicas: 2, updatedReplicas: 1, availableReplicas: 1}`: Progressing,
		`spec: {paused: true}`: Paused,
	} {
		assert.Equal(t, expected, deployment{fittest.Parse(&appsv1.Deployment{}, manifest)}.Progress(healthy).Phase, manifest)
	}
}
