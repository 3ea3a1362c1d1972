package slim_test

import (
	"bytes"
	"reflect"
	"testing"

	rolloutsv1 "github.com/argoproj/argo-rollouts/pkg/apis/rollouts/v1alpha1"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/serializer/protobuf"
	"k8s.io/apimachinery/pkg/util/json"

	"github.com/rollout-guard/rollout-guard/analysis/fit"
	"github.com/rollout-guard/rollout-guard/analysis/model"
	"github.com/rollout-guard/rollout-guard/guard/apis"
	"github.com/rollout-guard/rollout-guard/guard/apis/report"
	"github.com/rollout-guard/rollout-guard/guard/compact"
	"github.com/rollout-guard/rollout-guard/guard/inventory"
	"github.com/rollout-guard/rollout-guard/guard/kinds"
	"github.com/rollout-guard/rollout-guard/guard/kinds/strategy"
	"github.com/rollout-guard/rollout-guard/guard/kube/slim"
	"github.com/rollout-guard/rollout-guard/guard/snapshot"
)

var protobufSerializer = protobuf.NewSerializer(apis.Scheme, apis.Scheme)

// encode encodes an object or a list as the API server does.
func encode(t testing.TB, object runtime.Object) []byte {
	t.Helper()
	kinds, _, err := apis.Scheme.ObjectKinds(object)
	require.NoError(t, err)
	object.GetObjectKind().SetGroupVersionKind(kinds[0])
	encoded, err := json.Marshal(object)
	if apis.IsBuiltIn(kinds[0].GroupVersion()) {
		encoded, err = runtime.Encode(protobufSerializer, object)
	}
	require.NoError(t, err)
	return encoded
}

// decodeWithAPIMachinery is the reference decoder.
func decodeWithAPIMachinery(t *testing.T, encoded []byte) runtime.Object {
	t.Helper()
	object, err := runtime.Decode(apis.Codecs.UniversalDeserializer(), encoded)
	require.NoError(t, err)
	return object
}

func decode[T runtime.Object](t *testing.T, use slim.Projection, object T) T {
	t.Helper()
	decoded := newEmptyObject(object)
	require.NoError(t, (&slim.Decoder{Projection: use}).Decode(encode(t, object), decoded))
	return decoded.(T)
}

// getSeedCount returns the number of random objects per property. Argo Rollouts' kinds are large, and have only one masked field.
func getSeedCount(kind runtime.Object) int64 {
	switch kind.(type) {
	case *rolloutsv1.Rollout, *rolloutsv1.Experiment, *rolloutsv1.AnalysisRun:
		return 60
	default:
		return 400
	}
}

func TestUnmaskedDecodeMatchesAPIMachinery(t *testing.T) {
	for _, kind := range append(compactedKinds, &rolloutsv1.AnalysisTemplate{}, &rolloutsv1.ClusterAnalysisTemplate{}, &report.StallReport{}, &apis.SecretSource{}) {
		for seed := range int64(10) {
			object := newEmptyObject(kind)
			newFiller(seed).Fill(object)
			expected, actual := decodeWithAPIMachinery(t, encode(t, object)), decode(t, slim.AllFields, object)
			actual.GetObjectKind().SetGroupVersionKind(expected.GetObjectKind().GroupVersionKind())
			require.Equal(t, expected, actual, "%T, seed %d", kind, seed)
		}
	}
}

func TestMasksPreserveCompactForm(t *testing.T) {
	inv := inventory.New("")
	for _, kind := range compactedKinds {
		for seed := range getSeedCount(kind) {
			object := newRandomObject(kind, seed)
			full := decodeWithAPIMachinery(t, encode(t, object))
			for _, use := range []slim.Projection{slim.ForCompaction, slim.ForRecording} {
				pruned := decode(t, use, object)
				// A reflector resumes its watch from the resourceVersion.
				require.Equal(t, full.(metav1.Object).GetResourceVersion(), pruned.(metav1.Object).GetResourceVersion())
				if d, is := pruned.(*appsv1.Deployment); is && use == slim.ForCompaction {
					d.Spec.Template.Spec = full.(*appsv1.Deployment).Spec.Template.Spec // covered by TestMaskedTemplatesCompareByDigest
				}
				require.True(t, reflect.DeepEqual(inv.Compact(full), inv.Compact(pruned)), "%T, seed %d", kind, seed)
				if _, is := pruned.(*corev1.Pod); is {
					require.Equal(t, mustWrapWorkload(full).Compact(), mustWrapWorkload(pruned).Compact(), "seed %d", seed)
				}
			}
		}
	}
}

