package preflight

import (
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
)

// capacityCheck is a state that an update must reach: podCount new pods, with or without the old ones.
type capacityCheck struct {
	podCount    int
	withOldPods bool
	// certain excludes the pods of other workloads, which may be deleted at any time, so that a failure is definite.
	certain bool
}

func (s capacityCheck) String() string {
	text := fmt.Sprintf("%d new pods", s.podCount)
	if s.podCount == 1 {
		text = "1 new pod"
	}
	if s.withOldPods {
		text += " beside the old"
	}
	return text
}

// listCapacityChecks returns the checks for this release, the certain ones first.
func (c *check) listCapacityChecks() []capacityCheck {
	surge := min(len(c.OldPods), 1) * c.Strategy.countSurge(c.replicas)
	capacityChecks := []capacityCheck{{podCount: c.replicas, certain: true}}
	// Old pods in excess of replicas are deleted without a replacement.
	if c.isUpdate && len(c.OldPods) <= c.replicas {
		capacityChecks = append(capacityChecks, capacityCheck{podCount: surge, withOldPods: true, certain: true})
	}
	capacityChecks = append(capacityChecks, capacityCheck{podCount: c.replicas}, capacityCheck{podCount: surge, withOldPods: true})
	return slices.DeleteFunc(capacityChecks, func(s capacityCheck) bool { return s.podCount == 0 })
}

// listReadyOldPods returns the old pods that the controller keeps until a new pod is ready.
func (f *Facts) listReadyOldPods() []*corev1.Pod {
	return slices.DeleteFunc(slices.Clone(f.OldPods), func(pod *corev1.Pod) bool {
		return pod.DeletionTimestamp != nil || !slices.ContainsFunc(pod.Status.Conditions, func(c corev1.PodCondition) bool {
			return c.Type == corev1.PodReady && c.Status == corev1.ConditionTrue
		})
	})
}
