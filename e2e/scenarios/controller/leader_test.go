package controller

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rollout-guard/rollout-guard/e2e/harness/fixture"
	"github.com/rollout-guard/rollout-guard/e2e/harness/guard"
)

func TestLeaderKilledDuringACountdown(t *testing.T) {
	t.Parallel()
	args := []string{"--default-mode=abort"}
	app := deployWithGuard(t, args...)
	leader := app.Guard
	app.WaitUntil("a leader", func() bool { return readMetric(t, leader, "rollout_guard_leader") == 1 })
	follower := startReplica(t, app.Namespace, args...)

	app.ApplyRelease(fixture.OversizedCPU(), fixture.NoAnalysis())
	before := app.AwaitWaiting(guard.Hopeless)
	app.Guard = follower
	assert.Equal(t, before.StallsAt, app.AwaitWaiting(guard.Hopeless).StallsAt, "replicas disagree")
	require.Zero(t, readMetric(t, follower, "rollout_guard_leader"))
	leader.Kill()

	aborted := app.AwaitAborted()
	t.Logf("aborted %s after stallsAt", aborted.Status.AbortedAt.Sub(before.StallsAt))
	app.AwaitStableReady()
	for _, reason := range []string{"GuardAborted", "RolloutAborted"} {
		app.WaitUntil("the event "+reason, func() bool { return len(app.ListEvents(reason)) > 0 })
		events := app.ListEvents(reason)
		require.Len(t, events, 1, reason)
		assert.EqualValues(t, 1, events[0].Count, reason)
	}
	assert.Equal(t, 1, readMetric(t, follower, "rollout_guard_aborts_total"))
}
