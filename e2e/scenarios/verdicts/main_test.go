// Package verdicts tests releases against one shared guard, on a cluster without an autoscaler.
package verdicts

import (
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/rollout-guard/rollout-guard/e2e/harness/cluster"
	"github.com/rollout-guard/rollout-guard/e2e/harness/fixture"
	"github.com/rollout-guard/rollout-guard/e2e/harness/guard"
	"github.com/rollout-guard/rollout-guard/e2e/harness/kubelet"
	"github.com/rollout-guard/rollout-guard/e2e/harness/scenario"
	"github.com/rollout-guard/rollout-guard/e2e/harness/suite"
)

const (
	// observationPeriod is how long a test checks that no abort occurs. It exceeds both
	// budgets plus the web metric's interval.
	observationPeriod = 15 * time.Second
	// longBudget exceeds the duration of every test.
	longBudget = 9 * time.Minute
)

var s suite.Suite

var budgetFlags = []string{"--hopeless-after=3s", "--doubtful-after=6s"}

func TestMain(m *testing.M) { s.Main(m, cluster.Options{}, &guard.Options{Args: budgetFlags}) }

// removeFromPool relabels node so that the App's pods no longer select it. Unlike a deleted node, it is not expected to be replaced.
func removeFromPool(app *scenario.App, node *corev1.Node) {
	node.Labels[fixture.PoolLabel] += "-removed"
	app.Apply(node)
}

// simulateFault returns a kubelet fault whose initial back-off is 1 s instead of 10 s.
func simulateFault(kind kubelet.Kind) fixture.Option {
	return fixture.KubeletFault(kubelet.Fault{Kind: kind, Backoff: time.Second})
}

// denyPodCreation enforces the restricted Pod Security level, which the App's pods violate.
func denyPodCreation(app *scenario.App) { app.EnforcePodSecurity("restricted") }

// releaseWithLongBudget applies an unschedulable release and returns its waiting verdict.
// It does not stall until expireBudget is called.
func releaseWithLongBudget(app *scenario.App) (verdict guard.Verdict, expireBudget func()) {
	app.ApplyRelease(fixture.OversizedCPU(), fixture.Budgets(longBudget, longBudget))
	return app.AwaitWaiting(guard.Hopeless), func() { app.AnnotateRollout("rollout-guard/hopeless-after", "1s") }
}
