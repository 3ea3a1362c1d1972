package verdictcache

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rollout-guard/rollout-guard/analysis/attribution"
	"github.com/rollout-guard/rollout-guard/analysis/model"
)

var registry = model.Dependency{Kind: model.Registry, Name: "registry.example"}

func newFailure(index int) (model.Ref, []model.DependencyFailure) {
	ref := model.Ref{Namespace: "shop", Kind: "Rollout", Name: fmt.Sprint("web-", index)}
	return ref, []model.DependencyFailure{{Dependency: registry, Workload: ref, Since: time.Unix(int64(index), 0)}}
}

func TestFailureIndexReportsOnlyChanges(t *testing.T) {
	var index failureIndex
	ref, failures := newFailure(1)

	assert.False(t, index.set(ref, nil))
	assert.True(t, index.set(ref, failures))
	assert.False(t, index.set(newFailure(1)))
	assert.Equal(t, failures, index.get()[registry])

	assert.True(t, index.set(ref, nil))
	assert.Empty(t, index.get())
	assert.Empty(t, index.byWorkload)
}

func TestFailureIndexKeepsNewestAndDoesNotModifyResults(t *testing.T) {
	var index failureIndex
	index.set(newFailure(0))
	before := index.get()

	for i := range 2 * attribution.MaxDependencyFailures {
		index.set(newFailure(i))
	}

	assert.Len(t, before[registry], 1, "a snapshot still holds this map")
	newest, _ := newFailure(2*attribution.MaxDependencyFailures - 1)
	require.Len(t, index.get()[registry], attribution.MaxDependencyFailures)
	assert.Equal(t, newest, index.get()[registry][0].Workload)
}

func TestPendingPeerMayReport(t *testing.T) {
	ref, _ := newFailure(1)
	for name, test := range map[string]struct {
		dependencies []model.Dependency
		suspect      model.Dependency
		expected     bool
	}{
		"unknown dependencies":         {nil, registry, true},
		"same registry":                {[]model.Dependency{registry}, registry, true},
		"other registry":               {[]model.Dependency{registry}, model.Dependency{Kind: model.Registry, Name: "other.example"}, false},
		"backend of its namespace":     {nil, model.Dependency{Kind: model.Backend, Name: ref.Namespace}, true},
		"backend of another namespace": {nil, model.Dependency{Kind: model.Backend, Name: "other"}, false},
	} {
		assert.Equal(t, test.expected, pendingPeer{ref, test.dependencies}.mayReport(test.suspect), name)
	}
}
