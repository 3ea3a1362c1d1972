package live_test

import (
	"context"
	"errors"
	"io"
	"net/http"
	"path"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/rollout-guard/rollout-guard/analysis/model"
	"github.com/rollout-guard/rollout-guard/guard/source/live"
)

type roundTripFunc func(*http.Request) (*http.Response, error)

func (f roundTripFunc) RoundTrip(request *http.Request) (*http.Response, error) { return f(request) }

// overrideList sends the lists of resource to override, and all other requests to next.
func overrideList(next http.RoundTripper, resource model.Resource, override roundTripFunc) roundTripFunc {
	return func(request *http.Request) (*http.Response, error) {
		if path.Base(request.URL.Path) == string(resource) {
			return override(request)
		}
		return next.RoundTrip(request)
	}
}

func respondWith(code int, body string) roundTripFunc {
	return func(*http.Request) (*http.Response, error) {
		return &http.Response{StatusCode: code, Header: http.Header{"Retry-After": {"1"}}, Body: io.NopCloser(strings.NewReader(body))}, nil
	}
}

func delayBy(delay time.Duration, next http.RoundTripper) roundTripFunc {
	return func(request *http.Request) (*http.Response, error) {
		select {
		case <-time.After(delay):
			return next.RoundTrip(request)
		case <-request.Context().Done():
			return nil, request.Context().Err()
		}
	}
}

var listFailures = map[string]roundTripFunc{
	"500":         respondWith(http.StatusInternalServerError, "conversion webhook failed"),
	"429":         respondWith(http.StatusTooManyRequests, "storage is (re)initializing"),
	"undecodable": respondWith(http.StatusOK, `{"items": [{"metadata": 7}]}`),
	"truncated":   respondWith(http.StatusOK, `{"items": [{"metadata": {"name": "partial", "namespace": "cpu-above-every-node"}}, `),
	"hang":        delayBy(time.Hour, nil),
}

func TestFailedOptionalSourceIsUnread(t *testing.T) {
	for name, failure := range listFailures {
		for _, resource := range []model.Resource{model.Nodes, model.NodePools, model.ConfigMaps, model.Claims, model.Quotas, model.LimitRanges} {
			t.Run(name+"/"+string(resource), func(t *testing.T) {
				synctest.Test(t, func(t *testing.T) {
					api, reader, _ := newStalledCluster(t)
					cached, err := reader.ReadSnapshot(t.Context(), web)
					require.NoError(t, err)
					broken := reader
					broken.Client = connectVia(t, overrideList(api, resource, failure))

					s, err := broken.ReadSnapshot(t.Context(), web)
					require.NoError(t, err)
					assert.Equal(t, sets.New(resource), s.Unread)
					listing, err := broken.ListWorkloads(t.Context(), "")
					require.NoError(t, err)
					assert.Equal(t, sets.New(resource), listing.Unread)

					s, err = broken.Confirm(t.Context(), cached, time.Now(), nil)
					require.NoError(t, err)
					assert.Equal(t, sets.New(resource), s.Unread)
					assert.Empty(t, s.Quotas, "a partial list is discarded")
					assert.Empty(t, s.Cluster.DeletedNodes, "unread nodes are not deleted")

					s, err = reader.Confirm(t.Context(), s, time.Now(), nil)
					require.NoError(t, err)
					assert.Empty(t, s.Unread, "the source has recovered")
					assert.Len(t, s.Cluster.Nodes, len(cached.Cluster.Nodes))
				})
			})
		}
	}
}

func TestFailedDetailsAreRecorded(t *testing.T) {
	parts := map[model.Resource]model.DetailSet{"certificates": model.DetailSecretSources, model.Jobs: model.DetailJobs, model.Events: model.DetailScheduledPods | model.DetailLastSteps}
	for name, failure := range listFailures {
		for resource, needs := range parts {
			t.Run(name+"/"+string(resource), func(t *testing.T) {
				synctest.Test(t, func(t *testing.T) {
					api, reader, _ := newStalledCluster(t)
					s, err := reader.ReadSnapshot(t.Context(), web)
					require.NoError(t, err)
					broken := reader
					broken.Client = connectVia(t, overrideList(api, resource, failure))

					s.WorkloadDetails, err = broken.ReadDetails(t.Context(), s, needs)
					require.NoError(t, err)
					assert.Equal(t, needs, s.WorkloadDetails.Failed)
					assert.Zero(t, s.WorkloadDetails.Unread)

					s.WorkloadDetails, err = reader.ReadDetails(t.Context(), s, model.DetailTemplates)
					require.NoError(t, err)
					assert.Equal(t, needs, s.WorkloadDetails.Failed, "a read of other parts keeps the flags")

					failResource(api, resource, errForbidden)
					s.WorkloadDetails, err = reader.ReadDetails(t.Context(), s, needs)
					require.NoError(t, err)
					assert.Zero(t, s.WorkloadDetails.Failed)
					assert.Equal(t, needs, s.WorkloadDetails.Unread)
				})
			})
		}
	}
}

