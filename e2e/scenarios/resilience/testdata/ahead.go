package main

import (
	"time"

	"k8s.io/utils/clock"
)

// aheadClock is one minute fast. TestClockAhead adds this file to the guard's build.
type aheadClock struct{ clock.RealClock }

func (aheadClock) Now() time.Time { return time.Now().Add(time.Minute) }

func (c aheadClock) Since(t time.Time) time.Duration { return c.Now().Sub(t) }

func init() { localClock = aheadClock{} }
