// Package manifests renders the installation manifests with kustomize and Helm.
package manifests

import (
	"bytes"
	"context"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path"
	"strings"

	"sigs.k8s.io/kustomize/api/krusty"
	"sigs.k8s.io/kustomize/kyaml/filesys"

	"github.com/rollout-guard/rollout-guard/e2e/harness/tool"
)

// Helm is the pinned helm program.
var Helm = tool.Tool{Module: "kubernetes", Name: "helm", Package: "helm.sh/helm/v4/cmd/helm"}

// RenderKustomization builds the kustomization in files, a map from path to content. It can reference
// the checkout's manifests as ../manifests.
func RenderKustomization(files map[string]string) (Objects, error) {
	memoryFS, err := copyManifestsToMemory()
	if err != nil {
		return nil, err
	}
	for name, content := range files {
		if err := memoryFS.WriteFile(path.Join("/overlay", name), []byte(content)); err != nil {
			return nil, err
		}
	}
	resources, err := krusty.MakeKustomizer(krusty.MakeDefaultOptions()).Run(memoryFS, "/overlay")
	if err != nil {
		return nil, err
	}
	manifest, err := resources.AsYaml()
	if err != nil {
		return nil, err
	}
	return Parse(manifest)
}

// RenderBase builds manifests/base with the named components. An empty namespace keeps the base's
// default.
func RenderBase(namespace string, components ...string) (Objects, error) {
	var paths []string
	for _, component := range components {
		paths = append(paths, "../manifests/components/"+component)
	}
	kustomization := fmt.Sprintf("{namespace: %q, resources: [../manifests/base], components: [%s]}", namespace, strings.Join(paths, ", "))
	return RenderKustomization(map[string]string{"kustomization.yaml": kustomization})
}

// RunHelm runs helm in the chart's directory and returns its stdout. It has no cluster access unless
// args include --kubeconfig.
func RunHelm(ctx context.Context, args ...string) ([]byte, error) {
	helm, err := Helm.Build(ctx)
	if err != nil {
		return nil, err
	}
	home, err := os.MkdirTemp("", "helm-")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(home)
	cmd := exec.CommandContext(ctx, helm, args...)
	if cmd.Dir, err = tool.ResolveCheckoutPath("manifests", "chart"); err != nil {
		return nil, err
	}
	var stderr bytes.Buffer
	cmd.Env, cmd.Stderr = []string{"HOME=" + home}, &stderr
	out, err := cmd.Output()
	if err != nil {
		return nil, fmt.Errorf("helm %s: %w\n%s%s", args[0], err, out, &stderr)
	}
	return out, nil
}

// RenderChart renders the Helm chart, passing each of values to --set.
func RenderChart(ctx context.Context, namespace string, values ...string) (Objects, error) {
	args := []string{"template", "rollout-guard", ".", "--namespace", namespace}
	for _, value := range values {
		args = append(args, "--set", value)
	}
	manifest, err := RunHelm(ctx, args...)
	if err != nil {
		return nil, err
	}
	return Parse(manifest)
}

func copyManifestsToMemory() (filesys.FileSystem, error) {
	root, err := tool.ResolveCheckoutPath()
	if err != nil {
		return nil, err
	}
	checkout, memoryFS := os.DirFS(root), filesys.MakeFsInMemory()
	return memoryFS, fs.WalkDir(checkout, "manifests", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		content, err := fs.ReadFile(checkout, name)
		if err != nil {
			return err
		}
		return memoryFS.WriteFile("/"+name, content)
	})
}
