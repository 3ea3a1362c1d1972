package reports

import (
	"encoding/json/v2"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/utils/clock"

	"github.com/rollout-guard/rollout-guard/analysis"
	"github.com/rollout-guard/rollout-guard/analysis/change"
	"github.com/rollout-guard/rollout-guard/analysis/config"
	"github.com/rollout-guard/rollout-guard/analysis/diagnose"
	"github.com/rollout-guard/rollout-guard/analysis/model"
	"github.com/rollout-guard/rollout-guard/guard/apis/report"
	"github.com/rollout-guard/rollout-guard/guard/kube/kubetest"
	"github.com/rollout-guard/rollout-guard/guard/snapshot"
	"github.com/rollout-guard/rollout-guard/guard/verdictcache"
)

// fixture gives its reconcilers verdicts, and a fake API server. It runs in a synctest bubble.
type fixture struct {
	t           *testing.T
	api         *kubetest.Server
	verdicts    sync.Map
	reconcilers []*Reconciler
	leader      atomic.Int32
}

func runWithFixture(t *testing.T, replicas int, test func(*fixture)) {
	t.Helper()
	synctest.Test(t, func(t *testing.T) {
		f := &fixture{t: t, api: kubetest.New(t, clock.RealClock{})}
		for range replicas {
			f.startReconciler()
		}
		test(f)
	})
}

func (f *fixture) startReconciler() {
	index := int32(len(f.reconcilers))
	rc := NewReconciler(Config{
		Client: f.api.Client, Cache: f, Leading: func() bool { return f.leader.Load() == index },
		ShouldDefer: func(_, _ time.Duration) bool { return false }, Policy: config.DefaultPolicy(), Log: slog.New(slog.DiscardHandler),
	})
	f.reconcilers = append(f.reconcilers, rc)
	go rc.Run(f.t.Context())
}

func (f *fixture) Snapshot(ref model.Ref) *model.Snapshot {
	return &model.Snapshot{Workload: &model.Workload{Ref: ref, UID: types.UID(ref.Name), Kubectl: &model.Kubectl{}}, Cluster: &model.Cluster{}}
}

func (f *fixture) Get(ref model.Ref) (verdictcache.CachedVerdict, bool) {
	v, found := f.verdicts.Load(ref)
	if !found {
		return verdictcache.CachedVerdict{}, false
	}
	return verdictcache.CachedVerdict{Workload: f.Snapshot(ref).Workload, Verdict: v.(analysis.Verdict)}, true
}

func (f *fixture) setVerdict(v analysis.Verdict) analysis.Verdict {
	f.verdicts.Store(v.Ref, v)
	for _, rc := range f.reconcilers {
		rc.RecordVerdict(v.Ref)
	}
	return v
}

// stallWorkload sets a stalled verdict, and confirms it on reconcilers.
func (f *fixture) stallWorkload(name string, revision int64, reconcilers ...*Reconciler) analysis.Verdict {
	v := f.setVerdict(analysis.Verdict{
		Namespace: "shop", Kind: "Rollout", Name: name, Revision: revision, Status: analysis.Stalled, Abort: true,
		Cause: diagnose.ImagePull, StallsAt: time.Now(), Pods: &analysis.PodCounts{Desired: 1},
	})
	f.confirmStall(v, reconcilers...)
	return v
}

func (f *fixture) confirmStall(v analysis.Verdict, reconcilers ...*Reconciler) {
	for _, rc := range reconcilers {
		rc.RecordStall(v, f.Snapshot(v.Ref), &snapshot.Recorder{})
	}
}

func (f *fixture) abortWorkload(v analysis.Verdict) {
	v.AbortWithheld, v.AbortedAt, v.AbortedBy, v.Pods = model.AlreadyAborted, time.Now(), model.Guard, &analysis.PodCounts{}
	f.setVerdict(v)
}

