package analysis

import (
	"strings"
	"testing"
	"unicode"
	"unicode/utf8"

	"github.com/stretchr/testify/require"

	"github.com/rollout-guard/rollout-guard/analysis/diagnose"
	"github.com/rollout-guard/rollout-guard/analysis/model"
)

// fuzzMessage inserts arbitrary text where a parser reads it. For any text there is a
// finding, its strings are printable, and nothing stalls before the shortest budget.
func fuzzMessage(f *testing.F, insert func(*snapshotBuilder, string), seeds ...string) {
	f.Helper()
	for _, seed := range seeds {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		w := newSnapshotBuilder()
		insert(w, text)
		v := w.evaluate(14)
		require.Equal(t, Waiting, v.Status)
		require.Contains(t, diagnose.AllCauses, v.Cause)
		for _, shown := range []string{v.Message, v.Findings[0].Evidence, v.Remedy()} {
			require.True(t, utf8.ValidString(shown))
			require.False(t, strings.ContainsFunc(shown, unicode.IsControl))
		}
	})
}

func FuzzScheduler(f *testing.F) {
	fuzzMessage(f, func(w *snapshotBuilder, text string) { w.addPodOnFullNodes().Pending.Refusal.Message = text },
		"0/3 nodes are available: 1 node(s) had taint {a: b}, that the pod didn't tolerate, 2 Insufficient cpu. preemption: x",
		"0/2 nodes are available: pod has unbound immediate PersistentVolumeClaims.", "0/0 nodes are available: ")
}

func FuzzAutoscalers(f *testing.F) {
	fuzzMessage(f, func(w *snapshotBuilder, text string) {
		pod := w.addOversizedPod()
		w.addEvent(pod.UID, model.EventNotTriggerScaleUp, text, 1, 1)
		w.addEvent(pod.UID, model.EventFailedScheduling, text, 1, 1).Source = "karpenter"
	}, groupAtLimit, poolAtLimit)
}

func FuzzCreation(f *testing.F) {
	fuzzMessage(f, func(w *snapshotBuilder, text string) { w.setCreateFailure(text) }, aboveQuota, noAccount,
		"setDeadlineExceeded quota: q, requested: cpu=1e999999999, used: cpu=1, limited: cpu=1e-999999999")
}

func FuzzKubelet(f *testing.F) {
	fuzzMessage(f, func(w *snapshotBuilder, text string) {
		w.addEvent(w.addWaitingPod("ImagePullBackOff", text).UID, model.EventFailed, failedToPull+text, 0, 1)
		w.addWaitingPod("CreateContainerConfigError", text)
		w.addCrashingPod(w.newRevision, 1, 5).Containers[0].Message = text
		pod := w.addBoundPod(w.newRevision)
		pod.Starting = true
		w.addEvent(pod.UID, model.EventFailedAttach, text, 0, 0)
		w.addEvent(pod.UID, model.EventFailedSandbox, text, 0, 0)
	}, tagMissing, "back-off 2m40s restarting failed container", "already used by pod(s) web-old-0, x", `Get "https://u:p@h/?token=t": EOF`)
}
