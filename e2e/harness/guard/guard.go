// Package guard builds and runs the rollout-guard binary, and uses only its public interfaces.
package guard

import (
	"cmp"
	"context"
	"strings"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/rollout-guard/rollout-guard/e2e/harness/cluster"
	"github.com/rollout-guard/rollout-guard/e2e/harness/process"
)

// Options configures `rollout-guard serve`.
type Options struct {
	// Args are added to the flags.
	Args []string
	// Env is the program's environment.
	Env []string
	// Namespace holds the Lease and the suspend switch, and is created if it does not exist. Guards
	// with the same Namespace are replicas. The default is rollout-guard.
	Namespace string
	// Kubeconfig defaults to the administrator's.
	Kubeconfig string
	// Binary defaults to the result of ResolveBinary.
	Binary string
}

// Guard is one running replica. After Stop or Kill, Restart starts it on the same ports.
type Guard struct {
	*process.Process
	// URL is the base URL of --listen, which serves every route.
	URL string
	// ClusterURL is the base URL of --cluster-listen, which the web metric calls.
	ClusterURL string
	// Namespace holds the Lease and the suspend switch.
	Namespace string
}

// Start starts a guard and waits until it is ready. The guard is killed when c stops.
func Start(ctx context.Context, c *cluster.Cluster, options Options) (*Guard, error) {
	g, err := StartAsync(ctx, c, options)
	if err != nil {
		return nil, err
	}
	return g, g.AwaitReady(ctx)
}

// StartAsync starts a guard without waiting for readiness.
func StartAsync(ctx context.Context, c *cluster.Cluster, options Options) (g *Guard, err error) {
	if options.Binary == "" {
		if options.Binary, err = ResolveBinary(ctx); err != nil {
			return nil, err
		}
	}
	namespace := cmp.Or(options.Namespace, "rollout-guard")
	_, err = c.Kube.CoreV1().Namespaces().Create(ctx, &corev1.Namespace{Name: namespace}, metav1.CreateOptions{})
	if err != nil && !apierrors.IsAlreadyExists(err) {
		return nil, err
	}
	listen, err := process.AllocateAddress(ctx)
	if err != nil {
		return nil, err
	}
	clusterListen, err := process.AllocateAddress(ctx)
	if err != nil {
		return nil, err
	}
	g = &Guard{URL: "http://" + listen, ClusterURL: "http://" + clusterListen, Namespace: namespace}
	g.Process = &process.Process{
		Name: "rollout-guard-" + strings.TrimPrefix(listen, process.Loopback+":"),
		Path: options.Binary,
		Env:  options.Env,
		Args: append([]string{
			"serve",
			"--kubeconfig=" + cmp.Or(options.Kubeconfig, c.Kubeconfig),
			"--guard-namespace=" + namespace,
			"--listen=" + listen,
			"--cluster-listen=" + clusterListen,
		}, options.Args...),
	}
	return g, c.StartProcess(g.Process)
}

// AwaitReady waits until /readyz returns 200.
func (g *Guard) AwaitReady(ctx context.Context) error {
	return g.AwaitURL(ctx, g.URL+"/readyz")
}

// Restart kills the guard if it is running, starts it, and waits until it is
// ready.
func (g *Guard) Restart(ctx context.Context) error {
	g.Kill()
	if err := g.Start(); err != nil {
		return err
	}
	return g.AwaitReady(ctx)
}
