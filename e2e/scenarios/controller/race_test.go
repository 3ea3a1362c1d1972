package controller

import (
	"fmt"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/rollout-guard/rollout-guard/e2e/harness/fixture"
	"github.com/rollout-guard/rollout-guard/e2e/harness/guard"
	"github.com/rollout-guard/rollout-guard/e2e/harness/scenario"
	"github.com/rollout-guard/rollout-guard/e2e/harness/suite"
)

func TestGoodRevisionPushedDuringAbortIsNotAborted(t *testing.T) {
	t.Parallel()
	const appCount, roundCount = 10, 10
	args := []string{"--default-mode=abort", "--hopeless-after=2s"}
	namespaces := make([]string, appCount)
	for i := range namespaces {
		namespaces[i] = suite.NewNamespaceName(t)
		require.NoError(t, s.Cluster.Apply(t.Context(), "", fixture.Namespace(namespaces[i], nil)))
		args = append(args, "--namespace="+namespaces[i])
	}
	env := scenario.Env{Cluster: s.Cluster, Guard: s.StartGuard(t, guard.Options{Args: args})}

	for seed, namespace := range namespaces {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			t.Parallel()
			random := rand.New(rand.NewPCG(uint64(seed), 0))
			app := env.NewApp(t, namespace, fixture.NoAnalysis(), fixture.Replicas(1), fixture.PauseAt(50))
			app.DeployStable()

			for range roundCount {
				app.ApplyRelease(fixture.OversizedCPU())
				stallsAt := app.AwaitVerdict("a countdown", func(v guard.Verdict) bool { return v.Cause == "InsufficientResources" }).StallsAt
				// The push lands between 50 ms before the guard's live read and just after its patch.
				time.Sleep(time.Until(stallsAt) + time.Duration(random.IntN(250)-50)*time.Millisecond)
				app.ApplyRelease()
				app.AwaitPausedWithoutAbort()
				app.AwaitStatus(guard.OK)
				app.AssertNotAborted(0)
			}
			t.Logf("the abort came first in %d of %d rounds", len(app.ListEvents("GuardAborted")), roundCount)

			// Control: without a push the same release is aborted, so each round had an abort to race.
			app.ApplyRelease(fixture.OversizedCPU())
			app.AwaitAborted()
		})
	}
}
