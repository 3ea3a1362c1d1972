package population

import (
	"context"
	_ "embed"
	"fmt"

	rolloutsv1 "github.com/argoproj/argo-rollouts/pkg/apis/rollouts/v1alpha1"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/yaml"

	"github.com/rollout-guard/rollout-guard/e2e/harness/cluster"
)

//go:embed prototypes.yaml
var prototypesYAML []byte

// nodeImageCount is the length of a node's status.images. A kubelet reports up to 50.
const nodeImageCount = 25

// Prototypes holds one object of each kind as an API server stores it: with defaults, a projected
// token volume and managed fields.
type Prototypes struct {
	Rollout    *rolloutsv1.Rollout `json:"rollout"`
	ReplicaSet *appsv1.ReplicaSet  `json:"-"`
	Pod        *corev1.Pod         `json:"pod"`
	Service    *corev1.Service     `json:"service"`
	Node       *corev1.Node        `json:"node"`
}

// CreatePrototypes creates the prototypes in c, which must run no controllers, and returns the stored
// objects.
func CreatePrototypes(ctx context.Context, c *cluster.Cluster) (*Prototypes, error) {
	const namespace = metav1.NamespaceDefault
	s := &Prototypes{}
	if err := yaml.Unmarshal(prototypesYAML, s); err != nil {
		return nil, err
	}
	core := c.Kube.CoreV1()
	if err := c.Apply(ctx, namespace, &corev1.ServiceAccount{Name: "default"}); err != nil {
		return nil, err
	}
	for i := range nodeImageCount {
		image := fmt.Sprintf("registry.example/shop/service-%d", i)
		s.Node.Status.Images = append(s.Node.Status.Images, corev1.ContainerImage{
			Names: []string{fmt.Sprintf("%s@sha256:%064x", image, i), image + ":4.18.2"}, SizeBytes: 90 << 20,
		})
	}
	if err := createWithStatus(ctx, core.Nodes(), &s.Node, func(to, from *corev1.Node) { to.Status = from.Status }); err != nil {
		return nil, err
	}
	// A new node is tainted as not ready, and no controller runs to remove the taint.
	s.Node.Spec.Taints = nil
	if err := createWithStatus(ctx, core.Services(namespace), &s.Service, func(_, _ *corev1.Service) {}); err != nil {
		return nil, err
	}
	rollouts := c.Rollouts.ArgoprojV1alpha1().Rollouts(namespace)
	if err := createWithStatus(ctx, rollouts, &s.Rollout, func(to, from *rolloutsv1.Rollout) { to.Status = from.Status }); err != nil {
		return nil, err
	}

	template := *s.Rollout.Spec.Template.DeepCopy()
	template.Labels[hashLabel] = s.Rollout.Status.StableRS
	s.ReplicaSet = &appsv1.ReplicaSet{
		Name: s.Rollout.Name, Labels: template.Labels, Annotations: s.Rollout.Annotations, OwnerReferences: buildOwnerReferences(s.Rollout, rolloutKind),
		Spec:   appsv1.ReplicaSetSpec{Selector: s.Rollout.Spec.Selector, Template: template},
		Status: buildReplicaSetStatus(PodsPerRollout, PodsPerRollout),
	}
	if err := createWithStatus(ctx, c.Kube.AppsV1().ReplicaSets(namespace), &s.ReplicaSet, func(to, from *appsv1.ReplicaSet) { to.Status = from.Status }); err != nil {
		return nil, err
	}

	s.Pod.ObjectMeta, s.Pod.Spec = template.ObjectMeta, template.Spec
	s.Pod.GenerateName, s.Pod.OwnerReferences, s.Pod.Spec.NodeName = s.ReplicaSet.Name+"-", buildOwnerReferences(s.ReplicaSet, replicaSetKind), s.Node.Name
	return s, createWithStatus(ctx, core.Pods(namespace), &s.Pod, func(to, from *corev1.Pod) { to.Status = from.Status })
}

type client[T any] interface {
	Create(context.Context, *T, metav1.CreateOptions) (*T, error)
	UpdateStatus(context.Context, *T, metav1.UpdateOptions) (*T, error)
}

// createWithStatus creates object and updates its status under two field managers, and replaces it
// with the response.
func createWithStatus[T any](ctx context.Context, c client[T], object **T, copyStatus func(to, from *T)) error {
	created, err := c.Create(ctx, *object, metav1.CreateOptions{FieldManager: "creator"})
	if err != nil {
		return err
	}
	copyStatus(created, *object)
	*object, err = c.UpdateStatus(ctx, created, metav1.UpdateOptions{FieldManager: "status-writer"})
	return err
}
