package kinds

import (
	"fmt"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/utils/ptr"

	"github.com/rollout-guard/rollout-guard/analysis"
	"github.com/rollout-guard/rollout-guard/analysis/model"
	"github.com/rollout-guard/rollout-guard/analysis/preflight"
	"github.com/rollout-guard/rollout-guard/guard/compact"
	"github.com/rollout-guard/rollout-guard/guard/kube"
)

// Job is evaluated only by the commands: whether its pods can start, and whether it has failed.
var Job = register(jobKind{})

type jobKind struct{}

func (jobKind) Info() Info {
	return Info{Name: "Job", OnDemand: true, HashLabel: batchv1.JobNameLabel, Related: []kube.ListQuery{{Resource: model.Jobs, Optional: true}}}
}

func (jobKind) Wrap(object runtime.Object) (Object, bool) {
	j, is := object.(*batchv1.Job)
	return job{j}, is
}

func (jobKind) Groups(w *model.Workload, owned Owned) model.PodGroups {
	return buildSingleGroup(w, owned, compact.FormatJobSelector(w.Name))
}

// buildSingleGroup is for a kind that has no revisions.
func buildSingleGroup(w *model.Workload, owned Owned, selector string) model.PodGroups {
	g := &model.PodGroup{UID: w.UID, Origin: &model.Origin{Label: "pods", Selector: selector}}
	for _, pod := range owned.Pods {
		addPod(g, pod)
	}
	markNew(g, w, owned)
	return model.PodGroups{g}
}

type job struct{ *batchv1.Job }

func (j job) Compact() *model.Workload {
	desired := ptr.Deref(j.Spec.Parallelism, 1)
	if completions := j.Spec.Completions; completions != nil {
		desired = min(desired, *completions-j.Status.Succeeded)
	}
	hasEnded := j.findCondition(batchv1.JobComplete) != nil || j.findCondition(batchv1.JobFailed) != nil
	if hasEnded || ptr.Deref(j.Spec.Suspend, false) {
		desired = 0
	}
	w := compact.Workload(jobKind{}.Info().Name, &j.ObjectMeta, &desired, compact.NoDeadline)
	w.Observed, w.Updating, w.Kubectl, w.Failed = true, true, &model.Kubectl{}, j.findCondition(batchv1.JobFailed)
	w.Incidental = hasEnded || j.Labels[compact.AnalysisJobLabel] != ""
	w.StatusChanged = ptr.Deref(w.Failed, model.Condition{}).TransitionTime
	return w
}

// findCondition returns nil unless the condition is true.
func (j job) findCondition(conditionType batchv1.JobConditionType) *model.Condition {
	for _, c := range j.Status.Conditions {
		if c.Type == conditionType && c.Status == corev1.ConditionTrue {
			return new(compact.Condition(c.Status, c.Reason, c.Message, c.LastTransitionTime, c.LastTransitionTime))
		}
	}
	return nil
}

func (j job) Scrub() runtime.Object {
	scrubbed := &batchv1.Job{
		ObjectMeta: compact.ScrubMeta(j), Status: *j.Status.DeepCopy(),
		Spec: batchv1.JobSpec{Parallelism: j.Spec.Parallelism, Completions: j.Spec.Completions, Suspend: j.Spec.Suspend},
	}
	compact.RedactAll(scrubbed.Status.Conditions, func(c *batchv1.JobCondition) *string { return &c.Message })
	return scrubbed
}

// Release requests one pod, since a Job can complete with one at a time.
func (j job) Release() *preflight.Release {
	r := newRelease(jobKind{}, &j.ObjectMeta, new(min(1, ptr.Deref(j.Spec.Parallelism, 1))), j.Spec.Selector, &j.Spec.Template)
	if r.Strategy.Type = preflight.ToCompletion; ptr.Deref(j.Spec.Suspend, false) {
		r.Replicas = new(int32(0))
	}
	return r
}

func (j job) Progress(v analysis.Verdict) Progress {
	p := Progress{Progressing, fmt.Sprintf("%d of %d pods have succeeded", j.Status.Succeeded, ptr.Deref(j.Spec.Completions, 1)), v}
	switch {
	case j.findCondition(batchv1.JobComplete) != nil:
		p.Phase = Complete
	case v.Status == analysis.Stalled:
		p.Phase = Stalled
	case ptr.Deref(j.Spec.Suspend, false) && j.Spec.ManagedBy == nil && j.Labels[queueLabel] == "":
		p.Phase = Paused
	}
	return p
}

// queueLabel marks a Job that Kueue has suspended, and will resume.
const queueLabel = "kueue.x-k8s.io/queue-name"

// newCronJobRelease returns nil for any other object. A CronJob has no pods of its own, so only preflight evaluates one.
func newCronJobRelease(object runtime.Object) *preflight.Release {
	c, is := object.(*batchv1.CronJob)
	if !is {
		return nil
	}
	run := &batchv1.Job{ObjectMeta: c.ObjectMeta, Spec: c.Spec.JobTemplate.Spec}
	run.Spec.Suspend = c.Spec.Suspend
	r := job{run}.Release()
	r.Kind, r.Scheduled = "CronJob", true
	return r
}
