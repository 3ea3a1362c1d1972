package analysis

import (
	"testing"

	"github.com/stretchr/testify/assert"
	corev1 "k8s.io/api/core/v1"

	"github.com/rollout-guard/rollout-guard/analysis/diagnose"
	"github.com/rollout-guard/rollout-guard/analysis/diagnose/scheduling"
	"github.com/rollout-guard/rollout-guard/analysis/fit"
	"github.com/rollout-guard/rollout-guard/analysis/model"
)

func (w *snapshotBuilder) addDevicePod(reasons string) {
	w.addUnschedulablePod("1", reasons).Pending.Requirements.Requests = fit.Resources{{Name: "example.com/gpu", Value: 1}}
}

func TestAmbiguousMessages(t *testing.T) {
	addGPUNode := func(w *snapshotBuilder, created int) {
		w.addNode("gpu", "8")
		w.nodes[2].Created, w.nodes[2].Labels["example.com/accelerator"] = at(created), "x"
		w.addDevicePod("3 Insufficient example.com/gpu")
	}
	checkTimelines(t, []timeline{
		{"a GPU node that is ready before its plugin", func(w *snapshotBuilder) { addGPUNode(w, -100) }, scheduling.InsufficientResources, model.Hopeless, 500, "1 of example.com/gpu"},
		{"a GPU node whose plugin never registered", func(w *snapshotBuilder) { addGPUNode(w, -600) }, scheduling.InsufficientResources, model.Hopeless, 15, "1 of example.com/gpu"},
		{"a resource that comes from a DeviceClass", func(w *snapshotBuilder) { w.addDevicePod("2 cannot allocate all claims") }, scheduling.DeviceClaim, model.Doubtful, 60, "cannot allocate all claims"},
		{"a missing ResourceClaim", func(w *snapshotBuilder) {
			*w.addPodOnFullNodes().Pending = model.Pending{Requirements: newRequirements("1", nil), Scheduler: corev1.DefaultSchedulerName, DeviceClaims: []string{"ResourceClaim gpu"}}
		}, scheduling.DeviceClaim, model.Doubtful, 70, "waiting for ResourceClaim gpu"},
		{"Volcano's refusal", func(w *snapshotBuilder) {
			w.addOversizedPod().Pending.Refusal.Message = "0/2 nodes are unavailable: 2 Insufficient cpu."
		},
			scheduling.InsufficientResources, model.Hopeless, 15, "it requests 64 CPUs"},
		{"a missing SecretProviderClass", func(w *snapshotBuilder) {
			pod := w.addBoundPod(w.newRevision)
			pod.Starting = true
			w.addEvent(pod.UID, model.EventFailedMount, `failed to get secretproviderclass shop/kv, error: SecretProviderClass.secrets-store.csi.x-k8s.io "kv" not found`, 0, 64)
		}, diagnose.VolumeMount, model.Doubtful, 64, `"kv" not found`},
		{"a denial over several lines", func(w *snapshotBuilder) {
			w.addRepeatedCreateFailure("admission webhook \"p\" denied the request: \n\nrule:\n  needs an owner")
		},
			diagnose.AdmissionDenied, model.Doubtful, 82, "needs an owner"},
		{"a denial that quotes throttling", func(w *snapshotBuilder) {
			w.addRepeatedCreateFailure("admission webhook \"p\" denied the request:\nverify: TOOMANYREQUESTS")
		},
			diagnose.AdmissionDenied, model.Hopeful, 600, "TOOMANYREQUESTS"},
		{"a denial that quotes a time-out", func(w *snapshotBuilder) {
			w.addRepeatedCreateFailure(`admission webhook "p" denied the request: context deadline exceeded`)
		},
			diagnose.AdmissionDenied, model.Hopeful, 600, "deadline exceeded"},
	})
}

func TestRemedyMatchesRootCause(t *testing.T) {
	for remedy, arrange := range map[string]func(*snapshotBuilder){
		"Push that tag": func(w *snapshotBuilder) {
			w.addPullFailure("["+tagMissing+", rpc error: code = Unknown desc = failed to fetch anonymous token: 401 Unauthorized]", 85)
		},
		"Lower the CPU request": func(w *snapshotBuilder) {
			w.addEvent(w.addOversizedPod().UID, model.EventNotTriggerScaleUp, groupAtLimit, 5, 5)
		},
		"not from the manifest (CPU request 1 → 64)":           func(w *snapshotBuilder) { w.setTemplates(); w.setAdmittedField(cpuField, "64"); w.addOversizedPod() },
		"`kubectl logs -n shop -l hash=new -c app --previous`": func(w *snapshotBuilder) { w.addCrashingPod(w.newRevision, 4, 85) },
	} {
		w := newSnapshotBuilder()
		arrange(w)
		assert.Contains(t, w.evaluate(100).Remedy(), remedy)
	}
}
