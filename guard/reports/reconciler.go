package reports

import (
	"context"
	"log/slog"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/util/workqueue"

	"github.com/rollout-guard/rollout-guard/analysis"
	"github.com/rollout-guard/rollout-guard/analysis/action"
	"github.com/rollout-guard/rollout-guard/analysis/config"
	"github.com/rollout-guard/rollout-guard/analysis/model"
	"github.com/rollout-guard/rollout-guard/guard/apis/report"
	"github.com/rollout-guard/rollout-guard/guard/kube"
	"github.com/rollout-guard/rollout-guard/guard/snapshot"
	"github.com/rollout-guard/rollout-guard/guard/verdictcache"
	"github.com/rollout-guard/rollout-guard/guard/worker"
)

const (
	workerCount = 4
	// writeDelay lets one write record both a stall and the abort that follows it.
	writeDelay = time.Second
	// followerDelay is how long a follower waits before it creates a missing report. An abort
	// through its /verdict response can delete the pods before the leader has read them.
	followerDelay = 10 * time.Second
	// maxDeferral bounds the wait for a burst of aborts.
	maxDeferral = 30 * time.Second
	// maxPendingTransitions bounds the memory per workload while writes fail.
	maxPendingTransitions = 4 * maxPerWorkload
)

// Config holds the dependencies of a Reconciler.
type Config struct {
	Client *kube.Client
	Cache  interface {
		Get(model.Ref) (verdictcache.CachedVerdict, bool)
		Snapshot(model.Ref) *model.Snapshot
	}
	Leading     func() bool
	ShouldDefer func(age, maxDelay time.Duration) bool
	// Namespaces is empty for all namespaces.
	Namespaces     []string
	GuardNamespace string
	Policy         config.Policy
	SaveLogs       bool
	Log            *slog.Logger
}

// Reconciler creates a report per stall and updates its outcome. It has its own queue, so it cannot delay an abort.
type Reconciler struct {
	Config
	queue workqueue.TypedRateLimitingInterface[model.Ref]

	mu sync.Mutex
	// tracked has the workloads that are stalled, or have an open report.
	tracked map[model.Ref]*trackedWorkload

	listCache                             listCache
	logWriteErrorOnce, logOutputErrorOnce sync.Once
}

type trackedWorkload struct {
	uid  types.UID
	last workloadState
	// pending has the transitions since the last successful write.
	pending []transition

	tailMu sync.Mutex
	tail   LogTail
}

// transition is a change of workloadState.
type transition struct {
	workloadState
	at time.Time
	// buildReport is set for a confirmed stall.
	buildReport func() *report.StallReport
}

// NewReconciler returns a Reconciler; Run starts it.
func NewReconciler(config Config) *Reconciler {
	return &Reconciler{
		Config: config, tracked: map[model.Ref]*trackedWorkload{},
		queue: workqueue.NewTypedRateLimitingQueue(workqueue.NewTypedItemExponentialFailureRateLimiter[model.Ref](100*time.Millisecond, time.Minute)),
	}
}

// Run writes reports until ctx is cancelled.
func (rc *Reconciler) Run(ctx context.Context) {
	adopted := false
	go wait.UntilWithContext(ctx, func(ctx context.Context) { adopted = rc.Leading() && (adopted || rc.adoptOpenReports(ctx)) }, time.Second)
	worker.Pool[model.Ref]{Queue: rc.queue, Size: workerCount, Process: rc.process}.Run(ctx)
}

// adoptOpenReports tracks the workloads of reports that the previous leader left open, and returns false on a transient error.
func (rc *Reconciler) adoptOpenReports(ctx context.Context) bool {
	open, err := rc.list(ctx, "", report.OpenLabel+"=true")
	for _, r := range open {
		rc.recordVerdict(WorkloadRef(r), true)
	}
	return rc.ignorePermanentError(err) == nil
}

