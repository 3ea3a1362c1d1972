package inventory_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/rollout-guard/rollout-guard/analysis/model"
	"github.com/rollout-guard/rollout-guard/guard/inventory"
)

var web = model.Ref{Namespace: "shop", Kind: "Deployment", Name: "web"}

func newObjectMeta(name, ownerKind, owner string) metav1.ObjectMeta {
	m := metav1.ObjectMeta{Namespace: "shop", Name: name, UID: types.UID(name)}
	if owner != "" {
		m.OwnerReferences = []metav1.OwnerReference{{Kind: ownerKind, Name: owner, UID: types.UID(owner), Controller: new(true)}}
	}
	return m
}

func newPod(name string) *corev1.Pod {
	return &corev1.Pod{ObjectMeta: newObjectMeta(name, "ReplicaSet", "web-1")}
}

// newPopulatedInventory returns an inventory with one Deployment, and a log of later changes.
func newPopulatedInventory() (*inventory.Inventory, *[]inventory.Change) {
	var changes []inventory.Change
	inv := inventory.New("guard")
	inv.OnChange(func(c inventory.Change) { changes = append(changes, c) })
	inv.Add(&appsv1.Deployment{ObjectMeta: newObjectMeta("web", "", "")})
	inv.Add(&appsv1.ReplicaSet{ObjectMeta: newObjectMeta("web-1", "Deployment", "web")})
	changes = nil
	return inv, &changes
}

func TestChangeResolvesToOwnerWorkload(t *testing.T) {
	inv, changes := newPopulatedInventory()
	inv.Add(newPod("a"))
	event := &corev1.Event{ObjectMeta: newObjectMeta("e", "", ""), Reason: "Failed", InvolvedObject: corev1.ObjectReference{Kind: "Pod", Name: "a", UID: "a"}}
	inv.Add(event)
	assert.Len(t, inv.Snapshot(web).Events["a"], 1)
	inv.Remove(inv.Compact(event))
	assert.Empty(t, inv.Snapshot(web).Events)
	assert.Equal(t, []inventory.Change{{Workload: web}, {Workload: web}, {Workload: web}}, *changes)
}

func TestNodeHeartbeatIsIgnored(t *testing.T) {
	inv, changes := newPopulatedInventory()
	node := &corev1.Node{Status: corev1.NodeStatus{Conditions: []corev1.NodeCondition{{Type: corev1.NodeReady, Status: corev1.ConditionTrue}}}}
	inv.Add(node)
	cluster := inv.Snapshot(web).Cluster

	node.ResourceVersion, node.Status.Conditions[0].LastHeartbeatTime = "2", metav1.NewTime(time.Unix(60, 0))
	inv.Add(node)
	assert.Equal(t, []inventory.Change{{Unhealthy: true}}, *changes)
	assert.Same(t, cluster, inv.Snapshot(web).Cluster)

	node.Spec.Unschedulable = true
	inv.Add(node)
	assert.NotSame(t, cluster, inv.Snapshot(web).Cluster)
}

func TestReplaceDeletesOnlyObjectsOfItsSource(t *testing.T) {
	inv, _ := newPopulatedInventory()
	inv.Replace(1, []inventory.Entry{inv.Compact(newPod("kept")), inv.Compact(newPod("deleted"))})
	inv.Put(2, inv.Compact(newPod("other-source")))
	before := inv.Snapshot(web)
	inv.Replace(1, []inventory.Entry{inv.Compact(newPod("kept"))})

	var names []string
	for _, p := range inv.Snapshot(web).Groups[0].Pods {
		names = append(names, p.Name)
	}
	assert.ElementsMatch(t, []string{"kept", "other-source"}, names)
	assert.Len(t, before.Groups[0].Pods, 3, "a snapshot is immutable")
}

func TestRecreatedWorkloadHasNoGroups(t *testing.T) {
	inv, _ := newPopulatedInventory()
	require.Len(t, inv.Snapshot(web).Groups, 1)
	recreated := &appsv1.Deployment{ObjectMeta: newObjectMeta("web", "", "")}
	recreated.UID = "another"
	inv.Add(recreated)
	assert.Empty(t, inv.Snapshot(web).Groups)
}

func TestSuspendSwitchInvalidatesAllWorkloads(t *testing.T) {
	inv, changes := newPopulatedInventory()
	namespace := &corev1.Namespace{Name: "guard", Annotations: map[string]string{"rollout-guard/suspend": "true"}}
	inv.Add(namespace)
	assert.NotEmpty(t, inv.Snapshot(web).GuardSettings)
	namespace.Annotations = nil
	inv.Add(namespace)
	assert.Empty(t, inv.Snapshot(web).GuardSettings)
	assert.Equal(t, []inventory.Change{{All: true}, {All: true}}, *changes)
}
