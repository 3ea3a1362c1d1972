package controller

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	rolloutsv1 "github.com/argoproj/argo-rollouts/pkg/apis/rollouts/v1alpha1"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/rollout-guard/rollout-guard/analysis"
	"github.com/rollout-guard/rollout-guard/analysis/config"
	"github.com/rollout-guard/rollout-guard/analysis/model"
)

const sharedRegistry = "registry.example"

// outageTime is 3 minutes after the first failed pull in the test data, so its budget of 60 s has ended.
var outageTime = time.Date(2027, 1, 2, 7, 5, 5, 0, time.UTC)

func newTeamRef(index int) model.Ref {
	return model.Ref{Namespace: fmt.Sprint("team-", index), Kind: "Rollout", Name: "web"}
}

// parseDeniedCanary returns the objects of a canary whose new tag registry answers with 401.
func (f *fixture) parseDeniedCanary(index int, registry string) []runtime.Object {
	return f.parseTestdata("image-tag-missing.json",
		"image-tag-missing", newTeamRef(index).Namespace, `"uid":"`, fmt.Sprintf(`"uid":"%d-`, index),
		"127.0.0.1:15000/app:2.0.1: not found", "401 Unauthorized", "code = NotFound", "code = Unknown",
		"127.0.0.1:15000/app", registry+"/web", "registry.example/web", registry+"/web")
}

func (f *fixture) deliverDeniedCanaries(indexes ...int) {
	for _, index := range indexes {
		f.deliver(f.parseDeniedCanary(index, sharedRegistry)...)
	}
}

// delayLoads blocks or fails the loads of every workload but team-0 for duration.
func (f *fixture) delayLoads(duration time.Duration, err error) {
	end := time.Now().Add(duration)
	f.beforeLoad = func(_ context.Context, ref model.Ref) error {
		if ref == newTeamRef(0) || !time.Now().Before(end) {
			return nil
		}
		if err == nil {
			time.Sleep(time.Until(end))
		}
		return err
	}
}

// assertNoStall polls /verdict and the listing of team-0 for duration.
func (f *fixture) assertNoStall(duration time.Duration) {
	f.t.Helper()
	for end := time.Now().Add(duration); time.Now().Before(end); f.advance(500 * time.Millisecond) {
		require.NotEqual(f.t, analysis.Stalled, f.cache.Verdicts("team-0")[0].Status)
		require.NotEqual(f.t, analysis.Stalled, f.queryVerdictOf(newTeamRef(0)).Status)
	}
	assert.Empty(f.t, f.readObservations().stalls)
	assert.Empty(f.t, f.readObservations().aborts)
}

func TestNoStallIsConfirmedOnPartialData(t *testing.T) {
	for name, arrange := range map[string]func(*fixture){
		"restart with slow loads": func(f *fixture) {
			f.delayLoads(10*time.Second, nil)
			f.deliverDeniedCanaries(0, 1, 2, 3)
			f.start()
		},
		"restart with failing loads": func(f *fixture) {
			f.delayLoads(time.Minute, errors.New("too many requests"))
			f.deliverDeniedCanaries(0, 1, 2, 3)
			f.start()
		},
		"workloads appear one after another": func(f *fixture) {
			f.start()
			for index := range 4 {
				f.deliverDeniedCanaries(index)
				f.advance(500 * time.Millisecond)
			}
		},
		"stale watches in other namespaces": func(f *fixture) {
			f.deliverDeniedCanaries(0)
			var missed []runtime.Object
			for index := 1; index < 4; index++ {
				f.staleNamespaces.Store(newTeamRef(index).Namespace, true)
				missed = append(missed, f.parseDeniedCanary(index, sharedRegistry)...)
				f.deliver(f.rollout)
			}
			f.start()
			time.AfterFunc(time.Minute, func() { f.deliver(missed...); f.staleNamespaces.Clear() })
		},
		"other verdicts are unknown": func(f *fixture) {
			f.deliverDeniedCanaries(0)
			var observed []runtime.Object
			for index := 1; index < 4; index++ {
				f.deliverDeniedCanaries(index)
				observed = append(observed, f.rollout.DeepCopy())
				f.rollout.Generation++
				f.deliver(f.rollout)
			}
			f.start()
			time.AfterFunc(10*time.Second, func() { f.deliver(observed...) })
		},
		"other namespaces recover later from a long outage": func(f *fixture) {
			f.deliverDeniedCanaries(0, 1, 2, 3)
			for index := range 4 {
				f.staleNamespaces.Store(newTeamRef(index).Namespace, true)
			}
			f.start()
			f.advance(3 * time.Minute)
			f.staleNamespaces.Delete("team-0")
			time.AfterFunc(30*time.Second, f.staleNamespaces.Clear)
		},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				f := newFixture(t, config.Abort, outageTime)
				arrange(f)
				f.becomeLeader()

				f.assertNoStall(90 * time.Second)

				assert.Equal(t, model.Dependency{Kind: model.Registry, Name: sharedRegistry}, f.queryVerdictOf(newTeamRef(0)).SharedFault)
			})
		})
	}
}

