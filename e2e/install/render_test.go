// Package install tests the manifests and the packaging of the binary.
package install

import (
	"os"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/rollout-guard/rollout-guard/e2e/harness/manifests"
	"github.com/rollout-guard/rollout-guard/e2e/harness/tool"
)

func renderKustomize(t *testing.T, namespace string, components ...string) manifests.Objects {
	t.Helper()
	objects, err := manifests.RenderBase(namespace, components...)
	require.NoError(t, err)
	return objects
}

func renderChart(t *testing.T, namespace string, values ...string) manifests.Objects {
	t.Helper()
	objects, err := manifests.RenderChart(t.Context(), namespace, values...)
	require.NoError(t, err)
	return objects
}

func convertAll[T any](t *testing.T, objects manifests.Objects, kinds ...string) []T {
	t.Helper()
	typed, err := manifests.ConvertObjects[T](objects.FilterByKind(kinds...))
	require.NoError(t, err)
	require.NotEmpty(t, typed, kinds)
	return typed
}

func convertSingle[T any](t *testing.T, objects manifests.Objects, kinds ...string) T {
	t.Helper()
	typed := convertAll[T](t, objects, kinds...)
	require.Len(t, typed, 1, kinds)
	return typed[0]
}

func readCheckoutFile(t *testing.T, name string) string {
	t.Helper()
	path, err := tool.ResolveCheckoutPath(name)
	require.NoError(t, err)
	content, err := os.ReadFile(path)
	require.NoError(t, err)
	return string(content)
}
