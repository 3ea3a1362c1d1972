package main

import (
	"context"
	"errors"
	"fmt"

	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/rollout-guard/rollout-guard/analysis/preflight"
	"github.com/rollout-guard/rollout-guard/analysis/safetext"
	"github.com/rollout-guard/rollout-guard/guard/follow"
	"github.com/rollout-guard/rollout-guard/guard/kinds"
	"github.com/rollout-guard/rollout-guard/guard/source/live"
)

// resolveTargets connects, and returns the workloads that names, -f and -l select.
func (f *waitFlags) resolveTargets(ctx context.Context, cmd *cobra.Command, names []string) (followers []*waitTarget, err error) {
	if len(names) == 0 && len(f.files) == 0 && f.selector == "" {
		return nil, errors.New("say what to wait for: NAME, KIND/NAME, -f MANIFEST or -l SELECTOR")
	}
	if _, err := labels.Parse(f.selector); err != nil {
		return nil, fmt.Errorf("--selector is not a label selector such as app=web: %w", err)
	}
	var named []follow.Target
	for _, name := range names {
		ref, err := parseWorkload(name)
		if err != nil {
			return nil, err
		}
		named = append(named, follow.Target{Ref: ref})
	}
	var objects []runtime.Object
	if len(f.files) > 0 {
		if objects, err = readManifests(f.files, cmd.InOrStdin(), true); err != nil {
			return nil, err
		}
	}
	if err := f.connect(ctx); err != nil {
		return nil, err
	}
	targets, skipped := follow.ListInputTargets(preflight.NewInput(objects, f.namespace, kinds.ReleaseOf))
	for _, name := range skipped {
		cmd.PrintErrln(safetext.Sanitize(name), "is not followed: it has no name yet, or is of a kind that the guard does not know")
	}
	for _, target := range named {
		target.Namespace = f.namespace
		targets = append(targets, target)
	}
	if f.selector != "" {
		selected, err := follow.ListSelectedTargets(ctx, f.reader.Client, f.namespace, f.selector)
		if err != nil {
			return nil, err
		}
		targets = append(targets, selected...)
	}
	if targets, err = follow.ResolveTargets(ctx, f.reader.Client, targets); err == nil && len(targets) == 0 {
		err = fmt.Errorf("there is nothing to wait for in namespace %q; check --namespace, and the selector or the manifest", f.namespace)
	}
	f.reader.Shared = &live.SharedReads{}
	for _, target := range targets {
		followers = append(followers, &waitTarget{Reader: f.reader, Target: target})
	}
	return followers, err
}
