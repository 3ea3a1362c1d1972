package attribution

import (
	"time"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/rollout-guard/rollout-guard/analysis/diagnose"
	"github.com/rollout-guard/rollout-guard/analysis/model"
)

// minorityRule waits if fewer than half of the new pods have a fault. At a hold such a fault never stalls.
type minorityRule struct {
	*Input
	fewAreFaulty bool
}

func newMinorityRule(in *Input) rule {
	return minorityRule{in, IsMinority(collectPods(in.diagnosis, anyFault).Len(), countComparablePods(in.diagnosis, in.Clock))}
}

func (r minorityRule) apply(f *Fault) string {
	if f.inMinority = f.Pod != nil && r.fewAreFaulty || f.Cause == diagnose.Evicted && IsMinority(f.Pods, r.DesiredPods()); !f.inMinority {
		return ""
	}
	f.NeverStalls = r.Workload.Holding
	return "most new pods show no fault"
}

// IsMinority reports whether count is less than half of total.
func IsMinority(count, total int) bool { return 2*count < total }

// MostPodsCrash reports whether at least half of the pods have crashed twice.
func MostPodsCrash(d diagnose.Diagnosis, clock *model.Clock) bool {
	count := collectPods(d, func(f model.Fault) bool { return f.Crash != nil }).Len()
	return count > 0 && !IsMinority(count, countComparablePods(d, clock))
}

// countComparablePods counts the pods that have a node or are pinned to one. It skips
// those that a later step added, until they have outlived the runs of the crashing ones.
func countComparablePods(d diagnose.Diagnosis, clock *model.Clock) int {
	var firstCreated time.Time
	var longestRun time.Duration
	for _, f := range d.Faults {
		if f.Crash != nil {
			firstCreated, longestRun = model.Earliest(firstCreated, f.Pod.Created), max(longestRun, f.Crash.LastRun.Duration())
		}
	}
	faulty := collectPods(d, anyFault)
	return len(model.Filter(d.Pods, func(pod *model.Pod) bool {
		if pod.Pending != nil {
			return pod.Pending.PinnedNode != ""
		}
		addedLater := !firstCreated.IsZero() && pod.Created.Sub(firstCreated) > time.Second
		return faulty.Has(pod) || !addedLater || clock.Reached(diagnose.StableAfter(pod.UnreadySince(), longestRun))
	}))
}

// collectPods returns the pods whose own status shows a fault that satisfies match.
func collectPods(d diagnose.Diagnosis, match func(model.Fault) bool) sets.Set[*model.Pod] {
	pods := sets.New[*model.Pod]()
	for _, f := range d.Faults {
		if f.Pod != nil && match(f) {
			pods.Insert(f.Pod)
		}
	}
	return pods
}

func anyFault(model.Fault) bool { return true }
