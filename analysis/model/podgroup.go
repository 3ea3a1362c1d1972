package model

import (
	"cmp"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/types"
)

// Role is the function of a group of pods in its workload.
type Role string

// The roles.
const (
	Old    Role = ""       // an earlier revision
	Stable Role = "stable" // the revision that an abort returns to
	New    Role = "new"    // the current revision, which a verdict is about

	// These can block an update without being its new revision.
	Experiment Role = "experiment" // the pods of one template of an experiment step
	Test       Role = "test"       // the pods of the Job of an analysis metric
	Leftover   Role = "leftover"   // old pods that their controller will not replace until they are ready
)

// IsRevision is false for the roles of a Snapshot's Others.
func (r Role) IsRevision() bool { return r == Old || r == Stable || r == New }

// PodGroup is the pods that are made from one template, such as a ReplicaSet's.
type PodGroup struct {
	Name     string
	UID      types.UID
	Role     Role
	Hash     string
	Revision int64
	Created  time.Time
	// Resized is the last time at which Desired can have changed; zero if unknown.
	Resized time.Time
	// Reused is set if it has run under an earlier revision number.
	Reused bool
	// ScaleDownScheduled is set once the controller has set a scale-down deadline.
	ScaleDownScheduled           bool
	Desired, Existing, Available int32
	// Failure is the ReplicaFailure condition, if pods cannot be created.
	Failure *Condition
	Pods    []*Pod
	// Origin is nil for a workload's own ReplicaSet.
	Origin *Origin

	// These are set for a Deployment's ReplicaSets, which the guard scales.
	ResourceVersion string
	Template        Digest
	Marker          *PauseMarker
}

// Origin describes pods that do not belong to a workload's own ReplicaSet.
type Origin struct {
	// Creator is the object that gets the FailedCreate Events.
	Creator types.UID
	// Label replaces "new pods" in a message, and Selector has the kubectl arguments that select them.
	Label, Selector string
	// Part is the experiment's template, or the metric.
	Part string
	// DryRun is set if that metric is a dry run.
	DryRun bool
	// AvailableSince is when their experiment first had all its pods; zero if it has not.
	AvailableSince time.Time
	// OwnerChain are the owners between them and their workload.
	OwnerChain []types.UID
}

// OriginOrZero returns the group's Origin, or the zero value. The group may be nil.
func (g *PodGroup) OriginOrZero() Origin {
	if g == nil || g.Origin == nil {
		return Origin{}
	}
	return *g.Origin
}

// SetFailureFromEvents sets Failure from the creator's FailedCreate Events, since only a ReplicaSet has a ReplicaFailure condition.
func (g *PodGroup) SetFailureFromEvents(attempts EventList) {
	since := g.Created
	for _, pod := range g.Pods {
		since = Latest(since, pod.Created)
	}
	if attempts = attempts.Filter(func(e *Event) bool { return !e.Last.Before(since) }); len(attempts) > 0 {
		g.Failure = &Condition{Present: true, True: true, Message: attempts.Newest().Message, TransitionTime: Latest(since, attempts.First())}
	}
}

// HasPodOnNode reports whether any of its pods, terminated ones included, has been bound to a node.
func (g *PodGroup) HasPodOnNode() bool {
	return slices.ContainsFunc(g.Pods, func(pod *Pod) bool { return pod.Node != "" })
}

// Unscheduled lists the pods that wait for a node, by name. The group may be nil.
func (g *PodGroup) Unscheduled() []*Pod {
	if g == nil {
		return nil
	}
	return SortedPods(g.Pods, func(pod *Pod) bool { return pod.Pending != nil && !pod.Terminating })
}

// SamplePod returns the pod whose spec the WorkloadDetails hold: the first by name that
// is unready or has restarted. It returns nil if there is none. The group may be nil.
func (g *PodGroup) SamplePod() *Pod {
	if g == nil {
		return nil
	}
	pods := SortedPods(g.Pods, (*Pod).IsUnhealthy)
	if len(pods) == 0 {
		return nil
	}
	return pods[0]
}

// SortedPods returns the pods that satisfy keep, sorted by name.
func SortedPods(pods []*Pod, keep func(*Pod) bool) []*Pod {
	pods = Filter(pods, keep)
	slices.SortFunc(pods, func(a, b *Pod) int { return cmp.Compare(a.Name, b.Name) })
	return pods
}

// PodGroups are the groups of one owner.
type PodGroups []*PodGroup

// WithRole returns nil if no group has the role.
func (groups PodGroups) WithRole(role Role) *PodGroup {
	if i := slices.IndexFunc(groups, func(g *PodGroup) bool { return g.Role == role }); i >= 0 {
		return groups[i]
	}
	return nil
}

// RevisionUIDs returns the UIDs of the new and the stable revision, which identify a WorkloadDetails.
func (groups PodGroups) RevisionUIDs() (pair [2]types.UID) {
	for i, role := range []Role{New, Stable} {
		if g := groups.WithRole(role); g != nil {
			pair[i] = g.UID
		}
	}
	return pair
}

// FreedNodes returns the nodes on which one of their pods is about to release its capacity.
func (groups PodGroups) FreedNodes() (nodes []string) {
	for _, g := range groups {
		running := Filter(g.Pods, func(pod *Pod) bool { return pod.Termination == nil })
		remaining := Filter(running, func(pod *Pod) bool { return !pod.Terminating })
		shrinking := g.ScaleDownScheduled || len(remaining) > int(g.Desired)
		for _, pod := range running {
			if pod.Node != "" && (pod.Terminating || shrinking) {
				nodes = append(nodes, pod.Node)
			}
		}
	}
	return nodes
}
