package live_test

import (
	"bytes"
	"errors"
	"io"
	"net/http"
	"path"
	"slices"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/client-go/rest"
	"k8s.io/utils/clock"

	"github.com/rollout-guard/rollout-guard/analysis"
	"github.com/rollout-guard/rollout-guard/analysis/config"
	"github.com/rollout-guard/rollout-guard/analysis/model"
	"github.com/rollout-guard/rollout-guard/guard/kube"
	"github.com/rollout-guard/rollout-guard/guard/kube/kubetest"
	"github.com/rollout-guard/rollout-guard/guard/source/file"
	"github.com/rollout-guard/rollout-guard/guard/source/live"
)

var web = model.Ref{Namespace: "cpu-above-every-node", Kind: "Rollout", Name: "web"}

// newStalledCluster serves a canary that fits no node, and returns its pod.
func newStalledCluster(t *testing.T) (api *kubetest.Server, reader live.Reader, pod *corev1.Pod) {
	t.Helper()
	api = kubetest.New(t, clock.RealClock{})
	require.NoError(t, file.Read([]string{"../file/testdata/cpu-above-every-node.json"}, nil, func(object runtime.Object) {
		api.Put(object)
		if p, is := object.(*corev1.Pod); is && p.Spec.NodeName == "" {
			pod = p
		}
	}))
	return api, live.Reader{Client: api.Client, GuardNamespace: "guard", Policy: config.DefaultPolicy()}, pod
}

func failResource(api *kubetest.Server, failing model.Resource, err *apierrors.StatusError) {
	api.Intercept(func(_ string, resource model.Resource) *apierrors.StatusError {
		if resource == failing {
			return err
		}
		return nil
	})
}

var errForbidden = apierrors.NewForbidden(schema.GroupResource{}, "", errors.New("no"))

func TestLiveAndFileVerdictsAreEqual(t *testing.T) {
	_, reader, _ := newStalledCluster(t)
	dump, err := file.Load([]string{"../file/testdata/cpu-above-every-node.json"}, nil, "guard", nil)
	require.NoError(t, err)
	s, err := reader.ReadSnapshot(t.Context(), web)
	require.NoError(t, err)
	v := analysis.EvaluateOnce(s, config.DefaultPolicy(), dump.Time)
	assert.True(t, v.Abort)
	assert.Equal(t, analysis.EvaluateOnce(dump.Snapshots()[0], config.DefaultPolicy(), dump.Time), v)
}

func TestSharedSnapshotJoinsNamespaceReads(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		api, reader, _ := newStalledCluster(t)
		failResource(api, model.Quotas, errForbidden)
		unshared, err := reader.ReadSnapshot(t.Context(), web)
		require.NoError(t, err)
		evaluate := func(s *model.Snapshot) analysis.Verdict {
			return analysis.EvaluateOnce(s, config.DefaultPolicy(), s.Workload.StatusChanged.Add(time.Minute))
		}
		require.True(t, evaluate(unshared).Abort)

		reader.Shared = &live.SharedReads{}
		for _, isFirst := range []bool{true, false} {
			api.Requests()
			s, err := reader.ReadSharedSnapshot(t.Context(), web, time.Now().Add(-time.Second))
			require.NoError(t, err)
			assert.Equal(t, evaluate(unshared), evaluate(s))
			assert.Equal(t, unshared.Unread, s.Unread)
			assert.Equal(t, isFirst, slices.Contains(api.Requests(), "GET events"))
		}
	})
}

func TestForbiddenAndMissingResources(t *testing.T) {
	api, reader, _ := newStalledCluster(t)

	failResource(api, model.Nodes, errForbidden)
	s, err := reader.ReadSnapshot(t.Context(), web)
	require.NoError(t, err)
	assert.Equal(t, []model.Resource{model.Nodes}, sets.List(s.Unread))

	failResource(api, model.NodePools, apierrors.NewNotFound(schema.GroupResource{}, ""))
	s, err = reader.ReadSnapshot(t.Context(), web)
	require.NoError(t, err)
	assert.Empty(t, s.Unread, "a missing CRD is absent, not unread")

	failResource(api, model.Pods, errForbidden)
	_, err = reader.ReadSnapshot(t.Context(), web)
	require.ErrorContains(t, err, "grant get, list and watch on pods")

	failResource(api, model.Namespaces, errForbidden)
	_, err = reader.Refresh(t.Context(), s, time.Now())
	require.Error(t, err, "an unread Namespace could have the suspend switch")

	_, err = reader.ReadSnapshot(t.Context(), model.Ref{Namespace: web.Namespace, Kind: "Rollout", Name: "api"})
	require.ErrorContains(t, err, "does not exist")
}

