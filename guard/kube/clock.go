package kube

import (
	"net/http"
	"sync"
	"sync/atomic"
	"time"

	"k8s.io/utils/clock"

	"github.com/rollout-guard/rollout-guard/analysis/model"
)

// Clock estimates the API server's time, which the cluster's timestamps use, from the Date header of each response.
// The header has a resolution of one second, so each response only narrows the bounds on the offset from the local clock.
type Clock struct {
	local   clock.PassiveClock
	started time.Time
	offset  atomic.Int64

	mu                   sync.Mutex
	minOffset, maxOffset time.Duration
}

// Now returns the API server's time, or the local time before the first response.
func (c *Clock) Now() time.Time { return c.local.Now().Add(time.Duration(c.offset.Load())) }

// Instant returns Now with a reading of the local monotonic clock.
func (c *Clock) Instant() model.Instant {
	return model.Instant{Time: c.Now(), Monotonic: c.local.Since(c.started)}
}

// Since returns the time from t to Now.
func (c *Clock) Since(t time.Time) time.Duration { return c.Now().Sub(t) }

// observe records that the server's clock showed date between the local times sent and received.
func (c *Clock) observe(sent, date, received time.Time) {
	minOffset, maxOffset := date.Sub(received), date.Add(time.Second).Sub(sent)
	c.mu.Lock()
	defer c.mu.Unlock()
	// Disjoint bounds mean that a clock has been set or has drifted, so the old ones are discarded.
	if c.minOffset != c.maxOffset && minOffset < c.maxOffset && maxOffset > c.minOffset {
		minOffset, maxOffset = max(minOffset, c.minOffset), min(maxOffset, c.maxOffset)
	}
	c.minOffset, c.maxOffset = minOffset, maxOffset
	if minOffset <= 0 && 0 <= maxOffset {
		c.offset.Store(0) // the local clock is within the bounds, and has a finer resolution
	} else {
		c.offset.Store(int64(minOffset)) // the lower bound, because a clock that is ahead shortens timeouts
	}
}

type dateTransport struct {
	next  http.RoundTripper
	clock *Clock
}

func (r *dateTransport) RoundTrip(request *http.Request) (*http.Response, error) {
	sent := r.clock.local.Now()
	response, err := r.next.RoundTrip(request)
	if err != nil {
		return nil, err
	}
	if date, err := http.ParseTime(response.Header.Get("Date")); err == nil {
		r.clock.observe(sent, date, r.clock.local.Now())
	}
	return response, nil
}

// WrappedRoundTripper implements utilnet.RoundTripperWrapper.
func (r *dateTransport) WrappedRoundTripper() http.RoundTripper { return r.next }
