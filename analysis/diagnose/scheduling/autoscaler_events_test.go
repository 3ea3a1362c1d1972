package scheduling

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/rollout-guard/rollout-guard/analysis/model"
)

const (
	noInstance   = "Failed to schedule pod, no instance type has enough resources, requirements=pool In [big]"
	noGroup      = "pod didn't trigger scale-up: 2 Insufficient cpu"
	groupAtLimit = noGroup + ", 1 max node group size reached"
)

func TestAutoscalerEvents(t *testing.T) {
	for _, c := range []struct {
		reason, message string
		expected        model.Outlook
	}{
		{model.EventTriggeredScaleUp, "pod triggered scale-up: [{workers 1->2 (max: 2)}]", model.Hopeful},
		{model.EventFailedScaleUp, "Node scale up in zones z associated with this pod failed: Internal error.", model.Hopeful},
		{model.EventNotTriggerScaleUp, noGroup, model.Hopeless},
		{model.EventNotTriggerScaleUp, "Pod didn't trigger scale-up (it wouldn't fit if a new node is added): 1 node(s) had taint {a: b}, that the pod didn't tolerate", model.Hopeless},
		{model.EventNotTriggerScaleUp, groupAtLimit, model.Doubtful},
		{model.EventNotTriggerScaleUp, noGroup + ", max total nodes in cluster reached", model.Doubtful},
		{model.EventNotTriggerScaleUp, noGroup + `, 1 exceeded quota: "cluster", resources: cpu`, model.Doubtful},
		{model.EventNotTriggerScaleUp, "pod didn't trigger scale-up: ", model.Doubtful},
		{model.EventNotTriggerScaleUp, groupAtLimit + ", 1 in backoff after failed scale-up", model.Hopeful},
		{model.EventNotTriggerScaleUp, noGroup + ", 1 unrecognized reason", model.Hopeful},
		{model.EventFailedScheduling, noInstance + "; did not tolerate taint (taint=a=b:NoSchedule)", model.Hopeless},
		{model.EventFailedScheduling, noInstance + "; no instance type has the required offering", model.Hopeful},
		{model.EventFailedScheduling, "Failed to schedule pod, no instance type met all requirements, requirements=limit In [offering]", model.Hopeless},
		{model.EventFailedScheduling, "Failed to schedule pod, no instance type met the scheduling requirements or had a required offering", model.Hopeless},
		{model.EventFailedScheduling, "Failed to schedule pod, no instance type which met the scheduling requirements and had enough resources, had a required offering", model.Hopeful},
		{model.EventFailedScheduling, "Failed to schedule pod, minValues requirement is not met for label(s)", model.Doubtful},
		{model.EventFailedScheduling, "Failed to schedule pod, unrecognized reason", model.Hopeful},
	} {
		assert.Equal(t, c.expected, classifyAutoscalerEvent(&model.Event{Reason: c.reason, Message: c.message}).Outlook, c.message)
	}
}

// Hopeful is also the fallback, so each clause is paired with text that would match a later, worse row.
func TestTransientRefusalsPrecedeOtherRows(t *testing.T) {
	const laterRow = " (exceeded quota)"
	assert.Equal(t, model.Doubtful, refusalPatterns.Match("unrecognized"+laterRow).Outlook)
	for _, clause := range []string{
		"in backoff after failed scale-up", "not ready for scale-up", "scale-up execution failed", "expansion options filtered out",
		"no instance type has the required offering", "nodepool requirements filtered out all available instance types",
		"no instance type which met the scheduling requirements and had enough resources, had a required offering",
	} {
		assert.Equal(t, model.Hopeful, refusalPatterns.Match(clause+laterRow).Outlook, clause)
	}
}
