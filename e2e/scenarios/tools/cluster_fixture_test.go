package tools

import (
	"context"
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/wait"
	typedcorev1 "k8s.io/client-go/kubernetes/typed/core/v1"

	"github.com/rollout-guard/rollout-guard/e2e/harness/fixture"
	"github.com/rollout-guard/rollout-guard/e2e/harness/suite"
)

const waitTimeout = 2 * time.Minute

var (
	otherNamespaceLabels = map[string]string{"tenant": "other"}
	deleteImmediately    = *metav1.NewDeleteOptions(0)
)

// clusterFixture is a set of random nodes and bound pods. Only one may exist at a time.
type clusterFixture struct {
	*testing.T
	core                      typedcorev1.CoreV1Interface
	namespace, otherNamespace string
	boundPods                 map[string]*corev1.Pod // by namespace/name
}

// newClusterFixture creates two namespaces, and in the first a bound claim for each zone.
func newClusterFixture(t *testing.T) *clusterFixture {
	f := &clusterFixture{T: t, core: s.Cluster.Kube.CoreV1(), namespace: suite.NewNamespaceName(t), otherNamespace: suite.NewNamespaceName(t)}
	otherNamespace := fixture.Namespace(f.otherNamespace, nil)
	otherNamespace.Labels = otherNamespaceLabels
	require.NoError(t, s.Cluster.Apply(t.Context(), "", fixture.Namespace(f.namespace, nil), otherNamespace))
	for i, zone := range zones {
		claim := fixture.PersistentVolumeClaim(zone, "")
		claim.Spec.VolumeName = f.namespace + "-" + zone
		volume := &corev1.PersistentVolume{Name: claim.Spec.VolumeName, Spec: corev1.PersistentVolumeSpec{
			Capacity: claim.Spec.Resources.Requests, AccessModes: claim.Spec.AccessModes,
			PersistentVolumeSource: corev1.PersistentVolumeSource{HostPath: &corev1.HostPathVolumeSource{Path: "/data"}},
		}}
		if i == 0 {
			volume.Labels = map[string]string{zoneKey: zone} // the legacy alternative to nodeAffinity
		} else {
			volume.Spec.NodeAffinity = &corev1.VolumeNodeAffinity{Required: &corev1.NodeSelector{NodeSelectorTerms: []corev1.NodeSelectorTerm{{
				MatchExpressions: []corev1.NodeSelectorRequirement{{Key: zoneKey, Operator: corev1.NodeSelectorOpIn, Values: []string{zone}}},
			}}}}
		}
		require.NoError(t, s.Cluster.Apply(t.Context(), f.namespace, volume, claim))
	}
	f.await("bound claims and ServiceAccounts", func(ctx context.Context) (bool, error) {
		for _, namespace := range []string{f.namespace, f.otherNamespace} {
			if accounts, err := f.core.ServiceAccounts(namespace).List(ctx, metav1.ListOptions{}); err != nil || len(accounts.Items) == 0 {
				return false, err
			}
		}
		claims, err := f.core.PersistentVolumeClaims(f.namespace).List(ctx, metav1.ListOptions{})
		return err == nil && !slices.ContainsFunc(claims.Items, func(c corev1.PersistentVolumeClaim) bool { return c.Status.Phase != corev1.ClaimBound }), err
	})
	return f
}

func (f *clusterFixture) await(what string, done wait.ConditionWithContextFunc) {
	f.Helper()
	require.NoError(f, wait.PollUntilContextTimeout(f.Context(), 25*time.Millisecond, waitTimeout, true, done), "waiting for "+what)
}

