package controller

import (
	"errors"
	"net/http"
	"sync/atomic"
	"testing"
	"time"

	rolloutsv1 "github.com/argoproj/argo-rollouts/pkg/apis/rollouts/v1alpha1"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/rollout-guard/rollout-guard/analysis/config"
	"github.com/rollout-guard/rollout-guard/analysis/model"
)

func TestOnlyLeaderWritesAbortOnce(t *testing.T) {
	runWithFixture(t, config.Abort, func(t *testing.T, f *fixture) {
		f.advance(time.Minute)
		assert.True(t, f.queryVerdict().Abort, "every replica confirms")
		assert.NotContains(t, f.api.Requests(), "PATCH rollouts")

		f.becomeLeader()
		aborted := f.readRollout()
		require.True(t, aborted.Status.Abort)
		assert.Equal(t, model.ConditionType, string(aborted.Status.Conditions[len(aborted.Status.Conditions)-1].Type))
		assert.Equal(t, []Via{ViaDirect}, f.readObservations().aborts)

		f.cache.Inventory.Add(aborted)
		f.advance(time.Second)
		aborted = f.readRollout()
		assert.Contains(t, aborted.Status.Conditions[len(aborted.Status.Conditions)-1].Message, "kubectl argo rollouts retry rollout web -n "+web.Namespace)

		f.cache.Inventory.Add(aborted)
		f.api.Requests()
		f.advance(time.Hour)
		assert.NotContains(t, f.api.Requests(), "PATCH rollouts")
	})
}

func TestObserveModeWritesConditionWithoutAbort(t *testing.T) {
	runWithFixture(t, config.Observe, func(t *testing.T, f *fixture) {
		f.becomeLeader()
		f.advance(20 * time.Second)
		w := f.readRollout()
		assert.False(t, w.Status.Abort)
		assert.Len(t, w.Status.Conditions, len(f.rollout.Status.Conditions)+1)
	})
}

func TestAbortIsRejectedForNewerRevision(t *testing.T) {
	runWithFixture(t, config.Abort, func(t *testing.T, f *fixture) {
		// The update is stored between the confirmation and the abort's patch.
		var pushes atomic.Int32
		f.api.Intercept(func(verb string, _ model.Resource) *apierrors.StatusError {
			if verb == http.MethodPatch && pushes.Add(1) == 1 {
				f.rollout.Generation++
				f.api.Put(f.rollout)
			}
			return nil
		})
		f.becomeLeader()
		f.advance(time.Minute)

		assert.EqualValues(t, 1, pushes.Load())
		assert.False(t, f.readRollout().Status.Abort)
		assert.Empty(t, f.readObservations().aborts)
	})
}

func TestFailedWriteIsRetried(t *testing.T) {
	runWithFixture(t, config.Abort, func(t *testing.T, f *fixture) {
		var writes atomic.Int32
		f.api.Intercept(func(verb string, _ model.Resource) *apierrors.StatusError {
			if verb == http.MethodPatch && writes.Add(1) <= stuckThreshold+1 {
				return apierrors.NewInternalError(errors.New("etcd is busy"))
			}
			return nil
		})
		f.becomeLeader()
		f.advance(29 * time.Second)
		assert.Equal(t, 1, f.controller.StuckCount())
		f.advance(5 * time.Second)

		assert.True(t, f.readRollout().Status.Abort)
		assert.Contains(t, f.log.String(), "etcd is busy")
		assert.Zero(t, f.controller.StuckCount())
	})
}

func TestRetryIsWrittenOnceAndRecoveryIsCounted(t *testing.T) {
	runWithFixture(t, config.Abort, func(t *testing.T, f *fixture) {
		f.rollout.Annotations["rollout-guard/retry"] = "true"
		f.deliver(f.rollout)
		f.becomeLeader()
		f.advance(time.Minute)

		f.rollout = f.readRollout()
		f.rollout.ManagedFields = []metav1.ManagedFieldsEntry{{Manager: model.Guard, FieldsV1: metav1.NewFieldsV1(`{"f:status":{"f:abort":{}}}`)}}
		f.rollout.Status.AbortedAt = new(metav1.Now())
		for i, c := range f.rollout.Status.Conditions {
			if c.Type == rolloutsv1.RolloutProgressing {
				f.rollout.Status.Conditions[i].Reason, f.rollout.Status.Conditions[i].Message = model.ReasonAborted, causePrefix
			}
		}
		f.deliver(f.rollout)
		f.advance(8 * time.Minute)
		require.True(t, f.readRollout().Status.Abort)

		f.advance(time.Minute)
		assert.False(t, f.readRollout().Status.Abort)
		assert.Equal(t, 1, f.readObservations().retries)

		f.markPodReady()
		f.retryRollout()
		assert.True(t, f.queryVerdict().AllPodsReady())
		assert.Len(t, f.readObservations().recovered, 1)
	})
}
