package detection

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rollout-guard/rollout-guard/e2e/bench/measure"
)

func TestResultsRoundTrip(t *testing.T) {
	spans := []span{newSpan(2, 60)}
	expected := &Results{Deadline: seconds(600), CPUUtilization: []float64{0.5}, Trials: []*trial{{
		Namespace: "trial-0", Class: hopeless, Arm: byGuard, Stall: measure.LogRecord{Cause: "ImagePull"},
		ResolvesAfter: seconds(30), ScanDelay: seconds(3),
		Aborted: seconds(60), Idle: spans, Overdue: spans, StableMissing: spans, Ended: seconds(61),
	}}}
	dir := t.TempDir()
	require.NoError(t, measure.SaveResults(filepath.Join(dir, resultsFile), expected))

	actual, err := LoadResults(dir)

	require.NoError(t, err)
	assert.Equal(t, expected, actual)
}

// The compiler does not check the field names in the chart's template.
func TestWriteChartRendersMediansAndCounts(t *testing.T) {
	results := &Results{Deadline: seconds(600), Trials: []*trial{
		{Arm: byMetric, Class: hopeless, Aborted: seconds(15)},
		{Arm: byMetric, Class: doubtful, Aborted: seconds(70)},
		{Arm: byDeadline, Class: hopeless, Aborted: seconds(601)},
		{Arm: byDeadline, Class: transient, Overdue: []span{newSpan(15, 40)}},
	}}
	var svg strings.Builder

	require.NoError(t, results.WriteChart(&svg))

	assert.Contains(t, svg.String(), "hopeless faults in 15 s and doubtful ones in 70 s, with 0 false aborts in 1 good releases")
	assert.Contains(t, svg.String(), "A 15 s timer makes 1 false aborts")
}
