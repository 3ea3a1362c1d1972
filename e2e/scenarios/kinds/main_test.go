// Package kinds tests StatefulSets, DaemonSets, Jobs, bare Pods, and the pods of experiment and analysis steps.
package kinds

import (
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/rollout-guard/rollout-guard/e2e/harness/cluster"
	"github.com/rollout-guard/rollout-guard/e2e/harness/fixture"
	"github.com/rollout-guard/rollout-guard/e2e/harness/guard"
	"github.com/rollout-guard/rollout-guard/e2e/harness/scenario"
	"github.com/rollout-guard/rollout-guard/e2e/harness/suite"
)

var s suite.Suite

func TestMain(m *testing.M) { s.Main(m, cluster.Options{}, &guard.Options{}) }

// newStableApp returns an App of that kind with three available pods on three nodes.
func newStableApp(t *testing.T, kind fixture.Kind, options ...fixture.Option) *scenario.App {
	t.Helper()
	app := s.NewTestApp(t, fixture.Replicas(3), fixture.CombineOptions(options...))
	app.Kind = kind
	app.AddNode()
	app.AddNode()
	app.DeployStable()
	return app
}

var shortBudgets = fixture.Budgets(3*time.Second, 6*time.Second)

// writeManifest writes objects to a temporary file and returns its path.
func writeManifest(t *testing.T, objects ...runtime.Object) string {
	t.Helper()
	var content []byte
	for _, object := range objects {
		document, err := cluster.Encode(object)
		require.NoError(t, err)
		content = append(content, document...)
	}
	path := filepath.Join(t.TempDir(), "release.json")
	require.NoError(t, os.WriteFile(path, content, 0o600))
	return path
}
