package population

import (
	"fmt"
	"strconv"

	rolloutsv1 "github.com/argoproj/argo-rollouts/pkg/apis/rollouts/v1alpha1"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

const (
	hashLabel          = rolloutsv1.DefaultRolloutUniqueLabelKey
	revisionAnnotation = "rollout.argoproj.io/revision"
)

// The revision numbers of every Rollout. Only a stalled Rollout has canaryRevision.
const (
	oldRevision = iota + 1
	stableRevision
	canaryRevision
)

var (
	rolloutKind    = rolloutsv1.SchemeGroupVersion.WithKind("Rollout")
	replicaSetKind = appsv1.SchemeGroupVersion.WithKind("ReplicaSet")
)

// workloadGenerator generates the workload at index, with its dependent objects.
type workloadGenerator struct {
	prototypes       *Prototypes
	put              putFunc
	index, nodeCount int
}

func (w workloadGenerator) generateRollout(canary Canary) {
	rollout := w.prototypes.Rollout.DeepCopy()
	namespace, name := RolloutName(w.index)
	resetMetadata(&rollout.ObjectMeta, namespace, name)
	rollout.Labels["app"], rollout.Spec.Selector.MatchLabels["app"] = name, name
	w.setRevisionFields(&rollout.Spec.Template.ObjectMeta, &rollout.Spec.Template.Spec, stableRevision)
	delete(rollout.Spec.Template.Labels, hashLabel)
	rollout.Annotations[revisionAnnotation] = strconv.Itoa(stableRevision)
	rollout.Status.CurrentPodHash, rollout.Status.StableRS = w.formatHash(stableRevision), w.formatHash(stableRevision)

	service := w.prototypes.Service.DeepCopy()
	resetMetadata(&service.ObjectMeta, namespace, name)
	service.Spec.Selector = map[string]string{"app": name, hashLabel: w.formatHash(stableRevision)}
	w.put("services/specs", service)

	w.put("replicasets", w.buildReplicaSet(rollout, oldRevision, 0, 0))
	stableSet := w.buildReplicaSet(rollout, stableRevision, PodsPerRollout, PodsPerRollout)
	w.put("replicasets", stableSet)
	for i := range PodsPerRollout {
		pod := w.buildPod(stableSet, stableRevision, i)
		pod.Spec.NodeName = NodeName((w.index*PodsPerRollout + i) % w.nodeCount)
		w.put("pods", pod)
		if i == 0 {
			w.generateWarning(pod, "kubelet", "Unhealthy", "Readiness probe failed: HTTP probe failed with statuscode: 503")
		}
	}
	if canary.Pods > 0 {
		w.generateCanary(rollout, canary)
	}
	w.put("argoproj.io/rollouts", rollout)
}

// generateCanary puts rollout at its first step, with the unschedulable pods of canary.
func (w workloadGenerator) generateCanary(rollout *rolloutsv1.Rollout, canary Canary) {
	since, cpu := metav1.NewTime(canary.Since), resource.MustParse(canary.CPU)
	canarySet := w.buildReplicaSet(rollout, canaryRevision, int32(canary.Pods), 0)
	canarySet.CreationTimestamp = since
	canarySet.Spec.Template.Spec.Containers[0].Resources.Requests[corev1.ResourceCPU] = cpu
	w.put("replicasets", canarySet)

	rollout.Spec.Template.Spec = canarySet.Spec.Template.Spec
	rollout.Annotations[revisionAnnotation] = strconv.Itoa(canaryRevision)
	status := &rollout.Status
	status.Phase, status.CurrentPodHash, status.CurrentStepIndex = rolloutsv1.RolloutPhaseProgressing, w.formatHash(canaryRevision), new(int32(0))
	status.Conditions = []rolloutsv1.RolloutCondition{{
		Type: rolloutsv1.RolloutProgressing, Status: corev1.ConditionTrue, Reason: "ReplicaSetUpdated",
		Message: fmt.Sprintf("ReplicaSet %q is progressing.", canarySet.Name), LastTransitionTime: since, LastUpdateTime: since,
	}}

	schedulerMessage := fmt.Sprintf("0/%d nodes are available: %[1]d Insufficient cpu.", w.nodeCount)
	for i := range canary.Pods {
		pod := w.buildPod(canarySet, canaryRevision, i)
		pod.CreationTimestamp, pod.Spec.NodeName = since, ""
		pod.Spec.Containers[0].Resources.Requests[corev1.ResourceCPU] = cpu
		pod.Status = corev1.PodStatus{Phase: corev1.PodPending, Conditions: []corev1.PodCondition{{
			Type: corev1.PodScheduled, Status: corev1.ConditionFalse, Reason: corev1.PodReasonUnschedulable, Message: schedulerMessage, LastTransitionTime: since,
		}}}
		w.put("pods", pod)
		w.generateWarning(pod, corev1.DefaultSchedulerName, "FailedScheduling", schedulerMessage)
	}
}

func (w workloadGenerator) buildReplicaSet(rollout *rolloutsv1.Rollout, revision int, pods, ready int32) *appsv1.ReplicaSet {
	set := w.prototypes.ReplicaSet.DeepCopy()
	resetMetadata(&set.ObjectMeta, rollout.Namespace, rollout.Name+"-"+w.formatHash(revision))
	w.setRevisionFields(&set.Spec.Template.ObjectMeta, &set.Spec.Template.Spec, revision)
	set.Labels, set.OwnerReferences = set.Spec.Template.Labels, buildOwnerReferences(rollout, rolloutKind)
	set.Annotations[revisionAnnotation] = strconv.Itoa(revision)
	set.Spec.Selector.MatchLabels = map[string]string{"app": rollout.Name, hashLabel: w.formatHash(revision)}
	set.Spec.Replicas, set.Status = &pods, buildReplicaSetStatus(pods, ready)
	return set
}

func (w workloadGenerator) buildPod(set *appsv1.ReplicaSet, revision, i int) *corev1.Pod {
	pod := w.prototypes.Pod.DeepCopy()
	resetMetadata(&pod.ObjectMeta, set.Namespace, fmt.Sprintf("%s-%05d", set.Name, i))
	w.setRevisionFields(&pod.ObjectMeta, &pod.Spec, revision)
	pod.GenerateName, pod.OwnerReferences = set.Name+"-", buildOwnerReferences(set, replicaSetKind)
	pod.Status.ContainerStatuses[0].Image = pod.Spec.Containers[0].Image
	return pod
}

// setRevisionFields gives each revision distinct labels and an image, so that string interning saves
// no more memory than in a real cluster.
func (w workloadGenerator) setRevisionFields(meta *metav1.ObjectMeta, spec *corev1.PodSpec, revision int) {
	namespace, name := RolloutName(w.index)
	meta.Labels["app"], meta.Labels[hashLabel] = name, w.formatHash(revision)
	spec.Containers[0].Image = fmt.Sprintf("registry.example/%s/%s:4.18.%d", namespace, name, revision)
}

func (w workloadGenerator) formatHash(revision int) string {
	return fmt.Sprintf("%d%09x", revision, w.index)
}

// StableHash returns the stable pod template hash of the Rollout at index i.
func StableHash(i int) string { return workloadGenerator{index: i}.formatHash(stableRevision) }

func (w workloadGenerator) generateWarning(pod *corev1.Pod, source, reason, message string) {
	event := &corev1.Event{
		InvolvedObject: corev1.ObjectReference{APIVersion: "v1", Kind: "Pod", Namespace: pod.Namespace, Name: pod.Name, UID: pod.UID},
		Source:         corev1.EventSource{Component: source},
		Type:           corev1.EventTypeWarning, Reason: reason, Message: message,
		FirstTimestamp: pod.CreationTimestamp, LastTimestamp: pod.CreationTimestamp, Count: 1,
	}
	resetMetadata(&event.ObjectMeta, pod.Namespace, pod.Name+".1")
	w.put("events", event)
}

func buildReplicaSetStatus(pods, ready int32) appsv1.ReplicaSetStatus {
	return appsv1.ReplicaSetStatus{ObservedGeneration: 1, Replicas: pods, FullyLabeledReplicas: pods, ReadyReplicas: ready, AvailableReplicas: ready}
}

func buildOwnerReferences(owner metav1.Object, kind schema.GroupVersionKind) []metav1.OwnerReference {
	return []metav1.OwnerReference{*metav1.NewControllerRef(owner, kind)}
}
