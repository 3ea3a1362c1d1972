package inventory_test

import (
	"strconv"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"

	"github.com/rollout-guard/rollout-guard/analysis/model"
	"github.com/rollout-guard/rollout-guard/guard/compact"
	"github.com/rollout-guard/rollout-guard/guard/inventory"
)

var deletedAt = time.Date(2027, 1, 2, 12, 0, 0, 0, time.UTC)

func newNode(name string) *corev1.Node {
	return &corev1.Node{Name: name, Labels: map[string]string{"zone": "a"}}
}

func newTrackingInventory(names ...string) *inventory.Inventory {
	inv := inventory.New("")
	inv.TrackDeletedNodes(func() time.Time { return deletedAt })
	for _, name := range names {
		inv.Put(1, inv.Compact(newNode(name)))
	}
	return inv
}

func nodeNames(nodes []*model.Node) (names []string) {
	for _, node := range nodes {
		names = append(names, node.Name)
	}
	return names
}

func TestDeletedNodesAreTracked(t *testing.T) {
	inv := newTrackingInventory("kept", "relisted", "removed", "returned")
	inv.Remove(inv.Compact(newNode("removed")))
	inv.Remove(inv.Compact(newNode("returned")))
	inv.Replace(1, []inventory.Entry{inv.Compact(newNode("kept")), inv.Compact(newNode("returned"))})

	inv.PruneDeletedNodes(deletedAt.Add(model.NodeRecoveryWindow - time.Second))
	cluster := inv.Cluster()
	assert.Equal(t, []string{"kept", "returned"}, nodeNames(cluster.Nodes))
	require.Equal(t, []string{"relisted", "removed"}, nodeNames(cluster.DeletedNodes))
	assert.True(t, cluster.DeletedNodes[0].Down)
	assert.Equal(t, deletedAt, cluster.DeletedNodes[0].ReadyChanged)

	inv.PruneDeletedNodes(deletedAt.Add(model.NodeRecoveryWindow))
	assert.Empty(t, inv.Cluster().DeletedNodes)
	assert.Len(t, inv.Cluster().Nodes, 2)
}

func TestDeletedNodesAreBounded(t *testing.T) {
	inv := newTrackingInventory()
	for i := range 1200 {
		inv.Put(1, inv.Compact(newNode(strconv.Itoa(i))))
	}
	inv.Replace(1, nil)
	inv.PruneDeletedNodes(deletedAt)
	assert.Len(t, inv.Cluster().DeletedNodes, 1000)
}

func TestDeletedNodeSurvivesStorage(t *testing.T) {
	inv, restored := newTrackingInventory("spot"), inventory.New("")
	inv.Replace(1, nil)
	deleted := inv.Cluster().DeletedNodes

	restored.Add(compact.Scrub(compact.ExpandNode(deleted[0])))

	assert.Empty(t, restored.Cluster().Nodes)
	assert.Equal(t, deleted, restored.Cluster().DeletedNodes)
}

func TestUnreadNodesAreHiddenAndNotDeleted(t *testing.T) {
	inv := newTrackingInventory("kept", "spot")
	inv.SetUnread(model.Nodes, true)
	assert.Empty(t, inv.Cluster().Nodes)
	assert.Empty(t, inv.Cluster().DeletedNodes)

	inv.Replace(1, []inventory.Entry{inv.Compact(newNode("kept"))})
	inv.SetUnread(model.Nodes, false)
	assert.Equal(t, []string{"kept"}, nodeNames(inv.Cluster().Nodes))
	assert.Equal(t, []string{"spot"}, nodeNames(inv.Cluster().DeletedNodes))
}

func TestNodeNewerThanTheListIsNotDeleted(t *testing.T) {
	cached, joined := newTrackingInventory("spot"), newNode("joined")
	joined.CreationTimestamp.Time = deletedAt
	cached.Add(joined)
	cluster := inventory.New("").MergeCluster(cached.Cluster(), deletedAt.Add(time.Millisecond))
	assert.Equal(t, []string{"spot"}, nodeNames(cluster.DeletedNodes))
}
