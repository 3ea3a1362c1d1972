package verdicts

import (
	"testing"

	"github.com/stretchr/testify/assert"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/rollout-guard/rollout-guard/e2e/harness/fixture"
	"github.com/rollout-guard/rollout-guard/e2e/harness/guard"
)

func TestDeploymentIsReportedAndNeverEdited(t *testing.T) {
	t.Parallel()
	app := s.NewTestApp(t, fixture.Mode("abort"))
	app.Kind = fixture.KindDeployment
	app.DeployStable()

	app.ApplyRelease(fixture.OversizedCPU())
	generation := app.GetDeployment().Generation

	verdict := app.AwaitStatus(guard.Stalled)
	assert.Equal(t, "Deployment", verdict.Kind)
	assert.Equal(t, "InsufficientResources", verdict.Cause)
	assert.Equal(t, "NotARollout", verdict.AbortWithheld)
	assert.False(t, verdict.Abort)
	assert.Contains(t, app.RunCLI("check", app.Name(), "-o", "json").Stdout, "unless the guard runs with --abort-deployments")
	assert.Regexp(t, `^\[revision 2\] InsufficientResources: `, app.AwaitCondition(metav1.ConditionTrue).Message)
	assert.Equal(t, generation, app.GetDeployment().Generation)

	checkResult := app.RunCLI("check", "deployment/"+fixture.Name, "--hopeless-after=3s")
	assert.Equal(t, 1, checkResult.ExitCode, checkResult.Stderr)
	assert.Contains(t, checkResult.Stdout, "InsufficientResources")

	app.DeployStable()
	app.AwaitStatus(guard.OK)
	app.AwaitCondition("")
}
