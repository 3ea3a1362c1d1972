package detection

import (
	"time"

	rolloutsv1 "github.com/argoproj/argo-rollouts/pkg/apis/rollouts/v1alpha1"
	corev1 "k8s.io/api/core/v1"

	"github.com/rollout-guard/rollout-guard/e2e/bench/measure"
	"github.com/rollout-guard/rollout-guard/e2e/harness/fixture"
	"github.com/rollout-guard/rollout-guard/e2e/harness/kubelet"
	"github.com/rollout-guard/rollout-guard/e2e/harness/scenario"
)

// class is the expected outcome of a case. It is assigned in advance, independently of the guard's
// verdict.
type class string

const (
	hopeless  class = "hopeless" // persistent; requires a manual fix
	doubtful  class = "doubtful" // persistent, although such a fault can resolve
	hopeful   class = "hopeful"  // persistent, but indistinguishable from a transient fault
	transient class = "healing"  // resolves without a fix; must not be aborted
	sweep     class = "swept"    // resolves, possibly after the budget
)

func (c class) isPersistent() bool { return c != transient && c != sweep }

// faultCase is one fault to inject into a release.
type faultCase struct {
	name  string
	class class
	// resolveRange is the range from which timing.ResolvesAfter is sampled.
	resolveRange span
	inject       func(*release)
}

type span struct{ From, To time.Duration }

func seconds(n int) time.Duration { return time.Duration(n) * time.Second }

func newSpan(from, to int) span { return span{seconds(from), seconds(to)} }

// release is an App with a stable first revision, into which a faultCase is injected.
type release struct {
	*scenario.App
	t     scenario.T
	trace *trace
	timing
}

// timing is sampled once per repeat of a case, and is the same in every arm.
type timing struct {
	// ResolvesAfter is the time from the start of the update until the fault resolves.
	ResolvesAfter time.Duration `json:"Heals"`
	// ScanDelay is the time until the autoscaler's first scan. Cluster Autoscaler scans every 10 s.
	ScanDelay time.Duration `json:"Scan"`
}

// startUpdate starts the trace and applies the release under test.
func (r *release) startUpdate(options ...fixture.Option) {
	r.trace.startRecording(r.GetRollout().Status.StableRS)
	r.ApplyRelease(options...)
}

// runAfter sleeps until the update is as old as after, and then calls action unless the release was
// aborted.
func (r *release) runAfter(after time.Duration, action func()) {
	scenario.Must(r.t, measure.Sleep(r.t.Context(), after-r.trace.elapsed()))
	if !r.trace.isAborted() {
		action()
	}
}

func (r *release) postEventAfterScan(event fixture.AutoscalerEvent) {
	r.runAfter(r.ScanDelay, func() { r.PostAutoscalerEvent(event) })
}

// startUpdateOnFullNode returns the unrelated pod that uses the node's capacity.
func (r *release) startUpdateOnFullNode() *corev1.Pod {
	unrelatedPod := r.ScheduleUnrelatedPod("unrelated", "6", kubelet.Fault{})
	r.startUpdate(fixture.CPU("4"))
	return unrelatedPod
}

// startUpdateOverQuota returns the unrelated pod that exhausts the quota.
func (r *release) startUpdateOverQuota() *corev1.Pod {
	r.SetQuota("4")
	unrelatedPod := r.ScheduleUnrelatedPod("unrelated", "3", kubelet.Fault{})
	r.startUpdate(fixture.CPU("2"))
	return unrelatedPod
}

// injectOptions returns a case that only applies a release with options.
func injectOptions(options ...fixture.Option) func(*release) {
	return func(r *release) { r.startUpdate(options...) }
}

// injectKubeletFault returns a case whose pods have a fault of kind until ResolvesAfter.
func injectKubeletFault(kind kubelet.Kind) func(*release) {
	return func(r *release) {
		r.startUpdate(fixture.KubeletFault(kubelet.Fault{Kind: kind, ResolvesAfter: r.ResolvesAfter}))
	}
}

func withNodeSelector(key, value string) fixture.Option {
	return func(r *rolloutsv1.Rollout) { r.Spec.Template.Spec.NodeSelector[key] = value }
}
