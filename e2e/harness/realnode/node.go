// Package realnode joins this machine to a cluster as a node, with a real kubelet,
// containerd and runc. It needs root, and those programs and a static busybox on PATH.
//
// Its pods share the machine's network, so they must listen on loopback only.
package realnode

import (
	"context"
	_ "embed"
	"errors"
	"os/exec"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/rollout-guard/rollout-guard/e2e/harness/cluster"
	"github.com/rollout-guard/rollout-guard/e2e/harness/fixture"
	"github.com/rollout-guard/rollout-guard/e2e/harness/process"
	"github.com/rollout-guard/rollout-guard/e2e/harness/scenario"
)

// Pool is the node's name, and the value of its pool label and taint.
const Pool = "real"

//go:embed node.sh
var script string

// Node is a running node.
type Node struct {
	Registry *Registry
}

// Start registers the node and waits until it is ready. The node and its pods are killed when c stops.
func Start(ctx context.Context, c *cluster.Cluster) (*Node, error) {
	for _, program := range []string{"kubelet", "containerd", "runc", "unshare"} {
		if _, err := exec.LookPath(program); err != nil {
			return nil, err
		}
	}
	registry, err := StartRegistry(ctx)
	if err != nil {
		return nil, err
	}
	p := &process.Process{
		Name: "kubelet", Path: "unshare",
		// With separate mount and PID namespaces, killing the process removes every container and
		// mount.
		Args: []string{"--mount", "--pid", "--fork", "--kill-child", "--mount-proc", "sh", "-ec", script},
		Env:  []string{"KUBECONFIG=" + c.Kubeconfig, "PAUSE_IMAGE=" + registry.Host + "/pause:1", "POOL=" + Pool},
	}
	if err := c.StartProcess(p); err != nil {
		return nil, err
	}
	return &Node{registry}, p.WaitUntil(ctx, func(ctx context.Context) error {
		node, err := c.Kube.CoreV1().Nodes().Get(ctx, Pool, metav1.GetOptions{})
		if err == nil && !scenario.IsNodeReady(node) {
			err = errors.New("the node is not ready")
		}
		return err
	})
}

// NewApp returns an App whose pods run on the node. By default they run sleep and have no probe.
func (n *Node) NewApp(t scenario.T, env scenario.Env, namespace string, options ...fixture.Option) *scenario.App {
	t.Helper()
	app := env.NewApp(t, namespace, fixture.OnPool(Pool), fixture.CPU("1m"), fixture.MutatePodSpec(func(p *corev1.PodSpec) {
		p.HostNetwork, p.TerminationGracePeriodSeconds, p.AutomountServiceAccountToken = true, new(int64(1)), new(false)
		p.Tolerations = []corev1.Toleration{{Key: fixture.PoolLabel, Value: Pool}}
	}), fixture.CombineOptions(options...))
	app.Repository = n.Registry.Host + "/" + namespace
	return app
}