func TestConfirmRereadsEventsAndNodes(t *testing.T) {
	api, reader, pod := newStalledCluster(t)
	cached, err := reader.ReadSnapshot(t.Context(), web)
	require.NoError(t, err)
	api.Put(&corev1.Node{Name: "joined"})
	api.Put(&corev1.Event{
		Namespace: web.Namespace, Name: "scale-up",
		Reason: model.EventTriggeredScaleUp, InvolvedObject: corev1.ObjectReference{UID: pod.UID},
	})

	s, err := reader.Confirm(t.Context(), cached, time.Now(), nil)

	require.NoError(t, err)
	assert.NotNil(t, s.Cluster.Node("joined"))
	assert.Same(t, cached.Cluster.Nodes[0], s.Cluster.Node(cached.Cluster.Nodes[0].Name), "an unchanged node is reused")
	assert.Len(t, s.EventsOf(pod.UID, model.EventTriggeredScaleUp), 1)
}

func TestConfirmJoinsOnlyRecentReads(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		api, reader, _ := newStalledCluster(t)
		cached, err := reader.ReadSnapshot(t.Context(), web)
		require.NoError(t, err)
		reader.Shared = &live.SharedReads{}
		stalledAt := time.Now()
		confirmAndListRequests := func(notBefore time.Time) []string {
			api.Requests()
			_, err := reader.Confirm(t.Context(), cached, notBefore, nil)
			require.NoError(t, err)
			return api.Requests()
		}
		all := []string{"GET nodes", "GET events", "GET namespaces"}

		assert.Subset(t, confirmAndListRequests(stalledAt), all)
		time.Sleep(time.Second)
		assert.ElementsMatch(t, confirmAndListRequests(stalledAt), []string{"GET rollouts", "GET replicasets", "GET pods"})
		time.Sleep(time.Second)
		assert.ElementsMatch(t, confirmAndListRequests(stalledAt), []string{"GET rollouts", "GET replicasets", "GET pods", "GET namespaces", "GET namespaces"}, "Namespace reads expire first")
		time.Sleep(time.Millisecond)
		assert.Subset(t, confirmAndListRequests(time.Now()), all, "the stall is newer than the shared read")
		time.Sleep(time.Minute)
		assert.Subset(t, confirmAndListRequests(stalledAt), all, "the shared read has expired")
	})
}

func connectVia(t *testing.T, transport http.RoundTripper) *kube.Client {
	t.Helper()
	client, err := kube.Connect(&rest.Config{Host: "http://127.0.0.1", WrapTransport: func(http.RoundTripper) http.RoundTripper { return transport }}, clock.RealClock{})
	require.NoError(t, err)
	return client
}

// truncatingTransport removes the closing brace of each list of resource.
type truncatingTransport struct {
	http.RoundTripper
	resource model.Resource
}

func (c truncatingTransport) RoundTrip(request *http.Request) (*http.Response, error) {
	response, err := c.RoundTripper.RoundTrip(request)
	if err != nil || path.Base(request.URL.Path) != string(c.resource) {
		return response, err
	}
	body, err := io.ReadAll(response.Body)
	response.Body = io.NopCloser(bytes.NewReader(body[:len(body)-2]))
	return response, err
}

// The missing part of a list could be a reason not to abort.
func TestTruncatedRequiredListFailsConfirm(t *testing.T) {
	api, reader, _ := newStalledCluster(t)
	s, err := reader.ReadSnapshot(t.Context(), web)
	require.NoError(t, err)
	for _, resource := range []model.Resource{model.Pods, model.ReplicaSets, model.Events} {
		reader.Client = connectVia(t, truncatingTransport{api, resource})
		_, err := reader.Confirm(t.Context(), s, time.Now(), func(runtime.Object) {})
		assert.ErrorIs(t, err, io.ErrUnexpectedEOF, resource)
	}
}

// noCacheTransport fails and counts every list from the watch cache.
type noCacheTransport struct {
	http.RoundTripper
	reads atomic.Int32
}

func (c *noCacheTransport) RoundTrip(request *http.Request) (*http.Response, error) {
	if request.URL.Query().Has("resourceVersion") {
		c.reads.Add(1)
		return nil, io.ErrUnexpectedEOF
	}
	return c.RoundTripper.RoundTrip(request)
}

func TestOnlyClusterWideListingUsesWatchCache(t *testing.T) {
	api, reader, _ := newStalledCluster(t)
	transport := &noCacheTransport{RoundTripper: api}
	reader.Client = connectVia(t, transport)

	s, err := reader.ReadSnapshot(t.Context(), web)
	require.NoError(t, err)
	_, err = reader.Confirm(t.Context(), s, time.Now(), func(runtime.Object) {})
	require.NoError(t, err)
	assert.Zero(t, transport.reads.Load())

	all, err := reader.ListWorkloads(t.Context(), "")
	require.NoError(t, err)
	assert.NotZero(t, transport.reads.Load())
	require.Len(t, all.Snapshots, 1)
	assert.Equal(t, s.Groups.WithRole(model.New).Pods, all.Snapshots[0].Groups.WithRole(model.New).Pods)
}
