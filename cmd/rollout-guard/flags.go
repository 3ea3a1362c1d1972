package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"

	"github.com/rollout-guard/rollout-guard/analysis/config"
	"github.com/rollout-guard/rollout-guard/analysis/diagnose/scheduling"
	"github.com/rollout-guard/rollout-guard/analysis/model"
	"github.com/rollout-guard/rollout-guard/guard/kube"
	"github.com/rollout-guard/rollout-guard/guard/source/file"
)

// kubeFlags are kubectl's connection flags, except --namespace, which each command defines.
type kubeFlags struct {
	rules     *clientcmd.ClientConfigLoadingRules
	overrides clientcmd.ConfigOverrides
}

func (k *kubeFlags) bind(flags *pflag.FlagSet) {
	k.rules = clientcmd.NewDefaultClientConfigLoadingRules()
	flags.StringVar(&k.rules.ExplicitPath, clientcmd.RecommendedConfigPathFlag, "", "Path to the kubeconfig file")
	names := clientcmd.RecommendedConfigOverrideFlags("")
	names.ContextOverrideFlags.Namespace = clientcmd.FlagInfo{}
	names.ClusterOverrideFlags.APIServer.ShortName = "s"
	all := pflag.NewFlagSet("", pflag.ContinueOnError)
	clientcmd.BindOverrideFlags(&k.overrides, all, names)
	// Hidden flags still work; listing all twenty would dominate --help.
	all.VisitAll(func(f *pflag.Flag) { f.Hidden = f.Name != clientcmd.FlagContext })
	flags.AddFlagSet(all)
}

func (k *kubeFlags) config() clientcmd.ClientConfig {
	return clientcmd.NewNonInteractiveDeferredLoadingClientConfig(k.rules, &k.overrides)
}

// namespace returns that of the kubeconfig's context or, in a pod, the pod's.
func (k *kubeFlags) namespace() (string, error) {
	namespace, _, err := k.config().Namespace()
	return namespace, wrapKubeconfigError(err)
}

// connect returns a client after a successful Ping.
func (k *kubeFlags) connect(ctx context.Context, adjustments ...func(*rest.Config)) (*kube.Client, error) {
	config, err := k.config().ClientConfig()
	if err != nil {
		return nil, wrapKubeconfigError(err)
	}
	config.UserAgent = program + "/" + buildVersion()
	for _, adjust := range adjustments {
		adjust(config)
	}
	client, err := kube.Connect(config, localClock)
	if err != nil {
		return nil, err
	}
	return client, client.Ping(ctx)
}

func wrapKubeconfigError(err error) error {
	switch {
	case err == nil:
		return nil
	case clientcmd.IsEmptyConfig(err):
		return errors.New("no cluster is configured; pass --kubeconfig or set KUBECONFIG")
	default:
		return fmt.Errorf("cannot use the kubeconfig; check --kubeconfig and --context: %w", err)
	}
}

// bindPolicy resets policy to the default, and adds its flags.
func bindPolicy(cmd *cobra.Command, policy *config.Policy) {
	*policy = config.DefaultPolicy()
	bindChoice(cmd, &policy.Mode, "default-mode", "", "Mode of workloads without a rollout-guard/mode annotation",
		config.Observe, config.Abort, config.Off)
	bindChoice(cmd, &policy.Autoscaler, "autoscaler", "", "Whether the cluster has a node autoscaler",
		scheduling.AutoscalerAuto, scheduling.AutoscalerNone, scheduling.AutoscalerPresent)
	cmd.Flags().Var((*budgetValue)(&policy.HopelessAfter), "hopeless-after", "How long a fault that only a person can fix may last")
	cmd.Flags().Var((*budgetValue)(&policy.DoubtfulAfter), "doubtful-after", "How long a fault that could heal, with no sign that it will, may last")
	cmd.Flags().Var(&policy.Budgets, "budgets", "Budgets of single causes, such as ImagePull=5m")
	cmd.Flags().Var(&policy.ReadyWithin, "ready-within", "How long a pod on a node may be unready, or how many times as long as stable's were (default: the progress deadline)")
	cmd.Flags().BoolVar(&policy.Retry, "retry", false, "Retry an abort of the guard's once, if no new container has run")
	cmd.Flags().BoolVar(&policy.AbortDeployments, "abort-deployments", false, "Let mode abort cover Deployments, which takes the right to pause them")
}

type budgetValue time.Duration

func (b *budgetValue) Type() string   { return "duration" }
func (b *budgetValue) String() string { return time.Duration(*b).String() }

func (b *budgetValue) Set(text string) error {
	parsed, err := config.ParseBudget(text)
	*b = budgetValue(parsed)
	return err
}

// bindChoice adds an enum flag with shell completion.
func bindChoice[T ~string](cmd *cobra.Command, value *T, name, shorthand, usage string, choices ...T) {
	c := choiceValue[T]{value: value}
	for _, choice := range choices {
		c.values = append(c.values, string(choice))
	}
	cmd.Flags().VarP(c, name, shorthand, usage)
	cobra.CheckErr(cmd.RegisterFlagCompletionFunc(name, cobra.FixedCompletions(c.values, cobra.ShellCompDirectiveNoFileComp)))
}

// bindOutput adds -o, which accepts formats and defaults to formatText.
func bindOutput(cmd *cobra.Command, output *format, formats ...format) {
	*output = formatText
	bindChoice(cmd, output, "output", "o", "Output format", append([]format{formatText}, formats...)...)
}

type choiceValue[T ~string] struct {
	value  *T
	values []string
}

func (c choiceValue[T]) Type() string   { return strings.Join(c.values, "|") }
func (c choiceValue[T]) String() string { return string(*c.value) }

func (c choiceValue[T]) Set(choice string) error {
	if !slices.Contains(c.values, choice) {
		return fmt.Errorf("use one of %s", strings.Join(c.values, ", "))
	}
	*c.value = T(choice)
	return nil
}

// bindFiles adds -f and -R, and wraps cmd.Args and cmd.RunE, which must be set. A shell expands
// -f *.yaml to one flag and several arguments, so arguments that are files are added to files.
func bindFiles(cmd *cobra.Command, files *[]string, usage string) {
	cmd.Flags().StringArrayVarP(files, "filename", "f", nil, usage+": a file, a directory, or - for standard input (repeatable)")
	recursive := cmd.Flags().BoolP("recursive", "R", false, "With -f, read subdirectories too")
	check, run := cmd.Args, cmd.RunE
	cmd.Args = cobra.ArbitraryArgs
	cmd.RunE = func(cmd *cobra.Command, args []string) (err error) {
		// A workload's name may equal a directory's, but is unlikely to have a manifest's extension.
		isFile := func(arg string) bool {
			_, err := os.Stat(arg)
			return len(*files) > 0 && err == nil && (file.IsManifestName(arg) || os.IsPathSeparator(arg[len(arg)-1]) || check(cmd, []string{arg}) != nil)
		}
		names := model.Filter(args, func(arg string) bool { return !isFile(arg) })
		if err := check(cmd, names); err != nil {
			return err
		}
		if *files, err = file.ExpandDirectories(append(*files, model.Filter(args, isFile)...), *recursive); err != nil {
			return err
		}
		return run(cmd, names)
	}
}
