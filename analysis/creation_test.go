package analysis

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/rollout-guard/rollout-guard/analysis/diagnose"
	"github.com/rollout-guard/rollout-guard/analysis/model"
)

const (
	quotaUsedUp   = "exceeded quota: team, requested: pods=1,requests.cpu=2, used: pods=2,requests.cpu=3, limited: pods=9,requests.cpu=4"
	aboveQuota    = "exceeded quota: team, requested: pods=1,requests.cpu=5, used: pods=2,requests.cpu=3, limited: pods=2,requests.cpu=4"
	noAccount     = `error looking up service account shop/web: serviceaccount "web" not found`
	webhookIsDown = `Internal error occurred: failed calling webhook "inject.example.com": connection refused`
)

func TestCreationFailures(t *testing.T) {
	checkTimelines(t, []timeline{
		{"above the quota's limit", func(w *snapshotBuilder) { w.setCreateFailure(aboveQuota); w.setQuota("4") }, diagnose.QuotaExceeded, model.Hopeless, 15, "needs 5 of requests.cpu, and quota team allows 4 in all"},
		{"quota used up, with no later attempt", func(w *snapshotBuilder) { w.setCreateFailure(quotaUsedUp); w.setQuota("4") }, diagnose.QuotaExceeded, model.Doubtful, 180, "too little of its 4"},
		{"a failed attempt within the budget", func(w *snapshotBuilder) {
			w.setCreateFailure(quotaUsedUp)
			w.addEvent("new", model.EventFailedCreate, "Error creating: "+quotaUsedUp, 0, 41)
		}, diagnose.QuotaExceeded, model.Doubtful, 600, "too little of its 4"},
		{"a failed attempt after the budget", func(w *snapshotBuilder) {
			w.setCreateFailure(quotaUsedUp)
			w.addEvent("new", model.EventFailedCreate, "(combined from similar events): Error creating: "+quotaUsedUp, 3, 82)
		}, diagnose.QuotaExceeded, model.Doubtful, 82, "too little of its 4"},
		{"a quota that has been raised", func(w *snapshotBuilder) { w.setCreateFailure(aboveQuota); w.setQuota("8") }, diagnose.QuotaExceeded, model.Hopeful, 1015, "has room by now"},
		{"a quota that has been raised too little", func(w *snapshotBuilder) { w.setCreateFailure(aboveQuota); w.setQuota("6") }, diagnose.QuotaExceeded, model.Doubtful, 180, "of its 6"},
		{"a quota that has been deleted", func(w *snapshotBuilder) { w.setCreateFailure(aboveQuota); w.Unread.Delete(model.Quotas) }, diagnose.QuotaExceeded, model.Hopeful, 1015, "has room by now"},
		{"quota used by a terminating stable pod", func(w *snapshotBuilder) { w.setCreateFailure(quotaUsedUp); w.stable.Pods[0].Terminating = true }, diagnose.QuotaExceeded, model.Hopeful, 600, "about to free quota"},
		{"quota at a pause", func(w *snapshotBuilder) {
			w.setCreateFailure(quotaUsedUp)
			w.Workload.Holding, w.WorkloadDetails = true, withScheduledPod()
		}, diagnose.QuotaExceeded, model.Doubtful, never, "too little of its 4"},
		{"each created pod restarts the timeout", func(w *snapshotBuilder) {
			w.setCreateFailure(quotaUsedUp)
			w.setQuota("4")
			w.addReadyPod(w.newRevision).Created = at(50)
		}, diagnose.QuotaExceeded, model.Doubtful, 230, "1 of 2"},
		{"the newest event has the current error", func(w *snapshotBuilder) {
			w.setCreateFailure(aboveQuota)
			w.addEvent("new", model.EventFailedCreate, "Error creating: "+webhookIsDown, 10, 10)
		}, diagnose.AdmissionDenied, model.Hopeful, 610, "failed calling webhook"},
		{"a new error restarts the timeout", func(w *snapshotBuilder) {
			w.setCreateFailure(webhookIsDown)
			w.addEvent("new", model.EventFailedCreate, "Error creating: "+aboveQuota, 160, 160)
			w.setQuota("4")
		}, diagnose.QuotaExceeded, model.Hopeless, 175, "allows 4 in all"},
		{"a refused ReplicaSet", func(w *snapshotBuilder) {
			w.Workload.Progress = model.Condition{Reason: model.ReasonCreateError, UpdateTime: at(3), Message: `Failed to create new replica set "web-x": ReplicaSet.apps "web-x" is invalid: bad port`}
		}, diagnose.AdmissionDenied, model.Hopeless, 18, "the new ReplicaSet cannot be created"},
	})
}

func TestCreationMessageIgnoresPodNames(t *testing.T) {
	w := newSnapshotBuilder()
	w.setCreateFailure(noAccount)
	before := w.evaluate(5).Message
	w.addEvent("new", model.EventFailedCreate, `Error creating: pods "web-new-other" is forbidden: `+noAccount, 6, 6)
	assert.Equal(t, before, w.evaluate(7).Message)
}

func cpuQuota(amount string) map[string]resource.Quantity {
	return map[string]resource.Quantity{"requests.cpu": resource.MustParse(amount)}
}

