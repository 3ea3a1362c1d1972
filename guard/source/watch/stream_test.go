package watch

import (
	"fmt"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/apis/meta/internalversion"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"
	"k8s.io/utils/clock"

	"github.com/rollout-guard/rollout-guard/guard/inventory"
	"github.com/rollout-guard/rollout-guard/guard/kube"
)

func TestListIsCompleteAndNotOlderThanLastSeen(t *testing.T) {
	const (
		cached  = `{"metadata": {"resourceVersion": "90"}, "items": [{}, {}]}`
		current = `{"metadata": {"resourceVersion": "200"}, "items": [{}, {}]}`
	)
	for name, c := range map[string]struct{ cache, seen, expected string }{
		"initial":       {cached, "0", "90"},
		"equal":         {cached, "90", "90"},
		"empty version": {cached, "", "200"},
		"newer":         {cached, "9", "90"},
		"older":         {cached, "100", "200"},
		"truncated":     {cached[:len(cached)-3], "0", "200"},
	} {
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			fmt.Fprint(w, map[string]string{"0": c.cache, "": current}[r.URL.Query().Get("resourceVersion")])
		}))
		t.Cleanup(server.Close)
		client, err := kube.Connect(&rest.Config{Host: server.URL}, clock.RealClock{})
		require.NoError(t, err)
		s := New(client, inventory.New(""), Scope{}, clock.RealClock{}, slog.New(slog.DiscardHandler)).streams[0]

		list, err := s.list(t.Context(), metav1.ListOptions{ResourceVersion: c.seen})

		require.NoError(t, err, name)
		assert.Equal(t, c.expected, list.(*internalversion.List).ResourceVersion, name)
		assert.Len(t, list.(*internalversion.List).Items, 2, name)
	}
}
