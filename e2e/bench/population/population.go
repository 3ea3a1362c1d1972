// Package population creates large clusters in seconds, by writing copies of prototype objects
// directly to etcd before the API server starts.
package population

import (
	"context"
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/uuid"

	"github.com/rollout-guard/rollout-guard/e2e/harness/cluster"
)

// The object ratios of every generated cluster.
const (
	PodsPerRollout       = 10
	RolloutsPerNamespace = 50
)

// Population specifies the objects in a cluster.
type Population struct {
	Rollouts, Nodes int
	// Each StatefulSet has as many pods as a Rollout, and each DaemonSet one on every node.
	StatefulSets, DaemonSets int
	// StalledCanary returns the canary of the Rollout at index i, or the zero Canary for none.
	StalledCanary func(i int) Canary
}

// Canary is an update whose pods are unschedulable because of insufficient CPU.
type Canary struct {
	Pods int
	CPU  string
	// Since is when the pods became unschedulable.
	Since time.Time
}

// RolloutName returns the namespace and name of the Rollout at index i.
func RolloutName(i int) (namespace, name string) {
	return fmt.Sprint("team-", i/RolloutsPerNamespace), fmt.Sprint("service-", i)
}

// NodeName returns the name of the node at index i.
func NodeName(i int) string { return fmt.Sprintf("node-%d.eu-west-1.compute.example", i) }

// Start starts an API server, without controllers, that contains the objects of p.
func (p Population) Start(ctx context.Context, prototypes *Prototypes) (*cluster.Cluster, error) {
	c, err := cluster.Start(ctx, cluster.Options{NoControllers: true, PopulateEtcd: func(ctx context.Context, endpoint string) error {
		return populateEtcd(ctx, endpoint, func(put putFunc) { p.generate(prototypes, put) })
	}})
	if err != nil {
		return nil, err
	}
	if err := awaitCaches(ctx, c); err != nil {
		c.Stop()
		return nil, err
	}
	return c, nil
}

func (p Population) generate(s *Prototypes, put putFunc) {
	for i := range p.Nodes {
		node := s.Node.DeepCopy()
		resetMetadata(&node.ObjectMeta, "", NodeName(i))
		node.Labels[corev1.LabelHostname] = node.Name
		node.Labels[corev1.LabelTopologyZone] = fmt.Sprintf("eu-west-1%c", 'a'+i%3)
		put("minions", node)
	}
	for i := range p.Rollouts {
		if i%RolloutsPerNamespace == 0 {
			namespace := &corev1.Namespace{Status: corev1.NamespaceStatus{Phase: corev1.NamespaceActive}}
			name, _ := RolloutName(i)
			resetMetadata(&namespace.ObjectMeta, "", name)
			put("namespaces", namespace)
		}
		workloadGenerator{prototypes: s, put: put, index: i, nodeCount: p.Nodes}.generateRollout(p.StalledCanary(i))
	}
	for i := range p.StatefulSets {
		workloadGenerator{prototypes: s, put: put, index: i, nodeCount: p.Nodes}.generateStatefulSet((p.Rollouts + i) * PodsPerRollout)
	}
	for i := range p.DaemonSets {
		workloadGenerator{prototypes: s, put: put, index: i, nodeCount: p.Nodes}.generateDaemonSet()
	}
}

// resetMetadata gives a copied object the namespace and name, a new UID, and an age of one day.
func resetMetadata(meta *metav1.ObjectMeta, namespace, name string) {
	meta.Namespace, meta.Name, meta.UID, meta.ResourceVersion = namespace, name, uuid.NewUUID(), ""
	meta.CreationTimestamp = metav1.NewTime(time.Now().Add(-24 * time.Hour))
}

// awaitCaches waits until the API server has filled its watch caches, so that this time is not
// measured for the first client. The API server rejects watches until then.
func awaitCaches(ctx context.Context, c *cluster.Cluster) error {
	for _, path := range []string{"api/v1/pods", "api/v1/nodes", "api/v1/services", "apis/apps/v1/replicasets", "apis/apps/v1/controllerrevisions", "apis/argoproj.io/v1alpha1/rollouts"} {
		err := c.APIServer.WaitUntil(ctx, func(ctx context.Context) error {
			return c.Kube.Discovery().RESTClient().Get().AbsPath(path).
				Param("watch", "true").Param("resourceVersion", "0").Param("labelSelector", "nothing").Param("timeoutSeconds", "1").
				Do(ctx).Error()
		})
		if err != nil {
			return err
		}
	}
	return nil
}
