package model

import "time"

// Clock gives the rules the time of an evaluation. It records the earliest future time
// that a rule compared with, which is when the verdict must be evaluated again.
type Clock struct {
	now, expires time.Time
}

// NewClock returns a clock that is fixed at now.
func NewClock(now time.Time) *Clock { return &Clock{now: now} }

// Now returns the time. Rules compare times with Reached and Before, which record the expiry.
func (c *Clock) Now() time.Time { return c.now }

// Reached reports whether t is at or before now. It is false for the zero time.
func (c *Clock) Reached(t time.Time) bool {
	if t.After(c.now) {
		c.expires = Earliest(c.expires, t)
		return false
	}
	return !t.IsZero()
}

// Before reports whether t is after now.
func (c *Clock) Before(t time.Time) bool { return !t.IsZero() && !c.Reached(t) }

// Expires returns when the result of an earlier call would change; zero for never.
func (c *Clock) Expires() time.Time { return c.expires }

// Earliest returns the earlier time, ignoring a zero one.
func Earliest(a, b time.Time) time.Time {
	if a.IsZero() || !b.IsZero() && b.Before(a) {
		return b
	}
	return a
}

// Latest returns the latest time.
func Latest(t time.Time, others ...time.Time) time.Time {
	for _, other := range others {
		if other.After(t) {
			t = other
		}
	}
	return t
}

// Instant is one reading of two clocks.
type Instant struct {
	// Time is the API server's time, as far as the Date header of its responses shows it.
	Time time.Time
	// Monotonic is the local monotonic clock. Only differences within one process are meaningful.
	Monotonic time.Duration
}
