package kinds

import (
	"cmp"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/types"

	"github.com/rollout-guard/rollout-guard/analysis/model"
)

// findNewest returns the group of the highest revision, or nil if that is not the
// workload's revision. Of two with the same number, it prefers the one with the workload's hash.
func findNewest(w *model.Workload, groups model.PodGroups) (found *model.PodGroup) {
	for _, g := range groups {
		if found == nil || g.Revision > found.Revision || g.Revision == found.Revision && g.Hash == w.Hash {
			found = g
		}
	}
	if found == nil || found.Revision != w.Revision {
		return nil
	}
	return found
}

// inferStable returns the old revision with the most available pods or, if none has any, the last that had some; nil if there is none.
func inferStable(groups model.PodGroups) *model.PodGroup {
	old := model.Filter(groups, func(g *model.PodGroup) bool { return g.Role == model.Old })
	if len(old) == 0 {
		return nil
	}
	// An abort scales two revisions within a second; the aborted one must sort first.
	lastUsed := func(g *model.PodGroup) time.Time {
		if model.FindPauseMarker(g.Revision, g.Marker) != nil {
			return g.Resized.Add(-time.Millisecond)
		}
		return g.Resized
	}
	return slices.MaxFunc(old, func(a, b *model.PodGroup) int {
		if a.Available == 0 && b.Available == 0 {
			return cmp.Or(lastUsed(a).Compare(lastUsed(b)), cmp.Compare(a.Revision, b.Revision))
		}
		return cmp.Or(cmp.Compare(a.Available, b.Available), cmp.Compare(a.Revision, b.Revision))
	})
}

// groupByHash assigns the pods that a workload controls directly to its revisions.
// A hash without a ControllerRevision, as in a partial file, also gets a group.
func groupByHash(owned Owned) model.PodGroups {
	groups := owned.Revisions
	for _, pod := range owned.Pods {
		g := ensureGroup(&groups, pod.Hash)
		if g.Name == "" {
			g.Created = model.Earliest(g.Created, pod.Created)
		}
		addPod(g, pod)
	}
	return groups
}

// ensureGroup returns the group with that hash, and appends one if there is none.
func ensureGroup(groups *model.PodGroups, hash string) *model.PodGroup {
	if i := slices.IndexFunc(*groups, func(g *model.PodGroup) bool { return g.Hash == hash }); i >= 0 {
		return (*groups)[i]
	}
	*groups = append(*groups, &model.PodGroup{Hash: hash, UID: types.UID(hash)})
	return (*groups)[len(*groups)-1]
}

// addPod also updates the counts that a ReplicaSet's status would have.
func addPod(g *model.PodGroup, pod *model.Pod) {
	if g.Pods = append(g.Pods, pod); pod.Termination == nil && !pod.Terminating {
		g.Desired++
		g.Existing++
	}
	if pod.Ready && !pod.Terminating {
		g.Available++
	}
}

// markNew gives g the role New. If attempts to create pods fail, it adds the missing pods to g.Desired.
func markNew(g *model.PodGroup, w *model.Workload, owned Owned) {
	origin := g.OriginOrZero()
	origin.Creator = w.UID
	g.Role, g.Origin = model.New, &origin
	running := model.Filter(owned.Pods, func(pod *model.Pod) bool { return pod.Termination == nil })
	if missing := w.Replicas - int32(len(running)); missing > 0 { //nolint:gosec // a count of pods
		if g.SetFailureFromEvents(owned.CreateFailures); g.Failure != nil {
			g.Desired += missing
		} else if len(owned.Pods) == 0 {
			g.Desired, g.Existing = missing, missing // so that unread pods are detected as missing
		}
	}
}
