package main

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rollout-guard/rollout-guard/analysis"
	"github.com/rollout-guard/rollout-guard/analysis/diagnose"
	"github.com/rollout-guard/rollout-guard/analysis/model"
	"github.com/rollout-guard/rollout-guard/guard/kinds"
)

// renderCountdown returns the output for three seconds of a fault, followed by an abort.
func renderCountdown(t *testing.T, live bool) string {
	t.Helper()
	var out strings.Builder
	screen, start := &progressScreen{out: &out, name: "web", live: live}, time.Unix(1e9, 0)
	p := kinds.Progress{Phase: kinds.Progressing, Detail: "step 1 of 2", Verdict: analysis.Verdict{
		Status: analysis.Waiting, Cause: diagnose.ImagePull, Outlook: model.Hopeless, Message: "no such image", Since: start, StallsAt: start.Add(15 * time.Second),
	}}
	for second := range 3 {
		screen.printProgress(p, start.Add(time.Duration(second)*time.Second))
	}
	p.Phase, p.Detail = kinds.Aborted, "by \x1b[2Jsomeone"
	require.ErrorIs(t, screen.printResult(p, start), errStalled)
	return out.String()
}

func TestWaitPrintsOneLineForEachChange(t *testing.T) {
	assert.Equal(t, `web: ImagePull: no such image (hopeless; began 0s ago, stalls in 15s)
web: step 1 of 2
web is aborted: by  [2Jsomeone
  Cause:    ImagePull: no such image
`, renderCountdown(t, false))
}

func TestWaitCountsDownOnATerminal(t *testing.T) {
	assert.Contains(t, renderCountdown(t, true), "stalls in 14s"+enableWrap+rewriteLine+"web: step 1 of 2; ImagePull, stalls in 13s"+enableWrap+rewriteLine+enableWrap+"web is aborted")
}
