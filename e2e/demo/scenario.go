package main

import (
	"fmt"
	"strings"

	rolloutsv1 "github.com/argoproj/argo-rollouts/pkg/apis/rollouts/v1alpha1"

	"github.com/rollout-guard/rollout-guard/e2e/harness/fixture"
	"github.com/rollout-guard/rollout-guard/e2e/harness/guard"
	"github.com/rollout-guard/rollout-guard/e2e/harness/scenario"
)

const namespace = "shop"

// runScenario applies a good release, and then an unschedulable one.
func runScenario(t scenario.T, env scenario.Env) {
	app := env.NewApp(t, namespace)
	app.AddNode()
	app.DeployStable()
	fmt.Println("  The Rollout shop/web runs 4 pods on 2 nodes of 8 CPUs.")

	printHeading("Shipping a good release")
	log := newTimeline()
	app.ApplyRelease()
	app.AwaitPausedWithoutAbort()
	good := app.AwaitVerdict("a ready canary", func(v guard.Verdict) bool { return v.Revision == 2 && v.Pods.Ready > 0 })
	log.printLine("%s: %d of %d new pods ready", good.Status, good.Pods.Ready, good.Pods.Desired)
	app.Promote()
	app.AwaitHealthy()
	log.printLine("promoted")

	printHeading("Shipping a release that asks for 64 CPUs instead of 64m")
	log = newTimeline()
	app.ApplyRelease(fixture.OversizedCPU())
	waiting := app.AwaitStatus(guard.Waiting)
	log.printLine("%s (%s): %s", waiting.Status, waiting.Outlook, waiting.Message)
	log.printLine("stable is down to %s", formatStablePods(app))
	stalled := app.AwaitVerdict("the stall", func(v guard.Verdict) bool {
		log.printCountdown(v.StallsAt)
		return v.Status == guard.Stalled
	})
	log.printLine("%s: %s", stalled.Status, stalled.Cause)
	for _, finding := range waiting.Findings {
		log.printLine("remedy: %s", finding.Remedy)
	}

	app.AwaitAborted()
	log.printLine("Argo Rollouts has asked the guard, and aborted")
	app.AwaitStableReady()
	log.printLine("stable is back to %s", formatStablePods(app))

	printHeading("What the Rollout says")
	aborted := app.AwaitRollout("the cause in the abort's message", func(r *rolloutsv1.Rollout) bool {
		return strings.Contains(r.Status.Message, stalled.Cause)
	})
	fmt.Printf("  %s\n", aborted.Status.Message)
	fmt.Println("\nAlone, Argo Rollouts would turn Degraded after 600 s, and by default never abort.")
}

func formatStablePods(app *scenario.App) string {
	rollout := app.GetRollout()
	return fmt.Sprintf("%d of %d pods", app.CountReadyPods(rollout.Status.StableRS), *rollout.Spec.Replicas)
}
