package tools

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/rollout-guard/rollout-guard/e2e/harness/fixture"
)

// BenchmarkExplain measures the whole command against an API server with 5,000
// nodes. kwok does not manage them, so the pod tolerates every taint.
func BenchmarkExplain(b *testing.B) {
	const nodes = 5000
	app := s.NewApp(b, "large")
	app.ApplyRelease(fixture.OversizedCPU(), fixture.MutatePodSpec(func(p *corev1.PodSpec) {
		p.Tolerations = []corev1.Toleration{{Operator: corev1.TolerationOpExists}}
	}))
	app.AwaitUnschedulable()
	var writes errgroup.Group
	writes.SetLimit(8)
	for i := range nodes - 1 {
		writes.Go(func() error {
			node := fixture.Node(fmt.Sprint("idle-", i), app.Namespace)
			node.Annotations = nil
			_, err := s.Cluster.Kube.CoreV1().Nodes().Create(b.Context(), node, metav1.CreateOptions{})
			return err
		})
	}
	require.NoError(b, writes.Wait())

	for b.Loop() {
		require.Contains(b, app.RunCLI("explain", "web").Stdout, fmt.Sprintf("idle-0, idle-1 and %d more", nodes-2))
	}
}
