package cluster

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"

	"github.com/rollout-guard/rollout-guard/e2e/harness/tool"
)

// Environment variables that override the versions of the cluster's programs.
const (
	// EnvKubernetesBin names a directory of prebuilt Kubernetes binaries. A program that is not in it,
	// such as etcd, is built from source.
	EnvKubernetesBin = "E2E_KUBERNETES_BIN"
	// EnvRolloutsModule names the module under e2e/tools that pins Argo Rollouts.
	EnvRolloutsModule = "E2E_ROLLOUTS_MODULE"
)

var (
	etcd               = tool.Tool{Module: "kubernetes", Name: "etcd", Package: "go.etcd.io/etcd/server/v3"}
	apiServer          = newKubernetesTool("kube-apiserver")
	controllerManager  = newKubernetesTool("kube-controller-manager")
	scheduler          = newKubernetesTool("kube-scheduler")
	kwok               = tool.Tool{Module: "kubernetes", Name: "kwok", Package: "sigs.k8s.io/kwok/cmd/kwok"}
	rolloutsController = tool.Tool{
		Module:  cmp.Or(os.Getenv(EnvRolloutsModule), "rollouts"),
		Name:    "rollouts-controller",
		Package: "github.com/argoproj/argo-rollouts/cmd/rollouts-controller",
	}
	karpenter = tool.Tool{
		Module: "kubernetes", Name: "karpenter", Package: "sigs.k8s.io/karpenter/kwok",
		// Karpenter binds metrics and probes to all interfaces, and has no flag for the address.
		Patch: &tool.Patch{File: "pkg/operator/operator.go", Old: `Sprintf(":%d"`, New: `Sprintf("127.0.0.1:%d"`},
	}
)

func newKubernetesTool(name string) tool.Tool {
	return tool.Tool{
		Module:     "kubernetes",
		Name:       name,
		Package:    "k8s.io/kubernetes/cmd/" + name,
		VersionVar: "k8s.io/component-base/version.gitVersion",
	}
}

// BuildPrograms builds every program that a cluster can run. Start also builds them on demand, but go
// test buffers the progress output and counts the build against its timeout.
func BuildPrograms(ctx context.Context) error {
	for _, program := range []tool.Tool{etcd, apiServer, controllerManager, scheduler, kwok, rolloutsController, karpenter} {
		if _, err := resolveBinary(ctx, program); err != nil {
			return err
		}
	}
	return nil
}

func resolveBinary(ctx context.Context, program tool.Tool) (string, error) {
	if dir := os.Getenv(EnvKubernetesBin); dir != "" {
		if _, err := os.Stat(dir); err != nil {
			return "", fmt.Errorf("%s: %w", EnvKubernetesBin, err)
		}
		path := filepath.Join(dir, program.Name)
		if _, err := os.Stat(path); err == nil {
			return filepath.Abs(path)
		}
	}
	return program.Build(ctx)
}
