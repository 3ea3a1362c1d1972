package manifests

import (
	"context"
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/rollout-guard/rollout-guard/e2e/harness/cluster"
)

// Objects holds the objects of a rendered manifest.
type Objects []*unstructured.Unstructured

// Parse reads a manifest of any number of documents.
func Parse(manifest []byte) (Objects, error) {
	decoded, err := cluster.Decode(manifest)
	var objects Objects
	for _, object := range decoded {
		objects = append(objects, object.(*unstructured.Unstructured))
	}
	return objects, err
}

// FilterByKind returns the objects whose kind is in kinds.
func (o Objects) FilterByKind(kinds ...string) Objects {
	return slices.DeleteFunc(slices.Clone(o), func(object *unstructured.Unstructured) bool {
		return !slices.Contains(kinds, object.GetKind())
	})
}

// Apply applies the objects in their order.
func (o Objects) Apply(ctx context.Context, c *cluster.Cluster) error {
	for _, object := range o {
		if err := c.Apply(ctx, "", object); err != nil {
			return err
		}
	}
	return nil
}

// ConvertObjects converts objects to T. A field that T does not define is an error.
func ConvertObjects[T any](objects Objects) ([]T, error) {
	typed := make([]T, len(objects))
	for i, object := range objects {
		if err := runtime.DefaultUnstructuredConverter.FromUnstructuredWithValidation(object.Object, &typed[i], true); err != nil {
			return nil, fmt.Errorf("%s %s: %w", object.GetKind(), object.GetName(), err)
		}
	}
	return typed, nil
}
