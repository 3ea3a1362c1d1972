// Package attribution decides whether the release caused a fault. Its rules only ever lengthen a timeout.
package attribution

import (
	"time"

	"github.com/rollout-guard/rollout-guard/analysis/change"
	"github.com/rollout-guard/rollout-guard/analysis/config"
	"github.com/rollout-guard/rollout-guard/analysis/diagnose"
	"github.com/rollout-guard/rollout-guard/analysis/model"
)

// Input is what the rules read about one group of pods, which is Update.New.
type Input struct {
	*model.Update
	Config   config.Config
	Diagnose func(*model.PodGroup) diagnose.Diagnosis
	// Release compares the workload's templates.
	Release change.Release
	// WasScheduled is set if an earlier evaluation saw a pod of New on a node.
	WasScheduled bool

	diagnosis diagnose.Diagnosis
	baseline  startupBaseline
}

// Fault is a diagnosed fault after attribution.
type Fault struct {
	model.Fault
	// Origin is where its subject comes from, and Changes describes the release's changes to that subject.
	Origin  change.Origin
	Changes string
	// MinBudget is the budget that stable's start-up time justifies.
	MinBudget time.Duration
	// Suspect is the dependency whose failures in other workloads bear on this fault, and IsShared is set if they explain it.
	Suspect  model.Dependency
	IsShared bool
	// Failure is set if this fault counts as evidence against a dependency.
	Failure *model.DependencyFailure

	onlyTagsChanged, inMinority bool
}

// Result is the output of Attribute.
type Result struct {
	// Diagnosis is that of New, with the readiness faults added.
	Diagnosis diagnose.Diagnosis
	Faults    []Fault
	// SlowStart covers the pods that are only unready. Its Pod is nil if there are none, and its Pods counts the slow ones.
	SlowStart Fault
	// ReadyTimeout is the resolved value of ready-within; zero if that is not set.
	ReadyTimeout time.Duration
}

// rule examines one fault. It may adjust the fault, and returns the reason to make it hopeful, if any.
type rule interface {
	apply(*Fault) (reason string)
}

// rules are applied in this order, which is that of their reasons in a message.
var rules = []func(*Input) rule{
	newTemplateDiffRule,
	newSharedFailureRule,
	newProgressRule,
	newPendingDependencyRule,
	newFailedReadRule,
	newBaselineRule,
	newMinorityRule,
	newHoldRule,
}

// Attribute applies every rule to every fault of in.New.
func Attribute(in Input) Result {
	if in.IsBaseline() {
		in.Release = in.Release.Unchanged()
	}
	if in.New != nil && (in.New.Role == model.Test || in.New.Role == model.Leftover) {
		in.Release = change.Release{} // those pods are not made from the release's template
	} else {
		in.baseline = measureBaseline(in.Stable, in.Deadline)
	}
	result := Result{ReadyTimeout: in.resolveReadyTimeout()}
	in.diagnosis = in.addReadinessFaults(result.ReadyTimeout)
	result.Diagnosis, result.SlowStart = in.diagnosis, in.findSlowStart()
	if len(in.diagnosis.Faults) == 0 {
		return result
	}
	for _, f := range in.diagnosis.Faults {
		result.Faults = append(result.Faults, Fault{Fault: f})
	}
	for _, newRule := range rules {
		r := newRule(&in)
		for i := range result.Faults {
			if reason := r.apply(&result.Faults[i]); reason != "" {
				result.Faults[i].MarkHopeful(reason)
			}
		}
	}
	return result
}
