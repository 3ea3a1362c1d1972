package resilience

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rollout-guard/rollout-guard/e2e/harness/fixture"
	"github.com/rollout-guard/rollout-guard/e2e/harness/guard"
)

// slowFault has a budget long enough for a test to act before the stall, even under load.
var slowFault = fixture.CombineOptions(fixture.OversizedCPU(), fixture.Budgets(50*time.Second, time.Minute))

func TestGuardDown(t *testing.T) {
	t.Parallel()
	env := newTestEnv(t)
	require.NoError(t, env.guard.Stop())
	env.faulty.ApplyRelease(fixture.OversizedCPU())

	env.healthy.AssertNotAborted(90 * time.Second)
	const defaultErrorLimit = 4
	assert.Greater(t, int(env.getMetricResult().ConsecutiveError), defaultErrorLimit)
	assert.False(t, env.faulty.GetRollout().Status.Abort)

	require.NoError(t, env.guard.Restart(t.Context()))
	env.assertRecovered()
}

func TestRollingRestart(t *testing.T) {
	t.Parallel()
	env := newTestEnv(t)
	replicas := []*guard.Guard{env.guard, s.StartGuard(t, env.options)}
	// Without an analysis, only a replica that has acquired the Lease can abort it.
	env.faulty.ApplyRelease(slowFault, fixture.NoAnalysis(), fixture.Mode("abort"))
	env.faulty.AwaitStatus(guard.Waiting)

	for _, old := range replicas {
		fresh := s.StartGuard(t, env.options)
		env.serviceProxy.setTarget(trimScheme(fresh.ClusterURL))
		env.healthy.Guard, env.faulty.Guard = fresh, fresh
		require.NoError(t, old.Stop())
		env.awaitMeasurement()
	}
	env.assertRecovered()
}

func TestRestartKeepsStallTime(t *testing.T) {
	t.Parallel()
	env := newTestEnv(t)
	env.faulty.ApplyRelease(slowFault)
	env.faulty.AwaitUnschedulable()
	isHopeless := func(v guard.Verdict) bool { return v.Outlook == guard.Hopeless }
	before := env.faulty.AwaitVerdict("a hopeless verdict", isHopeless)
	// A timer that started with the process would give a later StallsAt after this delay.
	env.faulty.AssertNotAborted(3 * time.Second)

	require.NoError(t, env.guard.Restart(t.Context()))
	after := env.faulty.AwaitVerdict("a hopeless verdict after the restart", isHopeless)
	assert.Equal(t, before.StallsAt, after.StallsAt)
	env.assertRecovered()
}

func TestWorkloadRecreatedWithSameName(t *testing.T) {
	t.Parallel()
	env := newTestEnv(t)
	release := env.faulty.ApplyRelease(fixture.OversizedCPU())
	env.assertRecovered()

	env.faulty.Delete(release)
	env.faulty.AwaitStatus(guard.Unknown)
	env.faulty.AddNode(fixture.LargeNode())
	env.faulty.DeployStable()
	env.faulty.Apply(release)
	env.faulty.AwaitPaused()
	env.faulty.AwaitStatus(guard.OK)
	env.faulty.AssertNotAborted(15 * time.Second)

	env.faulty.ApplyRelease(fixture.CPU("1000"))
	env.assertRecovered()
}
