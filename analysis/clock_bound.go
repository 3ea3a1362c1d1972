package analysis

import (
	"time"

	"github.com/rollout-guard/rollout-guard/analysis/model"
)

// clockBound estimates the cluster's time from the timestamps that the guard saw being written, and the
// local monotonic clock. It limits a Date header that runs fast, as a proxy's can, which would end a budget early.
type clockBound struct {
	// newest is the latest timestamp in any snapshot so far.
	newest time.Time
	// origin is the cluster's time at monotonic reading zero. It is zero until a timestamp has been seen to appear.
	origin time.Time
}

// observe takes a timestamp that is newer than those of all earlier snapshots to have been written at now. Delivery
// delay makes that estimate early, so the latest estimate is kept. Timestamps are truncated to seconds, hence the 1 s.
func (b clockBound) observe(s *model.Snapshot, now model.Instant) clockBound {
	newest := findNewestTimestamp(s)
	if !b.newest.IsZero() && newest.After(b.newest) {
		b.origin = model.Latest(b.origin, newest.Add(time.Second-now.Monotonic))
	}
	b.newest = model.Latest(b.newest, newest)
	return b
}

// skew returns how far now.Time is ahead of the estimate; 0 if it is not, or there is no estimate.
func (b clockBound) skew(now model.Instant) time.Duration {
	if b.origin.IsZero() {
		return 0
	}
	return max(0, now.Time.Sub(b.origin.Add(now.Monotonic)))
}

// findNewestTimestamp skips the guard's own condition, whose times come from the clock under test.
func findNewestTimestamp(s *model.Snapshot) time.Time {
	newest := s.Workload.Progress.UpdateTime
	for _, g := range s.AllGroups() {
		newest = model.Latest(newest, g.Created, g.Resized)
		for _, pod := range g.Pods {
			newest = model.Latest(newest, pod.Created, pod.Bound, pod.ReadyChanged)
			for _, c := range pod.Containers {
				if c.Last != nil {
					newest = model.Latest(newest, c.Last.Finished)
				}
			}
		}
	}
	return newest
}
