package compact

import (
	"cmp"
	"fmt"
	"iter"
	"maps"
	"slices"
	"strings"

	rolloutsv1 "github.com/argoproj/argo-rollouts/pkg/apis/rollouts/v1alpha1"
	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"

	"github.com/rollout-guard/rollout-guard/analysis/fit"
	"github.com/rollout-guard/rollout-guard/analysis/model"
	"github.com/rollout-guard/rollout-guard/analysis/safetext"
	"github.com/rollout-guard/rollout-guard/guard/apis"
)

// Collector accumulates the objects that WorkloadDetails are built from. The zero value is ready to use.
type Collector struct {
	replicaSets         map[types.UID]*appsv1.ReplicaSet
	revisions           map[types.UID]*appsv1.ControllerRevision
	pods                map[types.UID]*corev1.Pod
	lifecycleEvents     map[types.UID][]*corev1.Event
	referencingRollouts map[model.Ref]string
	// rejectable has the pod specs of the workloads whose ReplicaSet can be rejected.
	rejectable map[types.UID]*corev1.PodSpec
	// These are keyed by namespace.
	jobs          map[string][]model.Job
	secretSources map[string][]model.SecretSource
	bindings      map[string][]binding
}

// lifecycleReasons are the reasons of the kubelet's routine container Events, in chronological order.
var lifecycleReasons = []string{model.EventPulling, "Pulled", "Created", "Started"}

// Add retains object if WorkloadDetails can depend on it. A Scheduled Event is copied, so its caller may reuse it.
func (c *Collector) Add(object runtime.Object) {
	if c.pods == nil {
		c.replicaSets, c.revisions, c.rejectable = map[types.UID]*appsv1.ReplicaSet{}, map[types.UID]*appsv1.ControllerRevision{}, map[types.UID]*corev1.PodSpec{}
		c.pods, c.lifecycleEvents, c.referencingRollouts = map[types.UID]*corev1.Pod{}, map[types.UID][]*corev1.Event{}, map[model.Ref]string{}
		c.jobs, c.secretSources, c.bindings = map[string][]model.Job{}, map[string][]model.SecretSource{}, map[string][]binding{}
	}
	switch o := object.(type) {
	case *appsv1.Deployment:
		c.rejectable[o.UID] = &o.Spec.Template.Spec
	case *rolloutsv1.Rollout:
		c.rejectable[o.UID] = &o.Spec.Template.Spec
		if ref := o.Spec.WorkloadRef; ref != nil {
			c.referencingRollouts[model.Ref{Namespace: o.Namespace, Kind: model.Kind(ref.Kind), Name: ref.Name}] = o.Name
		}
	case *appsv1.ReplicaSet:
		c.replicaSets[o.UID] = o
	case *appsv1.ControllerRevision:
		c.revisions[o.UID] = o
	case *corev1.Pod:
		c.pods[o.UID] = o
	case *corev1.Event:
		if slices.Contains(lifecycleReasons, o.Reason) {
			c.lifecycleEvents[o.InvolvedObject.UID] = append(c.lifecycleEvents[o.InvolvedObject.UID], o)
		} else if b, ok := parseBinding(o); ok {
			c.bindings[o.Namespace] = append(c.bindings[o.Namespace], b)
		}
	case *batchv1.Job:
		// A CronJob's Job is started by a schedule, not by a release.
		if owner := metav1.GetControllerOfNoCopy(o); owner == nil || owner.Kind != "CronJob" {
			c.jobs[o.Namespace] = append(c.jobs[o.Namespace], compactJob(o))
		}
	case *apis.SecretSource:
		c.secretSources[o.Namespace] = append(c.secretSources[o.Namespace], compactSecretSource(o))
	}
}

