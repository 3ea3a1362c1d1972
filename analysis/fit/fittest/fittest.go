// Package fittest builds pods, nodes and cluster states from YAML, for tests.
package fittest

import (
	"fmt"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/runtime"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	"sigs.k8s.io/yaml"

	"github.com/rollout-guard/rollout-guard/analysis/fit"
)

// Namespace is the default namespace of test pods.
const Namespace = "shop"

// Parse unmarshals the YAML text into base, and panics on an error or an unknown field.
func Parse[T any](base *T, text string) *T {
	utilruntime.Must(yaml.UnmarshalStrict([]byte(text), base))
	return base
}

// NewPod returns a pod that requests cpu, with the label app set to name up to its first dash. spec is flow-style YAML without braces.
func NewPod(name, cpu, spec string) *corev1.Pod {
	app, _, _ := strings.Cut(name, "-")
	pod := Parse(&corev1.Pod{}, fmt.Sprintf(`{metadata: {namespace: %s, name: %s, labels: {app: %s}},
  spec: {containers: [{name: main, image: app, resources: {requests: {cpu: %q}}}]}}`, Namespace, name, app, cpu))
	Parse(&pod.Spec, "{"+spec+"}")
	return pod
}

// NewNode returns a node with 8 CPUs and 110 pods allocatable. labels and spec are flow-style YAML without braces.
func NewNode(name, labels, spec string) *corev1.Node {
	node := Parse(&corev1.Node{}, fmt.Sprintf(`{metadata: {name: %s, labels: {%s}}, spec: {%s}}`, name, labels, spec))
	node.Labels[corev1.LabelHostname] = name
	node.Status.Allocatable = corev1.ResourceList{corev1.ResourceCPU: resource.MustParse("8"), corev1.ResourcePods: resource.MustParse("110")}
	return node
}

// NewState returns a fully listed cluster state that holds objects.
func NewState(objects ...runtime.Object) *fit.ClusterState {
	state := fit.NewClusterState()
	state.Listed.Insert(fit.Query{})
	for _, object := range objects {
		if node, is := object.(*corev1.Node); is {
			state.Nodes = append(state.Nodes, fit.NewNode(node))
		}
		state.Add(object)
	}
	return state
}

// FormatAffinity returns the YAML of one required term. kind is podAffinity or podAntiAffinity.
func FormatAffinity(kind, app, topologyKey string, more ...string) string {
	return fmt.Sprintf(`affinity: {%s: {requiredDuringSchedulingIgnoredDuringExecution: [{topologyKey: %s, labelSelector: {matchLabels: {app: %s}}, %s}]}}`,
		kind, topologyKey, app, strings.Join(more, ", "))
}
