package analysis

import (
	"maps"
	"os"
	"regexp"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rollout-guard/rollout-guard/analysis/diagnose"
	"github.com/rollout-guard/rollout-guard/analysis/message"
	"github.com/rollout-guard/rollout-guard/analysis/model"
)

// readRowNames returns the CamelCase names that start the table rows of a page.
func readRowNames[T ~string](t *testing.T, page string) (names []T) {
	t.Helper()
	text, err := os.ReadFile("../docs/" + page)
	require.NoError(t, err)
	for _, row := range regexp.MustCompile("(?m)^\\| `([A-Z]\\w+)` \\|").FindAllSubmatch(text, -1) {
		names = append(names, T(row[1]))
	}
	return names
}

func TestTheDocsHaveARowForEveryName(t *testing.T) {
	assert.ElementsMatch(t, diagnose.AllCauses, readRowNames[model.Cause](t, "causes.md"))
	assert.ElementsMatch(t, slices.Collect(maps.Keys(message.WithheldExplanations)), readRowNames[model.Withheld](t, "decision.md"))
}