// RecordStall queues a report on a confirmed stall. It does not block.
func (rc *Reconciler) RecordStall(v analysis.Verdict, s *model.Snapshot, evidence *snapshot.Recorder) {
	if v.Mode == config.Off {
		return
	}
	rc.mu.Lock()
	defer rc.mu.Unlock()
	tracked, now, done := rc.track(s.Workload), rc.Client.Clock.Now(), make(chan struct{})
	r := newReport(v, s.Workload)
	// The output is read now, because the abort deletes the pods. The snapshot is encoded later, after any burst of aborts.
	go func() {
		defer close(done)
		evidence.GuardNamespace = rc.GuardNamespace
		evidence.SerializeObjects(s)
		r.Spec.Output = rc.collectOutput(tracked, v, s, evidence)
	}()
	rc.addTransition(v.Ref, tracked, transition{newWorkloadState(v), now, sync.OnceValue(func() *report.StallReport {
		<-done
		if encoded, err := evidence.EncodeExcerpt(s, rc.Policy, now.Truncate(time.Second).Add(time.Second)); err == nil && len(encoded) <= maxSnapshotBytes {
			r.Spec.Snapshot = encoded
		}
		return r
	})})
}

// collectOutput returns nil if there is no log and no termination message.
func (rc *Reconciler) collectOutput(tracked *trackedWorkload, v analysis.Verdict, s *model.Snapshot, evidence *snapshot.Recorder) *report.Output {
	failed := findFailedRun(v, s)
	if failed.pod == "" {
		return nil
	}
	output := report.Output{Pod: failed.pod, Container: failed.container}
	if tail := rc.readLog(context.Background(), tracked, v, s); tail != nil {
		output = *tail
	}
	if output.TerminationMessages = listTerminationMessages(v.Group(s), evidence.TerminationMessages); output.Log == nil && output.TerminationMessages == nil {
		return nil
	}
	return &output
}

func (rc *Reconciler) readLog(ctx context.Context, tracked *trackedWorkload, v analysis.Verdict, s *model.Snapshot) *report.Output {
	if !rc.SaveLogs || s == nil {
		return nil
	}
	tracked.tailMu.Lock()
	defer tracked.tailMu.Unlock()
	if tracked.tail.Update(ctx, rc.Client, v, s); tracked.tail.Err != nil {
		rc.logOutputErrorOnce.Do(func() {
			rc.Log.Warn("cannot read a container's output for its report; --save-logs needs get on pods/log", "workload", v.String(), "error", tracked.tail.Err)
		})
	}
	return tracked.tail.Output
}

// RecordVerdict queues an update of the workload's reports if its workloadState has changed.
func (rc *Reconciler) RecordVerdict(ref model.Ref) { rc.recordVerdict(ref, false) }

func (rc *Reconciler) recordVerdict(ref model.Ref, hasOpenReport bool) {
	cached, found := rc.Cache.Get(ref)
	v := cached.Verdict
	rc.mu.Lock()
	defer rc.mu.Unlock()
	switch isTracked := rc.tracked[ref] != nil || hasOpenReport || v.Status == analysis.Stalled || rc.shouldPrefetchLog(v); {
	case !found || v.Mode == config.Off:
		delete(rc.tracked, ref)
	case !isTracked:
	case v.Status == analysis.Unknown:
		rc.track(cached.Workload)
	default:
		if tracked, state := rc.track(cached.Workload), newWorkloadState(v); state != tracked.last || hasOpenReport {
			rc.addTransition(ref, tracked, transition{workloadState: state, at: rc.Client.Clock.Now()})
		}
		if rc.shouldPrefetchLog(v) {
			rc.queue.AddAfter(ref, writeDelay)
		}
	}
}

// shouldPrefetchLog reports whether to read the log before the stall, at which a read races the abort.
func (rc *Reconciler) shouldPrefetchLog(v analysis.Verdict) bool {
	return rc.SaveLogs && v.Status == analysis.Waiting && v.Enforcement != action.ByNobody && isApplicationFailure(v.Cause)
}

func (rc *Reconciler) track(w *model.Workload) *trackedWorkload {
	if tracked := rc.tracked[w.Ref]; tracked == nil || tracked.uid != w.UID {
		rc.tracked[w.Ref] = &trackedWorkload{uid: w.UID}
	}
	return rc.tracked[w.Ref]
}

func (rc *Reconciler) addTransition(ref model.Ref, tracked *trackedWorkload, change transition) {
	tracked.last, tracked.pending = change.workloadState, keepNewest(append(tracked.pending, change))
	rc.queue.AddAfter(ref, writeDelay)
}

func keepNewest(transitions []transition) []transition {
	return transitions[max(0, len(transitions)-maxPendingTransitions):]
}
