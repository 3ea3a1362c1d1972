package main

import (
	"encoding/json/v2"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rollout-guard/rollout-guard/analysis/explain"
)

func writeInput(t *testing.T, content string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "input.yaml")
	require.NoError(t, os.WriteFile(path, []byte(content), 0o600))
	return path
}

func TestExplainFromFiles(t *testing.T) {
	status, stdout, _ := runCommand(t, "explain rollout/web -f "+tooLargeFile)
	assert.Equal(t, exitStalled, status)
	assert.Regexp(t, `drained-1 +taint pool=drained:NoSchedule\n +cordoned\n +too small for 64 CPUs \(at most 8\)\n`, stdout)
	assert.Contains(t, stdout, "not all the pods on those nodes were read")

	status, stdout, _ = runCommand(t, "explain web -f "+healthyFile)
	assert.Equal(t, exitOK, status)
	assert.Contains(t, stdout, "No new pod is waiting for a node.")
}

func TestExplainTreatsMultiNamespacePodsAsComplete(t *testing.T) {
	const pod = `{apiVersion: v1, kind: Pod, metadata: {namespace: other, name: %q}, spec: {nodeName: node-a, containers: [{resources: {requests: {cpu: 1}}}]}}`
	both := "explain web -f " + tooLargeFile + " -f " + writeInput(t, fmt.Sprintf(pod, "evil\x1b[2J"))

	var report explain.Report
	_, text, _ := runCommand(t, both+" -o json")
	require.NoError(t, json.Unmarshal([]byte(text), &report))
	_, text, _ = runCommand(t, both)

	assert.Empty(t, report.Placement.Unchecked)
	assert.Contains(t, text, "1 by other/evil")
	assert.NotContains(t, text, "\x1b")
}

func TestCommandsRejectInvalidArguments(t *testing.T) {
	for commandLine, expected := range map[string]string{
		"preflight":                          "give the manifests with -f",
		"preflight -f -":                     "the input has no workload",
		"preflight -f absent.yaml":           "absent.yaml: cannot be opened",
		"preflight -f " + writeInput(t, "["): "document 1: yaml: line 1",
		"preflight -f " + healthyFile:        "no cluster is configured",
		"wait web --timeout=-1s":             "must not be negative",
		"wait service/web":                   "names no workload",
		"explain web --at 2027-01-02":        "--at needs -f",
	} {
		status, stdout, stderr := runCommand(t, commandLine)
		assert.Equal(t, exitNoAnswer, status, commandLine)
		assert.Empty(t, stdout)
		assert.Contains(t, stderr, expected)
		assert.Equal(t, 1, strings.Count(stderr, "\n"))
	}
}
