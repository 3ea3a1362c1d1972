package explain

import (
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/rollout-guard/rollout-guard/analysis/diagnose/scheduling"
	"github.com/rollout-guard/rollout-guard/analysis/fit"
)

// Action is the type of a Change.
type Action string

// The actions, with the fields of Change that each one sets.
const (
	SetSelector          Action = "SetSelector"          // Key, Value
	DropSelector         Action = "DropSelector"         // Key
	DropNodeAffinity     Action = "DropNodeAffinity"     // Term, Key
	Tolerate             Action = "Tolerate"             // Key, Value (the whole taint)
	RestoreNode          Action = "RestoreNode"          // Key (the taint's)
	LowerRequest         Action = "LowerRequest"         // Key, Value
	MovePods             Action = "MovePods"             // Pods
	DropHostPort         Action = "DropHostPort"         // Key (the number)
	RelaxPodAffinity     Action = "RelaxPodAffinity"     // Term
	RelaxPodAntiAffinity Action = "RelaxPodAntiAffinity" // Term
	RelaxSpread          Action = "RelaxSpread"          // Term
)

// Change is one modification of the pod, the node or its other pods.
type Change struct {
	Action Action `json:"action"`
	Key    string `json:"key,omitempty"`
	Value  string `json:"value,omitempty"`
	// Term is an index into the pod's list of terms or constraints, after the earlier changes.
	Term *int     `json:"term,omitempty"`
	Pods []string `json:"pods,omitempty"`
	Text string   `json:"text"`
}

// resolveRejection applies the change that removes rejection. possible is false if there is none.
func (t *trial) resolveRejection(rejection fit.Rejection) (c Change, possible bool) {
	spec := &t.pod.Spec
	switch rejection.Filter {
	case fit.Selector:
		return t.relaxSelector(rejection), true
	case fit.Taint:
		taint := t.node.Spec.Taints[slices.IndexFunc(t.node.Spec.Taints, func(taint corev1.Taint) bool { return taint.ToString() == rejection.Rule })]
		spec.Tolerations = append(spec.Tolerations, corev1.Toleration{Key: taint.Key, Value: taint.Value, Effect: taint.Effect})
		return Change{Action: Tolerate, Key: rejection.Key, Value: rejection.Rule, Text: scheduling.FormatTolerationRemedy(rejection.Rule) + "."}, true
	case fit.Unavailable:
		t.removeTaint(rejection.Key)
		c = Change{Action: RestoreNode, Key: rejection.Key, Text: fmt.Sprintf("Repair the node, or wait for it: it is %s.", scheduling.FormatUnavailability(rejection))}
		if rejection.Key == corev1.TaintNodeUnschedulable {
			c.Text = "Uncordon the node."
		}
		return c, true
	case fit.Size, fit.InsufficientCapacity, fit.PodCount:
		return t.freeCapacity(rejection)
	case fit.HostPort:
		dropHostPort(spec, rejection.Key)
		return Change{Action: DropHostPort, Key: rejection.Key, Text: fmt.Sprintf("Do without host port %s, which %s holds.", rejection.Rule, rejection.Pods[0])}, true
	case fit.PodAffinity:
		terms := &spec.Affinity.PodAffinity.RequiredDuringSchedulingIgnoredDuringExecution
		*terms = slices.Delete(*terms, rejection.Term, rejection.Term+1)
		text := fmt.Sprintf("Make its affinity to %s preferred, or start such a pod %s.", rejection.Rule, scheduling.FormatTopologyDomain(rejection.Key))
		return Change{Action: RelaxPodAffinity, Key: rejection.Key, Term: &rejection.Term, Text: text}, true
	case fit.PodAntiAffinity:
		terms := &spec.Affinity.PodAntiAffinity.RequiredDuringSchedulingIgnoredDuringExecution
		*terms = slices.Delete(*terms, rejection.Term, rejection.Term+1)
		text := fmt.Sprintf("Make its anti-affinity to %s preferred: %s is %s.", rejection.Rule, rejection.Pods[0], scheduling.FormatTopologyDomain(rejection.Key))
		return Change{Action: RelaxPodAntiAffinity, Key: rejection.Key, Term: &rejection.Term, Text: text}, true
	case fit.ExistingAntiAffinity:
		pods := t.removePods(rejection.Pods)
		text := fmt.Sprintf("Move %s, whose anti-affinity allows no such pod %s.", joinNames(pods, len(pods)), scheduling.FormatTopologyDomain(rejection.Key))
		return Change{Action: MovePods, Pods: pods, Text: text}, true
	case fit.Spread:
		spec.TopologySpreadConstraints[rejection.Term].WhenUnsatisfiable = corev1.ScheduleAnyway
		return Change{Action: RelaxSpread, Key: rejection.Key, Term: &rejection.Term, Text: fmt.Sprintf("Set its spread by %s to ScheduleAnyway.", rejection.Key)}, true
	}
	return c, false
}

func (t *trial) relaxSelector(rejection fit.Rejection) Change {
	value, has := t.node.Labels[rejection.Key]
	switch {
	case rejection.Term != fit.NoTerm:
		t.dropRequirement(rejection.Term, rejection.Key)
		c := Change{Action: DropNodeAffinity, Key: rejection.Key, Term: &rejection.Term, Text: fmt.Sprintf("Drop %s from its node affinity.", rejection.Rule)}
		if has {
			c.Text = fmt.Sprintf("Drop %s from its node affinity, or widen it: the node has %s=%s.", rejection.Rule, rejection.Key, value)
		}
		return c
	case has:
		t.pod.Spec.NodeSelector[rejection.Key] = value
		return Change{Action: SetSelector, Key: rejection.Key, Value: value, Text: fmt.Sprintf("Change %s in its nodeSelector to %s=%s.", rejection.Rule, rejection.Key, value)}
	default:
		delete(t.pod.Spec.NodeSelector, rejection.Key)
		return Change{Action: DropSelector, Key: rejection.Key, Text: fmt.Sprintf("Drop %s from its nodeSelector, or give the node that label.", rejection.Rule)}
	}
}

func dropHostPort(spec *corev1.PodSpec, number string) {
	for _, c := range slices.Concat(spec.InitContainers, spec.Containers) {
		for i := range c.Ports {
			if fmt.Sprint(c.Ports[i].HostPort) == number {
				c.Ports[i].HostPort = 0
			}
		}
	}
}
