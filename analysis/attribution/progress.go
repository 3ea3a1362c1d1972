package attribution

import (
	"time"

	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/rollout-guard/rollout-guard/analysis/model"
)

// progressRule credits an update that is still advancing.
type progressRule struct {
	// lastProgress is when a new pod was last scheduled, or last made an old one release its capacity.
	lastProgress time.Time
	// freesCapacity is set if an old pod will be removed once a new one is available.
	freesCapacity bool
	// meetsThreshold is set if the pods without a fault satisfy replicaProgressThreshold.
	meetsThreshold bool
}

func newProgressRule(in *Input) rule {
	var r progressRule
	w, faulty := in.Workload, collectPods(in.diagnosis, anyFault)
	healthy := model.Filter(in.diagnosis.ScheduledPods(), func(pod *model.Pod) bool { return !faulty.Has(pod) })
	for _, pod := range in.diagnosis.ScheduledPods() {
		r.lastProgress = model.Latest(r.lastProgress, pod.Bound)
	}
	if threshold, err := intstr.GetScaledValueFromIntOrPercent(w.ProgressThreshold, in.DesiredPods(), true); err == nil {
		r.meetsThreshold = len(healthy) >= threshold
	}
	if !w.Surges || in.Stable == nil {
		return r
	}
	willShrink := in.Stable.Desired > 0 && in.Stable.Desired+in.New.Desired > w.Replicas
	for _, pod := range healthy {
		if availableAt := pod.ReadyChanged.Add(w.MinReady); pod.Ready && in.Clock.Reached(availableAt) {
			r.lastProgress = model.Latest(r.lastProgress, availableAt)
		} else if willShrink {
			r.freesCapacity = true
		}
	}
	return r
}

func (r progressRule) apply(f *Fault) string {
	if f.Phase == model.Scheduling || f.InsufficientCapacity {
		f.Since = model.Latest(f.Since, r.lastProgress)
	}
	switch {
	case r.meetsThreshold:
		return "the others are enough for replicaProgressThreshold"
	case r.freesCapacity && f.InsufficientCapacity && f.Outlook == model.Doubtful:
		return "an old pod will make room once another new one is available"
	}
	return ""
}