func TestSourcesThatCanBlockAnAbortAreRequired(t *testing.T) {
	api, reader, _ := newStalledCluster(t)
	s, err := reader.ReadSnapshot(t.Context(), web)
	require.NoError(t, err)
	errInternal := apierrors.NewInternalError(errors.New("etcd"))
	for _, resource := range []model.Resource{model.Namespaces, model.Rollouts, model.ReplicaSets, model.Pods, model.Events} {
		failResource(api, resource, errInternal)
		_, err = reader.Confirm(t.Context(), s, time.Now(), nil)
		require.ErrorContains(t, err, "etcd", resource)
	}
	failResource(api, model.Rollouts, errInternal)
	_, err = reader.ReadDetails(t.Context(), s, model.DetailReferencingRollout)
	require.ErrorContains(t, err, "etcd")
	failResource(api, "statefulsets", errInternal)
	_, err = reader.ListWorkloads(t.Context(), "")
	require.ErrorContains(t, err, "etcd")
}

func TestCallerTimeoutIsNotUnread(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		api, reader, _ := newStalledCluster(t)
		reader.Client = connectVia(t, overrideList(api, model.Nodes, delayBy(time.Hour, nil)))
		ctx, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		_, err := reader.ReadSnapshot(ctx, web)
		require.ErrorIs(t, err, context.DeadlineExceeded)
	})
}

func TestSlowSharedListDoesNotStarveConfirmations(t *testing.T) {
	for resource, expectedListCount := range map[model.Resource]int32{model.Nodes: 1, model.Events: 2} {
		synctest.Test(t, func(t *testing.T) {
			api, reader, _ := newStalledCluster(t)
			cached, err := reader.ReadSnapshot(t.Context(), web)
			require.NoError(t, err)
			var listCount atomic.Int32
			reader.Shared, reader.Client = &live.SharedReads{}, connectVia(t, overrideList(api, resource, func(request *http.Request) (*http.Response, error) {
				listCount.Add(1)
				return delayBy(20*time.Second, api)(request)
			}))
			stalledAt := time.Now()

			var s *model.Snapshot
			for attempt := 0; s == nil; attempt++ {
				require.Less(t, attempt, 4, resource)
				ctx, cancel := context.WithTimeout(t.Context(), 15*time.Second)
				s, _ = reader.Confirm(ctx, cached, stalledAt, nil)
				cancel()
				time.Sleep(10 * time.Second) // the caller's backoff
			}
			assert.Empty(t, s.Unread)
			assert.LessOrEqual(t, listCount.Load(), expectedListCount, resource)
		})
	}
}

func TestConcurrentSharedReadsAreBounded(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		api, reader, _ := newStalledCluster(t)
		cached, err := reader.ReadSnapshot(t.Context(), web)
		require.NoError(t, err)
		var listCount, confirmedCount atomic.Int32
		reader.Shared, reader.Client = &live.SharedReads{}, connectVia(t, overrideList(api, model.Nodes, func(request *http.Request) (*http.Response, error) {
			listCount.Add(1)
			return delayBy(30*time.Second, api)(request)
		}))
		for range 20 {
			stalledAt := time.Now()
			go func() {
				if _, err := reader.Confirm(t.Context(), cached, stalledAt, nil); err == nil {
					confirmedCount.Add(1)
				}
			}()
			time.Sleep(time.Second)
		}
		assert.EqualValues(t, 4, listCount.Load())
		time.Sleep(2 * time.Minute)
		assert.EqualValues(t, 20, confirmedCount.Load())
	})
}

