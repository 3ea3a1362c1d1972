package karpenter

import (
	"strings"
	"testing"
	"time"

	rolloutsv1 "github.com/argoproj/argo-rollouts/pkg/apis/rollouts/v1alpha1"
	"github.com/stretchr/testify/assert"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/rollout-guard/rollout-guard/e2e/harness/fixture"
	"github.com/rollout-guard/rollout-guard/e2e/harness/guard"
)

// Karpenter's FailedScheduling message covers every NodePool in the cluster, so the tests
// that depend on it run serially, before the parallel tests.

func TestNoNodePoolFits(t *testing.T) {
	app := s.NewDeployedApp(t)
	addBackdatedNodePool(t, app, fixture.NodePool{})

	app.ApplyRelease(fixture.CPU("1000"))

	verdict := app.AwaitMetricAbort()
	assert.Equal(t, "InsufficientResources", verdict.Cause)
	assert.Equal(t, guard.Hopeless, verdict.Outlook)
	assert.Contains(t, app.AwaitAbortVerdict().Message, "Karpenter")
}

func TestNodePoolAtLimit(t *testing.T) {
	app := s.NewDeployedApp(t)
	addBackdatedNodePool(t, app, fixture.NodePool{CPULimit: "0"})

	app.ApplyRelease(fixture.OversizedCPU())

	verdict := app.AwaitMetricAbort()
	assert.Equal(t, guard.Doubtful, verdict.Outlook)
	assert.Contains(t, app.AwaitAbortVerdict().Message, "limit")
}

func TestNodePoolCreatedAfterRelease(t *testing.T) {
	app := s.NewDeployedApp(t)
	addBackdatedNodePool(t, app, fixture.NodePool{})
	newPool := fixture.NodePool{Name: app.Namespace + "-new", RegistrationDelay: registrationDelay}

	app.ApplyRelease(fixture.OnPool(newPool.Name), fixture.Budgets(15*time.Second, 15*time.Second))
	app.AwaitWaiting(guard.Hopeless)
	app.ApplyYAML(newPool.Manifest())
	app.AwaitWaiting(guard.Hopeful)

	t.Parallel()
	app.AwaitPausedWithoutAbort()
}

func TestNodeRegistrationExceedsBudgets(t *testing.T) {
	app := s.NewDeployedApp(t)
	addBackdatedNodePool(t, app, fixture.NodePool{RegistrationDelay: registrationDelay})

	app.ApplyRelease(fixture.OversizedCPU())

	app.AwaitVerdict("a message that names the NodeClaim", func(v guard.Verdict) bool {
		return v.Outlook == guard.Hopeful && strings.Contains(v.Message, "nodeclaim/")
	})
	// Run serially until here, because TestBurstOfThirtyPods exhausts Karpenter's Event rate limit.
	t.Parallel()
	app.AwaitPausedWithoutAbort()
}

// Karpenter rate-limits its events, so most of these pods never get one.
func TestBurstOfThirtyPods(t *testing.T) {
	t.Parallel()
	app := s.NewDeployedApp(t, fixture.Replicas(40))
	addBackdatedNodePool(t, app, fixture.NodePool{RegistrationDelay: registrationDelay})

	app.ApplyRelease(fixture.CPU("12"), fixture.PauseAt(75), func(r *rolloutsv1.Rollout) {
		r.Spec.Strategy.Canary.MaxSurge = new(intstr.FromString("100%"))
	})

	app.AwaitVerdict("a finding with 30 pods", func(v guard.Verdict) bool { return len(v.Findings) == 1 && v.Findings[0].Pods == 30 })
	app.AwaitPausedWithoutAbort()
}
