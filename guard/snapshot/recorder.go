// Package snapshot implements the stored snapshot format: an apis.SnapshotInfo followed by scrubbed
// Kubernetes objects. A snapshot file holds them as YAML, and a StallReport as gzipped JSON.
package snapshot

import (
	"errors"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/rollout-guard/rollout-guard/analysis/model"
	"github.com/rollout-guard/rollout-guard/guard/apis"
	"github.com/rollout-guard/rollout-guard/guard/compact"
	"github.com/rollout-guard/rollout-guard/guard/kinds"
)

// Recorder collects objects as they are read, and encodes those that one snapshot was built from.
type Recorder struct {
	GuardNamespace string
	// EventsScrubbed makes Record keep Events without copying them, so that Recorders can share them.
	EventsScrubbed bool

	objects    []runtime.Object
	serialized serializedObjects
	// terminationMessages are keyed by pod UID. They are not part of a snapshot.
	terminationMessages map[types.UID][]string
}

// Record keeps a scrubbed copy of object.
func (r *Recorder) Record(object runtime.Object) {
	if pod, is := object.(*corev1.Pod); is {
		if r.terminationMessages == nil {
			r.terminationMessages = map[types.UID][]string{}
		}
		r.terminationMessages[pod.UID] = compact.ListTerminationMessages(pod)
	}
	if _, isEvent := object.(*corev1.Event); isEvent && r.EventsScrubbed {
		r.objects = append(r.objects, object)
	} else if workload, is := kinds.Wrap(object); is {
		r.objects = append(r.objects, workload.Scrub())
	} else if scrubbed := compact.Scrub(object); scrubbed != nil {
		r.objects = append(r.objects, scrubbed)
	}
}

// TerminationMessages returns those of the containers of pod.
func (r *Recorder) TerminationMessages(pod *model.Pod) []string {
	return r.terminationMessages[pod.UID]
}

// selectObjects returns the recorded objects that s was built from.
func (r *Recorder) selectObjects(s *model.Snapshot) []runtime.Object {
	uids := sets.New(s.Workload.UID)
	for _, g := range s.AllGroups() {
		uids.Insert(g.UID).Insert(g.OriginOrZero().OwnerChain...)
		for _, pod := range g.Pods {
			uids.Insert(pod.UID)
		}
	}
	for _, claim := range s.Claims {
		uids.Insert(claim.UID)
	}
	return model.Filter(append(r.serialized.deserialize(), r.objects...), func(object runtime.Object) bool {
		switch o := object.(type) {
		case *corev1.Node:
			return s.Cluster.Node(o.Name) != nil
		case *apis.NodePool, *corev1.ConfigMap:
			return true
		case *corev1.Event:
			return uids.Has(o.InvolvedObject.UID)
		case *corev1.Namespace:
			return o.Name == s.Workload.Namespace || o.Name == r.GuardNamespace
		case *corev1.ResourceQuota, *corev1.LimitRange:
			return o.(metav1.Object).GetNamespace() == s.Workload.Namespace
		case *corev1.Service:
			return o.Namespace == s.Workload.Namespace && o.Name == s.Workload.ActiveService
		default:
			return uids.Has(o.(metav1.Object).GetUID())
		}
	})
}

// serializedObjects holds pods and Events as protobuf, which is smaller and has no pointers for the garbage collector to scan.
type serializedObjects struct{ pods, events []byte }

// SerializeObjects drops the objects that s was not built from, and serializes the pods and Events.
// It saves memory when hundreds of Recorders are queued after a burst of aborts.
func (r *Recorder) SerializeObjects(s *model.Snapshot) {
	var (
		pods   corev1.PodList
		events corev1.EventList
		rest   []runtime.Object
	)
	for _, object := range r.selectObjects(s) {
		switch o := object.(type) {
		case *corev1.Pod:
			pods.Items = append(pods.Items, *o)
		case *corev1.Event:
			events.Items = append(events.Items, *o)
		default:
			rest = append(rest, object)
		}
	}
	r.objects, r.serialized = rest, serializedObjects{mustMarshal(&pods), mustMarshal(&events)}
}

func mustMarshal(list interface{ Marshal() ([]byte, error) }) []byte {
	data, err := list.Marshal()
	utilruntime.Must(err)
	return data
}

func (s serializedObjects) deserialize() (objects []runtime.Object) {
	var (
		pods   corev1.PodList
		events corev1.EventList
	)
	utilruntime.Must(errors.Join(pods.Unmarshal(s.pods), events.Unmarshal(s.events)))
	for i := range pods.Items {
		objects = append(objects, &pods.Items[i])
	}
	for i := range events.Items {
		objects = append(objects, &events.Items[i])
	}
	return objects
}