func TestBackOffNeverCausesAnAbort(t *testing.T) {
	const (
		restricted  = `violates PodSecurity "restricted:latest": runAsNonRoot != true`
		aboveLimit  = "[maximum cpu usage per Container is 2, but limit is 4, minimum memory usage per Pod is 1Gi, but request is 1Mi]"
		unspecified = "failed quota: team: must specify requests.cpu for: app"
	)
	addLimitRange := func(w *snapshotBuilder, bound, amount string) *model.LimitRange {
		w.LimitRanges = []*model.LimitRange{{Bounds: map[string]resource.Quantity{bound: resource.MustParse(amount)}}}
		return w.LimitRanges[0]
	}
	const maximum, minimum = "maximum cpu usage per Container", "minimum memory usage per Pod"
	denied, overQuota := diagnose.AdmissionDenied, diagnose.QuotaExceeded
	checkTimelines(t, []timeline{
		{"an unchanged Pod Security level", func(w *snapshotBuilder) { w.setCreateFailure(restricted); w.PodSecurity = "restricted:latest" }, denied, model.Hopeless, 15, "violates PodSecurity"},
		{"a level that was lowered", func(w *snapshotBuilder) { w.setCreateFailure(restricted); w.PodSecurity = "baseline:latest" }, denied, model.Hopeful, 1015, "has changed"},
		{"a level that cannot be read", func(w *snapshotBuilder) { w.setCreateFailure(restricted) }, denied, model.Hopeless, 600, "violates PodSecurity"},
		{"the same, with an attempt after the budget", func(w *snapshotBuilder) {
			w.setCreateFailure(restricted)
			w.addEvent("new", model.EventFailedCreate, restricted, 0, 20)
		}, denied, model.Hopeless, 20, "violates PodSecurity"},
		{"an unchanged maximum", func(w *snapshotBuilder) { w.setCreateFailure(aboveLimit); addLimitRange(w, maximum, "2000m") }, denied, model.Hopeless, 15, "maximum cpu usage"},
		{"an unchanged minimum", func(w *snapshotBuilder) { w.setCreateFailure(aboveLimit); addLimitRange(w, minimum, "2Gi") }, denied, model.Hopeless, 15, "minimum memory usage"},
		{"a maximum that was raised", func(w *snapshotBuilder) { w.setCreateFailure(aboveLimit); addLimitRange(w, maximum, "4") }, denied, model.Hopeful, 1015, "has changed"},
		{"a maximum that was raised too little", func(w *snapshotBuilder) {
			w.setCreateFailure(aboveLimit)
			addLimitRange(w, maximum, "3")
			w.addEvent("new", model.EventFailedCreate, "maximum cpu usage per Container is 3, but limit is 4", 10, 10)
		}, denied, model.Hopeless, 15, "is 3"},
		{"a LimitRange that was deleted", func(w *snapshotBuilder) { w.setCreateFailure(aboveLimit) }, denied, model.Hopeful, 1015, "the LimitRange has changed"},
		{"unreadable LimitRanges", func(w *snapshotBuilder) { w.setCreateFailure(aboveLimit); w.Unread.Insert(model.LimitRanges) }, denied, model.Hopeless, 600, "maximum cpu usage"},
		{"an unchanged quota rule", func(w *snapshotBuilder) { w.setCreateFailure(unspecified); w.setQuota("4") }, overQuota, model.Hopeless, 15, "must specify requests.cpu"},
		{"a quota's rule that was dropped", func(w *snapshotBuilder) { w.setCreateFailure(unspecified); clear(w.setQuota("4").Hard) }, overQuota, model.Hopeful, 1015, "no longer"},
		{"a quota's rule that new defaults may meet", func(w *snapshotBuilder) {
			w.setCreateFailure(unspecified)
			w.setQuota("4")
			addLimitRange(w, maximum, "9").Changed = at(5)
		},
			overQuota, model.Hopeless, 600, "must specify requests.cpu"},
		{"a quota whose scope may have changed", func(w *snapshotBuilder) { w.setCreateFailure(aboveQuota); w.setQuota("4").Scoped = true }, overQuota, model.Hopeless, 600, "allows 4 in all"},
		{"a failed signature check", func(w *snapshotBuilder) { w.addWaitingPod("SignatureValidationFailed", "") }, diagnose.ImagePull, model.Hopeless, 55, "cannot pull example.com/app:2"},
		{"a back-off that grew during a pause", func(w *snapshotBuilder) {
			w.addEvent(w.addWaitingPod("ErrImagePull", tagMissing).UID, model.EventFailed, failedToPull+tagMissing, 0, 990)
			w.Workload.Progress = model.Condition{Reason: model.ReasonResumed, UpdateTime: at(1000)}
		}, diagnose.ImagePull, model.Doubtful, 1375, "app:2: not found"},
	})
}

func TestQuotaMessageOmitsUsage(t *testing.T) {
	w := newSnapshotBuilder()
	w.setCreateFailure(quotaUsedUp)
	quota := w.setQuota("4")
	before := w.evaluate(40).Condition
	quota.Used = cpuQuota("3500m")
	assert.Equal(t, before, w.evaluate(41).Condition)
}
