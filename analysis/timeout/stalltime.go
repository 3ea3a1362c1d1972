package timeout

import (
	"time"

	"github.com/rollout-guard/rollout-guard/analysis/model"
)

// StallTime is a point in time, or Never.
type StallTime struct {
	at    time.Time
	isSet bool
}

// Never is the StallTime of a fault that has no timeout. It sorts after every other.
var Never StallTime

// At returns the StallTime for t.
func At(t time.Time) StallTime { return StallTime{t, true} }

// Time returns the time in UTC, or the zero time for Never, which is how a verdict omits it.
func (s StallTime) Time() time.Time { return s.at.UTC() }

// IsReached is false for Never.
func (s StallTime) IsReached(clock *model.Clock) bool { return s.isSet && !clock.Before(s.at) }

// Compare returns -1, 0 or +1 as s is before, equal to or after other.
func (s StallTime) Compare(other StallTime) int {
	switch {
	case s.isSet == other.isSet:
		return s.at.Compare(other.at)
	case s.isSet:
		return -1
	}
	return 1
}

// notBefore returns the latest of s and times.
func (s StallTime) notBefore(times ...time.Time) StallTime {
	if s == Never {
		return s
	}
	return At(model.Latest(s.at, times...))
}

// notAfter returns the earlier of s and limit.
func (s StallTime) notAfter(limit StallTime) StallTime {
	if limit.Compare(s) < 0 {
		return limit
	}
	return s
}
