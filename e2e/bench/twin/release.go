package twin

import (
	"context"
	"fmt"
	"time"

	rolloutsv1 "github.com/argoproj/argo-rollouts/pkg/apis/rollouts/v1alpha1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/rollout-guard/rollout-guard/e2e/bench/measure"
	"github.com/rollout-guard/rollout-guard/e2e/harness/fixture"
	"github.com/rollout-guard/rollout-guard/e2e/harness/kubelet"
	"github.com/rollout-guard/rollout-guard/e2e/harness/scenario"
)

const (
	// minReadyStreakSeconds exceeds the run time of every crashing container.
	minReadyStreakSeconds = 20
	// recoverySeconds, plus the pods' time to become available, is how long stable has to recover
	// after an abort.
	recoverySeconds = 20
	// comparisonSeconds is the length of the interval in which serving pods are then compared.
	comparisonSeconds = 15
	// retryExtensionSeconds is how long past the deadline a retried release is sampled.
	retryExtensionSeconds = 300
)

// history is the recorded outcome of a release. Times are seconds since it was applied; zero means
// never.
type history struct {
	ReadyAt, AbortedAt, RetriedAt, PromotedAt int
	// FirstRunAt is when a new container first ran. CrashLoopAt is when at least half of the new pods
	// had terminated twice.
	FirstRunAt, CrashLoopAt int
	// Serving has the number of serving pods for each second.
	Serving []int32
	// Cause and Message are from the guard's verdict at the last abort.
	Cause, Message string
}

// release is one arm of a trial, into which the fault is injected.
type release struct {
	Namespace string
	history

	*scenario.App `json:"-"`
	t             scenario.T
	trial         *trial
	listers       listers
	options       []fixture.Option
	// stableHash is the hash of the first revision. applied is closed when the second has been
	// applied.
	stableHash string
	applied    chan struct{}
	appliedAt  time.Time
}

func newRelease(tr *trial, arm string, options ...fixture.Option) *release {
	return &release{Namespace: fmt.Sprint("twin-", tr.Seed, "-", arm), trial: tr, options: options, applied: make(chan struct{})}
}

func (r *release) String() string { return fmt.Sprintf("%s, %q", r.Namespace, r.trial.Fault) }

func (r *release) run(t scenario.T, env scenario.Env, caches listers, deadline time.Duration) {
	scenario.Must(t, measure.Sleep(t.Context(), r.trial.startDelay))
	r.t, r.listers = t, caches
	r.App = env.NewApp(t, r.Namespace, fixture.CombineOptions(r.options...), fixture.ProgressDeadline(deadline), fixture.Annotation("rollout-guard/progress-deadline", deadline.String()),
		fixture.ReadinessProbe("/ready", 80), r.withKubeletFault(kubelet.Fault{}), r.trial.Workload.apply)
	// Each release has a distinct registry host, so the guard detects no shared failure across trials.
	r.Repository, r.Timeout, r.Kind = r.Namespace+".example/web", deadline, r.trial.Workload.Kind
	for range map[fixture.Kind]int32{fixture.KindDaemonSet: r.trial.Workload.Replicas - 1}[r.Kind] {
		r.AddNode()
	}

	ctx, stop := context.WithCancel(t.Context())
	defer stop()
	injected, samplingDone := make(chan struct{}), make(chan struct{})
	go func() {
		defer close(samplingDone)
		r.sampleUntilDone(ctx, injected, int(deadline.Seconds()))
	}()
	r.trial.inject(r)
	close(injected)
	<-samplingDone

	r.Delete(r.Kind.BuildWorkload(fixture.Rollout()))
	r.WaitUntil("the pods to be deleted", func() bool { return len(caches.listPods(r.Namespace)) == 0 })
	scenario.Must(t, r.Cluster.Kube.AppsV1().Deployments(r.Namespace).DeleteCollection(ctx, metav1.DeleteOptions{}, metav1.ListOptions{}))
	r.DeleteNodePool()
}

// sampleUntilDone samples the release every second, until injected is closed and the outcome is final.
func (r *release) sampleUntilDone(ctx context.Context, injected <-chan struct{}, deadline int) {
	select {
	case <-r.applied:
	case <-ctx.Done():
		return
	}
	wasAborted, awaitsRetry := false, false
	for now := 1; measure.Sleep(ctx, time.Until(r.appliedAt.Add(time.Duration(now)*time.Second))) == nil; now++ {
		s := r.takeSample()
		r.recordSample(now, s, wasAborted)
		if wasAborted = s.aborted; s.aborted && now == r.AbortedAt+recoverySeconds {
			v, err := r.Guard.GetVerdict(ctx, r.Namespace, string(r.Kind), fixture.Name)
			r.Cause, r.Message, awaitsRetry = v.Cause, v.Message, err != nil || !v.RetryAt.IsZero()
		}
		end := deadline + r.trial.comparisonDelay() + comparisonSeconds + recoverySeconds
		switch {
		case s.ready:
			end = r.ReadyAt + minReadyStreakSeconds
		case s.aborted && !awaitsRetry:
			end = r.AbortedAt + r.trial.comparisonDelay() + comparisonSeconds
		case r.RetriedAt > 0:
			end += retryExtensionSeconds
		}
		select {
		case <-injected:
			if now >= end {
				return
			}
		default:
		}
	}
}

func (h *history) recordSample(now int, s sample, wasAborted bool) {
	setOnce := func(at *int, occurred bool) {
		if *at == 0 && occurred {
			*at = now
		}
	}
	h.Serving = append(h.Serving, s.serving)
	if setOnce(&h.ReadyAt, s.ready); !s.ready {
		h.ReadyAt = 0
	}
	if s.aborted && !wasAborted {
		h.AbortedAt = now
	}
	setOnce(&h.RetriedAt, wasAborted && !s.aborted)
	setOnce(&h.PromotedAt, s.promoted)
	setOnce(&h.FirstRunAt, s.containerStarted)
	setOnce(&h.CrashLoopAt, s.crashing)
}

// deployBaseline deploys the first revision and records its hash.
func (r *release) deployBaseline(options ...fixture.Option) {
	r.DeployStable(options...)
	r.stableHash = getRevisionHash(&r.ListPods("")[0])
}

// startUpdate sets appliedAt and applies the release under test.
func (r *release) startUpdate(options ...fixture.Option) *rolloutsv1.Rollout {
	r.appliedAt = time.Now()
	defer close(r.applied)
	return r.ApplyRelease(options...)
}

// withKubeletFault returns the option for fault, with at least the workload's StartupDelay.
func (r *release) withKubeletFault(fault kubelet.Fault) fixture.Option {
	fault.StartupDelay = max(fault.StartupDelay, r.trial.Workload.StartupDelay)
	return fixture.KubeletFault(fault)
}

// newTransientFault returns a fault of kind that resolves the trial's ResolvesAfter from now, or never
// if that is zero.
func (r *release) newTransientFault(kind kubelet.Kind) kubelet.Fault {
	if r.trial.ResolvesAfter == 0 {
		return kubelet.Fault{Kind: kind}
	}
	return kubelet.Fault{Kind: kind, ResolvesAt: time.Now().Add(r.trial.ResolvesAfter)}
}

// scheduleResolution sleeps until the trial's fault is due to resolve and calls resolve. It does
// nothing for a persistent fault.
func (r *release) scheduleResolution(resolve func()) {
	if r.trial.ResolvesAfter > 0 {
		scenario.Must(r.t, measure.Sleep(r.t.Context(), time.Until(r.appliedAt.Add(r.trial.ResolvesAfter))))
		resolve()
	}
}