// populate creates random nodes and bound pods, and deletes them when the test ends.
func (f *clusterFixture) populate(g generator) {
	f.boundPods = map[string]*corev1.Pod{}
	var nodes []string
	for i := range 4 + g.IntN(4) {
		node := g.newNode(fmt.Sprint(f.namespace, "-", i))
		require.NoError(f, s.Cluster.Apply(f.Context(), "", node))
		nodes = append(nodes, node.Name)
		for k := range g.IntN(4) {
			namespace := pick(g, f.namespace, f.namespace, f.otherNamespace)
			pod := g.newBoundPod(fmt.Sprintf("resident-%d-%d", i, k), node.Name, namespace == f.otherNamespace)
			pod.Namespace, f.boundPods[namespace+"/"+pod.Name] = namespace, pod
			f.createPod(pod)
		}
	}
	f.Cleanup(func() {
		ctx := context.WithoutCancel(f.Context())
		for _, pod := range f.boundPods {
			require.NoError(f, f.core.Pods(pod.Namespace).Delete(ctx, pod.Name, deleteImmediately))
		}
		for _, node := range nodes {
			require.NoError(f, f.core.Nodes().Delete(ctx, node, deleteImmediately))
		}
	})
	for _, node := range nodes {
		f.awaitTaintsSynced(node)
	}
}

// awaitTaintsSynced waits until the node's taints match its Ready condition and spec.unschedulable.
func (f *clusterFixture) awaitTaintsSynced(name string) {
	f.await("node "+name, func(ctx context.Context) (bool, error) {
		node, err := f.core.Nodes().Get(ctx, name, metav1.GetOptions{})
		has := func(key string) bool {
			return slices.ContainsFunc(node.Spec.Taints, func(t corev1.Taint) bool { return t.Key == key })
		}
		return err == nil && !has(corev1.TaintNodeNotReady) && has(corev1.TaintNodeUnschedulable) == node.Spec.Unschedulable, err
	})
}

func (f *clusterFixture) setUnschedulable(node string, cordoned bool) {
	_, err := f.core.Nodes().Patch(f.Context(), node, types.MergePatchType, fmt.Appendf(nil, `{"spec":{"unschedulable":%t}}`, cordoned), metav1.PatchOptions{})
	require.NoError(f, err)
	f.awaitTaintsSynced(node)
}

func (f *clusterFixture) createPod(pod *corev1.Pod) *corev1.Pod {
	created, err := f.core.Pods(pod.Namespace).Create(f.Context(), pod, metav1.CreateOptions{})
	require.NoError(f, err)
	return created
}

// createGatedDeployment creates a Deployment with one copy of pod that has a scheduling gate.
func (f *clusterFixture) createGatedDeployment(pod *corev1.Pod) {
	template := corev1.PodTemplateSpec{Labels: pod.Labels, Spec: pod.Spec}
	template.Spec.SchedulingGates = []corev1.PodSchedulingGate{{Name: "example.com/hold"}}
	_, err := s.Cluster.Kube.AppsV1().Deployments(f.namespace).Create(f.Context(), &appsv1.Deployment{
		Name: pod.Name,
		Spec: appsv1.DeploymentSpec{Selector: &metav1.LabelSelector{MatchLabels: pod.Labels}, Template: template},
	}, metav1.CreateOptions{})
	require.NoError(f, err)
}

// schedulePod creates a copy of pod, waits for the scheduler, and deletes the copy. It returns
// the node, or the Unschedulable message. If expectNode is set, it keeps waiting after that
// message, because the scheduler's cache may be stale.
func (f *clusterFixture) schedulePod(pod *corev1.Pod, expectNode bool) (node, refusal string) {
	pod = pod.DeepCopy()
	pod.Name, pod.GenerateName = "", pod.Name+"-trial-"
	pod = f.createPod(pod)
	ctx, cancel := context.WithTimeout(f.Context(), waitTimeout)
	defer cancel()
	changes, err := f.core.Pods(f.namespace).Watch(ctx, metav1.SingleObject(pod.ObjectMeta))
	require.NoError(f, err)
	defer changes.Stop()
	for change := range changes.ResultChan() {
		observed, is := change.Object.(*corev1.Pod)
		if !is {
			break
		}
		for _, c := range observed.Status.Conditions {
			if c.Reason == corev1.PodReasonUnschedulable {
				refusal = c.Message
			}
		}
		if node = observed.Spec.NodeName; node != "" || refusal != "" && !expectNode {
			break
		}
	}
	require.NoError(f, f.core.Pods(f.namespace).Delete(f.Context(), pod.Name, deleteImmediately))
	return node, refusal
}
