package cluster

import (
	"context"
	"net"

	rollouts "github.com/argoproj/argo-rollouts/pkg/client/clientset/versioned"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/discovery/cached/memory"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/restmapper"

	"github.com/rollout-guard/rollout-guard/e2e/harness/process"
)

func (c *Cluster) startAPIServer(ctx context.Context) error {
	address, err := process.AllocateAddress(ctx)
	if err != nil {
		return err
	}
	host, port, err := net.SplitHostPort(address)
	if err != nil {
		return err
	}
	if err := c.issueCredentials(address); err != nil {
		return err
	}
	if err := c.createClients(); err != nil {
		return err
	}
	c.APIServer, err = c.startProgram(ctx, apiServer, nil, append([]string{
		"--etcd-servers=" + c.EtcdURL,
		"--bind-address=" + host,
		"--secure-port=" + port,
		// The endpoint reconciler rejects a loopback address for the kubernetes Service.
		"--advertise-address=" + host,
		"--endpoint-reconciler-type=none",
		"--tls-cert-file=" + certFile,
		"--tls-private-key-file=" + keyFile,
		"--token-auth-file=" + tokenFile,
		"--authorization-mode=RBAC",
		"--service-account-issuer=https://" + address,
		"--service-account-key-file=" + signingKeyFile,
		"--service-account-signing-key-file=" + signingKeyFile,
		// Prevents DNS lookups of node names.
		"--kubelet-preferred-address-types=InternalIP",
		"--service-cluster-ip-range=10.96.0.0/16",
	}, c.options.APIServerArgs...)...)
	if err != nil {
		return err
	}
	return c.AwaitAPIServer(ctx)
}

func (c *Cluster) createClients() (err error) {
	if c.Kube, err = kubernetes.NewForConfig(c.Config); err != nil {
		return err
	}
	if c.Rollouts, err = rollouts.NewForConfig(c.Config); err != nil {
		return err
	}
	c.mapper = restmapper.NewDeferredDiscoveryRESTMapper(memory.NewMemCacheClient(c.Kube.Discovery()))
	c.Dynamic, err = dynamic.NewForConfig(c.Config)
	return err
}

// AwaitAPIServer waits until the API server is ready and has created the default namespace.
func (c *Cluster) AwaitAPIServer(ctx context.Context) error {
	return c.APIServer.WaitUntil(ctx, func(ctx context.Context) error {
		if err := c.Kube.Discovery().RESTClient().Get().AbsPath("/readyz").Do(ctx).Error(); err != nil {
			return err
		}
		_, err := c.Kube.CoreV1().Namespaces().Get(ctx, metav1.NamespaceDefault, metav1.GetOptions{})
		return err
	})
}

// RestartAPIServer kills the API server and restarts it on the same port.
func (c *Cluster) RestartAPIServer(ctx context.Context) error {
	c.APIServer.Kill()
	if err := c.APIServer.Start(); err != nil {
		return err
	}
	return c.AwaitAPIServer(ctx)
}
