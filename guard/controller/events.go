package controller

import (
	"fmt"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	typedcorev1 "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/tools/record"

	"github.com/rollout-guard/rollout-guard/analysis"
	"github.com/rollout-guard/rollout-guard/analysis/config"
	"github.com/rollout-guard/rollout-guard/analysis/message"
	"github.com/rollout-guard/rollout-guard/analysis/model"
	"github.com/rollout-guard/rollout-guard/guard/apis"
	"github.com/rollout-guard/rollout-guard/guard/kube"
	"github.com/rollout-guard/rollout-guard/guard/verdictcache"
)

// The reasons of the guard's Events.
const (
	reasonWaiting   = "GuardWaiting"
	reasonStalled   = "GuardStalled"
	reasonAborted   = "GuardAborted"
	reasonRetried   = "GuardRetried"
	reasonResumed   = "GuardResumed"
	reasonRecovered = "GuardRecovered"
)

// maxEventDelay is a thousand aborts at the client's rate limit; client-go drops Events once a thousand are queued.
const maxEventDelay = 10 * time.Second

// eventRecorder emits one Event per change of verdict. It stores the last one,
// because restoring a condition that the workload's controller dropped is no change.
type eventRecorder struct {
	record.EventRecorder
	stop func()

	mu   sync.Mutex
	last map[model.Ref]eventKey
}

type eventKey struct {
	hash    string
	cause   model.Cause
	stalled bool
}

// deferringSink delays each Event while Controller.ShouldDefer is true.
type deferringSink struct {
	record.EventSink
	shouldDefer func(age, maxDelay time.Duration) bool
}

func (s deferringSink) Create(event *corev1.Event) (*corev1.Event, error) {
	for s.shouldDefer(time.Since(event.LastTimestamp.Time), maxEventDelay) {
		time.Sleep(100 * time.Millisecond)
	}
	return s.EventSink.Create(event)
}

func newEventRecorder(client *kube.Client, shouldDefer func(age, maxDelay time.Duration) bool) *eventRecorder {
	broadcaster := record.NewBroadcaster()
	broadcaster.StartRecordingToSink(deferringSink{&typedcorev1.EventSinkImpl{Interface: client.Core.Events("")}, shouldDefer})
	return &eventRecorder{
		EventRecorder: broadcaster.NewRecorder(apis.Scheme, corev1.EventSource{Component: model.Guard}),
		stop:          broadcaster.Shutdown,
		last:          map[model.Ref]eventKey{},
	}
}

func (r *eventRecorder) swapLast(ref model.Ref, key eventKey) (previous eventKey, found bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	previous, found = r.last[ref]
	r.last[ref] = key
	return previous, found
}

func (r *eventRecorder) forget(ref model.Ref) {
	r.mu.Lock()
	defer r.mu.Unlock()
	delete(r.last, ref)
}

func (r *eventRecorder) recordStatusChange(cached verdictcache.CachedVerdict) {
	w, v := cached.Workload, cached.Verdict
	key := eventKey{v.Hash, v.Cause, v.Condition.True}
	previous, found := r.swapLast(v.Ref, key)
	switch {
	case !v.Condition.Present:
		r.swapLast(v.Ref, eventKey{hash: previous.hash})
		r.recordRecovery(cached)
	case key == previous, !found && w.Guard.True == v.Condition.True && w.Guard.Reason == v.Condition.Reason:
	case !v.Condition.True:
		r.Event(newReference(w), corev1.EventTypeNormal, reasonWaiting, formatCause(v))
	case v.AbortWithheld != "" && v.AbortWithheld != model.AlreadyAborted:
		r.Eventf(newReference(w), corev1.EventTypeWarning, reasonStalled, "%s Abort withheld: %s.", formatCause(v), v.AbortWithheld)
	default:
		r.Event(newReference(w), corev1.EventTypeWarning, reasonStalled, formatCause(v))
	}
}

func (r *eventRecorder) recordAbort(cached verdictcache.CachedVerdict) {
	v := cached.Verdict
	r.swapLast(v.Ref, eventKey{v.Hash, v.Cause, true})
	r.Eventf(newReference(cached.Workload), corev1.EventTypeWarning, reasonAborted,
		"Aborted the update to revision %d. %s", v.Revision, message.RewriteAfterAbort(formatCause(v), v.Ref))
}

func (r *eventRecorder) recordRetry(cached verdictcache.CachedVerdict) {
	r.swapLast(cached.Verdict.Ref, eventKey{hash: cached.Verdict.Hash})
	r.Eventf(newReference(cached.Workload), corev1.EventTypeNormal, reasonRetried, "Retried the update to revision %d, once.", cached.Verdict.Revision)
}

func (r *eventRecorder) recordResume(cached verdictcache.CachedVerdict, reason string) {
	r.forget(cached.Verdict.Ref)
	r.Eventf(newReference(cached.Workload), corev1.EventTypeNormal, reasonResumed, "Lifted the guard's pause, because %s.", reason)
}

// recordRecovery emits its Event when the pods are ready, which is some time after the condition is removed.
func (r *eventRecorder) recordRecovery(cached verdictcache.CachedVerdict) {
	v := cached.Verdict
	r.mu.Lock()
	defer r.mu.Unlock()
	last, found := r.last[v.Ref]
	switch {
	case !found || v.Status == analysis.Unknown:
	case last.hash != v.Hash || v.Mode == config.Off:
		delete(r.last, v.Ref)
	case v.AllPodsReady() && v.Pods.Ready > 0 && !cached.Workload.Aborted:
		delete(r.last, v.Ref)
		r.Event(newReference(cached.Workload), corev1.EventTypeNormal, reasonRecovered, "The new pods are ready.")
	}
}

func formatCause(v analysis.Verdict) string {
	return fmt.Sprintf("%s: %s. %s", v.Cause, v.Message, v.Remedy())
}

func newReference(w *model.Workload) *corev1.ObjectReference {
	kind, _ := apis.KindOf(apis.ResourceOf(w.Kind)) // an evaluated workload has a registered kind
	return &corev1.ObjectReference{APIVersion: kind.GroupVersion().String(), Kind: kind.Kind, Namespace: w.Namespace, Name: w.Name, UID: w.UID}
}
