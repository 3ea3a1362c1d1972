package cluster

import (
	"context"
	"fmt"

	"github.com/rollout-guard/rollout-guard/e2e/harness/process"
)

// etcdQuota is the backend size limit in bytes. It fits the largest cluster that Kubernetes supports.
const etcdQuota = 8 << 30

func (c *Cluster) startEtcd(ctx context.Context) error {
	client, err := process.AllocateAddress(ctx)
	if err != nil {
		return err
	}
	peer, err := process.AllocateAddress(ctx)
	if err != nil {
		return err
	}
	c.EtcdURL = "http://" + client
	p, err := c.startProgram(ctx, etcd, nil,
		"--data-dir=etcd",
		"--listen-client-urls="+c.EtcdURL,
		"--advertise-client-urls="+c.EtcdURL,
		"--listen-peer-urls=http://"+peer,
		"--initial-advertise-peer-urls=http://"+peer,
		"--initial-cluster=default=http://"+peer,
		fmt.Sprint("--quota-backend-bytes=", etcdQuota),
		"--unsafe-no-fsync",
		"--log-level=warn",
	)
	if err != nil {
		return err
	}
	if err := p.AwaitURL(ctx, c.EtcdURL+"/health"); err != nil {
		return err
	}
	if c.options.PopulateEtcd == nil {
		return nil
	}
	return c.options.PopulateEtcd(ctx, c.EtcdURL)
}
