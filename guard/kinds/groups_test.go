package kinds

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/rollout-guard/rollout-guard/analysis/model"
)

func newPods(hashes ...string) (pods []*model.Pod) {
	for i, hash := range hashes {
		hash, isBroken := strings.CutSuffix(hash, "!")
		pods = append(pods, &model.Pod{Name: fmt.Sprint("db-", i), Hash: hash, Ready: !isBroken})
	}
	return pods
}

// formatGroups gives the form "new:b 0/1", with ready and desired pods, for each group that has a role.
func formatGroups(groups model.PodGroups) (all []string) {
	for _, g := range model.Filter(groups, func(g *model.PodGroup) bool { return g.Role != model.Old }) {
		all = append(all, fmt.Sprintf("%s:%s %d/%d", g.Role, g.Hash, g.Available, g.Desired))
	}
	slices.Sort(all)
	return all
}

func TestAStatefulSetsGroups(t *testing.T) {
	refused := model.EventList{{Message: "forbidden", First: time.Unix(9, 0), Last: time.Unix(9, 0)}}
	for name, c := range map[string]struct {
		hash      string
		partition int32
		owned     Owned
		expected  []string
	}{
		"an update":               {"b", 0, Owned{Pods: newPods("a", "a", "b!")}, []string{"new:b 0/1", "stable:a 2/2"}},
		"between two pods":        {"b", 0, Owned{Pods: newPods("a", "a")}, []string{"new:b 0/0", "stable:a 2/2"}},
		"a pod that is refused":   {"b", 0, Owned{Pods: newPods("a", "a"), CreateFailures: refused}, []string{"new:b 0/1", "stable:a 2/2"}},
		"a refusal that is over":  {"b", 0, Owned{Pods: newPods("a", "a", "b"), CreateFailures: refused}, []string{"new:b 1/1", "stable:a 2/2"}},
		"a revert":                {"a", 0, Owned{Pods: newPods("a", "a", "b!")}, []string{"leftover: 0/1", "new:a 2/2"}},
		"a fault below partition": {"b", 2, Owned{Pods: newPods("a", "a!", "b")}, []string{"new:b 1/1", "stable:a 1/2"}},
	} {
		w := &model.Workload{Name: "db", Replicas: 3, Hash: c.hash, StableHash: "a", Strategy: statefulSetStrategy{firstOrdinal: int(c.partition)}}
		assert.Equal(t, c.expected, formatGroups(StatefulSet.Groups(w, c.owned)), name)
	}
}

func TestADaemonSetsNewRevisionIsItsHighest(t *testing.T) {
	revisions := model.PodGroups{{Name: "1", Hash: "a", Revision: 3}, {Name: "2", Hash: "b", Revision: 2}}
	groups := DaemonSet.Groups(&model.Workload{Replicas: 3, Updating: true}, Owned{Revisions: revisions, Pods: newPods("a", "b", "b!")})
	assert.Equal(t, []string{"new:a 1/1", "stable:b 1/2"}, formatGroups(groups))
	assert.Empty(t, DaemonSet.Groups(&model.Workload{}, Owned{Pods: newPods("a")}), "without a ControllerRevision the new revision is unknown")
}
