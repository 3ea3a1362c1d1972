// Package karpenter tests releases on a cluster that the real Karpenter scales with its kwok provider.
package karpenter

import (
	"context"
	"encoding/json/v2"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	clientv3 "go.etcd.io/etcd/client/v3"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/rollout-guard/rollout-guard/e2e/harness/cluster"
	"github.com/rollout-guard/rollout-guard/e2e/harness/fixture"
	"github.com/rollout-guard/rollout-guard/e2e/harness/guard"
	"github.com/rollout-guard/rollout-guard/e2e/harness/scenario"
	"github.com/rollout-guard/rollout-guard/e2e/harness/suite"
)

// registrationDelay is how long a node takes to join the cluster. It exceeds both budgets.
const registrationDelay = 25 * time.Second

var s suite.Suite

func TestMain(m *testing.M) {
	s.Main(m, cluster.Options{Karpenter: true}, &guard.Options{Args: []string{"--hopeless-after=3s", "--doubtful-after=6s"}})
}

var nodePools = schema.GroupVersionResource{Group: "karpenter.sh", Version: "v1", Resource: "nodepools"}

// addBackdatedNodePool creates a ready NodePool with a creationTimestamp 1 h in the past.
// A NodePool under 1 min old would make every refusal hopeful.
func addBackdatedNodePool(t *testing.T, app *scenario.App, pool fixture.NodePool) {
	pool.Name = app.Namespace
	app.ApplyYAML(pool.Manifest())
	pools := s.Cluster.Dynamic.Resource(nodePools)
	t.Cleanup(func() {
		assert.NoError(t, pools.Delete(context.WithoutCancel(t.Context()), pool.Name, metav1.DeleteOptions{}))
	})

	// creationTimestamp is immutable in the API, so write it to etcd.
	etcd, err := clientv3.New(clientv3.Config{Endpoints: []string{s.Cluster.EtcdURL}})
	require.NoError(t, err)
	defer etcd.Close()
	key := "/registry/karpenter.sh/nodepools/" + pool.Name
	app.WaitUntil("the NodePool to be ready, and then backdated", func() bool {
		stored, err := etcd.Get(t.Context(), key)
		require.NoError(t, err)
		require.Len(t, stored.Kvs, 1)
		if !isNodePoolReady(t, stored.Kvs[0].Value) {
			return false
		}
		var object unstructured.Unstructured
		require.NoError(t, object.UnmarshalJSON(stored.Kvs[0].Value))
		object.SetCreationTimestamp(metav1.NewTime(time.Now().Add(-time.Hour)))
		backdated, err := object.MarshalJSON()
		require.NoError(t, err)
		unchanged := clientv3.Compare(clientv3.ModRevision(key), "=", stored.Kvs[0].ModRevision)
		written, err := etcd.Txn(t.Context()).If(unchanged).Then(clientv3.OpPut(key, string(backdated))).Commit()
		require.NoError(t, err)
		return written.Succeeded
	})
}

func isNodePoolReady(t *testing.T, stored []byte) bool {
	var pool struct {
		Status struct{ Conditions []metav1.Condition }
	}
	require.NoError(t, json.Unmarshal(stored, &pool, json.MatchCaseInsensitiveNames(true)))
	return meta.IsStatusConditionTrue(pool.Status.Conditions, "Ready")
}