// BuildDetails builds the WorkloadDetails of s from the collected objects.
func (c *Collector) BuildDetails(s *model.Snapshot) *model.WorkloadDetails {
	b := &model.WorkloadDetails{SecretSources: c.secretSources[s.Workload.Namespace], ReferencingRollout: c.referencingRollouts[s.Workload.Ref]}
	newRevision, stable := s.Groups.WithRole(model.New), s.Groups.WithRole(model.Stable)
	var specs []*corev1.PodSpec
	if spec := c.rejectable[s.Workload.UID]; spec != nil && s.Workload.IsRejected() {
		specs = append(specs, spec)
	}
	if rs := c.findReplicaSet(newRevision); rs != nil && len(rs.Spec.Template.Spec.Containers) > 0 {
		specs = append(specs, &rs.Spec.Template.Spec)
		b.New, b.Requirements = FlattenTemplate(rs), fit.NewRequirements(fit.NewPodFromTemplate(&rs.Spec.Template, "", ""))
	}
	if rs := c.findReplicaSet(stable); rs != nil {
		b.Stable, specs = FlattenTemplate(rs), append(specs, &rs.Spec.Template.Spec)
	}
	if sample := newRevision.SamplePod(); sample != nil {
		if pod := c.pods[sample.UID]; pod != nil {
			b.Admitted, specs = FlattenPod(pod), append(specs, &pod.Spec)
		}
		b.LastSteps = findLastSteps(c.lifecycleEvents[sample.UID])
	}
	b.ScheduledPods, b.Masker = c.ScheduledPods(s), NewWorkloadMasker(s, specs...)
	b.Jobs = slices.SortedFunc(slices.Values(c.jobs[s.Workload.Namespace]), func(a, b model.Job) int { return cmp.Compare(a.Name, b.Name) })
	return b
}

// Pods iterates over the collected pods.
func (c *Collector) Pods() iter.Seq[*corev1.Pod] { return maps.Values(c.pods) }

func (c *Collector) findReplicaSet(g *model.PodGroup) *appsv1.ReplicaSet {
	if g == nil {
		return nil
	} else if revision := c.revisions[g.UID]; revision != nil {
		return asReplicaSet(revision)
	}
	return c.replicaSets[g.UID]
}

func findLastSteps(events []*corev1.Event) (steps map[string]string) {
	slices.SortFunc(events, func(a, b *corev1.Event) int {
		return cmp.Or(event(a).Last.Compare(event(b).Last), slices.Index(lifecycleReasons, a.Reason)-slices.Index(lifecycleReasons, b.Reason))
	})
	for _, e := range events {
		if steps == nil {
			steps = map[string]string{}
		}
		steps[event(e).Container] = e.Reason
	}
	return steps
}

func compactJob(j *batchv1.Job) model.Job {
	compacted := model.Job{Name: j.Name}
	for _, c := range slices.Concat(j.Spec.Template.Spec.InitContainers, j.Spec.Template.Spec.Containers) {
		compacted.Images = append(compacted.Images, safetext.Redact(c.Image))
	}
	for _, c := range j.Status.Conditions {
		if c.Status == corev1.ConditionTrue && slices.Contains([]batchv1.JobConditionType{batchv1.JobComplete, batchv1.JobFailed, batchv1.JobSuspended}, c.Type) {
			compacted.Finished = model.Latest(j.CreationTimestamp.Time, c.LastTransitionTime.Time).UTC()
		}
	}
	return compacted
}

func compactSecretSource(s *apis.SecretSource) model.SecretSource {
	source := model.SecretSource{Kind: s.Kind, Name: s.Name, Secret: cmp.Or(s.Spec.Target.Name, s.Spec.SecretName, s.Spec.Destination.Name, s.Name)}
	// Prefer a condition that is not True.
	for _, c := range s.Status.Conditions {
		if source.Condition == "" || c.Status != string(corev1.ConditionTrue) {
			source.Condition = safetext.SanitizeExcerpt(strings.TrimRight(fmt.Sprintf("%s=%s: %s", c.Type, c.Status, cmp.Or(c.Message, c.Reason)), ": "))
		}
	}
	return source
}
