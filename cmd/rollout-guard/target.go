package main

import (
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/spf13/cobra"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/rollout-guard/rollout-guard/analysis/config"
	"github.com/rollout-guard/rollout-guard/analysis/model"
	"github.com/rollout-guard/rollout-guard/guard/apis"
	"github.com/rollout-guard/rollout-guard/guard/kinds"
	"github.com/rollout-guard/rollout-guard/guard/kube"
	"github.com/rollout-guard/rollout-guard/guard/source/live"
)

// parseWorkload parses KIND/NAME, or the NAME of a Rollout.
func parseWorkload(arg string) (model.Ref, error) {
	kindName, name, qualified := strings.Cut(arg, "/")
	if !qualified {
		kindName, name = string(kinds.Default), arg
	}
	kind, err := kinds.Parse(kindName)
	if err != nil || name == "" || strings.Contains(name, "/") {
		return model.Ref{}, fmt.Errorf("%q names no workload; use NAME for a Rollout, or KIND/NAME with deployment, statefulset, daemonset, job or pod", arg)
	}
	return model.Ref{Kind: kind.Info().Name, Name: name}, nil
}

// clusterFlags hold the flags that the commands share, and the reader that connect builds from them.
type clusterFlags struct {
	kube                      kubeFlags
	namespace, guardNamespace string
	policy                    config.Policy
	allNamespaces             bool
	output                    format
	reader                    live.Reader
}

func (f *clusterFlags) bind(cmd *cobra.Command) {
	f.policy = config.DefaultPolicy()
	f.kube.bind(cmd.Flags())
	cmd.Flags().StringVarP(&f.namespace, "namespace", "n", "", "Namespace of the workload (default: the context's)")
	cmd.Flags().StringVar(&f.guardNamespace, "guard-namespace", program, "Namespace whose rollout-guard/suspend annotation counts")
	cmd.ValidArgsFunction = f.completeNames
}

// connect sets f.reader, and resolves f.namespace: "" with --all-namespaces, and by default the context's.
func (f *clusterFlags) connect(ctx context.Context) error {
	client, err := f.kube.connect(ctx)
	if f.allNamespaces {
		f.namespace = ""
	} else if err == nil && f.namespace == "" {
		f.namespace, err = f.kube.namespace()
	}
	f.reader = live.Reader{Client: client, GuardNamespace: f.guardNamespace, Policy: f.policy}
	return err
}

func (f *clusterFlags) readLiveSnapshot(ctx context.Context, arg string, visit func(runtime.Object)) (*model.Snapshot, time.Time, error) {
	ref, err := parseWorkload(arg)
	if err == nil {
		err = f.connect(ctx)
	}
	if err != nil {
		return nil, time.Time{}, err
	}
	ref.Namespace, f.reader.Visit = f.namespace, visit
	s, err := f.reader.ReadSnapshot(ctx, ref)
	return s, f.reader.Client.Clock.Now(), err
}

func (f *clusterFlags) completeNames(cmd *cobra.Command, args []string, partial string) (names []string, _ cobra.ShellCompDirective) {
	if len(args) > 0 {
		return nil, cobra.ShellCompDirectiveNoFileComp
	}
	prefix := partial[:strings.Index(partial, "/")+1]
	if ref, err := parseWorkload(prefix + "any"); err == nil && f.connect(cmd.Context()) == nil {
		// Shell completion cannot display an error.
		_, _ = f.reader.Client.ForEach(cmd.Context(), kube.ListQuery{Resource: apis.ResourceOf(ref.Kind), Namespace: f.namespace}, func(object runtime.Object) {
			names = append(names, prefix+object.(metav1.Object).GetName())
		})
	}
	return names, cobra.ShellCompDirectiveNoFileComp
}
