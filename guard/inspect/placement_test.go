package inspect_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/rest"
	"k8s.io/utils/clock"

	"github.com/rollout-guard/rollout-guard/analysis/explain"
	"github.com/rollout-guard/rollout-guard/analysis/fit"
	"github.com/rollout-guard/rollout-guard/analysis/fit/fittest"
	"github.com/rollout-guard/rollout-guard/guard/inspect"
	"github.com/rollout-guard/rollout-guard/guard/kube"
)

// newInspector has 300 nodes, two of them labelled small. Its server responds with code and an empty pod list.
func newInspector(t *testing.T, code int) (_ *inspect.Inspector, listRequests func() []string) {
	var (
		mu       sync.Mutex
		requests []string
	)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		mu.Lock()
		defer mu.Unlock()
		_, node, _ := strings.Cut(r.URL.Query().Get("fieldSelector"), "spec.nodeName=")
		requests = append(requests, strings.TrimSpace(strings.TrimPrefix(r.URL.Path, "/api/v1/")+" "+node+r.URL.Query().Get("labelSelector")))
		w.Header().Set("Content-Type", "application/json")
		w.WriteHeader(code)
		fmt.Fprint(w, `{"apiVersion": "v1", "kind": "PodList"}`)
	}))
	t.Cleanup(server.Close)
	client, err := kube.Connect(&rest.Config{Host: server.URL}, clock.RealClock{})
	require.NoError(t, err)
	in := inspect.New(client)
	for i := range 300 {
		in.State.Nodes = append(in.State.Nodes, fit.NewNode(fittest.NewNode(fmt.Sprint("node-", i), fmt.Sprintf("small: %q", fmt.Sprint(i < 2)), "")))
	}
	return in, func() []string { mu.Lock(); defer mu.Unlock(); return requests }
}

const onSmall = `nodeSelector: {small: "true"}, `

func TestReadPlacementListsOnlyRelevantPods(t *testing.T) {
	in, listRequests := newInspector(t, http.StatusOK)
	pod := fittest.NewPod("web", "1", onSmall+fittest.FormatAffinity("podAntiAffinity", "db", "zone", "namespaces: [data]"))

	require.NoError(t, in.ReadPlacement(t.Context(), pod))
	require.NoError(t, in.ReadPlacement(t.Context(), pod))

	assert.ElementsMatch(t, []string{"pods node-0", "pods node-1", "namespaces/shop/pods", "namespaces/data/pods app=db"}, listRequests())
}

func TestManyNodesShareOnePodList(t *testing.T) {
	in, listRequests := newInspector(t, http.StatusOK)

	require.NoError(t, in.ReadPlacement(t.Context(), fittest.NewPod("web", "1", "")))
	require.NoError(t, in.ReadPlacement(t.Context(), fittest.NewPod("api", "2", "")))

	assert.Equal(t, []string{"pods"}, listRequests())
}

func TestManyRejectedNodesAreSampled(t *testing.T) {
	in, listRequests := newInspector(t, http.StatusOK)
	pod := fittest.NewPod("web", "1", "")
	pod.Status.Conditions = []corev1.PodCondition{{Type: corev1.PodScheduled, Reason: corev1.PodReasonUnschedulable}}

	require.NoError(t, in.ReadPlacement(t.Context(), pod))
	for _, node := range in.State.Nodes {
		if in.State.IsListed(fit.Query{Node: node.Name}) {
			filler := fittest.NewPod("on-"+node.Name, node.Allocatable.Get(corev1.ResourceCPU).FormatValue(), "nodeName: "+node.Name)
			in.State.Add(filler)
		}
	}
	placement := explain.Explain(pod, in.State)

	assert.NotContains(t, listRequests(), "pods")
	assert.Equal(t, explain.No, placement.Fits)
	assert.NotEmpty(t, placement.Nearest)
	assert.Contains(t, placement.Unchecked[0], "250 more nodes")
}

func TestOnlyForbiddenErrorsAreIgnored(t *testing.T) {
	pod := fittest.NewPod("web", "1", onSmall+"volumes: [{name: v, persistentVolumeClaim: {claimName: v}}]")
	denied, _ := newInspector(t, http.StatusForbidden)
	failing, _ := newInspector(t, http.StatusInternalServerError)

	require.NoError(t, denied.ReadPlacement(t.Context(), pod))
	require.ErrorContains(t, failing.ReadPlacement(t.Context(), pod), "cannot read persistentvolumeclaims")

	assert.Equal(t, []string{"persistentvolumeclaims", "pods of namespace shop", "pods of other namespaces"}, denied.Denied())
	assert.Empty(t, denied.State.Listed)
	assert.Empty(t, denied.State.Absent)
}
