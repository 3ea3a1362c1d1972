// Package preflight evaluates a workload before it is applied, by the rules of the verdict.
// A certain stall is an error, and any other risk a warning.
package preflight

import (
	"cmp"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"

	"github.com/rollout-guard/rollout-guard/analysis/config"
	"github.com/rollout-guard/rollout-guard/analysis/fit"
	"github.com/rollout-guard/rollout-guard/analysis/model"
	"github.com/rollout-guard/rollout-guard/analysis/safetext"
)

// Facts hold the cluster state for one release.
type Facts struct {
	Now time.Time
	// Evidence has the nodes and their autoscalers.
	model.Evidence
	// State includes the input's claims, volumes and classes.
	State *fit.ClusterState
	// LiveNamespace is nil if it does not exist or was not read.
	LiveNamespace *corev1.Namespace
	Quotas        []*corev1.ResourceQuota
	// Live is the workload in the cluster, or nil, and OldPods are its pods.
	Live    *Release
	OldPods []*corev1.Pod

	// Pod is the result of the dry run if Admitted is set, and otherwise built from the template.
	Pod      *corev1.Pod
	Admitted bool
	// DryRunError is the API server's message if it rejected the dry run.
	DryRunError string
	// MissingDependencies are omitted from the dry run's pod.
	MissingDependencies []fit.Ref
	// AllVolumes is set if State has every PersistentVolume.
	AllVolumes bool
	// Unchecked describes what could not be determined. Forbidden names the checks that the caller lacks the rights for.
	Unchecked, Forbidden []string
}

// Severity determines whether a problem affects the exit status.
type Severity string

// The severities.
const (
	Error   Severity = "error"   // the update would stall
	Warning Severity = "warning" // the update might stall, or a stall would cause an outage or go undetected
)

// Problem is one error or warning about a release.
type Problem struct {
	Severity Severity `json:"severity"`
	// Reason is the cause that the verdict would give, or the name of a warning.
	Reason  string `json:"reason"`
	Message string `json:"message"`
	Remedy  string `json:"remedy,omitempty"`
}

// Report is the result for one release.
type Report struct {
	model.Ref
	WouldStall bool      `json:"wouldStall"`
	Problems   []Problem `json:"problems,omitempty"`
	// NotChecked lists which of nodes, quotas and admission the caller lacks the rights to check.
	NotChecked []string `json:"notChecked,omitempty"`
	Unchecked  []string `json:"unchecked,omitempty"`
}

// check holds the state of one call of EvaluateRelease.
type check struct {
	*Release
	*Facts
	input    *Input
	policy   config.Policy
	replicas int
	// isUpdate is set if applying the release is known to replace running pods.
	isUpdate bool
	report   Report
}

// EvaluateRelease reports on r, together with the releases of in that were evaluated before it.
func EvaluateRelease(r *Release, in *Input, facts *Facts, policy config.Policy) Report {
	live := ptr.Deref(facts.Live, Release{})
	c := &check{
		Release: r, Facts: facts, input: in, policy: policy,
		replicas: int(max(0, *cmp.Or(r.Replicas, live.Replicas, new(int32(1))))),
		report:   Report{Ref: r.Ref, Unchecked: slices.Clone(facts.Unchecked), NotChecked: facts.Forbidden},
	}
	if r.Template != nil {
		c.isUpdate = live.Template != nil && HasTemplateChanged(r.Template, live.Template)
		if r.PerNode && !facts.Unread.Has(model.Nodes) {
			c.replicas = len(c.listEligibleNodes())
		}
		c.checkDependencies()
		c.checkAdmission(c.checkQuotas())
		c.checkContainers()
		c.checkNodes()
		c.checkStrategy()
		c.checkGang()
		c.recordPlan()
	}
	c.checkWorkloadRef()
	c.checkAnalysis()

	idle := c.isIdle()
	for i := range c.report.Problems {
		if p := &c.report.Problems[i]; idle && p.Severity == Error {
			p.Severity, p.Message = Warning, p.Message+"; no new pod is needed now"
		} else if p.Severity == Error {
			c.report.WouldStall = true
		}
	}
	slices.SortStableFunc(c.report.Problems, func(a, b Problem) int { return cmp.Compare(a.Severity, b.Severity) })
	return c.report
}

// isIdle reports whether the release creates no pod, and therefore cannot stall.
func (c *check) isIdle() bool {
	return c.replicas == 0 || c.Live != nil && c.Template != nil && !c.isUpdate && int(c.Live.SettledReplicas) >= c.replicas
}

func (c *check) addProblem(severity Severity, reason model.Cause, message, remedy string) {
	c.report.Problems = append(c.report.Problems, Problem{severity, string(reason), safetext.Sanitize(message), safetext.Sanitize(remedy)})
}

func chooseSeverity(certain bool) Severity {
	if certain {
		return Error
	}
	return Warning
}
