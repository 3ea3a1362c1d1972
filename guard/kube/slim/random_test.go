package slim_test

import (
	"encoding/json/jsontext"
	"math/rand"
	"reflect"
	"slices"
	"strings"

	rolloutsv1 "github.com/argoproj/argo-rollouts/pkg/apis/rollouts/v1alpha1"
	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/randfill"

	"github.com/rollout-guard/rollout-guard/guard/apis"
)

// compactedKinds has an empty object of each kind that is compacted.
var compactedKinds = []runtime.Object{
	&corev1.Pod{}, &corev1.Node{}, &corev1.Service{}, &corev1.Event{}, &corev1.Namespace{}, &corev1.PersistentVolumeClaim{},
	&corev1.LimitRange{}, &corev1.ResourceQuota{}, &corev1.ConfigMap{},
	&appsv1.ReplicaSet{}, &appsv1.ControllerRevision{}, &appsv1.Deployment{}, &appsv1.StatefulSet{}, &appsv1.DaemonSet{}, &batchv1.Job{},
	&rolloutsv1.Rollout{}, &rolloutsv1.Experiment{}, &rolloutsv1.AnalysisRun{}, &apis.NodePool{},
}

// newRandomObject returns a random object of the same type as kind.
func newRandomObject(kind runtime.Object, seed int64) runtime.Object {
	object, source := newEmptyObject(kind), rand.New(rand.NewSource(seed))
	newFiller(seed).Fill(object)
	replaceStrings(reflect.ValueOf(object), source)
	if pod, is := object.(*corev1.Pod); is && seed%4 > 0 {
		makeMostlySettled(pod, source)
	}
	return object
}

func newEmptyObject(object runtime.Object) runtime.Object {
	return reflect.New(reflect.TypeOf(object).Elem()).Interface().(runtime.Object)
}

// keywords are the strings that compaction tests for, so that random objects cover its branches.
var keywords = strings.Fields(`a a a b True False Pending Running Failed Ready Initialized PodScheduled DisruptionTarget Always Never Bound
	ContainerCreating CrashLoopBackOff StartError ReplicaFailure FailedCreate FailedScheduling Unhealthy Progressing Available Complete GuardStalled
	Recreate OnDelete status cpu memory controller-revision-hash rollout-guard/mode analysisrun.argoproj.io/metric-name deployment.kubernetes.io/revision 2
	Successful stable rollout-guard /verdict? rollouts-pod-template-hash BlueGreenPause CanaryPauseStep Completed InvalidSpec
	cluster-autoscaler-status InProgress cluster-autoscaler.kubernetes.io/x volume.kubernetes.io/selected-node pod-security.kubernetes.io/enforce`)

func newFiller(seed int64) *randfill.Filler {
	return randfill.New().RandSource(rand.NewSource(seed)).NilChance(0.3).NumElements(1, 2).Funcs(
		func(q *resource.Quantity, c randfill.Continue) {
			*q = *resource.NewQuantity(c.Int63n(100), resource.DecimalSI)
		},
		func(f *metav1.FieldsV1, _ randfill.Continue) {
			*f = *metav1.NewFieldsV1(`{"f:spec":{"f:paused":{}},"f:status":{"f:abort":{}}}`)
		},
		func(r *runtime.RawExtension, _ randfill.Continue) { r.Raw = []byte("{}") },
		func(m *jsontext.Value, _ randfill.Continue) { *m = []byte("{}") },
		func(o *metav1.OwnerReference, _ randfill.Continue) {
			*o = metav1.OwnerReference{Kind: "Rollout", Controller: new(true)}
		})
}

// replaceStrings replaces every string in v with a keyword or "".
func replaceStrings(v reflect.Value, source *rand.Rand) {
	switch v.Kind() {
	case reflect.String:
		if i := source.Intn(len(keywords) + 8); v.CanSet() {
			v.SetString(strings.Join(keywords[min(i, len(keywords)):min(i+1, len(keywords))], ""))
		}
	case reflect.Pointer:
		replaceStrings(v.Elem(), source)
	case reflect.Slice:
		for i := range v.Len() {
			replaceStrings(v.Index(i), source)
		}
	case reflect.Struct:
		for field, value := range v.Fields() {
			if field.IsExported() && field.Name != "OwnerReferences" && field.Name != "Format" {
				replaceStrings(value, source)
			}
		}
	case reflect.Map:
		// Sorted, so that the seed determines the result.
		for _, key := range slices.SortedFunc(slices.Values(v.MapKeys()), func(a, b reflect.Value) int { return strings.Compare(a.String(), b.String()) }) {
			value := reflect.New(v.Type().Elem()).Elem()
			value.Set(v.MapIndex(key))
			replaceStrings(value, source)
			v.SetMapIndex(key, reflect.Value{})
			v.SetMapIndex(reflect.ValueOf(keywords[source.Intn(len(keywords))]).Convert(key.Type()), value)
		}
	}
}

// makeMostlySettled makes pod meet each condition of isSettled with a probability of 7/8.
func makeMostlySettled(pod *corev1.Pod, source *rand.Rand) {
	if source.Intn(8) > 0 {
		pod.Status.Conditions = append(pod.Status.Conditions, corev1.PodCondition{Type: corev1.PodReady, Status: corev1.ConditionTrue})
	}
	for specs, statuses := range map[*[]corev1.Container][]corev1.ContainerStatus{
		&pod.Spec.Containers: pod.Status.ContainerStatuses, &pod.Spec.InitContainers: pod.Status.InitContainerStatuses,
	} {
		for i := range min(len(*specs), len(statuses)) {
			statuses[i].Name = (*specs)[i].Name
		}
	}
	for i := range pod.Status.ContainerStatuses {
		if s := &pod.Status.ContainerStatuses[i]; source.Intn(8) > 0 {
			s.State, s.LastTerminationState = corev1.ContainerState{Running: s.State.Running}, corev1.ContainerState{}
		}
	}
}
