package cluster

import (
	"context"
	"net"
	"path/filepath"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/rollout-guard/rollout-guard/e2e/harness/kubelet"
	"github.com/rollout-guard/rollout-guard/e2e/harness/process"
	"github.com/rollout-guard/rollout-guard/e2e/harness/tool"
)

// qps lifts the controllers' rate limits, so that scenarios which share a
// cluster do not queue behind each other.
const qps = "1000"

func (c *Cluster) startControllers(ctx context.Context) error {
	args := []string{
		"--kubeconfig=" + c.Kubeconfig, "--leader-elect=false", "--secure-port=0",
		"--kube-api-qps=" + qps, "--kube-api-burst=" + qps,
	}
	if _, err := c.startProgram(ctx, scheduler, nil, args...); err != nil {
		return err
	}
	manager, err := c.startProgram(ctx, controllerManager, nil, append(args,
		// Its default lies under /usr, and is created at start-up.
		"--flex-volume-plugin-dir="+filepath.Join(c.Dir, "volume-plugins"),
		"--root-ca-file="+certFile,
	)...)
	if err != nil {
		return err
	}
	return manager.WaitUntil(ctx, func(ctx context.Context) error {
		_, err := c.Kube.CoreV1().ServiceAccounts(metav1.NamespaceDefault).Get(ctx, "default", metav1.GetOptions{})
		return err
	})
}

// startNodeSimulators starts what stands in for kubelets: kwok keeps nodes ready and runs
// the pods that work, and package kubelet plays those that do not.
func (c *Cluster) startNodeSimulators(ctx context.Context) error {
	source, err := kwok.ResolveSource(ctx)
	if err != nil {
		return err
	}
	stage := func(file string) string { return "--config=" + filepath.Join(source.Dir, "kustomize", "stage", file) }
	_, err = c.startProgram(ctx, kwok, nil,
		stage("node/fast/node-initialize.yaml"),
		stage("node/heartbeat-with-lease/node-heartbeat-with-lease.yaml"),
		stage("pod/fast/pod-ready.yaml"),
		stage("pod/fast/pod-delete.yaml"),
		"--kubeconfig="+c.Kubeconfig,
		"--manage-all-nodes=false",
		"--manage-nodes-with-annotation-selector="+kubelet.KwokNodeAnnotation+"=fake",
		"--disregard-status-with-label-selector="+kubelet.FaultKey,
		"--node-lease-duration-seconds=40",
		"--cidr=10.244.0.0/14",
	)
	if err != nil {
		return err
	}
	c.Kubelet = kubelet.StartSimulator(c.Kube)
	c.addCleanup(c.Kubelet.Stop)
	return nil
}

// InstallRollouts installs Argo Rollouts' CRDs and the shipped analysis
// template, and starts the controller unless the cluster runs none.
func (c *Cluster) InstallRollouts(ctx context.Context) error {
	if err := c.installCRDs(ctx, rolloutsController, "manifests/crds/*-crd.yaml"); err != nil {
		return err
	}
	// The controller looks for Istio once, at start-up.
	if err := c.ApplyYAML(ctx, "", istioCRDs); err != nil {
		return err
	}
	template, err := tool.ResolveCheckoutPath("manifests", "base", "analysis-template.yaml")
	if err != nil {
		return err
	}
	if err := c.ApplyFile(ctx, "", template); err != nil {
		return err
	}
	if c.options.NoControllers {
		return nil
	}
	_, err = c.startProgram(ctx, rolloutsController, nil,
		"--kubeconfig="+c.Kubeconfig, "--leader-elect=false", "--qps="+qps, "--burst="+qps,
		// It would listen on every interface. With no valid port it runs without.
		"--metricsport=-1", "--healthzPort=-1",
	)
	return err
}

// StartKarpenter installs Karpenter's CRDs and starts it. To the guard, an
// autoscaler is present from the first NodePool on, for the whole cluster.
func (c *Cluster) StartKarpenter(ctx context.Context) error {
	if err := c.installCRDs(ctx, karpenter, "pkg/apis/crds/*.yaml", "kwok/apis/crds/*.yaml"); err != nil {
		return err
	}
	address, err := process.AllocateAddress(ctx)
	if err != nil {
		return err
	}
	_, port, err := net.SplitHostPort(address)
	if err != nil {
		return err
	}
	p, err := c.startProgram(ctx, karpenter,
		[]string{"KUBECONFIG=" + c.Kubeconfig, "SYSTEM_NAMESPACE=" + metav1.NamespaceSystem},
		"--disable-leader-election", "--metrics-port=0", "--health-probe-port="+port,
	)
	if err != nil {
		return err
	}
	return p.AwaitURL(ctx, "http://"+address+"/readyz")
}
