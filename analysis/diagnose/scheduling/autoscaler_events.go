package scheduling

import (
	"regexp"
	"strings"

	"github.com/rollout-guard/rollout-guard/analysis/diagnose/internal/pattern"
	"github.com/rollout-guard/rollout-guard/analysis/model"
)

// autoscaler is the display name of a node autoscaler.
type autoscaler string

const (
	karpenter         autoscaler = "Karpenter"
	clusterAutoscaler autoscaler = "Cluster Autoscaler"
)

var autoscalerEvents = []string{model.EventNominated, model.EventFailedScheduling, model.EventTriggeredScaleUp, model.EventNotTriggerScaleUp, model.EventFailedScaleUp}

// identifyAutoscaler returns the source of e, or "" for the scheduler, which shares the reason FailedScheduling with Karpenter.
func identifyAutoscaler(e *model.Event) autoscaler {
	switch {
	case e.Reason == model.EventNominated, e.Source == "karpenter", strings.HasPrefix(e.Source, "eks-auto-mode"),
		strings.HasPrefix(e.Message, "Failed to schedule pod"):
		return karpenter
	case e.Reason != model.EventFailedScheduling:
		return clusterAutoscaler
	}
	return ""
}

const (
	remedyRaiseLimit   = "Raise the autoscaler's limit, or free capacity under it."
	remedyAddNodeGroup = "Change the pod to suit a node group or NodePool, or add one that can serve it."
)

// refusalPatterns match the clause of one node group or NodePool in a refusal.
//
// Karpenter checks each instance type for the pod's requirements, its requests, and an offering, which a cloud capacity error
// hides for some minutes. The first row has the refusals that hold even if every offering is available.
var refusalPatterns = pattern.NewTable("",
	pattern.NewRow(`no instance type (met the scheduling requirements or|had enough resources or|met all requirements|has enough resources)|`+
		`which had enough resources and the required offering met|and the required offering had the required resources|`+
		`requirements/resources/offering tuple`, model.Hopeless, remedyAddNodeGroup),
	pattern.NewRow(`in back-?off after|not ready for scale-up|scale-up execution failed|expansion options filtered|(required|reserved|available|compatible) offering|`+
		`filtered out all (available )?instance types`, model.Hopeful, ""),
	// Doubtful, because a missing offering can hide the instance types that attach more volumes.
	pattern.NewRow(`would exceed volume limit`, model.Doubtful, "Give the pod fewer volumes, or let a NodePool use instance types that can attach more."),
	pattern.NewRow(`exceeds? ((provisioner|nodepool|cluster node count) )?limit|limits have been exhausted|`+
		`max (node group size|total nodes in cluster|(cluster )?[^{}()"]* limit) reached|exceeded quota|all-or-nothing strategy`, model.Doubtful, remedyRaiseLimit),
	pattern.NewRow(`unsatisfiable topology|validate pvc|persistentvolume(claim)? (is being|bound to|")|unbound (immediate )?(pvc|persistentvolumeclaims)|pvc is considered unbound|no (dynamic )?nodepools found|`+
		`dynamic resource (allocation|requirements)|minValues requirement|host port usage`, model.Doubtful, remedyAddNodeGroup),
	pattern.NewRow(`no instance type (satisfied resources|met the scheduling requirements)|`+
		`did not tolerate|incompatible requirements|does not have known values|key \S+, .* not in `, model.Hopeless, remedyAddNodeGroup),
)

var (
	refusalPrefix = regexp.MustCompile(`(?i)^(\(combined from similar events\): )?` +
		`(pod didn't trigger scale-up( \([^)]*\))?:?|failed to schedule pod,?) ?`)
	groupClause = regexp.MustCompile(`(^|, )\d+ |, (?:max total nodes)`)
)

func isRefusal(e *model.Event) bool {
	return e.Reason == model.EventNotTriggerScaleUp || e.Reason == model.EventFailedScheduling
}

// classifyAutoscalerEvent returns the row for e. A refusal has one clause per node group or NodePool, and the best outlook wins.
func classifyAutoscalerEvent(e *model.Event) pattern.Row {
	if !isRefusal(e) {
		return pattern.Row{Outlook: model.Hopeful} // a scale-up, or a cloud error that will be retried
	}
	body := refusalPrefix.ReplaceAllString(e.Message, "")
	clauses := strings.Split(body, "; ")
	if e.Reason == model.EventNotTriggerScaleUp {
		clauses = strings.Split(groupClause.ReplaceAllString(body, "\n$0"), "\n")
	}
	var best pattern.Row
	for _, clause := range clauses {
		clause = strings.TrimLeft(clause, ", 0123456789")
		if clause == "" {
			continue
		}
		// The requirements that follow contain user-chosen labels.
		clause, _, _ = strings.Cut(clause, ", requirements=")
		row := refusalPatterns.Match(clause)
		// Cluster Autoscaler quotes the scheduler's reason for a node group's template.
		if row.Outlook == model.Hopeful && e.Reason == model.EventNotTriggerScaleUp && parseReason(clause, 1).excludesNodeGroup() {
			row = pattern.Row{Outlook: model.Hopeless, Remedy: remedyAddNodeGroup}
		}
		if best.Outlook == "" || row.Outlook.BetterThan(best.Outlook) {
			best = row
		}
	}
	if best.Outlook == "" {
		// An empty refusal means that no node group exists yet; auto-provisioning may create one.
		return pattern.Row{Outlook: model.Doubtful, Remedy: remedyAddNodeGroup}
	}
	return best
}

func (r reason) excludesNodeGroup() bool {
	return r.cause != Unschedulable && r.cause != NodeUnavailable
}
