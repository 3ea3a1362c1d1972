package cluster

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"

	rolloutsv1 "github.com/argoproj/argo-rollouts/pkg/apis/rollouts/v1alpha1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	"k8s.io/apimachinery/pkg/util/yaml"
	"k8s.io/client-go/dynamic"
	clientscheme "k8s.io/client-go/kubernetes/scheme"
)

var scheme = func() *runtime.Scheme {
	s := runtime.NewScheme()
	utilruntime.Must(clientscheme.AddToScheme(s))
	utilruntime.Must(rolloutsv1.AddToScheme(s))
	return s
}()

// Apply applies each object server-side. A namespaced object without metadata.namespace is applied in
// namespace.
func (c *Cluster) Apply(ctx context.Context, namespace string, objects ...runtime.Object) error {
	for _, object := range objects {
		client, content, err := c.getResourceClient(namespace, object)
		if err != nil {
			return err
		}
		if _, err := client.Apply(ctx, content.GetName(), content, metav1.ApplyOptions{FieldManager: "e2e", Force: true}); err != nil {
			return fmt.Errorf("applying %s %s: %w", content.GetKind(), content.GetName(), err)
		}
		if content.GetKind() == "CustomResourceDefinition" {
			if err := c.awaitCRDServed(ctx, content); err != nil {
				return err
			}
		}
	}
	return nil
}

// Delete deletes each object. It defaults metadata.namespace as Apply does.
func (c *Cluster) Delete(ctx context.Context, namespace string, objects ...runtime.Object) error {
	for _, object := range objects {
		client, content, err := c.getResourceClient(namespace, object)
		if err != nil {
			return err
		}
		if err := client.Delete(ctx, content.GetName(), metav1.DeleteOptions{}); err != nil {
			return err
		}
	}
	return nil
}

// ApplyYAML applies every document of a manifest.
func (c *Cluster) ApplyYAML(ctx context.Context, namespace string, manifest []byte) error {
	objects, err := Decode(manifest)
	if err != nil {
		return err
	}
	return c.Apply(ctx, namespace, objects...)
}

// ApplyFile applies every document of a file.
func (c *Cluster) ApplyFile(ctx context.Context, namespace, path string) error {
	manifest, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	return c.ApplyYAML(ctx, namespace, manifest)
}

// Decode parses a multi-document YAML manifest into unstructured objects.
func Decode(manifest []byte) ([]runtime.Object, error) {
	var objects []runtime.Object
	decoder := yaml.NewYAMLToJSONDecoder(bytes.NewReader(manifest))
	for {
		var object *unstructured.Unstructured
		switch err := decoder.Decode(&object); {
		case errors.Is(err, io.EOF):
			return objects, nil
		case err != nil:
			return nil, err
		case object != nil:
			objects = append(objects, object)
		}
	}
}

// Encode returns object as JSON, with apiVersion and kind set.
func Encode(object runtime.Object) ([]byte, error) {
	content, err := toUnstructured(object)
	if err != nil {
		return nil, err
	}
	return content.MarshalJSON()
}

func toUnstructured(object runtime.Object) (*unstructured.Unstructured, error) {
	kinds, _, err := scheme.ObjectKinds(object)
	if err != nil {
		return nil, err
	}
	fields, err := runtime.DefaultUnstructuredConverter.ToUnstructured(object.DeepCopyObject())
	content := &unstructured.Unstructured{Object: fields}
	content.SetGroupVersionKind(kinds[0])
	return content, err
}

func (c *Cluster) getResourceClient(namespace string, object runtime.Object) (dynamic.ResourceInterface, *unstructured.Unstructured, error) {
	content, err := toUnstructured(object)
	if err != nil {
		return nil, nil, err
	}
	kind := content.GroupVersionKind()
	mapping, err := c.mapper.RESTMapping(kind.GroupKind(), kind.Version)
	if err != nil {
		return nil, nil, err
	}
	client := c.Dynamic.Resource(mapping.Resource)
	if mapping.Scope.Name() == meta.RESTScopeNameRoot {
		return client, content, nil
	}
	return client.Namespace(cmp.Or(content.GetNamespace(), namespace)), content, nil
}
