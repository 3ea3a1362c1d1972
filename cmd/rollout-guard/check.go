package main

import (
	"cmp"
	"errors"
	"slices"

	"github.com/spf13/cobra"
	corev1 "k8s.io/api/core/v1"

	"github.com/rollout-guard/rollout-guard/analysis"
	"github.com/rollout-guard/rollout-guard/guard/kinds"
	"github.com/rollout-guard/rollout-guard/guard/source/live"
)

func newCheckCommand() *cobra.Command {
	var f sourceFlags
	cmd := &cobra.Command{
		Use:   "check [NAME | KIND/NAME]",
		Short: "Give the verdict on a workload, or on all of them",
		Example: `  rollout-guard check web -n shop
  rollout-guard check -A
  kubectl get rollouts,replicasets,pods,events,nodes -n shop -o yaml | rollout-guard check web -f -`,
		Args: cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			if len(args) == 0 {
				return f.checkAll(cmd)
			}
			return f.checkOne(cmd, args[0])
		},
	}
	f.bind(cmd)
	bindOutput(cmd, &f.output, formatWide, formatJSON, formatYAML)
	return cmd
}

func (f *sourceFlags) checkOne(cmd *cobra.Command, name string) error {
	s, now, err := f.readSnapshot(cmd, name, nil)
	if err != nil {
		return err
	}
	v := analysis.EvaluateOnce(s, f.policy, now)
	switch f.output {
	case formatText:
		printVerdict(cmd.OutOrStdout(), v, now)
	case formatWide:
		err = printTable(cmd.OutOrStdout(), []analysis.Verdict{v}, now, false, true)
	default:
		err = printAs(f.output, cmd.OutOrStdout(), v)
	}
	return cmp.Or(err, toExitError(v))
}

func (f *sourceFlags) checkAll(cmd *cobra.Command) error {
	verdicts, now, err := f.evaluateAll(cmd, live.Reader.ListWorkloads, func(*corev1.Pod) bool { return false })
	if err != nil {
		return err
	}
	if len(verdicts) == 0 && f.usesFiles() {
		return errors.New("the input has no workload; check --namespace, or save one with `rollout-guard snapshot`")
	}
	// Jobs and standalone pods are short-lived, so they are listed only if they have a cause.
	verdicts = slices.DeleteFunc(verdicts, func(v analysis.Verdict) bool { return v.Cause == "" && !slices.Contains(kinds.Names(), v.Kind) })
	switch {
	case f.output != formatText && f.output != formatWide:
		err = printAs(f.output, cmd.OutOrStdout(), verdicts)
	case len(verdicts) == 0:
		cmd.PrintErrln("No workloads found.")
	default:
		err = printTable(cmd.OutOrStdout(), verdicts, now, f.allNamespaces || f.namespace == "", f.output == formatWide)
	}
	return cmp.Or(err, toExitError(verdicts...))
}

// toExitError maps verdicts to an exit status. errStalled takes precedence over errNoAnswer.
func toExitError(verdicts ...analysis.Verdict) (err error) {
	for _, v := range verdicts {
		if v.Status == analysis.Stalled {
			return errStalled
		}
		if v.Status == analysis.Unknown {
			err = errNoAnswer
		}
	}
	return err
}
