package snapshot_test

import (
	"bytes"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/rollout-guard/rollout-guard/analysis"
	"github.com/rollout-guard/rollout-guard/analysis/config"
	"github.com/rollout-guard/rollout-guard/analysis/model"
	"github.com/rollout-guard/rollout-guard/guard/source/file"
)

const testdataDirectory = "../source/file/testdata"

func readTestdata(t testing.TB, name string) []byte {
	t.Helper()
	content, err := os.ReadFile(filepath.Join(testdataDirectory, name))
	require.NoError(t, err)
	return content
}

func loadSnapshot(t *testing.T, content []byte, visit func(runtime.Object)) (*model.Snapshot, time.Time) {
	t.Helper()
	dump, err := file.Load([]string{file.Stdin}, bytes.NewReader(content), "rollout-guard", visit)
	require.NoError(t, err)
	snapshots := model.Filter(dump.Snapshots(), func(s *model.Snapshot) bool { return s.Workload.Kind != "Pod" })
	require.Len(t, snapshots, 1)
	return snapshots[0], dump.Time
}

func evaluateFile(t *testing.T, content []byte) analysis.Verdict {
	t.Helper()
	s, now := loadSnapshot(t, content, nil)
	return analysis.EvaluateOnce(s, config.DefaultPolicy(), now)
}