func TestScrubPreservesCompactForm(t *testing.T) {
	for _, kind := range compactedKinds {
		for seed := range getSeedCount(kind) {
			object := decodeWithAPIMachinery(t, encode(t, newRandomObject(kind, seed)))
			scrubbed := compact.Scrub(object.DeepCopyObject())
			if workload, isWorkload := kinds.Wrap(object.DeepCopyObject()); isWorkload {
				scrubbed = workload.Scrub()
			}
			expected, actual := compactAll(object), compactAll(scrubbed)
			if !assert.Equal(t, expected, actual, "%T, seed %d", kind, seed) {
				break
			}
		}
	}
}

// compactAll returns the result of each compaction function that accepts object, without the nil
// results and the fields that a stored snapshot omits on purpose.
func compactAll(object runtime.Object) (results []any) {
	switch o := object.(type) {
	case *corev1.Pod:
		results = append(results, compact.Pod(o))
	case *corev1.Node:
		results = append(results, compact.Node(o))
	case *corev1.Service:
		results = append(results, &o.Spec.Selector)
	case *corev1.Event:
		results = append(results, compact.Event(o))
	case *corev1.Namespace:
		results = append(results, compact.Namespace(o))
	case *corev1.PersistentVolumeClaim:
		results = append(results, compact.Claim(o))
	case *corev1.LimitRange:
		results = append(results, compact.LimitRange(o))
	case *corev1.ResourceQuota:
		results = append(results, compact.Quota(o))
	case *corev1.ConfigMap:
		results = append(results, compact.AutoscalerStatus(o))
	case *appsv1.ReplicaSet:
		for _, annotation := range []string{compact.RolloutRevision, compact.DeploymentRevision} {
			g := compact.ReplicaSet(o, apis.RolloutHashLabel, annotation)
			g.ResourceVersion, g.Template = "", 0
			results = append(results, g)
		}
	case *appsv1.ControllerRevision:
		results = append(results, compact.ControllerRevision(o))
	case *batchv1.Job:
		results = append(results, compact.AnalysisJob(o))
	case *rolloutsv1.Experiment:
		results = append(results, compact.Experiment(o))
	case *rolloutsv1.AnalysisRun:
		results = append(results, compact.AnalysisRun(o))
	case *apis.NodePool:
		results = append(results, compact.NodePool(o))
	}
	if workload, isWorkload := kinds.Wrap(object); isWorkload {
		w := workload.Compact()
		w.ResourceVersion = ""
		if deployment, is := w.Strategy.(*strategy.Deployment); is {
			deployment.Template = 0
		}
		results = append(results, w)
	}
	return model.Filter(results, func(result any) bool { return !reflect.ValueOf(result).IsNil() })
}

func TestRecordedPodKeepsEnvForMasking(t *testing.T) {
	pod := &corev1.Pod{Spec: corev1.PodSpec{Containers: []corev1.Container{{Env: []corev1.EnvVar{{Name: "DSN", Value: "s3cr3t-value"}}}}}}
	assert.Equal(t, "REDACTED", compact.NewEnvMasker(&decode(t, slim.ForRecording, pod).Spec).Mask("s3cr3t-value"))
	assert.Empty(t, decode(t, slim.ForCompaction, pod).Spec.Containers[0].Env)
}

func TestMaskedDigestComparesQuantitiesByValue(t *testing.T) {
	digest := func(memory string) model.Digest {
		d := &appsv1.Deployment{}
		d.Spec.Template.Spec.Containers = []corev1.Container{{Resources: corev1.ResourceRequirements{Limits: corev1.ResourceList{"memory": resource.MustParse(memory)}}}}
		return compact.HashTemplate(decode(t, slim.ForCompaction, d).Spec.Template)
	}
	assert.Equal(t, digest("1Gi"), digest("1073741824"))
	assert.NotEqual(t, digest("1Gi"), digest("1G"))
}

