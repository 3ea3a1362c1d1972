// Command rollout-guard aborts an Argo Rollouts update whose new pods cannot start, and reports the cause.
package main

import (
	"context"
	"os"
	"os/signal"
	"syscall"

	"k8s.io/utils/clock"
)

// localClock is the only source of local time.
var localClock clock.Clock = clock.RealClock{}

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	// Restore the default handler, so that a second signal terminates the process.
	context.AfterFunc(ctx, stop)
	os.Exit(run(ctx, os.Args, os.Stdin, os.Stdout, os.Stderr))
}