func TestConfirmRereadsPodsAfterSlowList(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		api, reader, pod := newStalledCluster(t)
		cached, err := reader.ReadSnapshot(t.Context(), web)
		require.NoError(t, err)
		reader.Shared, reader.Client = &live.SharedReads{}, connectVia(t, overrideList(api, model.Nodes, delayBy(10*time.Second, api)))
		time.AfterFunc(5*time.Second, func() { pod.Spec.NodeName = "large"; api.Put(pod) })

		var visitedNodeNames []string
		s, err := reader.Confirm(t.Context(), cached, time.Now(), func(object runtime.Object) {
			if visited, isPod := object.(*corev1.Pod); isPod && visited.UID == pod.UID {
				visitedNodeNames = append(visitedNodeNames, visited.Spec.NodeName)
			}
		})

		require.NoError(t, err)
		assert.Empty(t, s.Groups.WithRole(model.New).Unscheduled())
		assert.Equal(t, []string{"large"}, visitedNodeNames)
	})
}

func TestScheduledPodsAreSharedAndRetained(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		api, reader, _ := newStalledCluster(t)
		s, err := reader.ReadSnapshot(t.Context(), web)
		require.NoError(t, err)
		g := s.Groups.WithRole(model.New)
		expected := []model.ScheduledPod{{Name: g.Name + "-x2x4z", Node: "spot", At: g.Created.UTC()}}
		event := &corev1.Event{
			Namespace: web.Namespace, Name: "scheduled", FirstTimestamp: metav1.NewTime(g.Created),
			Reason: "Scheduled", Message: "Successfully assigned ns/pod to spot", InvolvedObject: corev1.ObjectReference{Kind: "Pod", Name: expected[0].Name},
		}
		api.Put(event)
		reader.Shared = &live.SharedReads{}
		api.Requests()

		for range 3 {
			s.WorkloadDetails, err = reader.ReadDetails(t.Context(), s, model.DetailScheduledPods)
			require.NoError(t, err)
			assert.Equal(t, expected, s.WorkloadDetails.ScheduledPods)
		}
		assert.Equal(t, []string{"GET events"}, api.Requests())

		require.NoError(t, api.Client.Delete(t.Context(), model.Events, web.Namespace, event.Name))
		time.Sleep(time.Minute)
		for _, needs := range []model.DetailSet{model.DetailJobs, model.DetailScheduledPods} {
			s.WorkloadDetails, err = reader.ReadDetails(t.Context(), s, needs)
			require.NoError(t, err)
			assert.Equal(t, expected, s.WorkloadDetails.ScheduledPods)
		}
	})
}

func TestPartialReadKeepsOtherDetails(t *testing.T) {
	_, reader, _ := newStalledCluster(t)
	s, err := reader.ReadSnapshot(t.Context(), web)
	require.NoError(t, err)
	s.WorkloadDetails.Jobs, s.WorkloadDetails.ReferencingRollout = []model.Job{{Name: "migrate"}}, "deleted"

	details, err := reader.ReadDetails(t.Context(), s, model.DetailReferencingRollout)

	require.NoError(t, err)
	assert.Equal(t, s.WorkloadDetails.Jobs, details.Jobs)
	assert.Empty(t, details.ReferencingRollout)
}

func TestConfirmDetectsDeletedNodes(t *testing.T) {
	api, reader, _ := newStalledCluster(t)
	for _, name := range []string{"spot-1", "spot-2"} {
		api.Put(&corev1.Node{Name: name})
	}
	s, err := reader.ReadSnapshot(t.Context(), web)
	require.NoError(t, err)

	for i, name := range []string{"spot-1", "spot-2"} {
		require.NoError(t, api.Client.Delete(t.Context(), model.Nodes, "", name))
		s, err = reader.Confirm(t.Context(), s, time.Now(), nil)
		require.NoError(t, err)
		assert.Nil(t, s.Cluster.Node(name))
		require.Len(t, s.Cluster.DeletedNodes, i+1)
		assert.Equal(t, name, s.Cluster.DeletedNodes[i].Name)
	}
}

func TestMaskerSurvivesPartialReads(t *testing.T) {
	api, reader, pod := newStalledCluster(t)
	pod.Spec.Containers[0].Env = []corev1.EnvVar{{Name: "DSN", Value: "s3cr3t-value"}}
	api.Put(pod)
	s, err := reader.ReadSnapshot(t.Context(), web)
	require.NoError(t, err)
	s.WorkloadDetails = nil
	for _, needs := range []model.DetailSet{model.DetailPod, model.DetailTemplates, model.DetailJobs} {
		s.WorkloadDetails, err = reader.ReadDetails(t.Context(), s, needs)
		require.NoError(t, err)
		assert.Equal(t, "REDACTED", s.WorkloadDetails.Masker.Mask("s3cr3t-value"))
	}
}
