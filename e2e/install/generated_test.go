package install

import (
	"os/exec"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rollout-guard/rollout-guard/e2e/harness/tool"
)

// runTool runs program in the checkout and returns its combined output.
func runTool(t *testing.T, program tool.Tool, args ...string) string {
	t.Helper()
	binary, err := program.Build(t.Context())
	require.NoError(t, err)
	cmd := exec.CommandContext(t.Context(), binary, args...)
	cmd.Dir, err = tool.ResolveCheckoutPath()
	require.NoError(t, err)
	out, err := cmd.CombinedOutput()
	require.NoError(t, err, string(out))
	return string(out)
}

func TestGeneratedFilesAreCurrent(t *testing.T) {
	generator := tool.Tool{Module: "generators", Name: "controller-gen", Package: "sigs.k8s.io/controller-tools/cmd/controller-gen"}
	for file, kind := range map[string]string{"manifests/base/stallreports.yaml": "crd", "guard/apis/report/zz_generated.deepcopy.go": "object"} {
		assert.Equal(t, runTool(t, generator, kind, "paths=./guard/apis/report", "output:stdout"), readCheckoutFile(t, file), "run make generate")
	}
}
