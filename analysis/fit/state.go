package fit

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	resourcev1 "k8s.io/api/resource/v1"
	storagev1 "k8s.io/api/storage/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/sets"
)

// ClusterState holds the nodes, pods and volumes for a Simulation. It may be partial, and distinguishes absent from unread.
type ClusterState struct {
	Nodes []Node
	// Listed holds the queries whose pods have all been added.
	Listed sets.Set[Query]
	// Sampled is set if pods were listed on only a sample of the feasible nodes, because the scheduler has rejected all of them.
	Sampled bool
	// Absent holds the objects that are known not to exist.
	Absent sets.Set[Ref]
	// Namespaces maps names to labels. AllNamespaces is set if it is complete.
	Namespaces    map[string]labels.Set
	AllNamespaces bool

	// DeviceResources are the extended resources that come from a DeviceClass, and not from a node's allocatable.
	DeviceResources []corev1.ResourceName

	Claims  map[Ref]*corev1.PersistentVolumeClaim
	Volumes map[string]*corev1.PersistentVolume
	Classes map[string]*storagev1.StorageClass

	// pods are the non-terminal pods by node. antiAffinityPods is the subset with anti-affinity terms.
	pods, antiAffinityPods map[string][]*PlacedPod
	added                  sets.Set[Ref]
	// overlays add or remove pods hypothetically. They are applied per node
	// on each read, so creating one takes constant time at any cluster size.
	overlays []overlay
}

type overlay func(node string, pods []*PlacedPod) []*PlacedPod

// Query selects pods. The zero value selects all of them.
type Query struct {
	Node, Namespace, Labels string
}

// Ref names an object by its kind.
type Ref struct {
	Kind, Namespace, Name string
}

// The kinds of the storage objects.
const (
	KindClaim  = "PersistentVolumeClaim"
	KindVolume = "PersistentVolume"
	KindClass  = "StorageClass"
)

// NewClusterState returns a state in which nothing has been read.
func NewClusterState() *ClusterState {
	return &ClusterState{
		Listed: sets.New[Query](), Absent: sets.New[Ref](), added: sets.New[Ref](),
		pods: map[string][]*PlacedPod{}, antiAffinityPods: map[string][]*PlacedPod{},
		Namespaces: map[string]labels.Set{},
		Claims:     map[Ref]*corev1.PersistentVolumeClaim{},
		Volumes:    map[string]*corev1.PersistentVolume{},
		Classes:    map[string]*storagev1.StorageClass{},
	}
}

// Add records the fields of object that the filters read. It ignores a pod that was already added.
func (s *ClusterState) Add(object runtime.Object) {
	switch o := object.(type) {
	case *corev1.Pod:
		isTerminal := o.Status.Phase == corev1.PodSucceeded || o.Status.Phase == corev1.PodFailed
		if ref := (Ref{Namespace: o.Namespace, Name: o.Name}); o.Spec.NodeName != "" && !isTerminal && !s.added.Has(ref) {
			s.added.Insert(ref)
			node, pod := o.Spec.NodeName, newPlacedPod(o)
			s.pods[node] = append(s.pods[node], pod)
			if len(pod.antiAffinityTerms) > 0 {
				s.antiAffinityPods[node] = append(s.antiAffinityPods[node], pod)
			}
		}
	case *resourcev1.DeviceClass:
		s.DeviceResources = append(s.DeviceResources, corev1.ResourceName(resourcev1.ResourceDeviceClassPrefix+o.Name))
		if name := o.Spec.ExtendedResourceName; name != nil {
			s.DeviceResources = append(s.DeviceResources, corev1.ResourceName(*name))
		}
	case *corev1.Namespace:
		s.Namespaces[o.Name] = o.Labels
	case *corev1.PersistentVolumeClaim:
		s.Claims[Ref{KindClaim, o.Namespace, o.Name}] = o
	case *corev1.PersistentVolume:
		s.Volumes[o.Name] = o
	case *storagev1.StorageClass:
		s.Classes[o.Name] = o
	}
}

// PodsOn returns the non-terminal pods on node. The caller must not modify the slice.
func (s *ClusterState) PodsOn(node string) []*PlacedPod { return s.applyOverlays(s.pods, node) }

func (s *ClusterState) applyOverlays(index map[string][]*PlacedPod, node string) []*PlacedPod {
	pods := index[node]
	for _, apply := range s.overlays {
		pods = apply(node, pods)
	}
	return slices.Clip(pods)
}

// IsListed reports whether every pod that q selects has been added.
func (s *ClusterState) IsListed(q Query) bool {
	return s.Listed.HasAny(Query{}, Query{Namespace: q.Namespace}, q)
}

// WithoutPods returns a view of the state without the pods for which isRemoved is true.
func (s *ClusterState) WithoutPods(isRemoved func(*PlacedPod) bool) *ClusterState {
	return s.withOverlay(func(_ string, pods []*PlacedPod) []*PlacedPod {
		if !slices.ContainsFunc(pods, isRemoved) {
			return pods
		}
		return slices.DeleteFunc(slices.Clone(pods), isRemoved)
	})
}

// WithPods returns a view of the state with the pods in more, which is keyed by node name.
func (s *ClusterState) WithPods(more map[string][]*PlacedPod) *ClusterState {
	return s.withOverlay(func(node string, pods []*PlacedPod) []*PlacedPod { return append(slices.Clip(pods), more[node]...) })
}

// WithNoPodsListed returns a view of the state in which no pods have been listed.
func (s *ClusterState) WithNoPodsListed() *ClusterState {
	empty := *s
	empty.pods, empty.antiAffinityPods, empty.Listed = nil, nil, nil
	return &empty
}

// withOverlay returns a shallow copy, on which Add must not be called.
func (s *ClusterState) withOverlay(next overlay) *ClusterState {
	other := *s
	other.overlays = append(slices.Clip(s.overlays), next)
	return &other
}
