//go:build kubelet

// Package kubelet tests releases on a real kubelet, with the guard's default budgets.
package kubelet

import (
	"context"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/rollout-guard/rollout-guard/e2e/harness/cluster"
	"github.com/rollout-guard/rollout-guard/e2e/harness/fixture"
	"github.com/rollout-guard/rollout-guard/e2e/harness/guard"
	"github.com/rollout-guard/rollout-guard/e2e/harness/realnode"
	"github.com/rollout-guard/rollout-guard/e2e/harness/scenario"
	"github.com/rollout-guard/rollout-guard/e2e/harness/suite"
)

var (
	s             suite.Suite
	startNodeOnce = sync.OnceValues(func() (*realnode.Node, error) { return realnode.Start(context.Background(), s.Cluster) })
)

func TestMain(m *testing.M) { s.Main(m, cluster.Options{}, &guard.Options{}) }

// newApp returns an App on the real node, and the registry that it pulls from.
func newApp(t *testing.T, options ...fixture.Option) (*scenario.App, *realnode.Registry) {
	t.Helper()
	n, err := startNodeOnce()
	require.NoError(t, err)
	app := n.NewApp(t, s.Env, suite.NewNamespaceName(t), options...)
	app.Timeout = 5 * time.Minute
	return app, n.Registry
}

// newStableApp calls newApp with one replica, and deploys a stable release.
func newStableApp(t *testing.T, options ...fixture.Option) (*scenario.App, *realnode.Registry) {
	t.Helper()
	app, registry := newApp(t, fixture.Replicas(1), fixture.CombineOptions(options...))
	app.DeployStable()
	return app, registry
}
