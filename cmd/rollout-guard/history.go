package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/spf13/cobra"

	"github.com/rollout-guard/rollout-guard/analysis/message"
	"github.com/rollout-guard/rollout-guard/analysis/model"
	"github.com/rollout-guard/rollout-guard/analysis/safetext"
	"github.com/rollout-guard/rollout-guard/guard/apis/report"
	"github.com/rollout-guard/rollout-guard/guard/reports"
)

type historyFlags struct {
	clusterFlags
	since time.Duration
}

// historyResult is the JSON output of history.
type historyResult struct {
	Reports []*report.StallReport `json:"reports"`
	Totals  []reports.Totals      `json:"totals"`
}

func newHistoryCommand() *cobra.Command {
	var f historyFlags
	cmd := &cobra.Command{
		Use:   "history [NAME | KIND/NAME | stallreport/NAME]",
		Short: "List past stalls and what became of them, with totals",
		Long: "Reads the StallReports that the guard has kept. With a name, it also shows the newest in full.\n" +
			"Stalls that healed are those which an abort would have cost, so look at them before you turn aborts on.",
		Example: "  rollout-guard history -A --since 12h\n  rollout-guard history web -n shop",
		Args:    cobra.MaximumNArgs(1),
		RunE:    func(cmd *cobra.Command, args []string) error { return f.runHistory(cmd, strings.Join(args, "")) },
	}
	f.bind(cmd)
	cmd.Flags().BoolVarP(&f.allNamespaces, "all-namespaces", "A", false, "Look in every namespace")
	cmd.Flags().DurationVar(&f.since, "since", 0, "Only stalls of this last while, such as 12h (default: all that are kept)")
	bindOutput(cmd, &f.output, formatJSON, formatYAML)
	return cmd
}

func (f *historyFlags) runHistory(cmd *cobra.Command, name string) error {
	matches, err := newReportMatcher(name)
	if f.since < 0 {
		err = errors.New("--since must not be negative")
	}
	if err == nil {
		err = f.connect(cmd.Context())
	}
	if err != nil {
		return err
	}
	all, err := reports.List(cmd.Context(), f.reader.Client, f.namespace, "")
	if err != nil {
		return reports.ExplainError(f.reader.Client, err)
	}
	now := f.reader.Client.Clock.Now()
	all = model.Filter(all, func(r *report.StallReport) bool {
		return matches(r) && (f.since == 0 || now.Sub(r.Spec.StalledAt.Time) <= f.since)
	})
	if len(all) == 0 {
		if err := f.validateEmptyResult(cmd.Context(), name); err != nil {
			return err
		}
	}
	switch out := cmd.OutOrStdout(); {
	case f.output != formatText:
		return printAs(f.output, out, historyResult{append([]*report.StallReport{}, all...), append([]reports.Totals{}, reports.ComputeTotals(all)...)})
	case len(all) == 0:
		cmd.PrintErrln("No stalls are on record.")
	case isReportName(name):
		printReport(out, all[0], now)
	default:
		if printHistory(out, all, now); name != "" {
			fmt.Fprintln(out)
			printReport(out, all[0], now)
		}
	}
	return nil
}

// validateEmptyResult returns an error for a misspelled report name or namespace, which would otherwise read as no stalls.
func (f *historyFlags) validateEmptyResult(ctx context.Context, name string) error {
	if isReportName(name) {
		return fmt.Errorf("there is no %s; check the name, --namespace and --since", name)
	}
	if f.namespace == "" {
		return nil
	}
	if exists, err := f.reader.Client.Exists(ctx, model.Namespaces, "", f.namespace); err == nil && !exists {
		return fmt.Errorf("namespace %q does not exist; check --namespace", f.namespace)
	}
	return nil
}

func isReportName(arg string) bool {
	kind, _, qualified := strings.Cut(strings.ToLower(arg), "/")
	return qualified && strings.HasPrefix(kind, "stallreport")
}

