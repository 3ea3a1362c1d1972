// Package controller has the scenarios that need dedicated guard processes: replicas,
// restarts, flags, the suspend switch, and request counts.
package controller

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/rollout-guard/rollout-guard/e2e/harness/cluster"
	"github.com/rollout-guard/rollout-guard/e2e/harness/guard"
	"github.com/rollout-guard/rollout-guard/e2e/harness/scenario"
	"github.com/rollout-guard/rollout-guard/e2e/harness/suite"
)

var s suite.Suite

func TestMain(m *testing.M) { s.Main(m, cluster.Options{}, nil) }

// startReplica starts a guard that watches one namespace and has its Lease there.
func startReplica(t *testing.T, namespace string, args ...string) *guard.Guard {
	return s.StartGuard(t, guard.Options{Namespace: namespace, Args: append(args, "--namespace="+namespace)})
}

// deployWithGuard returns an App with a stable release and a dedicated guard.
func deployWithGuard(t *testing.T, args ...string) *scenario.App {
	namespace := suite.NewNamespaceName(t)
	app := scenario.Env{Cluster: s.Cluster, Guard: startReplica(t, namespace, args...)}.NewApp(t, namespace)
	app.DeployStable()
	return app
}

func readMetric(t *testing.T, g *guard.Guard, name string, labels ...string) int {
	value, err := g.SumMetric(t.Context(), name, labels...)
	require.NoError(t, err)
	return int(value)
}
