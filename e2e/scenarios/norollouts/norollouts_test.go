// Package norollouts tests a cluster that does not have Argo Rollouts.
package norollouts

import (
	"testing"

	"github.com/stretchr/testify/assert"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/rollout-guard/rollout-guard/e2e/harness/cluster"
	"github.com/rollout-guard/rollout-guard/e2e/harness/fixture"
	"github.com/rollout-guard/rollout-guard/e2e/harness/guard"
	"github.com/rollout-guard/rollout-guard/e2e/harness/suite"
)

var s suite.Suite

func TestMain(m *testing.M) {
	s.Main(m, cluster.Options{NoRollouts: true}, &guard.Options{Args: []string{"--hopeless-after=2s"}})
}

func TestDeploymentsAreEvaluated(t *testing.T) {
	app := s.NewTestApp(t)
	app.Kind = fixture.KindDeployment
	app.DeployStable()

	app.ApplyRelease(fixture.OversizedCPU())

	assert.Equal(t, "InsufficientResources", app.AwaitStatus(guard.Stalled).Cause)
	app.AwaitCondition(metav1.ConditionTrue)
	checkResult := app.RunCLI("check", "--hopeless-after=2s")
	assert.Equal(t, 1, checkResult.ExitCode, checkResult.Stderr)
	assert.Contains(t, checkResult.Stdout, "InsufficientResources")
}

func TestCheckRolloutReportsMissingCRD(t *testing.T) {
	checkResult := s.NewTestApp(t).RunCLI("check", fixture.Name)

	assert.Equal(t, 2, checkResult.ExitCode)
	assert.Regexp(t, `^[^\n]*Argo Rollouts[^\n]*\n$`, checkResult.Stderr)
}
