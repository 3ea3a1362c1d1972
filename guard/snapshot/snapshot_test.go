package snapshot_test

import (
	"bytes"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"sigs.k8s.io/yaml"

	"github.com/rollout-guard/rollout-guard/analysis/config"
	"github.com/rollout-guard/rollout-guard/analysis/diagnose"
	"github.com/rollout-guard/rollout-guard/guard/snapshot"
)

func writeSnapshot(t *testing.T, content []byte) []byte {
	t.Helper()
	recorder := snapshot.Recorder{GuardNamespace: "rollout-guard"}
	s, now := loadSnapshot(t, content, recorder.Record)
	var out bytes.Buffer
	require.NoError(t, recorder.WriteFile(&out, s, config.DefaultPolicy(), now))
	return out.Bytes()
}

func TestSnapshotRoundTripKeepsVerdict(t *testing.T) {
	paths, err := filepath.Glob(testdataDirectory + "/*.json")
	require.NoError(t, err)
	require.NotEmpty(t, paths)
	for _, path := range paths {
		content := readTestdata(t, filepath.Base(path))
		assert.Equal(t, evaluateFile(t, content), evaluateFile(t, writeSnapshot(t, content)), path)
	}
}

func TestSerializingObjectsKeepsSnapshot(t *testing.T) {
	paths, err := filepath.Glob(testdataDirectory + "/*.json")
	require.NoError(t, err)
	require.NotEmpty(t, paths)
	for _, path := range paths {
		content, recorder := readTestdata(t, filepath.Base(path)), snapshot.Recorder{GuardNamespace: "rollout-guard"}
		s, now := loadSnapshot(t, content, recorder.Record)
		recorder.SerializeObjects(s)
		var out bytes.Buffer
		require.NoError(t, recorder.WriteFile(&out, s, config.DefaultPolicy(), now))
		assert.Equal(t, string(writeSnapshot(t, content)), out.String(), path)
	}
}

func TestSnapshotOmitsSecrets(t *testing.T) {
	content := string(readTestdata(t, "crash-loop.json"))
	for old, injected := range map[string]string{
		`"command":[`:      `"env":[{"name":"KEY","value":"hunter2"}],"args":["hunter2"],"readinessProbe":{"httpGet":{"path":"/?hunter2","httpHeaders":[{"name":"Key","value":"hunter2"}]}},"command":["hunter2",`,
		`"annotations":{`:  `"annotations":{"kubectl.kubernetes.io/last-applied-configuration":"hunter2",`,
		`"terminated":{`:   `"terminated":{"message":"connecting with hunter2",`,
		`"steps":[`:        `"analysis":{"args":[{"name":"key","value":"hunter2"}]},"steps":[{"analysis":{"args":[{"name":"key","value":"hunter2"}]}},`,
		`Back-off restart`: `https://example.com/?key=hunter2 Back-off restart`,
	} {
		require.Contains(t, content, old)
		content = strings.ReplaceAll(content, old, injected)
	}
	content += `{"apiVersion":"v1","kind":"Secret","metadata":{"name":"hunter2","namespace":"crash-loop"}}
		{"apiVersion":"v1","kind":"ConfigMap","metadata":{"name":"hunter2","namespace":"crash-loop"}}
		{"apiVersion":"v1","kind":"Pod","metadata":{"name":"hunter2","namespace":"crash-loop","uid":"other"}}
		{"apiVersion":"v1","kind":"Event","metadata":{"name":"e"},"reason":"Failed","message":"hunter2","involvedObject":{"uid":"other"}}`
	assert.NotContains(t, string(writeSnapshot(t, []byte(content))), "hunter2")
}

// snapshot-v1.yaml is a compatibility fixture, and must not be regenerated.
func TestReadFirstSnapshotFormat(t *testing.T) {
	v := evaluateFile(t, readTestdata(t, "snapshot-v1.yaml"))
	assert.True(t, v.Abort)
	assert.Equal(t, diagnose.QuotaExceeded, v.Cause)
	assert.Equal(t, time.Date(2027, 1, 2, 7, 1, 38, 0, time.UTC), v.Since)
}

func TestMarshalYAMLEncodesControlCharacters(t *testing.T) {
	encoded, err := snapshot.MarshalYAML("a\x7f\u0085\u009b\ufffe\x1b\xff")
	require.NoError(t, err)
	var decoded string
	require.NoError(t, yaml.Unmarshal(encoded, &decoded))
	assert.Equal(t, "a\x7f\u0085\u009b\ufffe\x1b\ufffd", decoded)
}
