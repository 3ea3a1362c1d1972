package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/spf13/cobra"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/rollout-guard/rollout-guard/analysis"
	"github.com/rollout-guard/rollout-guard/analysis/model"
	"github.com/rollout-guard/rollout-guard/guard/apis"
	"github.com/rollout-guard/rollout-guard/guard/kinds"
	"github.com/rollout-guard/rollout-guard/guard/source/file"
	"github.com/rollout-guard/rollout-guard/guard/source/live"
)

// sourceFlags select a cluster or saved files as the input.
type sourceFlags struct {
	clusterFlags
	files []string
	at    string
}

func (f *sourceFlags) bind(cmd *cobra.Command) {
	f.clusterFlags.bind(cmd)
	bindPolicy(cmd, &f.policy)
	cmd.Flags().StringVar(&f.at, "at", "", "With -f, judge as of this RFC 3339 time (default: the newest in the input)")
	cmd.Flags().BoolVarP(&f.allNamespaces, "all-namespaces", "A", false, "Without a name, look in every namespace")
	cmd.Args = cobra.MatchAll(cmd.Args, func(_ *cobra.Command, args []string) error {
		if f.allNamespaces && len(args) > 0 {
			return errors.New("give a name or --all-namespaces, not both")
		}
		if f.at != "" && !f.usesFiles() {
			return errors.New("--at needs -f: a live cluster can only be judged as of now")
		}
		return nil
	})
	bindFiles(cmd, &f.files, "Read saved objects and no cluster")
}

func (f *sourceFlags) usesFiles() bool { return len(f.files) > 0 }

// loadFiles calls visit, if not nil, with every object.
func (f *sourceFlags) loadFiles(cmd *cobra.Command, visit func(runtime.Object)) (*file.Dump, error) {
	var at time.Time
	if f.at != "" {
		if err := at.UnmarshalText([]byte(f.at)); err != nil {
			return nil, fmt.Errorf("--at %q is not an RFC 3339 time such as 2027-01-02T15:04:05Z", f.at)
		}
	}
	dump, err := file.Load(f.files, cmd.InOrStdin(), f.guardNamespace, visit)
	if err == nil {
		dump.Policy, dump.Time = f.policy, cmp.Or(at, dump.Time)
	}
	return dump, err
}

// readSnapshot returns the snapshot of the workload arg, and the time to evaluate it at. visit, if not nil,
// is called with every object that is read. With -f, --namespace is required only if the name is ambiguous.
func (f *sourceFlags) readSnapshot(cmd *cobra.Command, arg string, visit func(runtime.Object)) (_ *model.Snapshot, now time.Time, _ error) {
	if !f.usesFiles() {
		return f.readLiveSnapshot(cmd.Context(), arg, visit)
	}
	dump, err := f.loadFiles(cmd, visit)
	if err != nil {
		return nil, now, err
	}
	requested, err := parseWorkload(arg)
	if err != nil {
		return nil, now, err
	}
	dump.IncludePods(func(pod *corev1.Pod) bool {
		return kinds.IsSinglePod(requested.Kind) && pod.Name == requested.Name
	})
	matches := slices.DeleteFunc(dump.Snapshots(), func(s *model.Snapshot) bool {
		ref := s.Workload.Ref
		return ref.Kind != requested.Kind || ref.Name != requested.Name || f.namespace != "" && ref.Namespace != f.namespace
	})
	switch len(matches) {
	case 0:
		return nil, now, fmt.Errorf("the input has no %s %q; check the name and --namespace, or leave both out to see what it has", requested.Kind, requested.Name)
	case 1:
		return matches[0], dump.Time, nil
	default:
		return nil, now, fmt.Errorf("the input has a %s %q in %d namespaces; choose one with --namespace", requested.Kind, requested.Name, len(matches))
	}
}

// evaluateAll returns sorted verdicts on the result of list or, with -f, on the workloads and the pods that match includePod.
func (f *sourceFlags) evaluateAll(
	cmd *cobra.Command, list func(live.Reader, context.Context, string) (live.Listing, error), includePod func(*corev1.Pod) bool,
) (verdicts []analysis.Verdict, now time.Time, _ error) {
	var found live.Listing
	if f.usesFiles() {
		dump, err := f.loadFiles(cmd, nil)
		if err != nil {
			return nil, now, err
		}
		dump.IncludePods(includePod)
		found.Snapshots, now = dump.Snapshots(), dump.Time
	} else {
		err := f.connect(cmd.Context())
		if err == nil {
			found, err = list(f.reader, cmd.Context(), f.namespace)
		}
		if err != nil {
			return nil, now, err
		}
		now = f.reader.Client.Clock.Now()
		printUnread(cmd.ErrOrStderr(), listUnreadKinds(found))
	}
	verdicts = []analysis.Verdict{}
	for _, s := range found.Snapshots {
		if (f.allNamespaces || f.namespace == "" || s.Workload.Namespace == f.namespace) && (!s.Workload.Incidental || len(found.Snapshots) == 1) {
			verdicts = append(verdicts, analysis.EvaluateOnce(s, f.policy, now))
		}
	}
	analysis.SortVerdicts(verdicts)
	return verdicts, now, nil
}

func listUnreadKinds(found live.Listing) (names []string) {
	for _, kind := range kinds.All() {
		if resource := apis.ResourceOf(kind.Info().Name); found.Unread.Has(resource) {
			names = append(names, string(resource))
		}
	}
	return names
}
