package scheduling

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/rollout-guard/rollout-guard/analysis/diagnose/internal/pattern"
	"github.com/rollout-guard/rollout-guard/analysis/model"
	"github.com/rollout-guard/rollout-guard/analysis/safetext"
)

// AutoscalerHint overrides the detection of node autoscalers.
type AutoscalerHint string

// The values of AutoscalerHint.
const (
	AutoscalerAuto    AutoscalerHint = "auto"
	AutoscalerNone    AutoscalerHint = "none"
	AutoscalerPresent AutoscalerHint = "present"
)

// undetectedAutoscalerGracePeriod is how long a pod in a cloud cluster waits for an autoscaler that has not been detected.
const undetectedAutoscalerGracePeriod = 2 * time.Minute

// scaleUp is one autoscaler's outlook for a group's pods.
type scaleUp struct {
	pattern.Row
	autoscaler autoscaler
	// event determines the outlook; nil if the autoscaler has emitted none.
	event *model.Event
	// refusedSince is the time of its first refusal, and lastHopeful that of its last hopeful event.
	refusedSince, lastHopeful time.Time
}

// collectScaleUps returns the autoscalers, best outlook first. It merges the events of all pods,
// because rate limits leave most pods of a burst without one.
func collectScaleUps(pods []*model.Pod, evidence *model.Evidence, hint AutoscalerHint) (scaleUps []scaleUp) {
	detected := map[autoscaler]bool{karpenter: evidence.Cluster.HasKarpenter, clusterAutoscaler: evidence.Cluster.HasClusterAutoscaler}
	for _, name := range []autoscaler{karpenter, clusterAutoscaler} {
		s := findScaleUp(name, pods, evidence)
		if s.event != nil || detected[name] && hint != AutoscalerNone {
			scaleUps = append(scaleUps, s)
		}
	}
	if len(scaleUps) == 0 && hint == AutoscalerPresent {
		scaleUps = []scaleUp{{Outlook: model.Hopeful, autoscaler: "an autoscaler"}}
	}
	if len(scaleUps) > 1 && (scaleUps[1].Outlook.BetterThan(scaleUps[0].Outlook) || scaleUps[0].event == nil && scaleUps[1].Outlook == model.Hopeful) {
		slices.Reverse(scaleUps)
	}
	return scaleUps
}

// findScaleUp uses the autoscaler's newest event. A hopeful event on a pending pod overrides any later refusal,
// which omits the node groups that the autoscaler has yet to create or will retry.
func findScaleUp(name autoscaler, pods []*model.Pod, evidence *model.Evidence) scaleUp {
	s := scaleUp{Outlook: model.Hopeful, autoscaler: name}
	var hopefulEvents model.EventList
	for _, pod := range pods {
		events := evidence.EventsOf(pod.UID, autoscalerEvents...).Filter(func(e *model.Event) bool { return identifyAutoscaler(e) == name })
		for _, e := range events {
			row := classifyAutoscalerEvent(e)
			switch {
			case row.Outlook == model.Hopeful:
				s.lastHopeful = model.Latest(s.lastHopeful, e.Last)
				if pod.Pending != nil && (!isRefusal(e) || e == events.Newest()) {
					hopefulEvents = append(hopefulEvents, e)
				}
			case pod.Pending == nil:
				continue // the refusal is stale: the pod has been scheduled
			default:
				s.refusedSince = model.Earliest(s.refusedSince, e.First)
			}
			if s.event == nil || e.Last.After(s.event.Last) || e.Last.Equal(s.event.Last) && row.Outlook.BetterThan(s.Outlook) {
				s.event, s.Row = e, row
			}
		}
	}
	if len(hopefulEvents) > 0 {
		s.event, s.Row = slices.MaxFunc(hopefulEvents, func(a, b *model.Event) int { return a.Last.Compare(b.Last) }), pattern.Row{Outlook: model.Hopeful}
	}
	return s
}

