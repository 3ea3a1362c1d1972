package snapshot_test

import (
	"bytes"
	"compress/gzip"
	"encoding/json/v2"
	"io"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rollout-guard/rollout-guard/analysis"
	"github.com/rollout-guard/rollout-guard/analysis/config"
	"github.com/rollout-guard/rollout-guard/analysis/model"
	"github.com/rollout-guard/rollout-guard/guard/apis/report"
	"github.com/rollout-guard/rollout-guard/guard/snapshot"
	"github.com/rollout-guard/rollout-guard/guard/source/file"
)

func encodeReport(t *testing.T, snapshot []byte) []byte {
	t.Helper()
	r := report.StallReport{Spec: report.Stall{Snapshot: snapshot}}
	r.APIVersion, r.Kind = report.GroupVersion.String(), "StallReport"
	encoded, err := json.Marshal(r)
	require.NoError(t, err)
	return encoded
}

func TestExcerptRoundTripKeepsVerdict(t *testing.T) {
	paths, err := filepath.Glob(testdataDirectory + "/*.json")
	require.NoError(t, err)
	require.NotEmpty(t, paths)
	policy := config.DefaultPolicy()
	policy.HopelessAfter, policy.Mode = time.Second, config.Abort
	for _, path := range paths {
		var recorder snapshot.Recorder
		dump, err := file.Load([]string{path}, nil, "", recorder.Record)
		require.NoError(t, err)
		s := dump.Snapshots()[0]
		excerpt, err := recorder.EncodeExcerpt(s, policy, dump.Time)
		require.NoError(t, err)

		replayed, err := file.Load([]string{file.Stdin}, bytes.NewReader(encodeReport(t, excerpt)), "", nil)

		require.NoError(t, err, path)
		expected, actual := analysis.EvaluateOnce(s, policy, dump.Time), analysis.EvaluateOnce(replayed.Snapshots()[0], config.DefaultPolicy(), replayed.Time)
		assert.Equal(t, expected.Condition, actual.Condition, path)
		assert.Equal(t, expected.StallsAt, actual.StallsAt, path)
		assert.Equal(t, expected.Enforce, actual.Enforce, path)
	}
}

func TestExcerptAnonymizesOtherNamespaces(t *testing.T) {
	var recorder snapshot.Recorder
	dump, err := file.Load([]string{testdataDirectory + "/cpu-above-every-node.json"}, nil, "", recorder.Record)
	require.NoError(t, err)
	s := dump.Snapshots()[0]
	// The pod has no scheduler condition, and another workload reports the same dependency failure.
	s.Groups.WithRole(model.New).Pods[0].Pending.Refusal, s.Events = model.Condition{}, nil
	scheduler := model.Dependency{Kind: model.Scheduler, Name: "default-scheduler"}
	s.DependencyFailures = map[model.Dependency][]model.DependencyFailure{scheduler: {{Dependency: scheduler, Workload: model.Ref{Namespace: "secret-team", Name: "secret-app"}}}}

	excerpt, err := recorder.EncodeExcerpt(s, config.DefaultPolicy(), dump.Time.Add(time.Minute))

	require.NoError(t, err)
	decompressed, err := gzip.NewReader(bytes.NewReader(excerpt))
	require.NoError(t, err)
	text, err := io.ReadAll(decompressed)
	require.NoError(t, err)
	assert.Contains(t, string(text), `"complaints"`)
	assert.NotRegexp(t, "secret-team|secret-app", string(text))
}

func TestLoadRejectsInvalidReports(t *testing.T) {
	for expected, input := range map[string][]byte{
		"has no snapshot": encodeReport(t, nil), "is damaged": encodeReport(t, []byte("not gzip")), "one at a time": slices.Repeat(encodeReport(t, nil), 2),
	} {
		_, err := file.Load([]string{file.Stdin}, bytes.NewReader(input), "", nil)
		assert.ErrorContains(t, err, expected)
	}
}
