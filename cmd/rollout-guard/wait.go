package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"golang.org/x/sync/errgroup"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/rollout-guard/rollout-guard/analysis"
	"github.com/rollout-guard/rollout-guard/analysis/model"
	"github.com/rollout-guard/rollout-guard/analysis/safetext"
	"github.com/rollout-guard/rollout-guard/guard/apis/report"
	"github.com/rollout-guard/rollout-guard/guard/follow"
	"github.com/rollout-guard/rollout-guard/guard/kinds"
)

const (
	// A round lasts pollInterval, or longer if pollsPerSecond requires it.
	pollInterval, pollsPerSecond = time.Second, 10
	maxConcurrentPolls           = 8
	// pollTimeout cancels a poll of an unresponsive API server, so that the next round can retry.
	pollTimeout = 30 * time.Second
)

type waitFlags struct {
	clusterFlags
	timeout  time.Duration
	files    []string
	selector string
}

func newWaitCommand() *cobra.Command {
	var f waitFlags
	cmd := &cobra.Command{
		Use:   "wait (NAME | KIND/NAME)... | -f MANIFEST | -l SELECTOR",
		Short: "Follow a release to its end, and fail as soon as any of it stalls",
		Long: "Exits 0 when every update completes or pauses for a person, 1 with the cause as soon as one stalls\n" +
			"or is aborted, and 2 at the time-out. It needs no guard in the cluster, and changes nothing.",
		Example: "  kubectl apply -f shop.yaml && rollout-guard wait -f shop.yaml -n shop --timeout 15m\n  rollout-guard wait web -n shop",
		Args:    cobra.ArbitraryArgs,
		RunE:    f.runWait,
	}
	f.bind(cmd)
	bindPolicy(cmd, &f.policy)
	cmd.Flags().DurationVar(&f.timeout, "timeout", 0, "Give up after this long (default: never)")
	bindFiles(cmd, &f.files, "Follow the workloads of these manifests")
	cmd.Flags().StringVarP(&f.selector, "selector", "l", "", "Follow the workloads that have these labels")
	bindOutput(cmd, &f.output, formatJSON, formatYAML)
	return cmd
}

// waitTarget is one workload with the result of its last poll.
type waitTarget struct {
	follow.Follower
	screen        *progressScreen
	progress      kinds.Progress
	previousPhase kinds.Phase
	err           error
}

// failureOutput returns nil unless the update has failed.
func (w *waitTarget) failureOutput() *report.Output {
	if !w.progress.Phase.IsFailure() {
		return nil
	}
	return w.Tail.Output
}

func (f *waitFlags) runWait(cmd *cobra.Command, names []string) error {
	ctx := cmd.Context()
	if f.timeout < 0 {
		return errors.New("--timeout must not be negative; leave it out to wait without end")
	} else if f.timeout > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeoutCause(ctx, f.timeout, fmt.Errorf("timed out after %s", f.timeout))
		defer cancel()
	}
	targets, err := f.resolveTargets(ctx, cmd, names)
	if err != nil {
		return err
	}
	if f.output == formatText {
		return followAll(ctx, targets, cmd.OutOrStdout())
	}
	err = followAll(ctx, targets, cmd.ErrOrStderr())
	return cmp.Or(printAs(f.output, cmd.OutOrStdout(), buildWaitResults(targets)), err)
}

// followAll polls until every workload is in a terminal phase, or one has failed.
func followAll(ctx context.Context, targets []*waitTarget, out io.Writer) error {
	for _, w := range targets {
		// Only a single line can be rewritten in place.
		w.screen = newProgressScreen(out, w.Ref, len(targets) == 1)
	}
	defer targets[0].screen.terminateLine()
	due, confirming := targets, false
	for first := true; ; first = false {
		pollAll(ctx, due)
		if err := printRound(ctx, due, first); err != nil {
			return err
		}
		pending := model.Filter(targets, (*waitTarget).isPending)
		if len(pending) == 0 && ctx.Err() == nil && !confirming {
			return nil
		}
		// A paused update can still stall or be aborted while the others are pending.
		due = model.Filter(targets, func(w *waitTarget) bool { return w.isPending() || w.progress.Phase == kinds.Paused })
		delay := max(pollInterval, time.Duration(len(due))*time.Second/pollsPerSecond)
		// In a long round, a terminal phase is confirmed after pollInterval.
		unconfirmed := model.Filter(due, func(w *waitTarget) bool { return w.progress.Phase == kinds.Unconfirmed })
		if confirming = !confirming && len(unconfirmed) > 0 && delay > pollInterval; confirming {
			due, delay = unconfirmed, pollInterval
		} else if len(pending) == 0 {
			delay = 0
		}
		select {
		case <-localClock.After(delay):
		case <-ctx.Done():
			var names []string
			for _, w := range pending {
				names = append(names, w.String())
			}
			return fmt.Errorf("%w; %s has neither completed nor stalled", context.Cause(ctx), safetext.JoinList(names, "and"))
		}
	}
}

// printRound prints the result of each poll. It returns errStalled, or a read error that is not retried.
func printRound(ctx context.Context, polled []*waitTarget, first bool) (failure error) {
	for _, w := range polled {
		switch now := w.Reader.Client.Clock.Now(); {
		case ctx.Err() != nil:
		case w.err != nil && (first || apierrors.IsNotFound(w.err) || apierrors.IsForbidden(w.err) || apierrors.IsUnauthorized(w.err)):
			return w.err
		case w.err != nil:
			w.screen.printState("cannot be read, trying again: "+safetext.Sanitize(w.err.Error()), "")
		case w.isPending():
			w.screen.printProgress(w.progress, now)
		case w.progress.Phase != w.previousPhase:
			failure = cmp.Or(w.screen.printResult(w.progress, now), failure)
			printOutput(w.screen.out, w.failureOutput())
		}
	}
	return failure
}

func (w *waitTarget) isPending() bool {
	return w.err != nil || w.progress.Phase == "" || !w.progress.Phase.IsTerminal()
}

func pollAll(ctx context.Context, due []*waitTarget) {
	var polls errgroup.Group
	polls.SetLimit(maxConcurrentPolls)
	for _, w := range due {
		polls.Go(func() error {
			ctx, cancel := context.WithTimeout(ctx, pollTimeout)
			defer cancel()
			var p kinds.Progress
			if p, w.err = w.Poll(ctx); w.err == nil {
				w.previousPhase, w.progress = w.progress.Phase, p
			}
			return nil
		})
	}
	_ = polls.Wait() // errors are stored in waitTarget.err
}

// waitResult is the JSON output for one workload.
type waitResult struct {
	model.Ref
	// Phase is progressing, complete, paused, absent, stalled, aborted or degraded.
	Phase   string           `json:"phase"`
	Detail  string           `json:"detail,omitempty"`
	Verdict analysis.Verdict `json:"verdict,omitzero"`
	Output  *report.Output   `json:"output,omitempty"`
}

func buildWaitResults(targets []*waitTarget) (results []waitResult) {
	for _, w := range targets {
		phase, _, _ := strings.Cut(string(w.progress.Phase), " ")
		if w.isPending() {
			phase = string(kinds.Progressing)
		}
		results = append(results, waitResult{w.Ref, phase, safetext.Sanitize(w.progress.Detail), w.progress.Verdict, w.failureOutput()})
	}
	return results
}
