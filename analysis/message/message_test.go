package message

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/rollout-guard/rollout-guard/analysis/action"
	"github.com/rollout-guard/rollout-guard/analysis/diagnose"
	"github.com/rollout-guard/rollout-guard/analysis/model"
	"github.com/rollout-guard/rollout-guard/analysis/model/modeltest"
	"github.com/rollout-guard/rollout-guard/analysis/safetext"
	"github.com/rollout-guard/rollout-guard/analysis/timeout"
)

func TestDescribeFaultAndRemedy(t *testing.T) {
	u := modeltest.NewUpdate(0)
	u.Details.Masker = safetext.NewMasker("hunter2-hunter2")
	for _, c := range []struct {
		fault           timeout.Fault
		message, remedy string
	}{
		{timeout.Fault{Pods: 1, Description: "crash", Changes: "env A changed", Remedy: "Run logs " + model.PodsPlaceholder}, "1 of 1 new pods crash (changed: env A changed)", "Run logs -n shop -l hash=new"},
		{timeout.Fault{Description: "denied: hunter2-hunter2", Remedy: "Edit " + model.WorkloadPlaceholder}, "denied: REDACTED", "Edit rollout/web -n shop"},
		{timeout.Fault{Pods: 1, Description: "wait", Remedy: "Fix.", Group: &model.PodGroup{Role: model.Test, Desired: 2, Origin: &model.Origin{Label: "test pods"}}},
			"1 of 2 test pods wait", "The test is at fault, not the canary, so correct its AnalysisTemplate. Fix."},
	} {
		assert.Equal(t, c.message, DescribeFault(u, c.fault))
		assert.Equal(t, c.remedy, DescribeRemedy(u, c.fault))
	}
}

func TestConditionRoundTrip(t *testing.T) {
	for name, c := range map[string]struct {
		decision action.Decision
		encoded  string
		decoded  action.StoredStall
	}{
		"waiting": {action.Decision{}, "[new] ImagePull: it fails. Fix it.", action.StoredStall{}},
		"stalled": {action.Decision{Stalled: true}, "[new] ImagePull: it fails. Fix it.", action.StoredStall{Cause: diagnose.ImagePull, Text: "it fails. Fix it."}},
		"with a planned retry": {
			action.Decision{Stalled: true, Abort: true, RetryAt: modeltest.At(540)}, "[new] ImagePull: it fails. Fix it. The guard retries its abort by 2027-01-02T12:09:00Z.",
			action.StoredStall{Cause: diagnose.ImagePull, Text: "it fails. Fix it.", RetryAt: modeltest.At(540)},
		},
	} {
		u := modeltest.NewUpdate(0)
		u.Workload.Guard = EncodeCondition(u, c.decision, diagnose.ImagePull, "it fails", "Fix it.")
		assert.Equal(t, c.encoded, u.Workload.Guard.Message, name)
		assert.Equal(t, c.decoded, DecodeCondition(u), name)

		u.Workload.Hash = "newer"
		assert.Zero(t, DecodeCondition(u), "%s: the condition belongs to another revision", name)
	}
}

func TestDescribeAbortedIsStableUnderReencoding(t *testing.T) {
	for _, pausedByGuard := range []bool{false, true} {
		for _, retryAt := range []time.Time{{}, modeltest.At(540)} {
			u := modeltest.NewUpdate(0)
			u.Workload.Traits.PausedByGuard = pausedByGuard
			text := DescribeAborted(u.Workload, action.StoredStall{Text: "it crashes. Read its output with `kubectl logs x`."}, retryAt)
			assert.Contains(t, text, "`rollout-guard history rollout/web -n shop`")

			u.Workload.Guard = EncodeCondition(u, action.Decision{Stalled: true}, diagnose.CrashLoop, text, "")
			stored := DecodeCondition(u)
			assert.Equal(t, retryAt, stored.RetryAt)
			assert.Equal(t, text, DescribeAborted(u.Workload, stored, stored.RetryAt))
		}
	}
}
