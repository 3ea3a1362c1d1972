package preflight

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	rolloutsv1 "github.com/argoproj/argo-rollouts/pkg/apis/rollouts/v1alpha1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"

	"github.com/rollout-guard/rollout-guard/analysis/config"
	"github.com/rollout-guard/rollout-guard/analysis/fit"
)

// The name of the shipped analysis template, and its required args.
const guardTemplate = "rollout-guard"

var guardArgs = []string{"guard-namespace", "guard-rollout", "guard-hash"}

// checkStrategy warns of settings that turn a stall into an outage, or hide it.
func (c *check) checkStrategy() {
	if c.replicas == 0 || c.Strategy.Type == ToCompletion {
		return
	}
	if c.Strategy.Type == Recreate {
		c.addProblem(Warning, "Recreate", "every old pod is stopped before a new one starts, so a stall is an outage", "Use RollingUpdate if two revisions can run at once.")
	} else if unavailable := min(c.Strategy.countUnavailable(c.replicas), c.replicas); unavailable > 0 {
		c.addProblem(Warning, "MaxUnavailable", fmt.Sprintf("%d of %d pods may be stopped before a new one is ready, and stay so through a stall", unavailable, c.replicas),
			"Set maxUnavailable to 0 if there is room for an extra pod.")
	}
	// Use the template: the probe of an injected sidecar does not cover the application.
	spec := &c.Template.Spec
	if len(spec.ReadinessGates) == 0 && !slices.ContainsFunc(spec.Containers, func(c corev1.Container) bool { return c.ReadinessProbe != nil }) {
		c.addProblem(Warning, "NoReadinessProbe", "no container has a readiness probe, so a pod that keeps crashing looks ready at each start and can be promoted",
			"Add a readinessProbe.")
	}
}

// ListAnalysisTemplates returns the analysis templates that a Rollout references.
func (r *Release) ListAnalysisTemplates() (refs []fit.Ref) {
	for _, u := range r.Analyses {
		for _, t := range u.Templates {
			ref := fit.Ref{Kind: KindTemplate, Namespace: r.Namespace, Name: t.TemplateName}
			if ptr.Deref(t.ClusterScope, false) {
				ref = fit.Ref{Kind: KindClusterTemplate, Name: t.TemplateName}
			}
			if !slices.Contains(refs, ref) {
				refs = append(refs, ref)
			}
		}
	}
	return refs
}

func (c *check) checkAnalysis() {
	for _, ref := range c.ListAnalysisTemplates() {
		if c.isMissing(ref) {
			c.addProblem(Warning, "NoTemplate", describeMissing(ref)+", and Argo Rollouts does nothing with a Rollout until it is", missingObjectRemedy)
		}
	}
	for _, u := range c.Analyses {
		if !slices.ContainsFunc(u.Templates, func(t rolloutsv1.AnalysisTemplateRef) bool { return t.TemplateName == guardTemplate }) {
			continue
		}
		if u.LateStartReason != "" {
			c.addProblem(Warning, "TemplateTooLate", "the guard's template "+u.LateStartReason, u.Remedy)
		}
		absent := slices.DeleteFunc(slices.Clone(guardArgs), func(name string) bool {
			return slices.ContainsFunc(u.Args, func(arg rolloutsv1.AnalysisRunArgument) bool { return arg.Name == name })
		})
		if len(absent) > 0 {
			c.addProblem(Warning, "MissingArgs", "the guard's template is not given "+strings.Join(absent, ", "),
				"Pass guard-namespace and guard-rollout by fieldRef, and guard-hash by podTemplateHashValue: Latest.")
		}
	}
	for _, warning := range config.ListWarnings(c.Annotations, c.policy) {
		c.addProblem(Warning, "Annotation", warning, "")
	}
}

// The label and annotation keys for a gang's minimum size, and for the name of its PodGroup.
var (
	gangMinimumKeys = []string{
		"scheduling.volcano.sh/group-min-member", "pod-group.scheduling.sigs.k8s.io/min-available", "gang.scheduling.koordinator.sh/min-available",
		"kueue.x-k8s.io/pod-group-total-count",
	}
	gangNameKeys = []string{"scheduling.x-k8s.io/pod-group", "scheduling.k8s.io/group-name", "scheduling.volcano.sh/group-name"}
)

// checkGang warns if a gang's minimum size exceeds the update's first batch.
func (c *check) checkGang() {
	value := func(key string) string {
		return cmp.Or(c.Template.Annotations[key], c.Template.Labels[key], c.Annotations[key])
	}
	var minMembers int
	for _, key := range gangMinimumKeys {
		pods, _ := strconv.Atoi(value(key)) // 0 if it is not set
		minMembers = max(minMembers, pods)
	}
	for _, key := range gangNameKeys {
		if group, is := c.input.Get(fit.Ref{Kind: "PodGroup", Namespace: c.Namespace, Name: value(key)}).(*Foreign); is {
			minMembers = max(minMembers, group.Spec.MinMember)
		}
	}
	if batch := c.Strategy.countFirstBatch(c.replicas); minMembers > batch && batch > 0 && c.Strategy.Type != ToCompletion {
		c.addProblem(Warning, "GangMinimum", fmt.Sprintf("its gang needs %d pods at once, and an update begins with %d, which the scheduler may never place", minMembers, batch),
			"Raise maxSurge and the first step's weight to the gang's minimum, or lower that.")
	}
}