func TestWaitForOtherWorkloadsIsBounded(t *testing.T) {
	for name, test := range map[string]struct {
		registry     string
		unknown      bool
		expectedWait time.Duration
	}{
		"failing load, same registry":  {registry: sharedRegistry, expectedWait: 2 * time.Minute},
		"failing load, other registry": {registry: "other.example", expectedWait: 2 * time.Second},
		"permanently unknown verdict":  {registry: "other.example", unknown: true, expectedWait: 15 * time.Second},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				f := newFixture(t, config.Abort, outageTime)
				f.delayLoads(time.Hour, errors.New("internal error"))
				f.deliverDeniedCanaries(0)
				f.deliver(f.parseDeniedCanary(1, test.registry)...)
				if test.unknown {
					f.rollout.Generation++
					f.deliver(f.rollout)
				}
				f.start()
				f.becomeLeader()

				f.advance(test.expectedWait - time.Second)
				assert.Empty(t, f.readObservations().aborts)
				f.advance(2 * time.Second)
				assert.Len(t, f.readObservations().aborts, 1)
				assert.Equal(t, test.registry == sharedRegistry, strings.Contains(f.log.String(), "timed out waiting for other workloads"))
			})
		})
	}
}

func TestStallWithoutSuspectsDoesNotWaitForOtherWorkloads(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := newOversizedFixture(t, config.Abort)
		f.staleNamespaces.Store("team-1", true)
		f.deliverDeniedCanaries(1)
		f.start()
		f.becomeLeader()

		f.advance(time.Until(f.queryVerdict().StallsAt))

		assert.True(t, f.readRollout().Status.Abort)
	})
}

// storeWaitingCondition adds the condition that an earlier leader wrote while the fault was within its budget.
func (f *fixture) storeWaitingCondition() {
	f.rollout.Status.Conditions = append(f.rollout.Status.Conditions,
		rolloutsv1.RolloutCondition{Type: model.ConditionType, Status: corev1.ConditionFalse, LastUpdateTime: metav1.Now()})
	f.deliver(f.rollout)
}

func TestRestartAfterOutageWaitsForNextPull(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := newFixture(t, config.Abort, outageTime)
		objects := f.parseDeniedCanary(0, sharedRegistry) // the other workloads have recovered
		f.deliver(objects...)
		f.storeWaitingCondition()
		f.start()
		f.becomeLeader()

		f.assertNoStall(time.Minute)
		assert.Equal(t, analysis.Waiting, f.queryVerdictOf(newTeamRef(0)).Status)

		for _, object := range objects {
			if event, is := object.(*corev1.Event); is && event.Reason == model.EventFailed {
				event.LastTimestamp, event.Count = metav1.Now(), event.Count+1
				f.deliver(event)
			}
		}
		f.advance(time.Second)
		assert.NotEmpty(t, f.readObservations().aborts, "a pull has failed since the restart")
	})
}

func TestRestartDelaysStallThatPreviousLeaderDidNotRecord(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := newOversizedFixture(t, config.Abort)
		f.storeWaitingCondition()
		time.Sleep(time.Minute)
		f.start()
		f.becomeLeader()

		f.advance(9 * time.Second)
		assert.False(t, f.readRollout().Status.Abort, "the scheduler may still be in back-off")
		f.advance(2 * time.Second)
		assert.True(t, f.readRollout().Status.Abort)
	})
}
