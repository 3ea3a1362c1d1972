package compact

import (
	"cmp"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"

	"github.com/rollout-guard/rollout-guard/analysis/fit"
	"github.com/rollout-guard/rollout-guard/analysis/model"
)

// compactUnready returns the first unmet start-up step of p, in the kubelet's order.
func compactUnready(p *corev1.Pod) *model.Unready {
	for i, c := range slices.Concat(p.Spec.InitContainers, p.Spec.Containers) {
		status := findStatus(p, c.Name)
		runsToCompletion := i < len(p.Spec.InitContainers) && !fit.IsSidecar(&c)
		if status.Ready || runsToCompletion && status.State.Terminated != nil {
			continue
		}
		u := &model.Unready{
			Container: c.Name, Image: c.Image, HasPostStartHook: c.Lifecycle != nil && c.Lifecycle.PostStart != nil,
			FirstRun: status.State.Running != nil && status.RestartCount == 0,
		}
		switch {
		case status.State.Running == nil && status.State.Terminated == nil:
			u.Step = model.ContainerCreating
		case runsToCompletion:
			u.Step = model.Initializing
		case c.StartupProbe != nil && !ptr.Deref(status.Started, false):
			u.Step, u.Probe = model.StartupProbe, describeProbe(c.StartupProbe)
		default:
			u.Step, u.Probe = model.ReadinessProbe, describeProbe(c.ReadinessProbe)
		}
		return u
	}
	for _, gate := range p.Spec.ReadinessGates {
		var condition corev1.PodCondition
		if i := slices.IndexFunc(p.Status.Conditions, func(c corev1.PodCondition) bool { return c.Type == gate.ConditionType }); i >= 0 {
			condition = p.Status.Conditions[i]
		}
		if condition.Status != corev1.ConditionTrue {
			return &model.Unready{Gate: string(gate.ConditionType), GateReason: cmp.Or(condition.Reason, string(condition.Status))}
		}
	}
	return &model.Unready{}
}

func describeProbe(p *corev1.Probe) string {
	switch {
	case p == nil:
		return ""
	case p.HTTPGet != nil:
		return fmt.Sprintf("GET %s on port %s", removeQuery(p.HTTPGet.Path), &p.HTTPGet.Port)
	case p.TCPSocket != nil:
		return "TCP on port " + p.TCPSocket.Port.String()
	case p.GRPC != nil:
		return fmt.Sprint("gRPC on port ", p.GRPC.Port)
	case p.Exec != nil:
		return "a command"
	}
	return ""
}
