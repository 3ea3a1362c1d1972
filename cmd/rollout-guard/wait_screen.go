package main

import (
	"cmp"
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/rollout-guard/rollout-guard/analysis"
	"github.com/rollout-guard/rollout-guard/analysis/model"
	"github.com/rollout-guard/rollout-guard/analysis/safetext"
	"github.com/rollout-guard/rollout-guard/guard/kinds"
)

// progressScreen prints one line per change. If live is set, it rewrites the last line to show a countdown.
type progressScreen struct {
	out  io.Writer
	name string
	live bool
	// unterminated is set while lastLine has no newline.
	lastLine     string
	unterminated bool
	// lastFault is the last cause and message that were printed.
	lastFault string
}

// ANSI control sequences. rewriteLine disables wrapping, because a wrapped line cannot be rewritten.
const (
	rewriteLine = "\r\x1b[K\x1b[?7l"
	enableWrap  = "\x1b[?7h"
)

func newProgressScreen(out io.Writer, ref model.Ref, alone bool) *progressScreen {
	return &progressScreen{out: out, name: safetext.Sanitize(ref.String()), live: alone && isTerminal(out)}
}

func (s *progressScreen) printProgress(p kinds.Progress, now time.Time) {
	v := p.Verdict
	switch p.Phase {
	case kinds.Unconfirmed:
		return
	case kinds.Unobserved:
		s.printState(string(p.Phase), "")
		return
	}
	countdown := ""
	if v.Cause != "" && v.Status == analysis.Waiting && !v.StallsAt.IsZero() {
		countdown = fmt.Sprintf("; %s, %s", colorize(s.out, v.Status, string(v.Cause)), formatCountdown(v, now))
	}
	if fault := fmt.Sprintf("%s: %s", v.Cause, v.Message); v.Cause == "" {
		s.lastFault = ""
	} else if fault != s.lastFault {
		s.clearLine()
		s.lastFault = fault
		fmt.Fprintf(s.out, "%s: %s (%s)\n", s.name, fault, cmp.Or(describeOutlook(v, now), v.DescribeAbort(now)))
	}
	s.printState(p.Detail, countdown)
}

// printState prints state if it has changed. If live is set, it always does, and appends countdown.
func (s *progressScreen) printState(state, countdown string) {
	switch {
	case s.live:
		fmt.Fprintf(s.out, "%s%s: %s%s%s", rewriteLine, s.name, state, countdown, enableWrap)
		s.unterminated = true
	case state != s.lastLine:
		fmt.Fprintf(s.out, "%s: %s\n", s.name, state)
	}
	s.lastLine = state
}

func (s *progressScreen) clearLine()     { s.closeLine(rewriteLine + enableWrap) }
func (s *progressScreen) terminateLine() { s.closeLine("\n") }

func (s *progressScreen) closeLine(suffix string) {
	if s.unterminated {
		fmt.Fprint(s.out, suffix)
	}
	s.unterminated = false
}

// printResult prints a terminal phase, and returns errStalled for a failure.
func (s *progressScreen) printResult(p kinds.Progress, now time.Time) error {
	s.clearLine()
	v := p.Verdict
	switch {
	case !p.Phase.IsFailure():
		fmt.Fprintf(s.out, "%s is %s: %s\n", s.name, colorize(s.out, analysis.OK, string(p.Phase)), p.Detail)
		return nil
	case p.Phase == kinds.Stalled:
		printVerdict(s.out, v, now)
	default:
		fmt.Fprintf(s.out, "%s is %s: %s\n", s.name, colorize(s.out, analysis.Stalled, string(p.Phase)), safetext.Sanitize(p.Detail))
		// A running guard may have appended the cause to the controller's message.
		if !strings.Contains(p.Detail, v.Message) {
			printCause(s.out, v)
		}
		if v.IsAborted() {
			printField(s.out, "Abort:", v.DescribeAbort(now))
		}
	}
	return errStalled
}
