package action

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rollout-guard/rollout-guard/analysis/config"
	"github.com/rollout-guard/rollout-guard/analysis/diagnose"
	"github.com/rollout-guard/rollout-guard/analysis/model"
	"github.com/rollout-guard/rollout-guard/analysis/model/modeltest"
	"github.com/rollout-guard/rollout-guard/analysis/timeout"
)

// newInput returns an update in mode abort whose one fault stalls at second 15.
func newInput(now int) Input {
	in := Input{
		Update: modeltest.NewUpdate(now), Config: config.Config{Policy: config.DefaultPolicy(), CanAbort: true},
		Faults:   []timeout.Fault{{Cause: diagnose.ImagePull, Since: modeltest.At(0), StallsAt: timeout.At(modeltest.At(15)), BaseBudget: 15 * time.Second}},
		Diagnose: func(g *model.PodGroup) diagnose.Diagnosis { return diagnose.Diagnosis{Ready: int(g.Available)} },
	}
	in.Config.Mode = config.Abort
	return in
}

type blockingStrategy struct {
	model.BaseStrategy
	atCutover bool
}

func (s blockingStrategy) IsAtCutover(*model.Update, bool) bool { return s.atCutover }

func (blockingStrategy) FindBlocker(*model.Update, model.HealthFunc) model.Withheld {
	return model.WorkloadRef
}

func TestEachBlockerTakesPrecedenceOverTheLaterOnes(t *testing.T) {
	in := newInput(20)
	require.Equal(t, Decision{Stalled: true, Abort: true, Enforce: true}, Decide(in))
	steps := []struct {
		expected model.Withheld
		arrange  func()
	}{
		{model.Disabled, func() { in.Config.Suspended = true }},
		{model.DryRun, func() { in.Faults[0].Group = &model.PodGroup{Origin: &model.Origin{DryRun: true}} }},
		{model.StableUnavailable, func() { in.Stable.Available = 0 }},
		{model.WorkloadRef, func() { in.Strategy = blockingStrategy{} }},
		{model.RollingBack, func() { in.Stable.Created = modeltest.At(1) }},
		{model.OperatorOverride, func() { in.Workload.Paused = true }},
		{model.TrafficSwitched, func() { in.Strategy = blockingStrategy{atCutover: true} }},
		{model.NoUpdateInProgress, func() { in.Workload.Updating = false }},
		{model.AlreadyAborted, func() { in.Workload.Aborted = true }},
		{model.NotARollout, func() { in.Config.CanAbort = false }},
	}
	require.Len(t, steps, len(blockers))
	for _, step := range steps {
		step.arrange()
		assert.Equal(t, Decision{Stalled: true, Withheld: step.expected}, Decide(in))
	}
}

func TestDecide(t *testing.T) {
	abortWithPlan := func(in *Input) {
		in.Workload.Aborted, in.Workload.Traits.AbortFinished, in.Config.Retry = true, true, true
		in.Stored = StoredStall{Cause: diagnose.ImagePull, RetryAt: modeltest.At(585)}
	}
	for name, c := range map[string]struct {
		now      int
		arrange  func(*Input)
		expected Decision
	}{
		"within the budget": {14, func(*Input) {}, Decision{}},
		"no timeout":        {9999, func(in *Input) { in.Faults[0].StallsAt = timeout.Never }, Decision{}},
		"mode observe":      {15, func(in *Input) { in.Config.Mode = config.Observe }, Decision{Stalled: true, Abort: true}},
		"an ignored metric": {26, func(in *Input) {
			in.Config.Mode, in.FailedMetrics = config.Observe, []*model.FailedMetric{{Hash: "new", At: modeltest.At(16)}}
		},
			Decision{Stalled: true, Abort: true, Enforce: true}},
		"an unobserved change": {15, func(in *Input) { in.Workload.Observed = false }, Decision{UnknownReason: "its controller has not yet seen the latest change"}},
		"a retry is planned":   {15, func(in *Input) { in.Config.Retry = true }, Decision{Stalled: true, Abort: true, Enforce: true, RetryAt: modeltest.At(585)}},
		"a retry is pending":   {584, abortWithPlan, Decision{Stalled: true, Restored: true, Withheld: model.AlreadyAborted, RetryAt: modeltest.At(585)}},
		"a retry is due":       {585, abortWithPlan, Decision{Stalled: true, Restored: true, Withheld: model.AlreadyAborted, RetryAt: modeltest.At(585), Retry: true}},
		"a retry has expired":  {600, abortWithPlan, Decision{Stalled: true, Restored: true, Withheld: model.AlreadyAborted}},
	} {
		in := newInput(c.now)
		c.arrange(&in)
		assert.Equal(t, c.expected, Decide(in), name)
	}
}
