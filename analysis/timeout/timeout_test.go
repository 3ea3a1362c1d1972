package timeout

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rollout-guard/rollout-guard/analysis/attribution"
	"github.com/rollout-guard/rollout-guard/analysis/config"
	"github.com/rollout-guard/rollout-guard/analysis/diagnose"
	"github.com/rollout-guard/rollout-guard/analysis/diagnose/scheduling"
	"github.com/rollout-guard/rollout-guard/analysis/model"
	"github.com/rollout-guard/rollout-guard/analysis/model/modeltest"
)

func atSecond(second int) StallTime { return At(modeltest.At(second)) }

func newFault(cause model.Cause, outlook model.Outlook) attribution.Fault {
	return attribution.Fault{Cause: cause, Outlook: outlook, Pods: 1, Since: modeltest.At(0)}
}

func newInput(now int, faults ...attribution.Fault) Input {
	return Input{Update: modeltest.NewUpdate(now), Faults: faults, Config: config.Config{Policy: config.DefaultPolicy(), CanAbort: true}}
}

func TestAssignStallTime(t *testing.T) {
	failedAt := func(second int) *model.Retry {
		return &model.Retry{FirstFailed: modeltest.At(0), LastFailed: modeltest.At(second), MaxBackOff: 5 * time.Minute}
	}
	for name, c := range map[string]struct {
		arrange  func(*Input, *attribution.Fault)
		expected StallTime
	}{
		"doubtful":                    {func(*Input, *attribution.Fault) {}, atSecond(60)},
		"hopeless":                    {func(_ *Input, f *attribution.Fault) { f.Outlook = model.Hopeless }, atSecond(15)},
		"hopeful":                     {func(_ *Input, f *attribution.Fault) { f.Outlook = model.Hopeful }, atSecond(600)},
		"hopeful for a time":          {func(_ *Input, f *attribution.Fault) { f.HopefulUntil = modeltest.At(120) }, atSecond(120)},
		"exempt":                      {func(_ *Input, f *attribution.Fault) { f.NeverStalls = true }, Never},
		"stable's minimum":            {func(_ *Input, f *attribution.Fault) { f.MinBudget = 150 * time.Second }, atSecond(150)},
		"a budget per cause":          {func(in *Input, f *attribution.Fault) { in.Config.Budgets = config.Budgets{f.Cause: 90 * time.Second} }, atSecond(90)},
		"no update in progress":       {func(in *Input, _ *attribution.Fault) { in.Workload.Updating = false }, atSecond(600)},
		"resumed":                     {func(in *Input, _ *attribution.Fault) { in.ResumedAt = modeltest.At(100) }, atSecond(160)},
		"a late failed attempt":       {func(_ *Input, f *attribution.Fault) { f.Retry = failedAt(85) }, atSecond(85)},
		"no late attempt":             {func(_ *Input, f *attribution.Fault) { f.Retry = failedAt(30) }, atSecond(180)},
		"an attempt during an outage": {func(in *Input, f *attribution.Fault) { f.Retry, in.HopefulUntil = failedAt(85), modeltest.At(90) }, atSecond(205)},
		"a crash loop before a step": {func(in *Input, f *attribution.Fault) {
			f.Pod, f.Crash = &model.Pod{Ready: true}, &model.Crash{WasReady: true, LastRun: &model.Run{Started: modeltest.At(1), Finished: modeltest.At(9)}}
			in.Diagnosis, in.Workload.PausedUntil = diagnose.Diagnosis{Pods: []*model.Pod{f.Pod}, Faults: []model.Fault{f.Fault}}, modeltest.At(45)
		}, atSecond(30)},
	} {
		in := newInput(10, newFault(diagnose.ImagePull, model.Doubtful))
		c.arrange(&in, &in.Faults[0])
		assert.Equal(t, c.expected, Assign(in)[0].StallsAt, name)
	}
}

func TestAssignMergesByCauseAndSortsNeverLast(t *testing.T) {
	exempt := newFault(scheduling.SchedulingGated, model.Hopeful)
	exempt.NeverStalls = true
	faults := Assign(newInput(10, exempt, newFault(diagnose.ImagePull, model.Hopeful), newFault(diagnose.ImagePull, model.Doubtful)))

	require.Len(t, faults, 2)
	assert.Equal(t, []StallTime{atSecond(60), Never}, []StallTime{faults[0].StallsAt, faults[1].StallsAt})
	assert.Equal(t, 2, faults[0].Pods)
}

func TestDebounceDelaysOnlyAnUnpredictedStall(t *testing.T) {
	for name, c := range map[string]struct {
		history  History
		expected StallTime
	}{
		"no previous verdict":    {History{}, atSecond(60)},
		"previously ok":          {History{HasPrevious: true}, atSecond(110)},
		"previously hopeful":     {History{HasPrevious: true, Previous: Summary{Outlook: model.Hopeful, StallsAt: atSecond(600)}}, atSecond(110)},
		"previously the same":    {History{HasPrevious: true, Previous: Summary{Outlook: model.Doubtful, StallsAt: atSecond(60)}}, atSecond(60)},
		"an earlier delay lasts": {History{NotBefore: modeltest.At(105)}, atSecond(105)},
	} {
		in := newInput(100, newFault(diagnose.ImagePull, model.Doubtful))
		faults := Assign(in)
		next := c.history.Debounce(faults, in.Clock)
		assert.Equal(t, c.expected, faults[0].StallsAt, name)
		assert.Equal(t, c.expected, next.Previous.StallsAt, name)
	}
}

func TestObserveRecordsTheEndOfAHopefulPeriod(t *testing.T) {
	history := History{HasPrevious: true, Previous: Summary{Cause: diagnose.ImagePull, Outlook: model.Hopeful}}
	for outlook, expected := range map[model.Outlook]time.Time{model.Hopeful: {}, model.Doubtful: modeltest.At(100)} {
		in := newInput(100, newFault(diagnose.ImagePull, outlook))
		assert.Equal(t, expected, history.Observe(in.Faults, in.Clock).HopefulUntil, outlook)
	}
}
