package controller

import (
	"context"
	"errors"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/rollout-guard/rollout-guard/analysis"
	"github.com/rollout-guard/rollout-guard/analysis/config"
	"github.com/rollout-guard/rollout-guard/analysis/diagnose"
	"github.com/rollout-guard/rollout-guard/analysis/model"
)

func TestConfirmationExpires(t *testing.T) {
	runWithFixture(t, config.Observe, func(t *testing.T, f *fixture) {
		f.advance(time.Minute)
		require.True(t, f.queryVerdict().Abort)

		f.pod.Spec.NodeName = "node-a"
		f.api.Put(f.pod) // not delivered to the inventory
		f.advance(time.Minute)

		assert.Equal(t, analysis.Unknown, f.queryVerdict().Status)
	})
}

func TestConfirmationIsRenewedWithoutSideEffects(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := newOversizedFixture(t, config.Observe)
		var confirmations atomic.Int32
		f.afterConfirm = func(context.Context, model.Ref) error {
			confirmations.Add(1)
			time.Sleep(5 * time.Second) // longer than /verdict waits
			return nil
		}
		f.start()
		f.advance(25 * time.Second)

		for range 100 {
			require.True(t, f.queryVerdict().Abort)
			f.advance(2 * time.Second)
		}

		assert.InDelta(t, 11, confirmations.Load(), 1)
		assert.Len(t, f.readObservations().stalls, 1)
		assert.Equal(t, 1, f.readObservations().reports)
		assert.Equal(t, 1, strings.Count(f.log.String(), "msg=stalled"))
		assert.Equal(t, 1, strings.Count(f.log.String(), "abort confirmed"))

		f.advance(10 * time.Minute)
		confirmations.Store(0)
		f.advance(time.Hour)
		assert.Zero(t, confirmations.Load(), "no renewal without callers")
	})
}

func TestConfirmationDoesNotCoverAnotherCause(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := newFixture(t, config.Observe, outageTime)
		f.deliverDeniedCanaries(0)
		f.start()
		f.advance(5 * time.Second)
		require.True(t, f.queryVerdictOf(newTeamRef(0)).Abort)

		f.pod.Status.ContainerStatuses[0].State.Waiting = &corev1.ContainerStateWaiting{
			Reason: "CreateContainerConfigError", Message: "container has runAsNonRoot and image will run as root",
		}
		f.cache.Inventory.Add(f.pod.DeepCopy()) // the API server still has the pull error
		cached, _ := f.cache.Get(newTeamRef(0))
		require.True(t, cached.Verdict.Abort)
		require.NotEqual(t, diagnose.ImagePull, cached.Verdict.Cause)
		assert.Equal(t, analysis.Unknown, f.queryVerdictOf(newTeamRef(0)).Status)

		f.deliver(f.pod)
		f.advance(10 * time.Second)
		assert.True(t, f.queryVerdictOf(newTeamRef(0)).Abort)
		assert.Len(t, f.readObservations().stalls, 1)
	})
}

func TestSlowConfirmationsDoNotOccupyEveryWorker(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := newOversizedFixture(t, config.Abort)
		for index := range 3 * workerCount {
			f.deliver(f.parseTestdata("cpu-above-every-node.json", web.Namespace, newTeamRef(index).Namespace,
				`"uid":"`, `"uid":"`+newTeamRef(index).Namespace)...)
		}
		f.afterConfirm = func(ctx context.Context, ref model.Ref) error {
			if ref != web {
				<-ctx.Done()
			}
			return ctx.Err()
		}
		f.start()
		f.advance(16 * time.Second)
		f.becomeLeader()

		f.advance(5 * time.Second)

		assert.True(t, f.readRollout().Status.Abort)
		f.advance(maxEventDelay) // the bubble cannot end while the Event is deferred
	})
}

func TestTimedOutConfirmationIsRetriedWithoutBackoff(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := newOversizedFixture(t, config.Abort)
		var attempts atomic.Int32
		f.afterConfirm = func(ctx context.Context, _ model.Ref) error {
			attempts.Add(1)
			<-ctx.Done()
			return errors.New("client rate limiter: deadline exceeded")
		}
		f.start()

		f.advance(21*reconcileTimeout - 5*time.Second)

		assert.EqualValues(t, 20, attempts.Load())
		assert.Equal(t, 1, f.controller.StuckCount())
	})
}

func TestNodeListThatOutlastsReconcileTimeout(t *testing.T) {
	for name, scheduled := range map[string]bool{"pod stays pending": false, "pod is scheduled during the list": true} {
		t.Run(name, func(t *testing.T) {
			runWithFixture(t, config.Abort, func(t *testing.T, f *fixture) {
				var listCount atomic.Int32
				f.api.Intercept(func(_ string, resource model.Resource) *apierrors.StatusError {
					if resource != model.Nodes || listCount.Add(1) > 1 {
						return nil
					}
					time.Sleep(2*reconcileTimeout + 10*time.Second)
					if scheduled {
						f.pod.Spec.NodeName = "node-a"
						f.api.Put(f.pod) // not delivered to the inventory
					}
					return nil
				})
				f.becomeLeader()

				f.advance(56 * time.Second)

				assert.EqualValues(t, 1, listCount.Load(), "each retry joins the running list")
				assert.Equal(t, !scheduled, f.readRollout().Status.Abort)
			})
		})
	}
}
