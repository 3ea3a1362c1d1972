// Package health tests manifests/argocd with Argo CD's own libraries. It is in
// this module because they compile only with Argo CD's replace lines.
package health

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/argoproj/argo-cd/v2/util/lua"
	"github.com/argoproj/argo-cd/v2/util/settings"
	"github.com/argoproj/gitops-engine/pkg/health"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/client-go/kubernetes/fake"
	"sigs.k8s.io/yaml"
)

func readShippedConfigMap(t *testing.T, name string) *corev1.ConfigMap {
	t.Helper()
	content, err := os.ReadFile(filepath.Join("../../../../manifests/argocd", name+".yaml"))
	require.NoError(t, err)
	var configMap corev1.ConfigMap
	require.NoError(t, yaml.UnmarshalStrict(content, &configMap))
	return &configMap
}

// loadShippedChecks loads argocd-cm with Argo CD's settings manager, so a misspelt key fails the test.
func loadShippedChecks(t *testing.T) lua.ResourceHealthOverrides {
	t.Helper()
	configMap := readShippedConfigMap(t, "argocd-cm")
	configMap.Namespace = "argocd"
	overrides, err := settings.NewSettingsManager(t.Context(), fake.NewSimpleClientset(configMap), "argocd").GetResourceOverrides()
	require.NoError(t, err)
	for _, kind := range []string{"argoproj.io/Rollout", "apps/Deployment", "apps/StatefulSet", "apps/DaemonSet"} {
		require.NotEmpty(t, overrides[kind].HealthLua, kind)
		require.False(t, overrides[kind].UseOpenLibs, kind)
	}
	return overrides
}

// builtIn has no overrides, which selects Argo CD's own checks.
var builtIn = lua.ResourceHealthOverrides{}

func evaluateHealth(t *testing.T, checks lua.ResourceHealthOverrides, object *unstructured.Unstructured) health.HealthStatus {
	t.Helper()
	status, err := health.GetResourceHealth(object, checks)
	require.NoError(t, err)
	require.NotNil(t, status)
	return *status
}

func parseManifest(t *testing.T, manifest string) *unstructured.Unstructured {
	t.Helper()
	var object unstructured.Unstructured
	require.NoError(t, yaml.Unmarshal([]byte(manifest), &object))
	return &object
}

func findModuleDir(t *testing.T, module string) string {
	t.Helper()
	out, err := exec.CommandContext(t.Context(), "go", "list", "-m", "-f", "{{.Dir}}", module).Output()
	require.NoError(t, err)
	return strings.TrimSpace(string(out))
}
