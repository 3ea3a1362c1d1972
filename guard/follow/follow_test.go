package follow_test

import (
	"errors"
	"fmt"
	"strconv"
	"testing"
	"time"

	rolloutsv1 "github.com/argoproj/argo-rollouts/pkg/apis/rollouts/v1alpha1"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	clocktesting "k8s.io/utils/clock/testing"
	"sigs.k8s.io/yaml"

	"github.com/rollout-guard/rollout-guard/analysis/config"
	"github.com/rollout-guard/rollout-guard/analysis/model"
	"github.com/rollout-guard/rollout-guard/analysis/preflight"
	"github.com/rollout-guard/rollout-guard/guard/apis"
	"github.com/rollout-guard/rollout-guard/guard/follow"
	"github.com/rollout-guard/rollout-guard/guard/kinds"
	"github.com/rollout-guard/rollout-guard/guard/kube/kubetest"
	"github.com/rollout-guard/rollout-guard/guard/source/live"
)

// fixture is an API server with a healthy Rollout of 0 replicas, whose one ReplicaSet has the image web:1.
type fixture struct {
	*kubetest.Server
	t        *testing.T
	clock    *clocktesting.FakePassiveClock
	follower follow.Follower
	rollout  *rolloutsv1.Rollout
}

func newFixture(t *testing.T) *fixture {
	clock := clocktesting.NewFakePassiveClock(time.Unix(1e9, 0))
	f := &fixture{Server: kubetest.New(t, clock), t: t, clock: clock, rollout: &rolloutsv1.Rollout{}}
	f.follower.Reader = live.Reader{Client: f.Client, Policy: config.DefaultPolicy()}
	f.follower.Ref = model.Ref{Namespace: "shop", Kind: "Rollout", Name: "web"}
	require.NoError(t, yaml.Unmarshal([]byte(`
metadata: {namespace: shop, name: web, uid: web, generation: 1, annotations: {rollout.argoproj.io/revision: "1"}}
spec: {replicas: 0}
status: {observedGeneration: "1", phase: Healthy, currentPodHash: first, stableRS: first}`), f.rollout))
	f.rollout.Spec.Template = newTemplate("web:1")
	f.Put(f.rollout)
	f.putReplicaSet("first", "1")
	return f
}

func newTemplate(image string) corev1.PodTemplateSpec {
	return corev1.PodTemplateSpec{Spec: corev1.PodSpec{Containers: []corev1.Container{{Name: "web", Image: image}}}}
}

func (f *fixture) putReplicaSet(hash, revision string) {
	f.Put(&appsv1.ReplicaSet{
		Namespace: "shop", Name: "web-" + hash, UID: types.UID(hash), CreationTimestamp: metav1.NewTime(f.clock.Now()),
		Labels: map[string]string{apis.RolloutHashLabel: hash}, Annotations: map[string]string{"rollout.argoproj.io/revision": revision},
		OwnerReferences: []metav1.OwnerReference{{Kind: "Rollout", Name: "web", UID: "web", Controller: new(true)}},
		Spec:            appsv1.ReplicaSetSpec{Replicas: new(int32(0)), Template: newTemplate("web:" + revision)},
	})
}

func newSource(kind model.Kind, meta metav1.ObjectMeta, image string) runtime.Object {
	meta.Namespace, meta.Name = "shop", "source"
	return map[model.Kind]runtime.Object{
		"Deployment":  &appsv1.Deployment{ObjectMeta: meta, Spec: appsv1.DeploymentSpec{Template: newTemplate(image)}},
		"ReplicaSet":  &appsv1.ReplicaSet{ObjectMeta: meta, Spec: appsv1.ReplicaSetSpec{Replicas: new(int32(0)), Template: newTemplate(image)}},
		"PodTemplate": &corev1.PodTemplate{ObjectMeta: meta, Template: newTemplate(image)},
	}[kind]
}

