package install

import (
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/yaml"

	"github.com/rollout-guard/rollout-guard/e2e/harness/image"
	"github.com/rollout-guard/rollout-guard/e2e/harness/tool"
)

func TestReleaseWorkflowPassesLint(t *testing.T) {
	actionlint := tool.Tool{Module: "actionlint", Name: "actionlint", Package: "github.com/rhysd/actionlint/cmd/actionlint"}
	assert.Empty(t, runTool(t, actionlint, ".github/workflows/release.yaml"))
}

func TestKrewManifest(t *testing.T) {
	checkout, err := tool.ResolveCheckoutPath()
	require.NoError(t, err)
	dist := t.TempDir()
	for _, platform := range []string{"linux_arm64", "windows_amd64"} {
		require.NoError(t, os.WriteFile(filepath.Join(dist, "rollout-guard_1.2.3_"+platform+".tar.gz"), []byte(platform), 0o600))
	}
	type platform struct {
		Selector         metav1.LabelSelector
		URI, SHA256, Bin string
	}
	var plugin struct {
		Spec struct{ Platforms []platform }
	}

	require.NoError(t, yaml.Unmarshal([]byte(image.RunCommand(t, checkout, nil, ".github/krew.sh", "v1.2.3", "https://example.com/releases/v1.2.3", dist)), &plugin))

	require.Len(t, plugin.Spec.Platforms, 2)
	assert.Equal(t, "rollout-guard", plugin.Spec.Platforms[0].Bin)
	assert.Equal(t, platform{
		metav1.LabelSelector{MatchLabels: map[string]string{"os": "windows", "arch": "amd64"}},
		"https://example.com/releases/v1.2.3/rollout-guard_1.2.3_windows_amd64.tar.gz", fmt.Sprintf("%x", sha256.Sum256([]byte("windows_amd64"))), "rollout-guard.exe",
	}, plugin.Spec.Platforms[1])
}
