package watch

import (
	"errors"
	"log/slog"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime/schema"
	clocktesting "k8s.io/utils/clock/testing"

	"github.com/rollout-guard/rollout-guard/analysis/model"
	"github.com/rollout-guard/rollout-guard/guard/inventory"
	"github.com/rollout-guard/rollout-guard/guard/kube"
)

var (
	rollout        = model.Ref{Namespace: "shop", Kind: "Rollout"}
	deployment     = model.Ref{Namespace: "shop", Kind: "Deployment"}
	otherNamespace = model.Ref{Namespace: "bank", Kind: "Rollout"}

	errForbidden = apierrors.NewForbidden(schema.GroupResource{}, "", errors.New("no"))
	errNotFound  = apierrors.NewNotFound(schema.GroupResource{}, "")
)

func newSyncedWatcher(t *testing.T) (*Watcher, *clocktesting.FakeClock) {
	t.Helper()
	clock := clocktesting.NewFakeClock(time.Now())
	scope := Scope{Namespaces: []string{"shop", "bank"}, GuardNamespace: "guard"}
	w := New(&kube.Client{}, inventory.New("guard"), scope, clock, slog.New(slog.DiscardHandler))
	for _, s := range w.streams {
		assert.NotEmpty(t, w.StaleReason(rollout))
		assert.False(t, w.isSynced())
		s.replace(nil)
	}
	assert.True(t, w.isSynced())
	return w, clock
}

func (w *Watcher) failStreams(resource model.Resource, err error) {
	for _, s := range w.streams {
		if s.Resource == resource && s.Namespace != "bank" {
			s.handleError(err)
		}
	}
}

func TestStaleReasonByFailedResource(t *testing.T) {
	for name, c := range map[string]struct {
		resource model.Resource
		err      error
		stale    []model.Ref
	}{
		"pods are forbidden in one namespace": {model.Pods, errForbidden, []model.Ref{rollout, deployment}},
		"Deployments are forbidden":           {model.Deployments, errForbidden, []model.Ref{deployment}},
		"Namespaces are forbidden":            {model.Namespaces, errForbidden, []model.Ref{rollout, deployment, otherNamespace}},
		"nodes are forbidden":                 {model.Nodes, errForbidden, nil},
		"there is no Rollout CRD":             {model.Rollouts, errNotFound, nil},
	} {
		t.Run(name, func(t *testing.T) {
			w, clock := newSyncedWatcher(t)
			w.failStreams(c.resource, c.err)
			assert.Empty(t, w.StaleReason(rollout), "relistGracePeriod has not elapsed")

			clock.Step(relistGracePeriod + time.Second)
			w.failStreams(c.resource, c.err)
			var stale []model.Ref
			for _, ref := range []model.Ref{rollout, deployment, otherNamespace} {
				if w.StaleReason(ref) != "" {
					stale = append(stale, ref)
				}
			}
			assert.Equal(t, c.stale, stale)
			assert.Equal(t, stale == nil, w.Health()[c.resource])
		})
	}
}

func TestContactTimeoutMakesDataStale(t *testing.T) {
	w, clock := newSyncedWatcher(t)
	clock.Step(contactTimeout - time.Second)
	assert.Empty(t, w.StaleReason(rollout))
	clock.Step(time.Second)
	assert.Contains(t, w.StaleReason(rollout), "cannot reach")
}

func TestForbiddenStreamStaysUnreadDuringRetries(t *testing.T) {
	w, _ := newSyncedWatcher(t)
	w.failStreams(model.Nodes, errForbidden)
	w.failStreams(model.Nodes, errors.New("connection refused"))
	assert.True(t, w.inventory.Unread().Has(model.Nodes))
}
