package main

import (
	"bytes"
	"encoding/json/v2"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"sigs.k8s.io/yaml"

	"github.com/rollout-guard/rollout-guard/analysis"
)

const (
	tooLargeFile = "../../guard/source/file/testdata/cpu-above-every-node.json"
	healthyFile  = "../../guard/source/file/testdata/healthy-canary.json"
)

// runCommand runs the program with no ambient cluster configuration.
func runCommand(t *testing.T, commandLine string) (status int, stdout, stderr string) {
	t.Helper()
	t.Setenv("KUBECONFIG", filepath.Join(t.TempDir(), "none"))
	t.Setenv("KUBERNETES_SERVICE_HOST", "")
	t.Setenv("KUBERNETES_MASTER", "")
	var out, errs bytes.Buffer
	status = run(t.Context(), strings.Fields(program+" "+commandLine), strings.NewReader(""), &out, &errs)
	return status, out.String(), errs.String()
}

func TestCheckPrintsCauseAndRemedy(t *testing.T) {
	status, stdout, _ := runCommand(t, "check web -f "+tooLargeFile)
	assert.Equal(t, exitStalled, status)
	assert.Contains(t, stdout, "it requests 64 CPUs, the largest node it may use has 8")
	assert.Contains(t, stdout, "Lower the CPU request, or add a larger node")
	assert.NotContains(t, stdout, "\x1b", "no colour without a terminal")
}

func TestCheckAppliesTimeAndBudgetFlags(t *testing.T) {
	for flags, expected := range map[string]int{
		"--at 2027-01-02T07:01:34Z":      exitOK,
		"--at 2027-01-02T08:01:35+01:00": exitStalled,
		"--hopeless-after 5m":            exitOK,
		"--autoscaler present":           exitOK,
	} {
		status, _, stderr := runCommand(t, "check rollout/web -f "+tooLargeFile+" "+flags)
		assert.Equal(t, expected, status, flags+stderr)
	}
}

func TestCheckWithoutName(t *testing.T) {
	both := "check -f " + healthyFile + " -f " + tooLargeFile
	status, table, _ := runCommand(t, both)
	assert.Equal(t, exitStalled, status)
	assert.Regexp(t, `^NAMESPACE +NAME +STATUS.*\ncpu-above-every-node +rollout/web +stalled +0/1 .*\nhealthy-canary +rollout/web +ok +1/1 .*\n$`, table)

	var fromJSON, fromYAML []analysis.Verdict
	status, text, _ := runCommand(t, both+" -n healthy-canary -o json")
	assert.Equal(t, exitOK, status)
	require.NoError(t, json.Unmarshal([]byte(text), &fromJSON))
	_, text, _ = runCommand(t, both+" -n healthy-canary -o yaml")
	require.NoError(t, yaml.Unmarshal([]byte(text), &fromYAML))
	assert.Len(t, fromJSON, 1)
	assert.Equal(t, fromJSON, fromYAML)
}

func startFailingServer(t *testing.T, code int) (flag string, server *httptest.Server) {
	t.Helper()
	return startServer(t, func(w http.ResponseWriter, _ *http.Request) { http.Error(w, http.StatusText(code), code) })
}

func TestErrorsPrintOneLineWithRemedy(t *testing.T) {
	noCRD, _ := startFailingServer(t, http.StatusNotFound)
	forbidden, _ := startFailingServer(t, http.StatusForbidden)
	unauthorized, _ := startFailingServer(t, http.StatusUnauthorized)
	unreachable, server := startFailingServer(t, http.StatusOK)
	server.Close()
	for commandLine, expected := range map[string]string{
		"check web":                                           "no cluster is configured; pass --kubeconfig",
		"check web" + unreachable:                             "cannot reach the cluster",
		"serve" + unreachable:                                 "cannot reach the cluster",
		"check web" + noCRD:                                   "no Rollout CRD; install Argo Rollouts",
		"check web" + forbidden:                               "grant get, list and watch on rollouts",
		"check web" + unauthorized:                            "log in again",
		"check web --context typo" + noCRD:                    "check --kubeconfig and --context",
		"check service/web":                                   "KIND/NAME",
		"check web -A":                                        "not both",
		"check web -o xml":                                    "use one of text, wide, json, yaml",
		"check web --bogus":                                   "see rollout-guard check --help",
		"check web --at 2027-01-02T07:00:00Z":                 "--at needs -f",
		"check web -f - --at noon":                            "RFC 3339",
		"check web -f missing.yaml":                           "missing.yaml: cannot be opened",
		"check api -f " + healthyFile:                         `no Rollout "api"`,
		"check -f -":                                          "has no workload",
		"serve --hopeless-after 0s":                           "at least 1s",
		"serve --listen :8080":                                "use --cluster-listen",
		"serve --tls-cert-file tls.crt":                       "give both",
		"serve --namespace Shop":                              "not a namespace's name",
		"check web -f " + healthyFile + " -f " + tooLargeFile: "choose one with --namespace",
	} {
		status, stdout, stderr := runCommand(t, commandLine)
		assert.Equal(t, exitNoAnswer, status, commandLine)
		assert.Empty(t, stdout, commandLine)
		assert.Contains(t, stderr, expected, commandLine)
		assert.Equal(t, 1, strings.Count(stderr, "\n"), stderr)
	}
}

func TestOutOfClusterLeaseNameDependsOnScope(t *testing.T) {
	t.Setenv("KUBERNETES_SERVICE_HOST", "")
	lease := func(guardNamespace string, namespaces ...string) string {
		var f serveFlags
		f.scope.GuardNamespace, f.scope.Namespaces = guardNamespace, namespaces
		return f.leaseName().Name
	}
	assert.Equal(t, lease("default", "a", "b"), lease("default", "b", "a"))
	assert.NotEqual(t, lease("default", "a"), lease("default", "b"))
	assert.Equal(t, program, lease("guards", "a"), "the name that the shipped RBAC grants")
	t.Setenv("KUBERNETES_SERVICE_HOST", "127.0.0.1")
	assert.Equal(t, program, lease("default", "default"), "and in a pod, in whichever namespace")
}

func TestDirectoriesAndGlobs(t *testing.T) {
	dir := t.TempDir()
	require.NoError(t, os.Mkdir(filepath.Join(dir, "deeper"), 0o700))
	for name, source := range map[string]string{"a.json": healthyFile, "deeper/b.JSON": tooLargeFile, "notes.txt": "root.go"} {
		content, err := os.ReadFile(source)
		require.NoError(t, err)
		require.NoError(t, os.WriteFile(filepath.Join(dir, name), content, 0o600))
	}
	for args, expected := range map[string]int{
		"-f " + dir: exitOK, "-R -f " + dir: exitStalled, "-f " + t.TempDir(): exitNoAnswer,
		"-f " + healthyFile + " " + tooLargeFile:                             exitStalled,
		"web -n cpu-above-every-node -f " + healthyFile + " " + tooLargeFile: exitStalled,
	} {
		status, _, stderr := runCommand(t, "check "+args)
		assert.Equal(t, expected, status, "%s: %s", args, stderr)
	}
}
