package explain

import (
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"

	"github.com/rollout-guard/rollout-guard/analysis"
	"github.com/rollout-guard/rollout-guard/analysis/action"
	"github.com/rollout-guard/rollout-guard/analysis/config"
	"github.com/rollout-guard/rollout-guard/analysis/diagnose"
	"github.com/rollout-guard/rollout-guard/analysis/diagnose/scheduling"
	"github.com/rollout-guard/rollout-guard/analysis/fit"
	"github.com/rollout-guard/rollout-guard/analysis/message"
	"github.com/rollout-guard/rollout-guard/analysis/model"
)

// Report is the output of the explain command for one workload.
type Report struct {
	Verdict analysis.Verdict `json:"verdict"`
	// Now says whether the cause persists, if that can be determined without a pod.
	Now *Recheck `json:"now,omitempty"`
	// Placement is nil if the fault is in scheduled pods, or Nodes were not read.
	Placement   *Placement `json:"placement,omitempty"`
	Autoscalers []string   `json:"autoscalers,omitempty"`
	// Recommendations come from a VerticalPodAutoscaler.
	Recommendations []string `json:"recommendations,omitempty"`
	// Unread lists the resources that the caller may not read, or that the input files lack.
	Unread []string `json:"unread,omitempty"`
}

// Recheck says whether the cause of a fault has been resolved.
type Recheck struct {
	Gone Answer `json:"gone"`
	Text string `json:"text"`
}

// ObjectStore stores full pods and templates by UID, since a snapshot has only their compact form.
type ObjectStore struct {
	pods      map[types.UID]*corev1.Pod
	templates map[types.UID]*corev1.PodTemplateSpec
}

// NewObjectStore returns an empty store.
func NewObjectStore() *ObjectStore {
	return &ObjectStore{map[types.UID]*corev1.Pod{}, map[types.UID]*corev1.PodTemplateSpec{}}
}

// Add stores an unscheduled pod or a ReplicaSet's template, and ignores other objects.
func (s *ObjectStore) Add(object runtime.Object) {
	switch o := object.(type) {
	case *corev1.Pod:
		if o.Spec.NodeName == "" {
			s.pods[o.UID] = o
		}
	case *appsv1.ReplicaSet:
		if len(o.Spec.Template.Spec.Containers) > 0 {
			s.templates[o.UID] = &o.Spec.Template
		}
	}
}

// SelectPod returns an unscheduled pod of the new revision. If an abort has removed the pods or their creation
// fails, it builds one with no UID from the template. It returns nil if v is not about placement.
func (s *ObjectStore) SelectPod(snapshot *model.Snapshot, v analysis.Verdict) *corev1.Pod {
	if !isAboutPlacement(v) {
		return nil
	}
	if unscheduled := v.Group(snapshot).Unscheduled(); len(unscheduled) > 0 {
		return s.pods[unscheduled[0].UID]
	}
	rs := v.Group(snapshot)
	if rs == nil || s.templates[rs.UID] == nil || !snapshot.Workload.Aborted && rs.Failure == nil {
		return nil
	}
	return fit.NewPodFromTemplate(s.templates[rs.UID], snapshot.Workload.Namespace, rs.Name)
}

// NewReport builds the report for v by simulating pod, which may be nil.
func NewReport(s *model.Snapshot, pod *corev1.Pod, state *fit.ClusterState, policy config.Policy, v analysis.Verdict) *Report {
	r := &Report{Verdict: v}
	defer r.addRecheck(s)
	if pod == nil {
		return r
	}
	resources := []string{string(model.Nodes), string(model.NodePools), string(model.ConfigMaps)}
	r.Unread = model.Filter(resources, func(name string) bool { return s.Unread.Has(model.Resource(name)) })
	unscheduled := v.Group(s).Unscheduled()
	r.Autoscalers = scheduling.DescribeAutoscalers(unscheduled, &s.Evidence, policy.Autoscaler)
	if s.Unread.Has(model.Nodes) {
		return r
	}
	if len(unscheduled) > 0 {
		state.DeviceResources = append(state.DeviceResources, scheduling.ListDeviceClassResources(unscheduled[0].Pending, s.Cluster)...)
	}
	p := Explain(pod, state)
	if pod.UID == "" {
		p.Notes = append(p.Notes, "No such pod exists now. This is the ReplicaSet's template, without what admission would add.")
	} else if unscheduled[0].Pending.Refusal.Reason == corev1.PodReasonUnschedulable && p.Fits != No {
		p.Notes = append(p.Notes, "The scheduler refused it when it last tried: either things have changed since, or the reason is not among those checked here.")
	}
	r.Placement = p
	return r
}

func isAboutPlacement(v analysis.Verdict) bool {
	if v.Cause == diagnose.ProgressDeadlineExceeded {
		return message.MentionsScheduling(v.Message)
	}
	return v.Cause == "" || v.Cause == diagnose.QuotaExceeded || v.Cause == diagnose.AdmissionDenied || slices.Contains(scheduling.Causes, v.Cause)
}

// addRecheck sets r.Now for an aborted update, whose message describes the state at the time of the abort.
func (r *Report) addRecheck(s *model.Snapshot) {
	v := r.Verdict
	if !v.IsAborted() || v.Cause == "" {
		return
	}
	isSchedulingCause := r.Placement != nil && slices.Contains(scheduling.Causes, v.Cause)
	switch rule := action.Recheck(s, v.Cause); {
	case isSchedulingCause && r.Placement.Fits == Yes:
		r.Now = &Recheck{Yes, "a node has room for the pod"}
	case isSchedulingCause && r.Placement.Fits == No:
		r.Now = &Recheck{No, "the pod still fits no node"}
	case !isSchedulingCause && rule == model.RuleRemoved:
		r.Now = &Recheck{Yes, "the rule that refused the pod has changed, or has room"}
	case rule == model.RuleInEffect:
		r.Now = &Recheck{No, "the rule that refused the pod still stands"}
	default:
		r.Now = &Recheck{Unknown, "only a retry can tell whether that is still so"}
	}
}

// ListNodes converts the nodes of cluster for package fit.
func ListNodes(cluster *model.Cluster) []fit.Node {
	nodes := make([]fit.Node, len(cluster.Nodes))
	for i, node := range cluster.Nodes {
		nodes[i] = node.Node
	}
	return nodes
}
