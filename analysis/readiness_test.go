package analysis

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/rollout-guard/rollout-guard/analysis/config"
	"github.com/rollout-guard/rollout-guard/analysis/diagnose"
	"github.com/rollout-guard/rollout-guard/analysis/model"
)

const status404 = "HTTP probe failed with statuscode: 404"

func (w *clusterBuilder) addProbeFailure(answer string) *model.Pod {
	pod := w.addUnreadyPod()
	w.addEvent(pod.UID, model.EventUnhealthy, "Readiness probe failed: "+answer, 2, 58)
	return pod
}

func TestUnreadyReasonIsNamed(t *testing.T) {
	holds := func(u model.Unready) func(*snapshotBuilder) {
		return func(w *snapshotBuilder) { *w.addUnreadyPod().Unready = u }
	}
	for substring, arrange := range map[string]func(*snapshotBuilder){
		"the readiness probe of container app (GET /ready on port 80) fails: connection refused": func(w *snapshotBuilder) { w.addProbeFailure("connection refused") },
		"it gets HTTP status 503; stable's were ready in 4s": func(w *snapshotBuilder) {
			w.addProbeFailure("HTTP probe failed with statuscode: 503")
			w.setStableDurations(0, 1, 3)
		},
		"the startup probe of container proxy (gRPC on port 9) has not passed": holds(model.Unready{Step: model.StartupProbe, Container: "proxy", Probe: "gRPC on port 9"}),
		"init container wait is still running":                                 holds(model.Unready{Step: model.Initializing, Container: "wait"}),
		"the postStart hook of container app is still running":                 holds(model.Unready{Step: model.ContainerCreating, Container: "app", HasPostStartHook: true}),
		"the readiness gate lb is not met (Elb.RegistrationInProgress)":        holds(model.Unready{Gate: "lb", GateReason: "Elb.RegistrationInProgress"}),
		"the readiness gate lb is not met (nothing has set its condition)":     holds(model.Unready{Gate: "lb"}),
		"image big:1 is still being pulled": func(w *snapshotBuilder) {
			holds(model.Unready{Step: model.ContainerCreating, Container: "app", Image: "big:1", HasPostStartHook: true})(w)
			w.WorkloadDetails = &model.WorkloadDetails{LastSteps: map[string]string{"app": model.EventPulling}}
		},
	} {
		w := newSnapshotBuilder()
		arrange(w)
		assert.Equal(t, OK, w.evaluate(29).Status, substring)

		v := w.evaluate(30)
		assert.Equal(t, []string{"waiting", "NotReady", "hopeful"}, []string{string(v.Status), string(v.Cause), string(v.Outlook)}, substring)
		assert.Contains(t, v.Message, substring)
		assert.NotContains(t, v.Remedy(), "{", "a placeholder is left")

		v = w.evaluate(600)
		assert.Equal(t, diagnose.ProgressDeadlineExceeded, v.Cause, substring)
		assert.Contains(t, v.Message, substring)
	}
}

func TestStartWithinTheBaselineIsOK(t *testing.T) {
	w := newSnapshotBuilder()
	w.addUnreadyPod()
	w.setStableDurations(0, 0, 100)
	assert.Equal(t, OK, w.evaluate(199).Status)
	assert.Equal(t, Waiting, w.evaluate(200).Status)
}

func TestReadinessTimeouts(t *testing.T) {
	within := func(value string) func(*snapshotBuilder) {
		return func(w *snapshotBuilder) {
			w.addUnreadyPod()
			w.setStableDurations(0, 0, 20)
			w.Workload.Settings[config.KeyReadyWithin] = value
		}
	}
	checkTimelines(t, []timeline{
		{"a wrong path", func(w *snapshotBuilder) { w.setTemplates(probeField, "/ready"); w.addProbeFailure(status404) },
			diagnose.NotReady, model.Doubtful, 62, "(changed: readiness probe path /healthz → /ready)"},
		{"a command that does not exist", func(w *snapshotBuilder) { w.addProbeFailure("the command does not exist") }, diagnose.NotReady, model.Doubtful, 62, "the command does not exist"},
		{"an application that answers 404 while it loads", func(w *snapshotBuilder) { w.addProbeFailure(status404); w.setStableDurations(0, 0, 100) }, diagnose.NotReady, model.Doubtful, 302, "HTTP status 404"},
		{"a 404 that is followed by a 503", func(w *snapshotBuilder) {
			w.addEvent(w.addProbeFailure(status404).UID, model.EventUnhealthy, "Readiness probe failed: HTTP probe failed with statuscode: 503", 59, 60)
		}, diagnose.ProgressDeadlineExceeded, model.Hopeful, 600, "503"},
		{"ready-within as a duration", within("45s"), diagnose.NotReady, model.Doubtful, 45, "they have 45s"},
		{"ready-within as a multiple", within("5x"), diagnose.NotReady, model.Doubtful, 100, "stable's were ready in 20s, and they have 1m40s"},
		{"a multiple of a short baseline", within("1.5x"), diagnose.NotReady, model.Doubtful, 60, "they have 1m0s"},
		{"a multiple with no baseline", func(w *snapshotBuilder) { within("5x")(w); w.setStableDurations(0, 0, 9999) }, diagnose.ProgressDeadlineExceeded, model.Hopeful, 600, "deadline of 600s"},
	})
}

func TestKillReasonSurvivesDroppedEvents(t *testing.T) {
	killed := func(reason, message string) func(*snapshotBuilder) {
		return func(w *snapshotBuilder) {
			pod := w.addCrashingPod(w.newRevision, 4, 85)
			pod.Containers[0].Last.ExitCode = 137
			w.addEvent(pod.UID, reason, message, 1, 20) // the kubelet has dropped the later ones
		}
	}
	checkTimelines(t, []timeline{
		{"by its hook", killed(model.EventFailedHook, "PostStartHook failed"), diagnose.CrashLoop, model.Doubtful, 85, "the postStart hook of container app fails"},
		{"by its probe", killed(model.EventUnhealthy, "Liveness probe failed"), diagnose.CrashLoop, model.Doubtful, 85, "fails its liveness probe"},
		{"not by a readiness probe", killed(model.EventUnhealthy, "Readiness probe failed"), diagnose.CrashLoop, model.Doubtful, 85, "exits with code 137"},
	})
}
