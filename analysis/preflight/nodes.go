package preflight

import (
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/utils/ptr"

	"github.com/rollout-guard/rollout-guard/analysis/diagnose/scheduling"
	"github.com/rollout-guard/rollout-guard/analysis/explain"
	"github.com/rollout-guard/rollout-guard/analysis/fit"
	"github.com/rollout-guard/rollout-guard/analysis/model"
)

func (c *check) checkNodes() {
	simulation := fit.NewSimulation(c.Pod, c.State)
	c.report.Unchecked = append(c.report.Unchecked, simulation.Unchecked...)
	for _, hold := range simulation.VolumeBlockers {
		c.checkHold(hold)
	}
	spec := &c.Pod.Spec
	if c.Unread.Has(model.Nodes) || spec.NodeName != "" {
		return
	}
	// A custom scheduler or the controller of a scheduling gate may provision nodes.
	usesDefaultScheduling := len(spec.SchedulingGates) == 0 && (spec.SchedulerName == "" || spec.SchedulerName == corev1.DefaultSchedulerName)
	if !usesDefaultScheduling {
		c.report.Unchecked = append(c.report.Unchecked, "what its scheduler or scheduling gate will do")
	}
	if c.PerNode {
		c.checkEachNode()
		return
	}
	if f, blocked := scheduling.PredictInfeasibility(simulation.Requirements, &c.Evidence, c.policy.Autoscaler, c.Now); blocked {
		// Admission can add tolerations, for a RuntimeClass, a GPU or a policy.
		mayBeTolerated := f.Cause == scheduling.UntoleratedTaint && (!c.Admitted || c.isDependencyMissing(KindRuntimeClass))
		c.addProblem(chooseSeverity(f.Outlook == model.Hopeless && usesDefaultScheduling && !mayBeTolerated), f.Cause, "its pods cannot be scheduled: "+f.Description, f.Remedy)
		return
	}
	for _, s := range c.listCapacityChecks() {
		if cause, description := c.findShortage(s); cause != "" {
			f := scheduling.PredictShortage(cause, description, &c.Evidence, c.policy.Autoscaler, c.Now)
			switch {
			case s.withOldPods && cause == scheduling.InsufficientResources:
				f.Remedy = "Add a node, lower the requests, or let old pods go first."
			case !s.withOldPods && slices.Contains([]model.Cause{scheduling.InsufficientResources, scheduling.PodAntiAffinity, scheduling.HostPort}, cause):
				f.Remedy = "Run fewer replicas, add nodes, or ask less of a node."
			}
			c.addProblem(chooseSeverity(f.Outlook == model.Hopeless && usesDefaultScheduling && s.certain), f.Cause, f.Description, f.Remedy)
			return
		}
	}
}

// findShortage runs s on the release alone, and then together with the planned releases.
func (c *check) findShortage(s capacityCheck) (model.Cause, string) {
	cause, description := c.simulatePlacement(s, c.State)
	switch {
	case cause != "" || len(c.input.planned) == 0 || s.certain && s.withOldPods:
		return cause, description
	case !s.certain:
		cause, description = c.simulatePlacement(s, c.buildPlannedState())
		return cause, fmt.Sprintf("beside %s, %s", formatPlanNames(c.input.planned), description)
	}
	if description = c.findCombinedShortage(); description != "" {
		cause = scheduling.InsufficientResources
	}
	return cause, description
}

func (f *Facts) isDependencyMissing(kind string) bool {
	return slices.ContainsFunc(f.MissingDependencies, func(ref fit.Ref) bool { return ref.Kind == kind })
}

// simulatePlacement places the pods of s, and describes why the first unschedulable one is rejected.
func (c *check) simulatePlacement(s capacityCheck, state *fit.ClusterState) (model.Cause, string) {
	pod, old, accept := c.Pod, c.OldPods, isFeasible
	if s.certain {
		pod, old, accept = stripPeerConstraints(c.Pod), c.listReadyOldPods(), isFeasibleAfterRecovery
	}
	own := sets.New[string]()
	for _, each := range old {
		own.Insert(each.Name)
	}
	simulation := fit.NewSimulation(pod, state.WithoutPods(func(other *fit.PlacedPod) bool {
		if other.Namespace == c.Namespace && own.Has(other.Name) {
			return !s.withOldPods || s.certain && c.mayPreempt(other)
		}
		return s.certain || other.Terminating
	}))
	placed := simulation.PlaceReplicas(s.podCount, accept)
	if placed == s.podCount {
		return "", ""
	}
	reasons := explain.GroupNodes(simulation, c.State.Nodes)[0].Reasons
	var texts []string
	for _, reason := range reasons {
		texts = append(texts, reason.Text)
	}
	return reasons[0].Cause, fmt.Sprintf("there is room for %d of %s; what stops the next: %s", placed, s, strings.Join(texts, ", "))
}

// stripPeerConstraints copies pod without pod affinity and topology spread, which depend on other pods and on placement order.
func stripPeerConstraints(pod *corev1.Pod) *corev1.Pod {
	pod = pod.DeepCopy()
	if pod.Spec.TopologySpreadConstraints = nil; pod.Spec.Affinity != nil {
		pod.Spec.Affinity.PodAffinity = nil
	}
	return pod
}

func isFeasible(b fit.Filters) bool { return b == 0 }

// isFeasibleAfterRecovery assumes that an unavailable node recovers, with all its devices.
func isFeasibleAfterRecovery(b fit.Filters) bool {
	return b == 0 || b.Has(fit.Unavailable) && b&^(fit.Unavailable|fit.Size) == 0
}

func (f *Facts) mayPreempt(pod *fit.PlacedPod) bool {
	unknown := f.Pod.Spec.PriorityClassName != "" && f.Pod.Spec.Priority == nil || f.isDependencyMissing(KindPriorityClass)
	return unknown || ptr.Deref(f.Pod.Spec.Priority, 0) > pod.Priority
}

func (c *check) checkHold(hold fit.VolumeBlocker) {
	switch {
	case hold.Missing.Kind == fit.KindClaim:
		c.addProblem(Error, scheduling.VolumeUnbound, describeMissing(hold.Missing), missingObjectRemedy)
	case hold.Missing.Kind == fit.KindClass:
		// A claim binds to a statically provisioned volume even if their StorageClass does not exist.
		for _, volume := range c.State.Volumes {
			if volume.Spec.StorageClassName == hold.Missing.Name {
				return
			}
		}
		c.addProblem(chooseSeverity(c.AllVolumes), scheduling.VolumeUnbound, fmt.Sprintf("claim %q cannot be bound: %s", hold.Claim, describeMissing(hold.Missing)), missingObjectRemedy)
	case hold.Unbound && c.input.Get(fit.Ref{Kind: fit.KindClaim, Namespace: c.Namespace, Name: hold.Claim}) != nil:
	default:
		c.addProblem(Warning, scheduling.VolumeUnbound, hold.Message, "")
	}
}
