package main

import (
	"encoding/json/v2"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	clocktesting "k8s.io/utils/clock/testing"
	"sigs.k8s.io/yaml"

	"github.com/rollout-guard/rollout-guard/analysis"
	"github.com/rollout-guard/rollout-guard/analysis/config"
	"github.com/rollout-guard/rollout-guard/analysis/model"
	"github.com/rollout-guard/rollout-guard/guard/apis/report"
	"github.com/rollout-guard/rollout-guard/guard/source/file"
)

// Version 0.1.0 wrote the snapshots and verdicts in testdata/v1 on a real control plane. They must not be regenerated.
// In those of aborted updates, the GuardStalled condition is the only evidence.
func TestSnapshotsOfFirstVersionKeepTheirVerdict(t *testing.T) {
	snapshots, err := filepath.Glob("testdata/v1/*.yaml")
	require.NoError(t, err)
	require.NotEmpty(t, snapshots)
	for _, snapshot := range snapshots {
		var expected analysis.Verdict
		var now []analysis.Verdict
		stored, err := os.ReadFile(strings.TrimSuffix(snapshot, "yaml") + "verdict.json")
		require.NoError(t, err)
		require.NoError(t, json.Unmarshal(stored, &expected))
		status, stdout, _ := runCommand(t, "check -o json -f "+snapshot)
		require.Equal(t, exitStalled, status, snapshot)
		require.NoError(t, json.Unmarshal([]byte(stdout), &now))
		assert.Equal(t, stripWording(expected), stripWording(now[0]), snapshot)
	}
}

// stripWording drops the text of v, which may change, unless it comes from the stored condition.
func stripWording(v analysis.Verdict) analysis.Verdict {
	kept := analysis.Verdict{
		Ref: v.Ref, Revision: v.Revision, Hash: v.Hash, Status: v.Status, Abort: v.Abort, AbortWithheld: v.AbortWithheld,
		Cause: v.Cause, Outlook: v.Outlook, Since: v.Since, StallsAt: v.StallsAt, Pods: v.Pods,
	}
	if v.AbortWithheld == model.AlreadyAborted {
		kept.Message, _, _ = strings.Cut(v.Message, " To try again")
	}
	return kept
}

// The first version with StallReports wrote this one on a real control plane. It must not be regenerated.
func TestStoredReportDecodesStrictly(t *testing.T) {
	const path = "testdata/reports/crash-loop.json"
	stored, err := os.ReadFile(path)
	require.NoError(t, err)
	var r report.StallReport
	require.NoError(t, yaml.UnmarshalStrict(stored, &r))

	status, stdout, _ := runCommand(t, "explain web -f "+path)

	assert.Equal(t, exitStalled, status)
	assert.Contains(t, stdout, "CrashLoop")
	assert.Contains(t, stdout, "| FATAL: column price does not exist")
}

// The objects in this directory were stored by commit 70294dd on a real control plane. The *.verdict.json and
// history.* files are the output of that commit's binary. None of them may be regenerated.
const stored70294dd = "testdata/70294dd/"

func readFile(t *testing.T, path string) string {
	t.Helper()
	content, err := os.ReadFile(path)
	require.NoError(t, err)
	return string(content)
}

func TestObjectsStoredBy70294ddKeepTheirVerdict(t *testing.T) {
	for name, expectedStatus := range map[string]int{
		"snapshot.yaml": exitOK, "report.json": exitStalled, "planned-retry.json": exitStalled, "paused-deployment.json": exitStalled,
	} {
		status, stdout, stderr := runCommand(t, "check -o json --abort-deployments -f "+stored70294dd+name)

		assert.Equal(t, expectedStatus, status, name+stderr)
		assert.Equal(t, readFile(t, stored70294dd+strings.TrimSuffix(name, filepath.Ext(name))+".verdict.json"), stdout, name)
	}
}

func TestRetryPlannedBy70294ddIsDueAtItsTime(t *testing.T) {
	dump, err := file.Load([]string{stored70294dd + "planned-retry.json"}, nil, program, nil)
	require.NoError(t, err)
	s, retryAt := dump.Snapshots()[0], time.Date(2027, 1, 8, 13, 35, 26, 0, time.UTC)

	assert.False(t, analysis.EvaluateOnce(s, config.DefaultPolicy(), retryAt.Add(-time.Second)).Retry)
	assert.True(t, analysis.EvaluateOnce(s, config.DefaultPolicy(), retryAt).Retry)
}

var stored70294ddClock = clocktesting.NewFakePassiveClock(time.Date(2027, 1, 8, 13, 26, 0, 0, time.UTC))

func TestHistoryPrintsReportStoredBy70294dd(t *testing.T) {
	kubeconfig, _ := startCluster(t, stored70294ddClock, readFile(t, stored70294dd+"report.json"))
	for output, expectedFile := range map[string]string{"text": "history.txt", "json": "history.json"} {
		status, stdout, stderr := runCommand(t, "history web -n shop -o "+output+kubeconfig)

		require.Equal(t, exitOK, status, stderr)
		// The test server assigns its own resourceVersion.
		resourceVersion := regexp.MustCompile(`"resourceVersion": "\d+"`)
		assert.Equal(t, resourceVersion.ReplaceAllString(readFile(t, stored70294dd+expectedFile), ""), resourceVersion.ReplaceAllString(stdout, ""))
	}
}

func TestWaitFailsOnDeploymentPausedBy70294dd(t *testing.T) {
	useInstantClock(t)
	kubeconfig, _ := startCluster(t, stored70294ddClock, readFile(t, stored70294dd+"paused-deployment.json"))

	status, stdout, stderr := runCommand(t, "wait deployment/web -n store --timeout 1m"+kubeconfig)

	assert.Equal(t, exitStalled, status, stderr)
	assert.Contains(t, stdout, "aborted at 13:25:34 UTC by rollout-guard, for InsufficientResources")
}
