package twin

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/rollout-guard/rollout-guard/e2e/harness/fixture"
)

func repeatCount(pods int32, seconds int) []int32 { return slices.Repeat([]int32{pods}, seconds) }

func TestErrReportsEachInvariantViolation(t *testing.T) {
	succeeded, neverReady := history{ReadyAt: 100, Serving: repeatCount(4, 120)}, history{Serving: repeatCount(4, 700)}
	aborted := history{AbortedAt: 60, Serving: repeatCount(4, 200)}
	for _, c := range []struct {
		expectedError                string
		waitReason                   waitReason
		unguarded, guarded, retrying history
	}{
		{"", noReason, succeeded, aborted, history{AbortedAt: 60, RetriedAt: 540, ReadyAt: 550, Serving: repeatCount(4, 570)}},
		{"", reasonTemplateDiff, neverReady, aborted, aborted},
		{"although the cluster showed a reason to wait", reasonTemplateDiff, succeeded, aborted, succeeded},
		{"despite the retry", noReason, succeeded, aborted, aborted},
		{"harmed", noReason, neverReady, history{AbortedAt: 60, Serving: append(repeatCount(4, 61), repeatCount(3, 100)...)}, aborted},
		{"harmed", noReason, neverReady, history{CrashLoopAt: 20, PromotedAt: 70, Serving: repeatCount(4, 700)}, aborted},
	} {
		tr := &trial{Workload: workloadConfig{Kind: fixture.KindRollout}, waitReason: c.waitReason}
		tr.Unguarded, tr.Guarded, tr.Retrying = &release{history: c.unguarded}, &release{history: c.guarded, trial: tr}, &release{history: c.retrying, trial: tr}
		if err := (&Results{Deadline: Full.Deadline, Trials: []*trial{tr}}).Err(); c.expectedError == "" {
			assert.NoError(t, err)
		} else {
			assert.ErrorContains(t, err, c.expectedError)
		}
	}
}
