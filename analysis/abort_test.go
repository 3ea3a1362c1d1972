package analysis

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rollout-guard/rollout-guard/analysis/config"
	"github.com/rollout-guard/rollout-guard/analysis/diagnose"
	"github.com/rollout-guard/rollout-guard/analysis/diagnose/scheduling"
	"github.com/rollout-guard/rollout-guard/analysis/model"
	"github.com/rollout-guard/rollout-guard/analysis/safetext"
)

// abort aborts the update at the given second, and stores the condition that the guard had written.
func (w *snapshotBuilder) abort(second int, by model.Abort) {
	by.At, w.Workload.Guard = at(second), w.evaluate(second).Condition
	w.Workload.Aborted, w.Workload.Abort, w.Workload.Traits.AbortFinished = true, &by, true
	w.Workload.Progress = model.Condition{Present: true, Reason: model.ReasonAborted, TransitionTime: at(second)}
	*w.newRevision = model.PodGroup{Name: "web-new", UID: "new", Role: model.New, Hash: "new", Created: at(0)}
}

func newRetryFixture(arrange func(*snapshotBuilder)) *snapshotBuilder {
	w := newSnapshotBuilder()
	w.policy.Mode, w.policy.Retry = config.Abort, true
	arrange(w)
	return w
}

var byGuard = model.Abort{By: model.Guard}

func TestRetryIsPlannedOneBudgetBeforeTheDeadline(t *testing.T) {
	w := newRetryFixture((*snapshotBuilder).addSecretFailures)
	assert.Equal(t, at(540), w.evaluate(66).RetryAt)

	w.abort(66, byGuard)
	assert.Contains(t, w.evaluate(100).Message, "The guard retries its abort by 2027-01-02T12:09:00Z.")
	assert.False(t, w.evaluate(539).Retry)
	assert.True(t, w.evaluate(540).Retry)

	late := w.evaluate(600)
	assert.False(t, late.Retry, "a release that is past its deadline is not retried")
	assert.Contains(t, late.Message, "To try again, run `retry web -n shop`.")
}

func TestRetryIsDueOnceTheCauseIsGone(t *testing.T) {
	w := newRetryFixture(func(w *snapshotBuilder) { w.setQuota("4"); w.addRepeatedCreateFailure(aboveQuota) })
	w.abort(90, byGuard)
	assert.False(t, w.evaluate(100).Retry)
	w.setQuota("8")
	assert.True(t, w.evaluate(100).Retry)

	w = newRetryFixture(func(w *snapshotBuilder) { w.addOversizedPod() })
	w.abort(15, byGuard)
	w.WorkloadDetails = &model.WorkloadDetails{Requirements: newRequirements("64", nil)}
	assert.False(t, w.evaluate(100).Retry)
	w.addNode("large", "128")
	w.nodes[2].Created = at(90)
	assert.True(t, w.evaluate(100).Retry)
}

func TestPodThatStartsAfterTheAbortTriggersTheRetry(t *testing.T) {
	w := newRetryFixture(func(w *snapshotBuilder) { w.addPodOnFullNodes() })
	w.abort(60, byGuard)
	pod := w.addUnreadyPod()
	assert.True(t, w.evaluate(70).Retry)

	pod.Containers = []model.Container{{Last: &model.Run{ExitCode: 1}}}
	assert.Zero(t, w.evaluate(70).RetryAt, "unless it crashes")
}

func TestAbortsThatAreNotRetried(t *testing.T) {
	for name, c := range map[string]struct {
		before, after func(*snapshotBuilder)
		by            model.Abort
	}{
		"by default":                  {before: func(w *snapshotBuilder) { w.policy.Retry = false }, by: byGuard},
		"a container has run":         {before: func(w *snapshotBuilder) { w.newRevision.Pods[0].HasRun = true }, by: byGuard},
		"a second abort":              {before: func(w *snapshotBuilder) { w.addEvent("web", model.ReasonAborted, "", 1, 1) }, by: byGuard},
		"a person's abort":            {by: model.Abort{By: "a person, with kubectl"}},
		"another metric's abort":      {by: model.Abort{Metric: "error-rate"}},
		"switched off after the plan": {after: func(w *snapshotBuilder) { w.Workload.Settings[config.KeyRetry] = "false" }, by: byGuard},
		"suspended":                   {after: func(w *snapshotBuilder) { w.GuardSettings = model.Settings{config.KeySuspend: "true"} }, by: byGuard},
		"paused":                      {after: func(w *snapshotBuilder) { w.Workload.Paused = true }, by: byGuard},
	} {
		w := newRetryFixture((*snapshotBuilder).addSecretFailures)
		if c.before != nil {
			c.before(w)
		}
		require.True(t, w.evaluate(70).Abort, name)
		if w.abort(70, c.by); c.after != nil {
			c.after(w)
		}
		assert.False(t, w.evaluate(545).Retry, name)
	}
}

