package main

import (
	"fmt"
	"time"
)

func printHeading(text string) { fmt.Printf("\n== %s\n", text) }

// A timeline prints lines prefixed with the time since start.
type timeline struct {
	start time.Time
	// lastCountdown is the number of seconds in the last countdown line.
	lastCountdown int
}

func newTimeline() *timeline { return &timeline{start: time.Now()} }

func (l *timeline) printLine(format string, args ...any) {
	fmt.Printf("  %4.1f s  %s\n", time.Since(l.start).Seconds(), fmt.Sprintf(format, args...))
}

// printCountdown prints a line when the seconds until end are a new multiple of 5.
func (l *timeline) printCountdown(end time.Time) {
	remaining := int(time.Until(end).Round(time.Second).Seconds())
	if remaining > 0 && remaining%5 == 0 && remaining != l.lastCountdown {
		l.lastCountdown = remaining
		l.printLine("stalls in %d s, unless something changes", remaining)
	}
}
