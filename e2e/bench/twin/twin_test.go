package twin

import (
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rollout-guard/rollout-guard/e2e/bench/measure"
)

func TestResultsRoundTrip(t *testing.T) {
	expected := Quick.generateTrial(0)
	expected.Guarded.history = history{AbortedAt: 60, Serving: []int32{4, 3}, Cause: "ImagePull"}
	path := filepath.Join(t.TempDir(), "twin.json")
	require.NoError(t, measure.SaveResults(path, &Results{Deadline: Quick.Deadline, Trials: []*trial{expected}}))

	var actual Results
	require.NoError(t, measure.LoadResults(path, &actual))

	assert.Equal(t, Quick.Deadline, actual.Deadline)
	require.Len(t, actual.Trials, 1)
	assert.Equal(t, expected.Fault, actual.Trials[0].Fault)
	assert.Equal(t, expected.Guarded.history, actual.Trials[0].Guarded.history)
}
