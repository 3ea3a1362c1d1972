package population

import (
	"fmt"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"

	"github.com/rollout-guard/rollout-guard/e2e/harness/cluster"
)

// generateStatefulSet assigns its pods to consecutive nodes, starting at index firstNode.
func (w workloadGenerator) generateStatefulSet(firstNode int) {
	set := &appsv1.StatefulSet{Spec: appsv1.StatefulSetSpec{Replicas: new(int32(PodsPerRollout))}}
	w.initSet(&set.ObjectMeta, &set.Spec.Selector, &set.Spec.Template, "store")
	hash := set.Name + "-" + w.formatHash(stableRevision)
	set.Status = appsv1.StatefulSetStatus{
		ObservedGeneration: 1, CurrentRevision: hash, UpdateRevision: hash, Replicas: PodsPerRollout, ReadyReplicas: PodsPerRollout, UpdatedReplicas: PodsPerRollout,
	}
	w.put("statefulsets", set)
	owner := buildOwnerReferences(set, appsv1.SchemeGroupVersion.WithKind("StatefulSet"))
	w.generateRevisions(set, owner, "controller.kubernetes.io/hash", &set.Spec.Template)
	for i := range PodsPerRollout {
		pod := w.buildSetPod(set, owner, hash, i, (firstNode+i)%w.nodeCount)
		pod.Labels[appsv1.StatefulSetPodNameLabel] = pod.Name
		w.put("pods", pod)
	}
}

func (w workloadGenerator) generateDaemonSet() {
	set, pods := &appsv1.DaemonSet{}, int32(w.nodeCount)
	w.initSet(&set.ObjectMeta, &set.Spec.Selector, &set.Spec.Template, "agent")
	set.Status = appsv1.DaemonSetStatus{ObservedGeneration: 1, DesiredNumberScheduled: pods, UpdatedNumberScheduled: pods, NumberReady: pods, NumberAvailable: pods}
	w.put("daemonsets", set)
	owner := buildOwnerReferences(set, appsv1.SchemeGroupVersion.WithKind("DaemonSet"))
	w.generateRevisions(set, owner, appsv1.ControllerRevisionHashLabelKey, &set.Spec.Template)
	for i := range w.nodeCount {
		w.put("pods", w.buildSetPod(set, owner, w.formatHash(stableRevision), i, i))
	}
}

func (w workloadGenerator) initSet(meta *metav1.ObjectMeta, selector **metav1.LabelSelector, template *corev1.PodTemplateSpec, prefix string) {
	namespace, _ := RolloutName(w.index)
	resetMetadata(meta, namespace, fmt.Sprint(prefix, "-", w.index))
	meta.Generation, *template = 1, *w.prototypes.Rollout.Spec.Template.DeepCopy()
	template.Labels = map[string]string{"app": meta.Name}
	*selector = &metav1.LabelSelector{MatchLabels: template.Labels}
}

func (w workloadGenerator) generateRevisions(set metav1.Object, owner []metav1.OwnerReference, label string, template *corev1.PodTemplateSpec) {
	patch, err := cluster.Encode(&appsv1.ReplicaSet{Spec: appsv1.ReplicaSetSpec{Template: *template}})
	utilruntime.Must(err)
	for _, number := range []int{oldRevision, stableRevision} {
		revision := &appsv1.ControllerRevision{Revision: int64(number), Data: runtime.RawExtension{Raw: patch}}
		resetMetadata(&revision.ObjectMeta, set.GetNamespace(), set.GetName()+"-"+w.formatHash(number))
		revision.Labels, revision.OwnerReferences = map[string]string{"app": set.GetName(), label: w.formatHash(number)}, owner
		w.put("controllerrevisions", revision)
	}
}

func (w workloadGenerator) buildSetPod(set metav1.Object, owner []metav1.OwnerReference, hash string, ordinal, node int) *corev1.Pod {
	pod := w.prototypes.Pod.DeepCopy()
	resetMetadata(&pod.ObjectMeta, set.GetNamespace(), fmt.Sprint(set.GetName(), "-", ordinal))
	delete(pod.Labels, hashLabel)
	pod.Labels["app"], pod.Labels[appsv1.ControllerRevisionHashLabelKey] = set.GetName(), hash
	pod.OwnerReferences, pod.Spec.NodeName = owner, NodeName(node)
	return pod
}
