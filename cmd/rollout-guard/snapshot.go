package main

import (
	"github.com/spf13/cobra"

	"github.com/rollout-guard/rollout-guard/guard/snapshot"
)

func newSnapshotCommand() *cobra.Command {
	var f clusterFlags
	cmd := &cobra.Command{
		Use:   "snapshot NAME | KIND/NAME",
		Short: "Print what a verdict rests on, for a bug report or a post-mortem",
		Long: "Prints one YAML file that `check -f` turns into the same verdict.\n" +
			"It holds no env values, arguments, Secrets or unrelated objects.",
		Example: "  rollout-guard snapshot web -n shop > web.yaml\n  rollout-guard check web -f web.yaml",
		Args:    cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			recorder := snapshot.Recorder{GuardNamespace: f.guardNamespace}
			s, now, err := f.readLiveSnapshot(cmd.Context(), args[0], recorder.Record)
			if err != nil {
				return err
			}
			return recorder.WriteFile(cmd.OutOrStdout(), s, f.policy, now)
		},
	}
	f.bind(cmd)
	bindPolicy(cmd, &f.policy)
	return cmd
}
