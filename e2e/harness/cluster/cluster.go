// Package cluster runs a real Kubernetes control plane and Argo Rollouts on
// loopback, with simulated nodes.
package cluster

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"

	rollouts "github.com/argoproj/argo-rollouts/pkg/client/clientset/versioned"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/restmapper"

	"github.com/rollout-guard/rollout-guard/e2e/harness/kubelet"
	"github.com/rollout-guard/rollout-guard/e2e/harness/process"
	"github.com/rollout-guard/rollout-guard/e2e/harness/tool"
)

// Options selects the components of a cluster. The zero value selects the control plane, kwok, Argo
// Rollouts and the analysis template from manifests/base.
type Options struct {
	// NoControllers runs only etcd and the API server. CRDs are still installed.
	NoControllers bool
	// NoRollouts omits Argo Rollouts and its CRDs until InstallRollouts is called.
	NoRollouts bool
	// NoReports omits the StallReport CRD.
	NoReports bool
	// Karpenter runs Karpenter with its kwok provider.
	Karpenter bool
	// PopulateEtcd is called with etcd's URL before the API server starts.
	PopulateEtcd func(ctx context.Context, endpoint string) error
	// APIServerArgs are added to the API server's flags.
	APIServerArgs []string
}

// Cluster is a running cluster. Its clients have administrator credentials and no rate limit.
type Cluster struct {
	Kube     kubernetes.Interface
	Rollouts rollouts.Interface
	Dynamic  dynamic.Interface
	Config   *rest.Config
	// Kubeconfig is the path of the administrator's kubeconfig.
	Kubeconfig string
	// Dir holds the logs, keys and data, and is removed by Stop.
	Dir string
	// EtcdURL is etcd's client endpoint.
	EtcdURL string
	// APIServer can be suspended, killed and restarted.
	APIServer *process.Process
	// Kubelet simulates the failing pods on simulated nodes.
	Kubelet *kubelet.Simulator

	options Options
	mapper  *restmapper.DeferredDiscoveryRESTMapper

	mu       sync.Mutex
	cleanups []func()
	programs []*process.Process
}

// Start starts a cluster. It runs until Stop is called or the calling process exits.
func Start(ctx context.Context, options Options) (*Cluster, error) {
	dir, remove, err := process.TempDir("rollout-guard-e2e-")
	if err != nil {
		return nil, err
	}
	c := &Cluster{Dir: dir, options: options, cleanups: []func(){remove}}

	steps := []func(context.Context) error{c.startEtcd, c.startAPIServer}
	if !options.NoControllers {
		steps = append(steps, c.startControllers, c.startNodeSimulators)
	}
	if !options.NoReports {
		steps = append(steps, c.installReports)
	}
	if !options.NoRollouts {
		steps = append(steps, c.InstallRollouts)
	}
	if options.Karpenter {
		steps = append(steps, c.StartKarpenter)
	}
	for _, step := range steps {
		if err := step(ctx); err != nil {
			c.Stop()
			return nil, err
		}
	}
	return c, nil
}

// Stop kills every process of the cluster and removes its files.
func (c *Cluster) Stop() {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, cleanup := range slices.Backward(c.cleanups) {
		cleanup()
	}
	c.cleanups = nil
}

// StartProcess starts p, in c.Dir unless p.Dir is set, and kills it when the cluster stops.
func (c *Cluster) StartProcess(p *process.Process) error {
	if p.Dir == "" {
		p.Dir = c.Dir
	}
	c.addCleanup(p.Kill)
	return p.Start()
}

func (c *Cluster) addCleanup(cleanup func()) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.cleanups = append(c.cleanups, cleanup)
}

func (c *Cluster) startProgram(ctx context.Context, program tool.Tool, env []string, args ...string) (*process.Process, error) {
	path, err := resolveBinary(ctx, program)
	if err != nil {
		return nil, err
	}
	p := &process.Process{Name: program.Name, Path: path, Args: args, Env: env}
	c.mu.Lock()
	c.programs = append(c.programs, p)
	c.mu.Unlock()
	return p, c.StartProcess(p)
}

// DescribeExitedPrograms returns the last 10 log lines of each cluster component that has exited.
func (c *Cluster) DescribeExitedPrograms() string {
	c.mu.Lock()
	defer c.mu.Unlock()
	var out strings.Builder
	for _, p := range c.programs {
		if !p.IsRunning() {
			fmt.Fprintf(&out, "--- %s is not running\n%s", p.Name, p.TailLog(10, ""))
		}
	}
	return out.String()
}
