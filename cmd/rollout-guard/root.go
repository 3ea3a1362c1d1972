package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"runtime/debug"
	"slices"
	"strings"
	"time"

	"github.com/go-logr/logr"
	"github.com/spf13/cobra"
	"k8s.io/klog/v2"

	"github.com/rollout-guard/rollout-guard/analysis/safetext"
)

const program = "rollout-guard"

// version is set by a release build.
var version string

const (
	exitOK       = 0
	exitStalled  = 1
	exitNoAnswer = 2
)

// A command returns one of these after it has printed its result.
var (
	errStalled  = errors.New("stalled")
	errNoAnswer = errors.New("no answer")
)

// run executes the command line args, which start with the program name, and returns the exit status.
func run(ctx context.Context, args []string, stdin io.Reader, stdout, stderr io.Writer) int {
	// client-go would duplicate the errors that the commands print.
	klog.SetLogger(logr.Discard())
	root := newRootCommand()
	args = adaptToKubectl(root, args)
	root.SetArgs(args)
	root.SetIn(stdin)
	root.SetOut(stdout)
	root.SetErr(stderr)
	switch err := execute(ctx, root, args); {
	case err == nil:
		return exitOK
	case errors.Is(err, errStalled):
		return exitStalled
	case !errors.Is(err, errNoAnswer):
		fmt.Fprintf(stderr, "%s: %s\n", program, safetext.Sanitize(err.Error()))
	}
	return exitNoAnswer
}

// execute returns gracePeriod after ctx is cancelled, even if the command is blocked, as on standard input.
// serve is exempt, so that it can drain requests and release its Lease.
func execute(ctx context.Context, root *cobra.Command, args []string) error {
	if cmd, _, _ := root.Find(args); cmd.Name() == "serve" {
		return root.ExecuteContext(ctx)
	}
	const gracePeriod = 500 * time.Millisecond
	done := make(chan error, 2)
	defer context.AfterFunc(ctx, func() { time.AfterFunc(gracePeriod, func() { done <- context.Cause(ctx) }) })()
	go func() { done <- root.ExecuteContext(ctx) }()
	return <-done
}

func newRootCommand() *cobra.Command {
	root := &cobra.Command{
		Use:   program,
		Short: "Abort an Argo Rollouts update whose new pods cannot start, and say why",
		Long: "rollout-guard asks of every update whether it can still get better by itself.\n\n" +
			"Exit status: 0 fine, 1 stalled or would stall, 2 no answer.",
		Version:       buildVersion(),
		SilenceErrors: true,
		SilenceUsage:  true,
	}
	root.SetFlagErrorFunc(func(cmd *cobra.Command, err error) error {
		return fmt.Errorf("%w; see %s --help", err, cmd.CommandPath())
	})
	root.AddCommand(newServeCommand(), newCheckCommand(), newExplainCommand(), newPreflightCommand(), newWaitCommand(),
		newHistoryCommand(), newSnapshotCommand(), newVersionCommand())
	return root
}

// adaptToKubectl configures root as a kubectl plugin if args[0] is a plugin name, and returns the
// arguments for root. kubectl runs kubectl_complete-NAME for completions.
func adaptToKubectl(root *cobra.Command, args []string) []string {
	const asPlugin = "kubectl " + program
	switch name, rest := filepath.Base(args[0]), args[1:]; {
	case strings.HasPrefix(name, "kubectl_complete-"):
		args = slices.Concat([]string{cobra.ShellCompRequestCmd}, rest)
		if len(rest) == 0 {
			args = append(args, "")
		}
	case strings.HasPrefix(name, "kubectl-"):
		args = rest
	default:
		return rest
	}
	root.Annotations = map[string]string{cobra.CommandDisplayNameAnnotation: asPlugin}
	root.CompletionOptions.DisableDefaultCmd = true
	for _, cmd := range root.Commands() {
		cmd.Example = strings.ReplaceAll(cmd.Example, program+" ", asPlugin+" ")
	}
	return args
}

func newVersionCommand() *cobra.Command {
	return &cobra.Command{
		Use: "version", Short: "Print the version", Args: cobra.NoArgs,
		Run: func(cmd *cobra.Command, _ []string) { fmt.Fprintln(cmd.OutOrStdout(), program, buildVersion()) },
	}
}

// buildVersion defaults to the module version that `go install` records.
func buildVersion() string {
	if info, known := debug.ReadBuildInfo(); version == "" && known {
		return info.Main.Version
	}
	return version
}
