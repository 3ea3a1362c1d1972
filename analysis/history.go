package analysis

import (
	"time"

	"k8s.io/apimachinery/pkg/types"

	"github.com/rollout-guard/rollout-guard/analysis/model"
	"github.com/rollout-guard/rollout-guard/analysis/timeout"
)

// History is the state that one evaluation of a workload passes to the next. It only ever delays a stall. The zero value is empty.
type History struct {
	// hash is the previous verdict's, and isOpen is set if its status was ok or waiting.
	hash   string
	isOpen bool
	// paused is the previous spec.paused, and resumedAt when that was last cleared.
	paused    bool
	resumedAt time.Time
	// scheduledGroup is the last new revision of which a pod was seen on a node.
	scheduledGroup types.UID
	timeouts       timeout.History
	clock          clockBound
}

// observe returns h updated with s, and how far now.Time is ahead of the cluster's timestamps.
func (h History) observe(s *model.Snapshot, now model.Instant) (next History, skew time.Duration) {
	h.clock = h.clock.observe(s, now)
	skew = h.clock.skew(now)
	if h.paused && !s.Workload.Paused {
		h.resumedAt = now.Time.Add(-skew).Truncate(time.Second)
	}
	h.paused = s.Workload.Paused
	if g := s.Groups.WithRole(model.New); g != nil && g.HasPodOnNode() {
		h.scheduledGroup = g.UID
	}
	return h, skew
}

func (h History) wasScheduled(g *model.PodGroup) bool { return g != nil && g.UID == h.scheduledGroup }
