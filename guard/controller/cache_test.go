package controller

import (
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/rollout-guard/rollout-guard/analysis"
	"github.com/rollout-guard/rollout-guard/analysis/config"
	"github.com/rollout-guard/rollout-guard/analysis/diagnose/scheduling"
	"github.com/rollout-guard/rollout-guard/analysis/fit/fittest"
	"github.com/rollout-guard/rollout-guard/analysis/model"
)

func TestCacheEvaluatesOnlyOnChangeOrExpiry(t *testing.T) {
	runWithFixture(t, config.Observe, func(t *testing.T, f *fixture) {
		for range 10 {
			assert.Equal(t, analysis.Waiting, f.queryVerdict().Status)
			f.advance(time.Second)
		}
		f.advance(time.Hour)
		assert.Equal(t, []time.Duration{15 * time.Second}, f.readObservations().stalls)
		assert.Equal(t, 3, f.readObservations().evaluations, "initially, after loading the details, and at stallsAt")
	})
}

func TestNoAbortWithoutConfirmation(t *testing.T) {
	for name, arrange := range map[string]func(*fixture){
		"the API server does not answer": func(f *fixture) {
			f.api.Intercept(func(string, model.Resource) *apierrors.StatusError { return apierrors.NewServiceUnavailable("") })
		},
		"the pod is scheduled": func(f *fixture) { f.pod.Spec.NodeName = "node-a"; f.api.Put(f.pod) },
		"aborts are suspended": func(f *fixture) {
			f.api.Put(&corev1.Namespace{Name: "guard", Annotations: map[string]string{"rollout-guard/suspend": "true"}})
		},
		"an autoscaler has triggered a scale-up": func(f *fixture) {
			f.api.Put(&corev1.Event{
				Namespace: web.Namespace, Name: "scale-up", LastTimestamp: metav1.Now(),
				Reason: model.EventTriggeredScaleUp, InvolvedObject: corev1.ObjectReference{UID: f.pod.UID},
			})
		},
		"a large node has joined": func(f *fixture) {
			node := fittest.NewNode("large", "", "")
			node.Status.Allocatable[corev1.ResourceCPU] = resource.MustParse("128")
			f.api.Put(node)
		},
	} {
		t.Run(name, func(t *testing.T) {
			runWithFixture(t, config.Abort, func(t *testing.T, f *fixture) {
				f.becomeLeader()
				arrange(f) // not delivered to the inventory
				f.advance(time.Minute)

				assert.Equal(t, analysis.Unknown, f.queryVerdict().Status)
				assert.False(t, f.cache.Verdicts("")[0].Abort)
				assert.False(t, f.readRollout().Status.Abort)
				assert.Empty(t, f.readObservations().stalls, "nothing is counted on stale data")
				assert.NotContains(t, f.log.String(), `msg=stalled`)
				assert.Equal(t, 1, strings.Count(f.log.String(), "keeps failing to confirm"))
				assert.Equal(t, 1, f.controller.StuckCount())
			})
		})
	}
}

func TestNoActionWhileWatchIsStale(t *testing.T) {
	runWithFixture(t, config.Abort, func(t *testing.T, f *fixture) {
		f.becomeLeader()
		f.staleNamespaces.Store(web.Namespace, true)
		f.advance(time.Minute)
		assert.Equal(t, analysis.Unknown, f.queryVerdict().Status)
		assert.Empty(t, f.api.Requests())
		assert.Empty(t, f.readObservations().stalls)

		f.staleNamespaces.Clear()
		f.advance(2 * time.Second)
		assert.True(t, f.readRollout().Status.Abort)
	})
}

func TestAbortKeepsCauseAndRetryStartsNewAttempt(t *testing.T) {
	runWithFixture(t, config.Observe, func(t *testing.T, f *fixture) {
		f.advance(time.Minute)
		f.rollout.Status.Abort = true
		f.deliver(f.rollout)
		f.cache.Inventory.Remove(f.cache.Inventory.Compact(f.pod))
		assert.Equal(t, scheduling.InsufficientResources, f.queryVerdict().Cause)

		f.retryRollout()
		f.deliver(f.pod)
		assert.Equal(t, analysis.Waiting, f.queryVerdict().Status)
		f.advance(time.Minute)
		assert.Len(t, f.readObservations().stalls, 2)
	})
}

func TestRecoveryIsCounted(t *testing.T) {
	runWithFixture(t, config.Observe, func(t *testing.T, f *fixture) {
		f.advance(time.Minute)
		f.markPodReady()
		assert.True(t, f.queryVerdict().AllPodsReady())
		assert.Equal(t, []model.Cause{scheduling.InsufficientResources}, f.readObservations().recovered)

		evaluations := f.readObservations().evaluations
		f.deliver(&corev1.Node{})
		f.advance(time.Hour)
		assert.Equal(t, evaluations, f.readObservations().evaluations, "a Node change must not invalidate a workload whose pods are ready")

		f.cache.Inventory.Remove(f.cache.Inventory.Compact(f.rollout))
		synctest.Wait()
		assert.Empty(t, f.cache.Workloads(""))
	})
}

func TestLivenessFailsOnlyWhenWorkerIsBlocked(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f, release := newOversizedFixture(t, config.Observe), make(chan struct{})
		go f.cache.Run(t.Context(), func(model.Ref) { <-release })
		f.advance(time.Minute)
		assert.False(t, f.cache.Alive())

		close(release)
		f.advance(time.Hour)
		assert.True(t, f.cache.Alive(), "an idle worker is alive")
	})
}
