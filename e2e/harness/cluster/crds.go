package cluster

import (
	"context"
	_ "embed"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/rollout-guard/rollout-guard/e2e/harness/tool"
)

//go:embed istio-crds.yaml
var istioCRDs []byte

// installCRDs applies the files in a program's source that match the patterns.
func (c *Cluster) installCRDs(ctx context.Context, program tool.Tool, patterns ...string) error {
	source, err := program.ResolveSource(ctx)
	if err != nil {
		return err
	}
	for _, pattern := range patterns {
		files, err := fs.Glob(os.DirFS(source.Dir), pattern)
		if err != nil {
			return err
		}
		if len(files) == 0 {
			return fmt.Errorf("%s has no %s", source.Path, pattern)
		}
		for _, file := range files {
			if err := c.ApplyFile(ctx, "", filepath.Join(source.Dir, file)); err != nil {
				return err
			}
		}
	}
	return nil
}

// awaitCRDServed waits until the kind that a CRD defines can be used.
func (c *Cluster) awaitCRDServed(ctx context.Context, crd *unstructured.Unstructured) error {
	group, _, _ := unstructured.NestedString(crd.Object, "spec", "group")
	kind, _, _ := unstructured.NestedString(crd.Object, "spec", "names", "kind")
	return c.APIServer.WaitUntil(ctx, func(context.Context) error {
		c.mapper.Reset()
		_, err := c.mapper.RESTMapping(schema.GroupKind{Group: group, Kind: kind})
		return err
	})
}

func (c *Cluster) installReports(ctx context.Context) error {
	crd, err := tool.ResolveCheckoutPath("manifests", "base", "stallreports.yaml")
	if err != nil {
		return err
	}
	return c.ApplyFile(ctx, "", crd)
}
