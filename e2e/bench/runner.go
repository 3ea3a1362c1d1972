package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/rollout-guard/rollout-guard/e2e/bench/churn"
	"github.com/rollout-guard/rollout-guard/e2e/bench/detection"
	"github.com/rollout-guard/rollout-guard/e2e/bench/scale"
	"github.com/rollout-guard/rollout-guard/e2e/bench/twin"
	"github.com/rollout-guard/rollout-guard/e2e/harness/cluster"
	"github.com/rollout-guard/rollout-guard/e2e/harness/scenario"
)

// profile holds the sizes, durations and output paths of the benchmarks.
type profile struct {
	scalePodCounts, limitPodCounts    []int
	stallRolloutCount, stallNodeCount int
	detection                         detection.Plan
	twin                              twin.Plan
	churnDuration                     time.Duration
	// resultsDir and chartPath are relative to the checkout.
	resultsDir, chartPath string
}

var (
	fullProfile = profile{
		scalePodCounts: []int{5_000, 50_000}, limitPodCounts: []int{150_000}, stallRolloutCount: 500, stallNodeCount: 5_000,
		detection: detection.Full, twin: twin.Full, churnDuration: 12 * time.Minute,
		resultsDir: "bin/bench", chartPath: "docs/images/detection.svg",
	}
	quickProfile = profile{
		scalePodCounts: []int{1_500}, limitPodCounts: []int{3_000}, stallRolloutCount: 100, stallNodeCount: 500,
		detection: detection.Quick, twin: twin.Quick, churnDuration: 150 * time.Second,
		resultsDir: "bin/bench/quick", chartPath: "bin/bench/quick/detection.svg",
	}
)

// runner runs the selected benchmarks.
type runner struct {
	selected []string
	profile  profile
	root     string
}

func (r runner) resultsDir() string { return filepath.Join(r.root, r.profile.resultsDir) }

func (r runner) isSelected(name string) bool { return slices.Contains(r.selected, name) }

// runIfSelected calls run if the benchmark name is selected, and prints its report.
func (r runner) runIfSelected(ctx context.Context, name string, run func(scenario.T) fmt.Stringer) error {
	if !r.isSelected(name) {
		return nil
	}
	if err := scenario.Run(ctx, func(t scenario.T) { fmt.Println(run(t)) }); err != nil {
		return fmt.Errorf("%s: %w", name, err)
	}
	return nil
}

// runScaleBenchmarks runs the CPU-bound benchmarks sequentially.
func (r runner) runScaleBenchmarks(ctx context.Context) error {
	return errors.Join(
		r.runIfSelected(ctx, "scale", func(t scenario.T) fmt.Stringer { return scale.Run(t, r.profile.scalePodCounts...) }),
		r.runIfSelected(ctx, "limit", func(t scenario.T) fmt.Stringer { return scale.Run(t, r.profile.limitPodCounts...) }),
		r.runIfSelected(ctx, "stalls", func(t scenario.T) fmt.Stringer {
			return scale.RunStalls(t, r.profile.stallRolloutCount, r.profile.stallNodeCount)
		}))
}

// runTwinBenchmark uses a dedicated cluster, and returns an error if the guard violated an invariant.
func (r runner) runTwinBenchmark(ctx context.Context) (violations error) {
	err := r.runIfSelected(ctx, "twin", func(t scenario.T) fmt.Stringer {
		c, err := cluster.Start(ctx, cluster.Options{})
		scenario.Must(t, err)
		defer c.Stop()
		results := twin.Run(t, c, r.profile.twin, r.resultsDir())
		violations = results.Err()
		return results
	})
	return errors.Join(err, violations)
}

// runDetectionAndChurn runs both benchmarks concurrently on one cluster, since they mostly wait.
func (r runner) runDetectionAndChurn(ctx context.Context) error {
	if !r.isSelected("detection") && !r.isSelected("churn") {
		return nil
	}
	c, err := cluster.Start(ctx, cluster.Options{})
	if err != nil {
		return err
	}
	defer c.Stop()
	churnErr := make(chan error)
	go func() {
		churnErr <- r.runIfSelected(ctx, "churn", func(t scenario.T) fmt.Stringer { return churn.Run(t, c, r.profile.churnDuration) })
	}()
	detectionErr := r.runIfSelected(ctx, "detection", func(t scenario.T) fmt.Stringer {
		results := detection.Run(t, c, r.profile.detection, r.resultsDir())
		scenario.Must(t, r.writeChart(results))
		return results
	})
	return errors.Join(detectionErr, <-churnErr)
}

func (r runner) printSavedReport() error {
	if !r.isSelected("report") {
		return nil
	}
	results, err := detection.LoadResults(r.resultsDir())
	if err != nil {
		return fmt.Errorf("report requires the saved results of a detection run: %w", err)
	}
	fmt.Println(results)
	return r.writeChart(results)
}

func (r runner) writeChart(results *detection.Results) error {
	chart, err := os.Create(filepath.Join(r.root, r.profile.chartPath))
	if err != nil {
		return err
	}
	return errors.Join(results.WriteChart(chart), chart.Close())
}