// newReportMatcher matches an unqualified arg against the names of reports and of workloads of any kind.
func newReportMatcher(arg string) (func(*report.StallReport) bool, error) {
	switch _, name, qualified := strings.Cut(arg, "/"); {
	case !qualified:
		return func(r *report.StallReport) bool { return arg == "" || arg == r.Spec.Workload.Name || arg == r.Name }, nil
	case isReportName(arg):
		return func(r *report.StallReport) bool { return r.Name == name }, nil
	}
	ref, err := parseWorkload(arg)
	return func(r *report.StallReport) bool {
		return r.Spec.Workload == report.Workload{Kind: string(ref.Kind), Name: ref.Name}
	}, err
}

// printRow sanitizes cells, since another client may have written the report.
func printRow(table io.Writer, cells ...string) {
	for i := range cells {
		cells[i] = cmp.Or(safetext.SanitizeExcerpt(cells[i]), "-")
	}
	fmt.Fprintln(table, strings.Join(cells, "\t"))
}

func printHistory(out io.Writer, all []*report.StallReport, now time.Time) {
	table := tabwriter.NewWriter(out, 0, 0, 3, ' ', 0)
	printRow(table, "NAMESPACE", "WORKLOAD", "REVISION", "STALLED", "CAUSE", "OUTCOME", "BY", "REPORT")
	for _, r := range all {
		outcome := string(r.Status.Outcome)
		if r.Status.Outcome == report.Withheld {
			outcome += " (" + r.Status.AbortWithheld + ")"
		}
		printRow(table, r.Namespace, strings.ToLower(r.Spec.Workload.Kind)+"/"+r.Spec.Workload.Name, fmt.Sprint(r.Spec.Revision),
			message.FormatTime(r.Spec.StalledAt.Time, now), r.Spec.Cause, outcome, r.Status.AbortedBy, r.Name)
	}
	fmt.Fprintln(table)
	printRow(table, "NAMESPACE", "STALLS", "ABORTS", "TIME SAVED", "HEALED")
	for _, t := range reports.ComputeTotals(all) {
		printRow(table, t.Namespace, fmt.Sprint(t.Stalls), fmt.Sprint(t.Aborts), (time.Duration(t.SecondsSaved) * time.Second).String(), fmt.Sprint(t.Healed))
	}
	_ = table.Flush() // write errors are ignored, as for Fprintf
}

func printReport(out io.Writer, r *report.StallReport, now time.Time) {
	stall := r.Spec
	line := func(label, text string) { printField(out, label, safetext.Sanitize(text)) }
	fmt.Fprintf(out, "%s stalled at %s (revision %d), after %s\n", safetext.Sanitize(reports.WorkloadRef(r).String()),
		message.FormatTime(stall.StalledAt.Time, now), stall.Revision, formatElapsed(stall.Since.Time, stall.StalledAt.Time))
	line("Cause:", stall.Cause+": "+stall.Message)
	line("Outcome:", reports.FormatOutcome(r.Status, now))
	for i, f := range stall.Findings {
		if i == 0 {
			line("Fix:", f.Remedy)
			line("Evidence:", f.Evidence)
		} else {
			line("Also:", f.Cause+": "+f.Evidence)
		}
	}
	line("Replay:", fmt.Sprintf("kubectl get stallreport %s -n %s -o yaml | %s check -f -", safetext.SanitizeShellWord(r.Name), safetext.SanitizeShellWord(r.Namespace), program))
	printList(out, "The release changed", stall.Changes)
	printOutput(out, stall.Output)
}

// printOutput prints nothing if o is nil.
func printOutput(out io.Writer, o *report.Output) {
	if o == nil {
		return
	}
	block := func(title string, lines []string) {
		if len(lines) > 0 {
			fmt.Fprintf(out, "\n%s:\n", safetext.Sanitize(title))
		}
		// The prefix also prevents a CI system from interpreting a line as a workflow command.
		for _, line := range safetext.SanitizeLines(strings.Join(lines, "\n"), maxOutputLines) {
			fmt.Fprintln(out, "  |", line)
		}
	}
	block("Last output of "+strings.TrimPrefix(o.Container+" in pod "+o.Pod, " in "), o.Log)
	block("Termination messages", o.TerminationMessages)
}

const maxOutputLines = 40
