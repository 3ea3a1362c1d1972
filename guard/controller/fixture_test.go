package controller

import (
	"context"
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	rolloutsv1 "github.com/argoproj/argo-rollouts/pkg/apis/rollouts/v1alpha1"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/utils/clock"

	"github.com/rollout-guard/rollout-guard/analysis"
	"github.com/rollout-guard/rollout-guard/analysis/config"
	"github.com/rollout-guard/rollout-guard/analysis/model"
	"github.com/rollout-guard/rollout-guard/guard/inventory"
	"github.com/rollout-guard/rollout-guard/guard/kube/kubetest"
	"github.com/rollout-guard/rollout-guard/guard/snapshot"
	"github.com/rollout-guard/rollout-guard/guard/source/file"
	"github.com/rollout-guard/rollout-guard/guard/source/live"
	"github.com/rollout-guard/rollout-guard/guard/verdictcache"
)

var web = model.Ref{Namespace: "cpu-above-every-node", Kind: "Rollout", Name: "web"}

// fixture is a cache and a controller on a fake API server. It runs in a synctest bubble,
// where sleeping advances the clock. No watch runs: tests fill the inventory.
type fixture struct {
	t          *testing.T
	api        *kubetest.Server
	cache      *verdictcache.Cache
	controller *Controller
	// rollout and pod are the last Rollout and unready pod that were parsed.
	rollout *rolloutsv1.Rollout
	pod     *corev1.Pod
	// staleNamespaces has a key for each namespace whose watches are broken.
	staleNamespaces sync.Map
	// beforeLoad and afterConfirm, if set, run in the Reader and can delay or fail it.
	beforeLoad, afterConfirm func(context.Context, model.Ref) error
	log                      lockedBuffer

	mu           sync.Mutex
	observations observations
}

type observations struct {
	evaluations, retries, reports int
	stalls                        []time.Duration
	recovered                     []model.Cause
	aborts                        []Via
}

type hookedReader struct {
	live.Reader
	f *fixture
}

func (r hookedReader) ReadDetails(ctx context.Context, s *model.Snapshot, needs model.DetailSet) (*model.WorkloadDetails, error) {
	if r.f.beforeLoad != nil {
		if err := r.f.beforeLoad(ctx, s.Workload.Ref); err != nil {
			return nil, err
		}
	}
	return r.Reader.ReadDetails(ctx, s, needs)
}

func (r hookedReader) Confirm(ctx context.Context, cached *model.Snapshot, after time.Time, visit func(runtime.Object)) (*model.Snapshot, error) {
	s, err := r.Reader.Confirm(ctx, cached, after, visit)
	if err == nil && r.f.afterConfirm != nil {
		err = r.f.afterConfirm(ctx, s.Workload.Ref)
	}
	return s, err
}

// newFixture advances the clock to now, and returns a fixture with no objects.
func newFixture(t *testing.T, mode config.Mode, now time.Time) *fixture {
	t.Helper()
	time.Sleep(time.Until(now))
	f, policy := &fixture{t: t, api: kubetest.New(t, clock.RealClock{})}, config.DefaultPolicy()
	policy.Mode = mode
	f.cache = verdictcache.New(verdictcache.Config{
		Inventory: inventory.New("guard"), Watcher: f, Observer: f, Policy: policy,
		OnStall: func(analysis.Verdict, *model.Snapshot, *snapshot.Recorder) {
			f.observe(func(o *observations) { o.reports++ })
		},
		Reader: hookedReader{live.Reader{Client: f.api.Client, GuardNamespace: "guard", Policy: policy, Shared: &live.SharedReads{}}, f},
		Clock:  f.api.Client.Clock, Log: slog.New(slog.NewTextHandler(&f.log, nil)),
	})
	return f
}

// newOversizedFixture has the canary web, whose pod has just been found to fit no node.
func newOversizedFixture(t *testing.T, mode config.Mode) *fixture {
	t.Helper()
	f := newFixture(t, mode, time.Date(2027, 1, 2, 7, 1, 20, 0, time.UTC))
	f.deliver(f.parseTestdata("cpu-above-every-node.json")...)
	return f
}

func runWithFixture(t *testing.T, mode config.Mode, test func(*testing.T, *fixture)) {
	t.Helper()
	synctest.Test(t, func(t *testing.T) {
		f := newOversizedFixture(t, mode)
		f.start()
		f.api.Requests()
		test(t, f)
	})
}

