//go:build packaging

package install

import (
	"encoding/json/v2"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rollout-guard/rollout-guard/e2e/harness/cluster"
	"github.com/rollout-guard/rollout-guard/e2e/harness/fixture"
	"github.com/rollout-guard/rollout-guard/e2e/harness/guard"
	"github.com/rollout-guard/rollout-guard/e2e/harness/image"
	"github.com/rollout-guard/rollout-guard/e2e/harness/scenario"
	"github.com/rollout-guard/rollout-guard/e2e/harness/tool"
)

const module = "github.com/rollout-guard/rollout-guard"

func TestPackagedBinaryReturnsVerdict(t *testing.T) {
	checkout, err := tool.ResolveCheckoutPath()
	require.NoError(t, err)
	shared := t.TempDir()
	commit := image.RunCommand(t, checkout, nil, "git", "rev-parse", "HEAD")
	commands := map[string][]string{
		"image":      buildImageCommand(t, shared),
		"go install": runGoInstall(t, checkout, "./cmd/rollout-guard"),
		"git URL": runGoInstall(t, t.TempDir(), module+"/cmd/rollout-guard@"+commit, "GOPRIVATE="+module, "GIT_ALLOW_PROTOCOL=file",
			"GIT_CONFIG_COUNT=1", "GIT_CONFIG_KEY_0=url.file://"+checkout+".insteadOf", "GIT_CONFIG_VALUE_0=https://"+module),
	}

	c := startCluster(t, cluster.Options{})
	app := scenario.Env{Cluster: c}.NewApp(t, "shop")
	app.DeployStable()
	app.ApplyRelease(fixture.OversizedCPU())
	app.AwaitUnschedulable()
	kubeconfig, err := os.ReadFile(c.Kubeconfig)
	require.NoError(t, err)
	require.NoError(t, os.WriteFile(filepath.Join(shared, "kubeconfig"), kubeconfig, 0o644)) //nolint:gosec // The image's user must read it.

	for name, command := range commands {
		t.Run(name, func(t *testing.T) {
			var verdict guard.Verdict
			out := image.RunCommand(t, t.TempDir(), nil, append(command, "check", fixture.Name, "-n=shop", "-o=json", "--hopeless-after=5m",
				"--doubtful-after=5m", "--kubeconfig="+filepath.Join(shared, "kubeconfig"))...)
			require.NoError(t, json.Unmarshal([]byte(out), &verdict, json.MatchCaseInsensitiveNames(true)))
			assert.Equal(t, "InsufficientResources", verdict.Cause)
		})
	}
}

func runGoInstall(t *testing.T, dir, target string, env ...string) []string {
	t.Helper()
	bin := t.TempDir()
	image.RunCommand(t, dir, append(env, "GOBIN="+bin), "go", "install", target)
	return []string{filepath.Join(bin, "rollout-guard")}
}

// buildImageCommand builds the image and returns the command that runs it with the directory shared mounted.
func buildImageCommand(t *testing.T, shared string) []string {
	t.Helper()
	store := image.Build(t)
	assert.Equal(t, "65532:65532", store.RunBuildah(t, "inspect", "--type=image", "--format={{.OCIv1.Config.User}}", image.Name))
	args := []string{"run", "--isolation=chroot", "--volume=" + shared + ":" + shared + ":ro", store.RunBuildah(t, "from", "--pull-never", image.Name), "--", "rollout-guard"}
	assert.Contains(t, store.RunBuildah(t, append(args, "version")...), image.Version)
	return slices.Concat(store, args)
}