func (f *fixture) markReady(v analysis.Verdict, revision int64) {
	f.setVerdict(analysis.Verdict{Ref: v.Ref, Revision: revision, Status: analysis.OK, Pods: &analysis.PodCounts{Desired: 1, Ready: 1}})
}

// waitForReports returns the reports once every reconciler is idle, and the writes since the last call.
func (f *fixture) waitForReports() (all []*report.StallReport, writes []string) {
	time.Sleep(2 * time.Minute)
	synctest.Wait()
	writes = model.Filter(f.api.Requests(), func(request string) bool { return !strings.HasPrefix(request, http.MethodGet) })
	all, err := List(f.t.Context(), f.api.Client, "", "")
	require.NoError(f.t, err)
	return all, writes
}

func TestEachStallIsWrittenOnce(t *testing.T) {
	runWithFixture(t, 2, func(f *fixture) {
		var stalls []analysis.Verdict
		for i := range 500 {
			stalls = append(stalls, f.stallWorkload(fmt.Sprint("web-", i), 2, f.reconcilers...))
		}
		all, writes := f.waitForReports()
		assert.Len(f.t, all, 500)
		assert.Len(f.t, writes, 500)

		f.startReconciler()
		f.leader.Store(2)
		for _, v := range stalls {
			f.confirmStall(v, f.reconcilers[2])
		}
		_, writes = f.waitForReports()
		assert.Empty(f.t, writes, "after a restart")
	})
}

func TestFollowerCreatesMissingReport(t *testing.T) {
	runWithFixture(t, 2, func(f *fixture) {
		v := f.stallWorkload("web", 2, f.reconcilers[1])
		f.abortWorkload(v)
		all, _ := f.waitForReports()
		require.Len(f.t, all, 1)
		assert.Equal(f.t, report.Aborted, all[0].Status.Outcome)

		f.markReady(v, 2)
		all, _ = f.waitForReports()
		assert.Equal(f.t, report.Recovered, all[0].Status.Outcome, "the leader updates the follower's report")
	})
}

func TestAbortIsRecordedAfterOutageAndRevert(t *testing.T) {
	runWithFixture(t, 1, func(f *fixture) {
		f.api.Intercept(func(verb string, _ model.Resource) *apierrors.StatusError {
			return apierrors.NewInternalError(errors.New(verb))
		})
		v := f.stallWorkload("web", 2, f.reconcilers...)
		f.abortWorkload(v)
		time.Sleep(time.Minute)
		f.markReady(v, 3)
		f.api.Intercept(nil)

		all, _ := f.waitForReports()

		require.Len(f.t, all, 1)
		assert.Equal(f.t, report.Aborted, all[0].Status.Outcome)
		assert.Equal(f.t, time.Minute, all[0].Status.EndedAt.Sub(all[0].Status.AbortedAt.Time))
		assert.Empty(f.t, f.reconcilers[0].tracked)
	})
}

func TestReportsAreBounded(t *testing.T) {
	runWithFixture(t, 1, func(f *fixture) {
		long := strings.Repeat("x", 2000)
		for revision := range int64(maxPerWorkload + 5) {
			v := f.stallWorkload(strings.Repeat("w", 60), revision)
			v.Message, v.Findings, v.Changes = long, make([]analysis.Finding, 30), make([]change.Change, 100)
			for i := range v.Findings {
				v.Findings[i].Evidence, v.Findings[i].Remedy, v.Changes[i].Text = long, long, long
			}
			f.confirmStall(v, f.reconcilers...)
			time.Sleep(5 * time.Second)
		}

		all, _ := f.waitForReports()

		require.Len(f.t, all, maxPerWorkload)
		assert.EqualValues(f.t, 5, all[maxPerWorkload-1].Spec.Revision)
		encoded, err := json.Marshal(all[0])
		require.NoError(f.t, err)
		assert.Less(f.t, len(encoded), 40<<10)
	})
}