// setWorkloadRef points the Rollout at the object "source", and marks observedGeneration of that as observed.
func (f *fixture) setWorkloadRef(kind model.Kind, observedGeneration int) {
	f.rollout.Spec.Template, f.rollout.Spec.WorkloadRef = corev1.PodTemplateSpec{}, &rolloutsv1.ObjectRef{Kind: string(kind), Name: "source"}
	f.rollout.Status.WorkloadObservedGeneration = strconv.Itoa(observedGeneration)
	f.rollout.Annotations["rollout.argoproj.io/workload-generation"] = strconv.Itoa(observedGeneration)
	f.Put(f.rollout)
}

func (f *fixture) failReads(resource model.Resource, err *apierrors.StatusError) {
	f.Intercept(func(_ string, requested model.Resource) *apierrors.StatusError {
		if requested == resource {
			return err
		}
		return nil
	})
}

var errForbidden = apierrors.NewForbidden(schema.GroupResource{}, "source", errors.New("no RBAC rule"))

func (f *fixture) pollAfter(delay time.Duration) kinds.Phase {
	f.t.Helper()
	f.clock.SetTime(f.clock.Now().Add(delay))
	p, err := f.follower.Poll(f.t.Context())
	require.NoError(f.t, err)
	return p.Phase
}

func TestPollIgnoresStatusOfPreviousRevision(t *testing.T) {
	f := newFixture(t)
	f.rollout.Generation, f.rollout.Spec.Template = 2, newTemplate("web:2")
	f.Put(f.rollout)
	assert.Equal(t, kinds.Unobserved, f.pollAfter(time.Second), "observedGeneration is behind")

	f.rollout.Status.ObservedGeneration = "2"
	f.Put(f.rollout)
	for range 3 {
		assert.Equal(t, kinds.Unobserved, f.pollAfter(10*time.Second), "currentPodHash is behind")
	}
	assert.Equal(t, kinds.Unconfirmed, f.pollAfter(time.Minute), "a permanent difference is attributed to a webhook")
	assert.Equal(t, kinds.Complete, f.pollAfter(time.Second))
}

func TestPollComparesTemplateOfEverySourceKind(t *testing.T) {
	for _, kind := range preflight.TemplateSourceKinds {
		t.Run(string(kind), func(t *testing.T) {
			f := newFixture(t)
			f.Put(newSource(kind, metav1.ObjectMeta{Generation: 1}, "web:1"))
			f.setWorkloadRef(kind, 1)
			assert.Equal(t, kinds.Unconfirmed, f.pollAfter(time.Second))
			assert.Equal(t, kinds.Complete, f.pollAfter(time.Second))

			f.Put(newSource(kind, metav1.ObjectMeta{Generation: 2}, "web:2"))
			assert.Equal(t, kinds.Unobserved, f.pollAfter(time.Second), "workloadObservedGeneration is behind")
			f.setWorkloadRef(kind, 2)
			assert.Equal(t, kinds.Unobserved, f.pollAfter(time.Second), "currentPodHash is behind")

			f.failReads(apis.ResourceOf(kind), errForbidden)
			_, err := f.follower.Poll(t.Context())
			assert.ErrorContains(t, err, fmt.Sprint("on ", apis.ResourceOf(kind)))
		})
	}
}

func TestSecondUpdateOfSourceRestartsMismatchTimeout(t *testing.T) {
	f := newFixture(t)
	for generation, image := range []string{"web:2", "web:3"} {
		f.Put(newSource("Deployment", metav1.ObjectMeta{Generation: int64(generation + 2)}, image))
		f.setWorkloadRef("Deployment", generation+2)
		assert.Equal(t, kinds.Unobserved, f.pollAfter(20*time.Second), image)
		assert.Equal(t, kinds.Unobserved, f.pollAfter(50*time.Second), image)
	}
}

func TestRecreatedSourceWithObservedGenerationNeverCompletes(t *testing.T) {
	f := newFixture(t)
	f.setWorkloadRef("Deployment", 1)
	f.Put(newSource("Deployment", metav1.ObjectMeta{Generation: 1, CreationTimestamp: metav1.NewTime(f.clock.Now().Add(time.Second))}, "web:2"))
	for range 3 {
		assert.Equal(t, kinds.Unobserved, f.pollAfter(2*time.Minute))
	}
}