// parseTestdata applies replacements, which are pairs of old and new text, to the file before it parses it.
func (f *fixture) parseTestdata(name string, replacements ...string) (objects []runtime.Object) {
	f.t.Helper()
	content, err := os.ReadFile(filepath.Join("../source/file/testdata", name))
	require.NoError(f.t, err)
	text := strings.NewReplacer(replacements...).Replace(string(content))
	require.NoError(f.t, file.Read([]string{"-"}, strings.NewReader(text), func(object runtime.Object) {
		objects = append(objects, object)
		if rollout, is := object.(*rolloutsv1.Rollout); is {
			f.rollout = rollout
		} else if pod, is := object.(*corev1.Pod); is && pod.Status.Phase == corev1.PodPending {
			f.pod = pod
		}
	}))
	return objects
}

func (f *fixture) start() {
	f.controller = New(f.cache, f.api.Client, f.api.Client, f)
	go f.cache.Run(f.t.Context(), f.controller.Enqueue)
	go f.controller.Run(f.t.Context())
	synctest.Wait()
}

// deliver stores objects in the API server and in the inventory.
func (f *fixture) deliver(objects ...runtime.Object) {
	for _, object := range objects {
		f.api.Put(object)
		f.cache.Inventory.Add(object.DeepCopyObject())
	}
}

func (f *fixture) retryRollout() {
	f.rollout.Status.Abort = false
	f.rollout.Status.Conditions = []rolloutsv1.RolloutCondition{{Type: "Progressing", Reason: model.ReasonRetry, LastTransitionTime: metav1.Now()}}
	f.deliver(f.rollout)
}

func (f *fixture) markPodReady() {
	f.pod.Spec.NodeName = "node-a"
	f.pod.Status.Conditions = []corev1.PodCondition{{Type: corev1.PodReady, Status: corev1.ConditionTrue}}
	f.deliver(f.pod)
}

func (f *fixture) becomeLeader() {
	go f.controller.runAsLeader(f.t.Context())
	synctest.Wait()
}

func (f *fixture) advance(d time.Duration) {
	synctest.Wait()
	time.Sleep(d)
	synctest.Wait()
}

func (f *fixture) queryVerdict() analysis.Verdict {
	f.t.Helper()
	return f.queryVerdictOf(web)
}

func (f *fixture) queryVerdictOf(ref model.Ref) analysis.Verdict {
	f.t.Helper()
	synctest.Wait()
	v, found := f.cache.Verdict(f.t.Context(), ref)
	require.True(f.t, found)
	return v
}

func (f *fixture) readRollout() *rolloutsv1.Rollout {
	f.t.Helper()
	f.api.Intercept(nil)
	object, err := f.api.Client.Get(f.t.Context(), model.Rollouts, web.Namespace, web.Name)
	require.NoError(f.t, err)
	return object.(*rolloutsv1.Rollout)
}

func (f *fixture) Synced() <-chan struct{} {
	synced := make(chan struct{})
	close(synced)
	return synced
}
func (f *fixture) Covers(model.Ref) bool { return true }
func (f *fixture) StaleReason(ref model.Ref) string {
	if _, stale := f.staleNamespaces.Load(ref.Namespace); stale {
		return "the watch is broken"
	}
	return ""
}

func (f *fixture) observe(update func(*observations)) {
	f.mu.Lock()
	defer f.mu.Unlock()
	update(&f.observations)
}

func (f *fixture) readObservations() (copied observations) {
	f.observe(func(o *observations) { copied = *o })
	return copied
}

func (f *fixture) ObserveEvaluation(analysis.Verdict) {
	f.observe(func(o *observations) { o.evaluations++ })
}
func (f *fixture) ObserveStall(_ analysis.Verdict, after time.Duration) {
	f.observe(func(o *observations) { o.stalls = append(o.stalls, after) })
}
func (f *fixture) ObserveRecovery(from model.Cause) {
	f.observe(func(o *observations) { o.recovered = append(o.recovered, from) })
}
func (f *fixture) ObserveRetry(model.Cause) { f.observe(func(o *observations) { o.retries++ }) }
func (f *fixture) ObserveAbort(_ analysis.Verdict, via Via) {
	f.observe(func(o *observations) { o.aborts = append(o.aborts, via) })
}

type lockedBuffer struct {
	mu   sync.Mutex
	text strings.Builder
}

func (b *lockedBuffer) Write(p []byte) (int, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.text.Write(p)
}

func (b *lockedBuffer) String() string {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.text.String()
}
