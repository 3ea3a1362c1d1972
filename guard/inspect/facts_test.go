package inspect_test

import (
	"fmt"
	"net/http"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/rollout-guard/rollout-guard/analysis/fit"
	"github.com/rollout-guard/rollout-guard/analysis/fit/fittest"
	"github.com/rollout-guard/rollout-guard/analysis/preflight"
	"github.com/rollout-guard/rollout-guard/guard/kinds"
)

func TestVisitFactsKeepsInputOrder(t *testing.T) {
	var (
		objects           []runtime.Object
		expected, visited []string
	)
	for i := range 40 {
		name := fmt.Sprint("web-", i)
		objects, expected = append(objects, fittest.NewPod(name, "1", "serviceAccountName: "+name)), append(expected, name)
	}
	in, _ := newInspector(t, http.StatusNotFound)

	err := in.VisitFacts(t.Context(), preflight.NewInput(objects, fittest.Namespace, kinds.ReleaseOf), func(r *preflight.Release, facts *preflight.Facts) {
		visited = append(visited, r.Name)
		assert.Equal(t, []fit.Ref{{Kind: preflight.KindServiceAccount, Namespace: fittest.Namespace, Name: r.Name}}, facts.MissingDependencies)
	})

	require.NoError(t, err)
	assert.Equal(t, expected, visited)
}