// applyAutoscalers improves f's outlook from scaleUps. A refusal never worsens it, because capacity may be freed on an existing node.
func applyAutoscalers(f *model.Fault, scaleUps []scaleUp, evidence *model.Evidence, hint AutoscalerHint, clock *model.Clock) {
	// A new node provides neither the pods that an affinity requires nor a volume, so only an explicit scale-up event counts there.
	canScaleUpHelp := f.Cause != PodAffinity && f.Cause != VolumeUnbound
	if len(scaleUps) == 0 {
		if canScaleUpHelp {
			applyUndetectedAutoscaler(f, evidence, hint, clock)
		}
		return
	}
	for _, s := range scaleUps {
		if canScaleUpHelp {
			f.Since = model.Latest(f.Since, s.refusedSince)
		}
	}
	best := scaleUps[0]
	switch {
	case best.event == nil:
		if canScaleUpHelp && f.Outlook != model.Hopeful {
			f.MarkHopeful(fmt.Sprintf("%s is present and has not refused", best.autoscaler))
		}
		return
	case !canScaleUpHelp && best.event.Reason != model.EventNominated && best.event.Reason != model.EventTriggeredScaleUp:
		return
	}
	f.Description += fmt.Sprintf("; %s says: %s", best.autoscaler, safetext.SanitizeExcerpt(best.event.Message))
	f.Evidence += fmt.Sprintf(" %s: %s", best.autoscaler, best.event.Message)
	// A node group at its maximum is listed without a fit check. Its existing nodes are infeasible for the pod, so more would not help.
	unrelatedLimit := f.Outlook == model.Hopeless && strings.Contains(best.event.Message, "max node group size")
	if best.Outlook.BetterThan(f.Outlook) {
		f.Outlook = best.Outlook
	}
	if f.Outlook == model.Hopeful {
		return
	}
	if !unrelatedLimit && (best.Outlook == model.Doubtful || best.Outlook == f.Outlook) {
		f.Remedy = best.Remedy
	}
	for _, s := range scaleUps {
		f.Since = model.Latest(f.Since, s.lastHopeful)
		applyPendingCapacity(f, s, evidence, clock)
	}
}

// applyPendingCapacity improves f's outlook if capacity may arrive despite the refusal in s.
func applyPendingCapacity(f *model.Fault, s scaleUp, evidence *model.Evidence, clock *model.Clock) {
	if s.autoscaler == clusterAutoscaler {
		// A node group at its maximum may still have nodes booting.
		if status := evidence.Cluster.Status; s.Outlook == model.Doubtful && status != nil && status.ScalingUp {
			f.MarkHopeful("a scale-up is in progress")
		}
		return
	}
	// Karpenter's refusal omits the NodePools that are not ready.
	unready := slices.ContainsFunc(evidence.Cluster.NodePools, func(p *model.NodePool) bool { return !p.Ready })
	if f.Outlook == model.Hopeless && (unready || evidence.Unread.Has(model.NodePools)) {
		f.Outlook = model.Doubtful
	}
	for _, pool := range evidence.Cluster.NodePools {
		f.MarkHopefulUntil(pool.Created.Add(newCapacityGracePeriod), fmt.Sprintf("NodePool %s is new", pool.Name), clock)
	}
}

// applyUndetectedAutoscaler handles a cluster without a detected autoscaler. A managed one can run
// off-cluster, and emits no event for a pod whose node is already being provisioned.
func applyUndetectedAutoscaler(f *model.Fault, evidence *model.Evidence, hint AutoscalerHint, clock *model.Clock) {
	mayBeUndetected := evidence.Cluster.InCloud || len(evidence.Cluster.Nodes) == 0 || evidence.Unread.HasAny(model.Nodes, model.NodePools, model.ConfigMaps, model.Events)
	if mayBeUndetected && hint != AutoscalerNone {
		f.MarkHopefulUntil(f.Since.Add(undetectedAutoscalerGracePeriod), "an autoscaler may yet answer", clock)
	} else if f.Outlook == model.Hopeless && !clock.Before(f.HopefulUntil) {
		f.Description += ", and no autoscaler is present"
	}
}

// DescribeAutoscalers returns one line per autoscaler, with the event that determines its outlook for pods, if any.
func DescribeAutoscalers(pods []*model.Pod, evidence *model.Evidence, hint AutoscalerHint) (lines []string) {
	for _, s := range collectScaleUps(pods, evidence, hint) {
		if s.event == nil {
			lines = append(lines, fmt.Sprintf("%s is present and has said nothing of these pods", s.autoscaler))
		} else {
			lines = append(lines, safetext.Sanitize(fmt.Sprintf("%s says: %s", s.autoscaler, s.event.Message)))
		}
	}
	return lines
}