func TestABudgetPerCause(t *testing.T) {
	checkTimelines(t, []timeline{
		{"for its cause", func(w *snapshotBuilder) {
			w.addPodOnFullNodes()
			w.Workload.Settings[config.KeyBudgets] = "ImagePull=5m, insufficientresources=200s"
		},
			scheduling.InsufficientResources, model.Doubtful, 200, "too full"},
		{"for another", func(w *snapshotBuilder) {
			w.addPodOnFullNodes()
			w.Workload.Settings[config.KeyBudgets] = "ImagePull=5m"
		}, scheduling.InsufficientResources, model.Doubtful, 60, "too full"},
		{"a workload's adds to its Namespace's", func(w *snapshotBuilder) {
			w.addOversizedPod()
			w.NamespaceSettings, w.Workload.Settings[config.KeyBudgets] = model.Settings{config.KeyBudgets: "InsufficientResources=90s"}, "ImagePull=5m"
		}, scheduling.InsufficientResources, model.Hopeless, 90, "requests 64 CPUs"},
		{"it does not shorten a hopeful timeout", func(w *snapshotBuilder) {
			w.addPullFailure(throttled, 85)
			w.policy.Budgets = config.Budgets{diagnose.ImagePull: 1e9}
		},
			diagnose.ImagePull, model.Hopeful, 600, "429"},
	})
	assert.Len(t, config.ListWarnings(model.Settings{config.KeyBudgets: "Pull=5m", config.KeyRetry: "yes", config.KeyReadyWithin: "0x"}, config.DefaultPolicy()), 3)
}

func TestVerdictNamesTheEnforcer(t *testing.T) {
	w := newSnapshotBuilder()
	w.addOversizedPod()
	assert.Contains(t, w.evaluate(20).DescribeAbort(at(20)), "nothing will abort it")
	w.Workload.Traits.UsesMetric = true
	assert.Equal(t, "yes, by Argo Rollouts, through the guard's metric", w.evaluate(20).DescribeAbort(at(20)))
	w.policy.Mode = config.Abort
	assert.Equal(t, "yes, by the guard", w.evaluate(20).DescribeAbort(at(20)))

	w.abort(20, byGuard)
	assert.Equal(t, "aborted at 12:00:20 UTC by rollout-guard, for InsufficientResources", w.evaluate(30).DescribeAbort(at(30)))
	assert.Contains(t, w.evaluate(30).DescribeAbort(at(-longAgo)), "at 2027-01-02 12:00:20 UTC")

	w = newSnapshotBuilder()
	w.abort(20, model.Abort{By: "a person, with kubectl"})
	assert.Equal(t, "aborted", w.evaluate(30).Headline())
	assert.Contains(t, w.evaluate(30).DescribeAbort(at(30)), "by a person, with kubectl, for no fault")
}

func TestEarliestStallIsSetDuringBackOff(t *testing.T) {
	w := newSnapshotBuilder()
	w.addPullFailure(tagMissing, 15)
	v := w.evaluate(20)
	assert.Equal(t, at(60), v.EarliestStallAt)
	assert.True(t, v.StallsAt.After(v.EarliestStallAt))
}

func TestRejectedReplicaSetIsMaskedWithTheWorkloadTemplate(t *testing.T) {
	w := newSnapshotBuilder()
	w.Workload.Progress = model.Condition{Reason: model.ReasonCreateError, Message: `admission webhook "a.example" denied the request: correct-horse is weak`, UpdateTime: at(0)}
	assert.Equal(t, model.DetailRejectedTemplate, w.evaluate(1).RequiredDetails)

	w.WorkloadDetails = &model.WorkloadDetails{Masker: safetext.NewMasker("correct-horse")}
	assert.Contains(t, w.evaluate(30).Condition.Message, "REDACTED is weak")
}

func TestInvalidSpecStallsWithoutAbort(t *testing.T) {
	w := newSnapshotBuilder()
	w.Workload.Updating, w.Workload.Invalid = false, &model.Condition{Message: `service "web" not found`, TransitionTime: at(0)}
	v := w.evaluate(15)
	assert.Equal(t, []string{"stalled", "InvalidSpec"}, []string{string(v.Status), string(v.Cause)})
	assert.False(t, v.Abort)
	assert.Contains(t, v.Condition.Message, `[generation 2] InvalidSpec: its controller does nothing with it: service "web" not found`)
}
