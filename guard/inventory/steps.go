package inventory

import (
	"cmp"
	"slices"

	"github.com/rollout-guard/rollout-guard/analysis/model"
)

// findStepGroups returns the pod groups of the Experiment or AnalysisRun that blocks the update of w.
func (st *store) findStepGroups(w *model.Workload) (groups model.PodGroups) {
	if !w.AwaitsStep || w.Aborted {
		return nil
	}
	current := func(t *table[*model.StepRun]) []*model.StepRun {
		return model.Filter(t.listGroup(string(w.UID)), func(step *model.StepRun) bool { return step.BlocksUpdate && step.Hash == w.Hash })
	}
	for _, run := range current(st.analysisRuns) {
		groups = append(groups, st.findTestGroups(run)...)
	}
	for _, experiment := range current(st.experiments) {
		own := st.copyGroups(st.replicaSets, experiment.UID)
		for _, run := range st.analysisRuns.listGroup(string(experiment.UID)) {
			if run.BlocksUpdate && slices.Contains(experiment.RequiredRuns, run.Name) {
				own = append(own, st.findTestGroups(run)...)
			}
		}
		for _, g := range model.Filter(own, func(g *model.PodGroup) bool { return !g.Role.IsRevision() }) {
			if appendOwner(g, experiment); g.Role == model.Experiment {
				g.Origin.AvailableSince = experiment.AvailableSince
			}
			groups = append(groups, g)
		}
	}
	slices.SortFunc(groups, func(a, b *model.PodGroup) int { return cmp.Compare(a.Name, b.Name) })
	return groups
}

// findTestGroups returns the Jobs of run with only the pods that have not started. The analysis evaluates the others.
func (st *store) findTestGroups(run *model.StepRun) model.PodGroups {
	groups := st.copyGroups(st.analysisJobs, run.UID)
	for _, g := range groups {
		appendOwner(g, run).Origin.DryRun = slices.Contains(run.DryRun, g.Origin.Part)
		g.Pods = model.Filter(g.Pods, func(pod *model.Pod) bool { return !pod.HasRun && pod.Termination == nil })
		if g.Desired = int32(len(g.Pods)); g.Existing == 0 && g.Desired == 0 { //nolint:gosec // a count of pods
			g.Desired = 1
			g.SetFailureFromEvents(st.listCreateFailures(g.UID))
		}
	}
	return groups
}

// appendOwner copies the Origin of g, and appends owner to its owner chain.
func appendOwner(g *model.PodGroup, owner *model.StepRun) *model.PodGroup {
	origin := g.OriginOrZero()
	origin.OwnerChain = append(slices.Clip(origin.OwnerChain), owner.UID)
	g.Origin = &origin
	return g
}
