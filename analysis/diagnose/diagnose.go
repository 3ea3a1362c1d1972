// Package diagnose finds the faults of a group of pods. It is independent of the workload, and each fault's outlook depends only on its own evidence.
//
// Each file holds one family of faults, with its causes and its message patterns.
package diagnose

import (
	"cmp"
	"slices"

	"k8s.io/utils/ptr"

	"github.com/rollout-guard/rollout-guard/analysis/diagnose/scheduling"
	"github.com/rollout-guard/rollout-guard/analysis/model"
)

// Causes lists every cause that a diagnosis can return, in pod lifecycle order.
var Causes = slices.Concat(scheduling.Causes, creationCauses, containerCauses, crashCauses, setupCauses, evictionCauses, readinessCauses)

// Options are the inputs of a diagnosis other than the evidence.
type Options struct {
	scheduling.Options
	// LastSteps is the field of that name in the workload's details; nil if unknown.
	LastSteps map[string]string
}

// Diagnosis is the result for one group.
type Diagnosis struct {
	// Pods excludes those that are terminating, have ended, or are on an unready or deleted node.
	Pods []*model.Pod
	// Ready is the number of Pods that are ready and have no fault.
	Ready  int
	Faults []model.Fault
	// Unready describes each scheduled pod that is unready and has no fault. The caller decides after what time that is a fault.
	Unready []model.Fault
}

// HasCause reports whether any fault has the cause.
func (d Diagnosis) HasCause(cause model.Cause) bool {
	return slices.ContainsFunc(d.Faults, func(f model.Fault) bool { return f.Cause == cause })
}

// ScheduledPods returns the pods that have a node.
func (d Diagnosis) ScheduledPods() []*model.Pod {
	return model.Filter(d.Pods, func(pod *model.Pod) bool { return pod.Pending == nil })
}

// AnalyzeGroup diagnoses g. peers are all groups of g's owner, including g.
func AnalyzeGroup(g *model.PodGroup, peers model.PodGroups, evidence *model.Evidence, options Options, clock *model.Clock) Diagnosis {
	d := Diagnosis{Pods: model.SortedPods(g.Pods, func(pod *model.Pod) bool { return isActivePod(pod, evidence) })}
	for _, pod := range d.ScheduledPods() {
		switch faults := diagnoseScheduledPod(pod, peers, evidence, clock); {
		case len(faults) > 0:
			d.Faults = append(d.Faults, faults...)
		case pod.Ready:
			d.Ready++
		default:
			d.Unready = append(d.Unready, diagnoseUnreadyPod(pod, evidence, options.LastSteps))
		}
	}
	d.Faults = slices.Concat(d.Faults,
		scheduling.DiagnosePods(d.Pods, peers, evidence, options.Options, clock),
		diagnoseCreation(g, d.Pods, peers, evidence),
		diagnoseEvictions(g, clock))
	return d
}

func isActivePod(pod *model.Pod, evidence *model.Evidence) bool {
	if pod.Terminating || pod.Termination != nil {
		return false
	}
	name := cmp.Or(pod.Node, ptr.Deref(pod.Pending, model.Pending{}).PinnedNode)
	if name == "" || evidence.Unread.Has(model.Nodes) {
		return true
	}
	node := evidence.Cluster.Node(name)
	return node != nil && !node.Down
}

// diagnoseScheduledPod returns at most one fault per cause for a pod that has a node.
func diagnoseScheduledPod(pod *model.Pod, peers model.PodGroups, evidence *model.Evidence, clock *model.Clock) (faults []model.Fault) {
	add := func(f model.Fault, found bool) {
		if found && !slices.ContainsFunc(faults, func(other model.Fault) bool { return other.Cause == f.Cause }) {
			f.Pod = pod
			faults = append(faults, f)
		}
	}
	for _, c := range pod.Containers {
		if f, found := diagnoseContainerStart(pod, c, evidence); found {
			add(f, true)
		} else {
			add(diagnoseCrashLoop(pod, c, evidence, clock))
		}
	}
	if pod.Starting {
		add(diagnosePodSetup(pod, peers, evidence))
	}
	return faults
}
