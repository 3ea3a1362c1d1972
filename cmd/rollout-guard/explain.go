package main

import (
	"cmp"
	"context"
	"io"

	"github.com/spf13/cobra"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/rollout-guard/rollout-guard/analysis"
	"github.com/rollout-guard/rollout-guard/analysis/explain"
	"github.com/rollout-guard/rollout-guard/analysis/fit"
	"github.com/rollout-guard/rollout-guard/analysis/model"
	"github.com/rollout-guard/rollout-guard/guard/apis"
	reportv1 "github.com/rollout-guard/rollout-guard/guard/apis/report"
	"github.com/rollout-guard/rollout-guard/guard/compact"
	"github.com/rollout-guard/rollout-guard/guard/inspect"
	"github.com/rollout-guard/rollout-guard/guard/kinds"
	"github.com/rollout-guard/rollout-guard/guard/reports"
	"github.com/rollout-guard/rollout-guard/guard/source/live"
)

// explanation is the JSON output of explain.
type explanation struct {
	*explain.Report
	Output *reportv1.Output `json:"output,omitempty"`
}

func newExplainCommand() *cobra.Command {
	var f sourceFlags
	cmd := &cobra.Command{
		Use:   "explain [NAME | KIND/NAME]",
		Short: "Show everything that keeps the new pods off every node, and what to change",
		Long: "The scheduler names only the first filter that each node fails. This names all of them,\n" +
			"and lists every change that would get the pod onto one of the nearest nodes.\n" +
			"Without a name, it lists every stuck pod by cause, whoever owns it.",
		Example: "  rollout-guard explain web -n shop\n  rollout-guard explain deployment/api -f dump.yaml -o json\n  rollout-guard explain -A",
		Args:    cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			if len(args) == 0 {
				return f.summarizePods(cmd)
			}
			return f.explainWorkload(cmd, args[0])
		},
	}
	f.bind(cmd)
	bindOutput(cmd, &f.output, formatJSON, formatYAML)
	return cmd
}

func (f *sourceFlags) explainWorkload(cmd *cobra.Command, name string) error {
	subjects, state, saved := explain.NewObjectStore(), fit.NewClusterState(), fileContents{podNamespaces: sets.New[string]()}
	s, now, err := f.readSnapshot(cmd, name, func(object runtime.Object) { subjects.Add(object); state.Add(object); saved.add(object) })
	if err != nil {
		return err
	}
	state.Nodes = explain.ListNodes(s.Cluster)
	v := analysis.EvaluateOnce(s, f.policy, now)
	var result explanation
	if pod := subjects.SelectPod(s, v); f.usesFiles() {
		saved.markListed(state, s.Workload.Namespace)
		result.Report = explain.NewReport(s, pod, state, f.policy, v)
		if saved.isSnapshot { // otherwise v is not the verdict of the StallReport
			result.Output = saved.output
		}
	} else if result, err = f.explainLive(cmd.Context(), s, v, pod, state); err != nil {
		return err
	}
	err = printResult(f.output, cmd.OutOrStdout(), result, func(out io.Writer, result explanation) {
		printExplanation(out, result.Report, now)
		printOutput(out, result.Output)
	})
	return cmp.Or(err, toExitError(result.Verdict))
}

// explainLive completes state from the cluster. pod is nil if no pod is unscheduled.
func (f *sourceFlags) explainLive(ctx context.Context, s *model.Snapshot, v analysis.Verdict, pod *corev1.Pod, state *fit.ClusterState) (explanation, error) {
	inspector := inspect.New(f.reader.Client)
	if inspector.State = state; pod != nil && !s.Unread.Has(model.Nodes) {
		if err := inspector.ReadPlacement(ctx, pod); err != nil {
			return explanation{}, err
		}
	}
	report := explain.NewReport(s, pod, state, f.policy, v)
	if report.Placement != nil {
		inspector.AddUsage(ctx, report)
	}
	err := inspector.RecheckMissingObject(ctx, report)
	var tail reports.LogTail
	if tail.Update(ctx, f.reader.Client, v, s); tail.Output == nil && v.IsAborted() {
		tail.Output = reports.ReadSavedOutput(ctx, f.reader.Client, v, s.Workload.UID)
	} else if tail.Err != nil {
		report.Unread = append(report.Unread, "the container's output")
	}
	report.Unread = sets.List(sets.New(report.Unread...).Insert(inspector.Denied()...))
	return explanation{report, tail.Output}, err
}

// fileContents summarizes the objects of the input files.
type fileContents struct {
	podNamespaces sets.Set[string]
	output        *reportv1.Output
	isSnapshot    bool
}

func (c *fileContents) add(object runtime.Object) {
	switch o := object.(type) {
	case *corev1.Pod:
		c.podNamespaces.Insert(o.Namespace)
	case *reportv1.StallReport:
		c.output = o.Spec.Output
	case *apis.SnapshotInfo:
		c.isSnapshot = true
	}
}

// markListed infers the queries that the files were saved with. Pods of several namespaces count as a cluster-wide
// list, and pods of one as that namespace's list, except in a snapshot, which holds one workload's pods.
func (c *fileContents) markListed(state *fit.ClusterState, namespace string) {
	if len(c.podNamespaces) > 1 {
		state.Listed.Insert(fit.Query{})
	} else if !c.isSnapshot && c.podNamespaces.Has(namespace) {
		state.Listed.Insert(fit.Query{Namespace: namespace})
	}
	state.AllNamespaces = len(state.Namespaces) > 1 && !c.isSnapshot
}

// summarizePods prints every unhealthy pod, grouped by cause.
func (f *sourceFlags) summarizePods(cmd *cobra.Command) error {
	verdicts, _, err := f.evaluateAll(cmd, live.Reader.ListUnhealthyPods, func(pod *corev1.Pod) bool { return compact.Pod(pod).IsUnhealthy() })
	if err != nil {
		return err
	}
	verdicts = model.Filter(verdicts, func(v analysis.Verdict) bool { return kinds.IsSinglePod(v.Kind) && v.Cause != "" })
	return cmp.Or(printResult(f.output, cmd.OutOrStdout(), explain.SummarizeByCause(verdicts), printSummary), toExitError(verdicts...))
}
