package attribution

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"k8s.io/utils/ptr"

	"github.com/rollout-guard/rollout-guard/analysis/change"
	"github.com/rollout-guard/rollout-guard/analysis/diagnose"
	"github.com/rollout-guard/rollout-guard/analysis/model"
)

const (
	// MaxDependencyFailures is how many failures of one dependency a verdict needs, the newest first.
	MaxDependencyFailures = 8
	// minAffectedWorkloads is how many workloads, this one included, make a failure a shared one.
	minAffectedWorkloads = 3
	// Another workload's failure counts if it began no more than this long before the fault.
	outageWindow, crashWindow = 30 * time.Minute, 2 * time.Minute
)

// sharedFailureRule detects a registry, policy, scheduler or backend that fails several workloads which did not change it.
type sharedFailureRule struct{ *Input }

func newSharedFailureRule(in *Input) rule { return sharedFailureRule{in} }

func (r sharedFailureRule) apply(f *Fault) string {
	if f.Crash != nil {
		return r.detectSharedCrash(f)
	}
	dependency := f.Subject.Dependency
	isPromoted := !r.InProgress() && max(r.Workload.Revision, ptr.Deref(r.New, model.PodGroup{}).Revision) > 1
	// A new tag is not a change of registry.
	isUnchanged := isPromoted || f.Origin == change.Unchanged || f.Origin == change.Changed && dependency.Kind == model.Registry && f.onlyTagsChanged
	if dependency.Name == "" || f.Origin == change.Changed && !isUnchanged {
		return ""
	}
	required := minAffectedWorkloads
	if isUnchanged {
		r.recordDependencyFailure(f, dependency)
		required--
	}
	count := r.countAffectedWorkloads(f, dependency, outageWindow)
	if f.IsShared = count >= required; !f.IsShared {
		return ""
	}
	verb := "are refused by"
	if dependency.Kind == model.Scheduler {
		verb = "are waiting for"
	}
	// The count is capped so that the message does not change with each workload that an outage reaches.
	if limit := MaxDependencyFailures - minAffectedWorkloads; count > limit {
		return fmt.Sprintf("over %d other workloads %s this %s too", limit, verb, dependency.Kind)
	}
	return fmt.Sprintf("%d other workloads %s this %s too", count, verb, dependency.Kind)
}

// detectSharedCrash looks for pods that ran well and have begun to crash too: stable's, or those of the namespace's workloads with no update in progress.
func (r sharedFailureRule) detectSharedCrash(f *Fault) string {
	backend := model.Dependency{Kind: model.Backend, Name: r.Workload.Namespace}
	if !r.InProgress() {
		if ranWell := f.Since.After(diagnose.StableAfter(f.Pod.Bound, 2*f.Crash.LastRun.Duration())); ranWell {
			r.recordDependencyFailure(f, backend)
		}
		return ""
	}
	if f.IsShared = r.countAffectedWorkloads(f, backend, crashWindow) > 0; f.IsShared {
		return "other workloads of the namespace have begun to crash too"
	}
	if r.Stable != nil && slices.ContainsFunc(r.Diagnose(r.Stable).Faults, func(other model.Fault) bool {
		return other.Crash != nil && other.Since.After(f.Since.Add(-crashWindow))
	}) {
		return "stable's pods have begun to crash too"
	}
	return ""
}

func (r sharedFailureRule) recordDependencyFailure(f *Fault, dependency model.Dependency) {
	f.Failure = &model.DependencyFailure{Dependency: dependency, Workload: r.Workload.Ref, Since: f.Since.UTC()}
}

// countAffectedWorkloads sets f.Suspect, and counts the other workloads whose failure began no more than window before f.
func (r sharedFailureRule) countAffectedWorkloads(f *Fault, dependency model.Dependency, window time.Duration) int {
	f.Suspect = dependency
	return len(model.Filter(r.DependencyFailures[dependency], func(failure model.DependencyFailure) bool {
		return failure.Workload != r.Workload.Ref && failure.Since.After(f.Since.Add(-window))
	}))
}

// GroupByDependency sorts failures in place, and returns the newest MaxDependencyFailures of each dependency.
func GroupByDependency(failures []model.DependencyFailure) map[model.Dependency][]model.DependencyFailure {
	slices.SortFunc(failures, func(a, b model.DependencyFailure) int {
		return cmp.Or(b.Since.Compare(a.Since), cmp.Compare(a.Workload.String(), b.Workload.String()))
	})
	newest := map[model.Dependency][]model.DependencyFailure{}
	for _, failure := range failures {
		if len(newest[failure.Dependency]) < MaxDependencyFailures {
			newest[failure.Dependency] = append(newest[failure.Dependency], failure)
		}
	}
	return newest
}
