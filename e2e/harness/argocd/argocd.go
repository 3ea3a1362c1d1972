// Package argocd runs Argo CD's application controller and repo server against
// a cluster, with the shipped health checks.
package argocd

import (
	"cmp"
	"context"
	"errors"
	"net"
	"os"
	"path/filepath"

	"github.com/alicebob/miniredis/v2"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/yaml"

	"github.com/rollout-guard/rollout-guard/e2e/harness/cluster"
	"github.com/rollout-guard/rollout-guard/e2e/harness/process"
	"github.com/rollout-guard/rollout-guard/e2e/harness/tool"
)

// module is the directory under e2e/tools that pins Argo CD.
var module = cmp.Or(os.Getenv("E2E_ARGOCD_MODULE"), "argocd")

// Program is Argo CD's multi-call binary.
var Program = tool.Tool{
	Module: module, Name: "argocd", Package: "github.com/argoproj/argo-cd/" + map[string]string{"argocd-v2": "v2", "argocd": "v3"}[module] + "/cmd",
	// The controller has no flag for its metrics address, so the patch binds it to loopback.
	Patch: &tool.Patch{File: "controller/appcontroller.go", Old: `"0.0.0.0:%d"`, New: `"127.0.0.1:%d"`},
}

const namespace, paramsConfigMap = "argocd", "argocd-cmd-params-cm"

const settings = `
apiVersion: v1
kind: Namespace
metadata: {name: argocd}
---
apiVersion: v1
kind: Secret
metadata:
  name: argocd-secret
  labels: {app.kubernetes.io/part-of: argocd}
stringData: {server.secretkey: unused}
---
apiVersion: argoproj.io/v1alpha1
kind: AppProject
metadata: {name: default}
spec:
  sourceRepos: ["*"]
  destinations: [{server: "*", namespace: "*"}]
`

// Start starts Argo CD. Its processes stop with the cluster, and stop closes its Redis server.
func Start(ctx context.Context, c *cluster.Cluster) (stop func(), err error) {
	source, err := Program.ResolveSource(ctx)
	if err != nil {
		return nil, err
	}
	if err := errors.Join(applyManifests(ctx, c, source), installScript(c, source)); err != nil {
		return nil, err
	}
	redis := miniredis.NewMiniRedis()
	if err := redis.StartAddr(net.JoinHostPort(process.Loopback, "0")); err != nil {
		return nil, err
	}
	if err := startComponents(ctx, c, redis.Addr()); err != nil {
		redis.Close()
		return nil, err
	}
	return redis.Close, nil
}

// installScript installs git-verify-wrapper.sh, which Argo CD's image has on PATH and Argo CD 3 runs for every commit.
func installScript(c *cluster.Cluster, source tool.Source) error {
	const name = "git-verify-wrapper.sh"
	script, err := os.ReadFile(filepath.Join(source.Dir, "hack", name))
	if err != nil {
		return err
	}
	return os.WriteFile(filepath.Join(c.Dir, name), script, 0o700) //nolint:gosec // The script must be executable.
}

func applyManifests(ctx context.Context, c *cluster.Cluster, source tool.Source) error {
	for _, crd := range []string{"application-crd.yaml", "appproject-crd.yaml"} {
		if err := c.ApplyFile(ctx, "", filepath.Join(source.Dir, "manifests", "crds", crd)); err != nil {
			return err
		}
	}
	if err := c.ApplyYAML(ctx, namespace, []byte(settings)); err != nil {
		return err
	}
	// The shipped settings are merged over that version's defaults, as docs/argocd.md describes.
	for _, name := range []string{"argocd-cm", paramsConfigMap} {
		shipped, err := tool.ResolveCheckoutPath("manifests", "argocd", name+".yaml")
		if err != nil {
			return err
		}
		content, readErr := os.ReadFile(shipped)
		patch, err := yaml.YAMLToJSON(content)
		if err = errors.Join(readErr, err, c.ApplyFile(ctx, namespace, filepath.Join(source.Dir, "manifests", "base", "config", name+".yaml"))); err != nil {
			return err
		}
		if _, err := c.Kube.CoreV1().ConfigMaps(namespace).Patch(ctx, name, types.MergePatchType, patch, metav1.PatchOptions{}); err != nil {
			return err
		}
	}
	return nil
}

func startComponents(ctx context.Context, c *cluster.Cluster, redis string) error {
	binary, err := Program.Build(ctx)
	if err != nil {
		return err
	}
	kubeconfig, err := c.WriteKubeconfig(cluster.KubeconfigOptions{Namespace: namespace})
	if err != nil {
		return err
	}
	repoAddress, err := process.AllocateAddress(ctx)
	if err != nil {
		return err
	}
	host, port, err := net.SplitHostPort(repoAddress)
	if err != nil {
		return err
	}
	params, err := c.Kube.CoreV1().ConfigMaps(namespace).Get(ctx, paramsConfigMap, metav1.GetOptions{})
	if err != nil {
		return err
	}
	newComponent := func(name string, args ...string) *process.Process {
		return &process.Process{Name: name, Path: binary, Args: append(args, "--redis="+redis, "--metrics-port=0"), Env: []string{
			"ARGOCD_BINARY_NAME=" + name,
			"ARGOCD_FAKE_IN_CLUSTER=true",
			"ARGOCD_APPLICATION_CONTROLLER_PERSIST_RESOURCE_HEALTH=" + params.Data["controller.resource.health.persist"],
			"ARGOCD_GPG_ENABLED=false",
			"ARGOCD_ASK_PASS_SOCK=" + filepath.Join(c.Dir, "askpass.sock"),
			"KUBECONFIG=" + kubeconfig,
			"TMPDIR=" + c.Dir,
			"PATH=" + os.Getenv("PATH") + string(os.PathListSeparator) + c.Dir,
		}}
	}

	repoServer := newComponent("argocd-repo-server", "--address="+host, "--port="+port, "--metrics-address="+host, "--disable-tls")
	if module != "argocd-v2" {
		// Argo CD 3 rejects --disable-tls together with its default --client-ca-path.
		repoServer.Args = append(repoServer.Args, "--client-ca-path=")
	}
	if err := c.StartProcess(repoServer); err != nil {
		return err
	}
	err = repoServer.WaitUntil(ctx, func(ctx context.Context) error {
		conn, err := new(net.Dialer).DialContext(ctx, "tcp", repoAddress)
		if err != nil {
			return err
		}
		return conn.Close()
	})
	if err != nil {
		return err
	}
	return c.StartProcess(newComponent("argocd-application-controller", "--repo-server="+repoAddress, "--repo-server-plaintext"))
}