func TestUnresolvedWorkloadRefOnlyFails(t *testing.T) {
	for _, kind := range []model.Kind{"Deployment", "CloneSet"} {
		f := newFixture(t)
		f.setWorkloadRef(kind, 1)
		assert.Equal(t, kinds.Unobserved, f.pollAfter(time.Second), kind)

		f.rollout.Status.Phase = rolloutsv1.RolloutPhaseDegraded
		f.Put(f.rollout)
		assert.Equal(t, kinds.Unconfirmed, f.pollAfter(time.Second), kind)
		assert.Equal(t, kinds.Degraded, f.pollAfter(time.Second), kind)
	}
}

func TestRevisionChangeDiscardsCachedEvidence(t *testing.T) {
	f := newFixture(t)
	f.pollAfter(time.Second)
	f.Requests()
	f.pollAfter(time.Second)
	require.NotContains(t, f.Requests(), "GET nodes")

	f.putReplicaSet("second", "2")
	f.rollout.Spec.Template, f.rollout.Status.CurrentPodHash = newTemplate("web:2"), "second"
	f.rollout.Annotations["rollout.argoproj.io/revision"] = "2"
	f.Put(f.rollout)
	f.pollAfter(time.Second)

	assert.Contains(t, f.Requests(), "GET nodes")
}

func TestDeletedHookKeepsItsFailure(t *testing.T) {
	for condition, expected := range map[batchv1.JobConditionType]kinds.Phase{batchv1.JobFailed: kinds.Stalled, batchv1.JobComplete: kinds.Absent} {
		f := newFixture(t)
		f.follower.Target = follow.Target{Namespace: "shop", Kind: "Job", Name: "migrate", IsHook: true}
		now := metav1.NewTime(f.clock.Now())
		f.Put(&batchv1.Job{
			Namespace: "shop", Name: "migrate", UID: "migrate", CreationTimestamp: now,
			Status: batchv1.JobStatus{Conditions: []batchv1.JobCondition{{Type: condition, Status: corev1.ConditionTrue, LastTransitionTime: now}}},
		})
		require.Equal(t, kinds.Unconfirmed, f.pollAfter(time.Minute), condition)

		f.failReads(model.Jobs, apierrors.NewNotFound(schema.GroupResource{}, "migrate"))

		assert.Equal(t, expected, f.pollAfter(time.Second), condition)
	}
}

func TestResolveTargetsReturnsEveryReferencingRollout(t *testing.T) {
	for _, kind := range preflight.TemplateSourceKinds {
		f := newFixture(t)
		source := newSource(kind, metav1.ObjectMeta{Labels: map[string]string{"app": "shop"}}, "web:1")
		f.Put(source)
		f.setWorkloadRef(kind, 1)
		f.rollout.Name = "api"
		f.Put(f.rollout)
		unreferenced := &corev1.PodTemplate{Name: "unreferenced"}

		fromInput, skipped := follow.ListInputTargets(preflight.NewInput([]runtime.Object{source, unreferenced}, "shop", kinds.ReleaseOf))
		selected, err := follow.ListSelectedTargets(t.Context(), f.Client, "shop", "app=shop")
		require.NoError(t, err)

		assert.Empty(t, skipped, kind)
		for _, targets := range [][]follow.Target{fromInput, selected} {
			resolved, err := follow.ResolveTargets(t.Context(), f.Client, targets)
			require.NoError(t, err)
			assert.ElementsMatch(t, []follow.Target{{Ref: f.follower.Ref}, {Namespace: "shop", Kind: "Rollout", Name: "api"}}, resolved, kind)
		}
	}
}

func TestResolveTargetsWithoutRightToListRollouts(t *testing.T) {
	f := newFixture(t)
	f.failReads(model.Rollouts, errForbidden)
	deployment := []follow.Target{{Namespace: "shop", Kind: "Deployment", Name: "source"}}

	resolved, err := follow.ResolveTargets(t.Context(), f.Client, deployment)
	require.NoError(t, err)
	assert.Equal(t, deployment, resolved)

	_, err = follow.ResolveTargets(t.Context(), f.Client, append(deployment, follow.Target{Namespace: "shop", Kind: "PodTemplate", Name: "source"}))
	assert.ErrorContains(t, err, "on rollouts")
}