func mustWrapWorkload(object runtime.Object) kinds.Object {
	workload, _ := kinds.Wrap(object)
	return workload
}

func TestMasksPreserveRecordedForm(t *testing.T) {
	for _, kind := range []runtime.Object{&corev1.Pod{}, &appsv1.ReplicaSet{}, &rolloutsv1.Rollout{}, &rolloutsv1.Experiment{}, &rolloutsv1.AnalysisRun{}} {
		for seed := range getSeedCount(kind) {
			object := newRandomObject(kind, seed)
			var expected, actual snapshot.Recorder
			expected.Record(decodeWithAPIMachinery(t, encode(t, object)))
			actual.Record(decode(t, slim.ForRecording, object))
			require.Equal(t, expected, actual, "%T, seed %d", kind, seed)
			// The wait command compares this template with the workload's.
			if rs, is := object.(*appsv1.ReplicaSet); is {
				require.Equal(t, decode(t, slim.AllFields, rs).Spec.Template, decode(t, slim.ForRecording, rs).Spec.Template)
			}
		}
	}
}

func TestMasksPreservePlacedPod(t *testing.T) {
	placed := func(pod runtime.Object) []*fit.PlacedPod {
		state := fit.NewClusterState()
		state.Add(pod)
		return state.PodsOn("a")
	}
	for seed := range getSeedCount(&corev1.Pod{}) {
		pod := newRandomObject(&corev1.Pod{}, seed).(*corev1.Pod)
		pod.Spec.NodeName, pod.Status.Phase = "a", corev1.PodRunning
		full := placed(decodeWithAPIMachinery(t, encode(t, pod)))
		require.Len(t, full, 1)
		require.Equal(t, full, placed(decode(t, slim.ForPlacement, pod)), "seed %d", seed)
	}
}

func TestReusedListItemIsReset(t *testing.T) {
	inv := inventory.New("")
	for _, kind := range compactedKinds {
		var (
			items            []runtime.Object
			expected, actual []inventory.Entry
		)
		for seed := range getSeedCount(kind) / 4 {
			object := newRandomObject(kind, seed)
			items, expected = append(items, object), append(expected, inv.Compact(decode(t, slim.ForCompaction, object)))
		}
		itemKind := items[0].GetObjectKind().GroupVersionKind()
		list, err := apis.Scheme.New(itemKind.GroupVersion().WithKind(itemKind.Kind + "List"))
		require.NoError(t, err)
		require.NoError(t, meta.SetList(list, items))
		_, err = slim.ForEachItem(bytes.NewReader(encode(t, list)), slim.ForCompaction, func() runtime.Object { return newEmptyObject(kind) }, func(object runtime.Object) {
			actual = append(actual, inv.Compact(object))
		})
		require.NoError(t, err)
		assert.True(t, reflect.DeepEqual(expected, actual), "%T", kind)
	}
}

func TestRolloutTemplateIsSkipped(t *testing.T) {
	rollout := &rolloutsv1.Rollout{}
	rollout.Spec.Template.Spec.Containers = []corev1.Container{{Name: "web"}}
	assert.Zero(t, decode(t, slim.ForCompaction, rollout).Spec.Template)
}

func TestMaskedTemplatesCompareByDigest(t *testing.T) {
	template := func(value string) corev1.PodTemplateSpec {
		return corev1.PodTemplateSpec{Spec: corev1.PodSpec{Containers: []corev1.Container{{Env: []corev1.EnvVar{{Value: value}}}}}}
	}
	digestDeployment := func(value string) model.Digest {
		return compact.HashTemplate(decode(t, slim.ForCompaction, &appsv1.Deployment{Spec: appsv1.DeploymentSpec{Template: template(value)}}).Spec.Template)
	}
	rs := decode(t, slim.ForCompaction, &appsv1.ReplicaSet{Spec: appsv1.ReplicaSetSpec{Template: template("1")}})
	replicaSetDigest := compact.HashTemplate(rs.Spec.Template)

	assert.Empty(t, rs.Spec.Template.Spec.Containers[0].Env)
	assert.Equal(t, replicaSetDigest, digestDeployment("1"))
	assert.True(t, replicaSetDigest.DiffersFrom(digestDeployment("2")))
}
