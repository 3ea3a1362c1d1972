// Command demo runs the guard with its default settings on a local cluster, and applies one good and
// one bad release.
package main

import (
	"context"
	"flag"
	"fmt"
	"os"
	"os/signal"
	"syscall"

	"github.com/rollout-guard/rollout-guard/e2e/harness/cluster"
	"github.com/rollout-guard/rollout-guard/e2e/harness/guard"
	"github.com/rollout-guard/rollout-guard/e2e/harness/scenario"
)

func main() {
	keep := flag.Bool("keep", false, "keep the cluster and the guard running until Ctrl-C")
	flag.Parse()
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	err := run(ctx, *keep)
	interrupted := ctx.Err() != nil
	stop()
	if err != nil && !interrupted {
		fmt.Fprintln(os.Stderr, "demo:", err)
		os.Exit(1)
	}
}

func run(ctx context.Context, keep bool) error {
	printHeading("Starting Kubernetes, Argo Rollouts and rollout-guard on this machine")
	binary, err := guard.ResolveBinary(ctx)
	if err != nil {
		return err
	}
	c, err := cluster.Start(ctx, cluster.Options{})
	if err != nil {
		return err
	}
	defer c.Stop()
	g, err := guard.Start(ctx, c, guard.Options{})
	if err != nil {
		return err
	}
	fmt.Printf("  Watch it at %s\n", g.URL)

	if err := scenario.Run(ctx, func(t scenario.T) { runScenario(t, scenario.Env{Cluster: c, Guard: g}) }); err != nil {
		return err
	}
	if !keep {
		fmt.Println("\nTo look around afterwards, run: make demo KEEP=1")
		return nil
	}
	printHeading("Running until Ctrl-C. In another terminal, try")
	fmt.Printf(exampleCommands, c.Kubeconfig, binary, g.URL, namespace)
	<-ctx.Done()
	return nil
}

const exampleCommands = `  export KUBECONFIG=%[1]q
  kubectl -n %[4]s get rollout,pods
  curl '%[3]s/verdict?namespace=%[4]s&rollout=web'

  # Retry the release, and ask why it is stuck while the countdown runs.
  kubectl -n %[4]s patch rollout web --subresource=status --type=merge -p '{"status":{"abort":false}}'
  %[2]q explain web -n %[4]s

  The page is at %[3]s
`
