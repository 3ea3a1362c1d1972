// Bench runs the benchmarks of docs/performance.md and prints their tables.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"log"
	"os"
	"os/signal"
	"slices"
	"syscall"

	"github.com/rollout-guard/rollout-guard/e2e/bench/measure"
	"github.com/rollout-guard/rollout-guard/e2e/harness/tool"
)

const usage = `Usage: bench [-quick] [-seed N] [BENCHMARK...]

With no argument, every benchmark except report runs.

  scale      memory, start-up, throughput and commands at 5,000 and 50,000 pods
  limit      the same at 150,000 pods on 5,000 nodes; needs about 22 GiB
  stalls     500 Rollouts stalling at once on 5,000 nodes
  detection  time to abort and false aborts; redraws docs/images/detection.svg
  twin       releases lost or harmed, against unguarded twins; fails if an invariant is violated
  churn      creates and deletes Rollouts for 12 minutes; shares detection's cluster
  report     detection's tables and chart again, from its last run

`

var benchmarkNames = []string{"scale", "limit", "stalls", "twin", "detection", "churn", "report"}

func main() {
	quick := flag.Bool("quick", false, "run a short smoke test of the benchmarks")
	seed := flag.Int("seed", 0, "the seed of the first twin trial")
	flag.Usage = func() {
		fmt.Fprint(os.Stderr, usage)
		flag.PrintDefaults()
	}
	flag.Parse()
	selected := flag.Args()
	if len(selected) == 0 {
		selected = benchmarkNames[:len(benchmarkNames)-1]
	}
	if slices.ContainsFunc(selected, func(name string) bool { return !slices.Contains(benchmarkNames, name) }) {
		flag.Usage()
		os.Exit(2)
	}
	log.SetFlags(log.Ltime)
	if err := run(selected, *quick, *seed); err != nil {
		log.Fatal(err)
	}
}

func run(selected []string, quick bool, seed int) error {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	machine, err := measure.DescribeMachine()
	if err != nil {
		return fmt.Errorf("the benchmarks need Linux's /proc: %w", err)
	}
	r := runner{selected: selected, profile: fullProfile}
	if quick {
		r.profile = quickProfile
	}
	r.profile.twin.FirstSeed = seed
	if r.root, err = tool.ResolveCheckoutPath(); err != nil {
		return err
	}
	if err := os.MkdirAll(r.resultsDir(), 0o750); err != nil {
		return err
	}
	fmt.Printf("Measured on %s.\n\n", machine)
	return errors.Join(r.runScaleBenchmarks(ctx), r.runTwinBenchmark(ctx), r.runDetectionAndChurn(ctx), r.printSavedReport())
}
