package main

import (
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/rollout-guard/rollout-guard/analysis"
	"github.com/rollout-guard/rollout-guard/analysis/config"
	"github.com/rollout-guard/rollout-guard/analysis/diagnose/scheduling"
	"github.com/rollout-guard/rollout-guard/analysis/preflight"
	"github.com/rollout-guard/rollout-guard/analysis/safetext"
	"github.com/rollout-guard/rollout-guard/guard/inspect"
	"github.com/rollout-guard/rollout-guard/guard/kinds"
	"github.com/rollout-guard/rollout-guard/guard/source/file"
)

type preflightFlags struct {
	clusterFlags
	files  []string
	strict bool
}

// preflightResult is the JSON output of preflight.
type preflightResult struct {
	WouldStall bool               `json:"wouldStall"`
	Workloads  []preflight.Report `json:"workloads"`
	// Skipped names the objects of unsupported kinds that have pods.
	Skipped []string `json:"skipped,omitempty"`
	// Unread lists the resources that the caller may not read.
	Unread []string `json:"unread,omitempty"`
}

func newPreflightCommand() *cobra.Command {
	f := preflightFlags{policy: config.DefaultPolicy()}
	cmd := &cobra.Command{
		Use:   "preflight -f MANIFEST",
		Short: "Judge the workloads of manifests before they are applied",
		Long: "Exits 1 if an update is certain to stall, and warns of what might stall it or make a stall worse.\n" +
			"It changes nothing: its only request that is not a read is a dry run.",
		Example: "  helm template shop ./chart | rollout-guard preflight -n shop -f -\n  rollout-guard preflight -f rollout.yaml -f claim.yaml -o json",
		Args:    cobra.NoArgs,
		RunE:    func(cmd *cobra.Command, _ []string) error { return f.runPreflight(cmd) },
	}
	f.kube.bind(cmd.Flags())
	cmd.Flags().StringVarP(&f.namespace, "namespace", "n", "", "Namespace of objects that name none (default: the context's)")
	bindFiles(cmd, &f.files, "The manifests")
	bindChoice(cmd, &f.policy.Autoscaler, "autoscaler", "", "Whether the cluster has a node autoscaler",
		scheduling.AutoscalerAuto, scheduling.AutoscalerNone, scheduling.AutoscalerPresent)
	cmd.Flags().BoolVar(&f.strict, "strict", false, "Exit 2 if nodes, quotas or admission could not be checked, or a kind with pods was skipped")
	bindOutput(cmd, &f.output, formatJSON, formatYAML)
	return cmd
}

func (f *preflightFlags) runPreflight(cmd *cobra.Command) error {
	objects, err := readManifests(f.files, cmd.InOrStdin(), false)
	if err == nil {
		err = f.connect(cmd.Context())
	}
	if err != nil {
		return err
	}
	input, inspector := preflight.NewInput(objects, f.namespace, kinds.ReleaseOf), inspect.New(f.reader.Client)
	result := preflightResult{Skipped: input.Skipped}
	err = inspector.VisitFacts(cmd.Context(), input, func(release *preflight.Release, facts *preflight.Facts) {
		report := preflight.EvaluateRelease(release, input, facts, f.policy)
		result.Workloads, result.WouldStall = append(result.Workloads, report), result.WouldStall || report.WouldStall
	})
	if err != nil {
		return err
	}
	result.Unread = inspector.Denied()
	if err := printResult(f.output, cmd.OutOrStdout(), result, printPreflight); err != nil {
		return err
	}
	if result.WouldStall {
		return errStalled
	}
	if f.strict && (len(result.Skipped) > 0 || slices.ContainsFunc(result.Workloads, func(r preflight.Report) bool { return len(r.NotChecked) > 0 })) {
		return errNoAnswer
	}
	return nil
}

// readManifests rejects an input without a workload, so that a pipe whose first command failed does not pass.
// With allowSources, an object that a workloadRef can name counts as a workload.
func readManifests(files []string, stdin io.Reader, allowSources bool) (objects []runtime.Object, err error) {
	if len(files) == 0 {
		return nil, errors.New("give the manifests with -f FILE, or -f - for standard input")
	}
	err = file.Read(files, stdin, func(object runtime.Object) { objects = append(objects, object) })
	if in := preflight.NewInput(objects, "", kinds.ReleaseOf); err == nil && len(in.Releases) == 0 && (!allowSources || len(in.TemplateSources) == 0) {
		err = errors.New("the input has no workload of a kind that the guard knows; check the command or file that it comes from")
	}
	return objects, err
}

func printPreflight(out io.Writer, result preflightResult) {
	statuses := map[preflight.Severity]analysis.Status{preflight.Error: analysis.Stalled, preflight.Warning: analysis.Waiting}
	for _, r := range result.Workloads {
		answer := colorize(out, analysis.OK, "passes")
		if r.WouldStall {
			answer = colorize(out, analysis.Stalled, "would stall")
		} else if len(r.NotChecked) > 0 {
			answer = "is " + colorize(out, analysis.Waiting, "not checked") + " against " + safetext.JoinList(r.NotChecked, "or")
		}
		fmt.Fprintln(out, safetext.Sanitize(r.String()), answer)
		for _, p := range r.Problems {
			fmt.Fprintf(out, "  %s %s: %s\n", colorize(out, statuses[p.Severity], fmt.Sprintf("%-9s", p.Severity)), p.Reason, p.Message)
			if p.Remedy != "" {
				fmt.Fprintf(out, "  %-9s %s\n", "", p.Remedy)
			}
		}
		for _, description := range r.Unchecked {
			fmt.Fprintf(out, "  %-9s %s\n", "unchecked", safetext.Sanitize(description))
		}
	}
	for _, name := range result.Skipped {
		fmt.Fprintln(out, safetext.Sanitize(name), "is", colorize(out, analysis.Waiting, "skipped")+": it has pods, but the guard does not know its kind")
	}
	printUnread(out, result.Unread)
}
