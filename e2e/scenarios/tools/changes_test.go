package tools

import (
	"slices"
	"strings"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/rollout-guard/rollout-guard/e2e/harness/guard"
)

// explanation is the documented JSON output of explain.
type explanation struct {
	Verdict   guard.Verdict
	Placement placement
	Unread    []string
}

type placement struct {
	Fits      string
	Groups    []struct{ Reasons []struct{ Cause string } }
	Nearest   []candidate
	Unchecked []string
}

type candidate struct {
	Node    string
	Changes []change
}

type change struct {
	Action, Key, Value string
	Term               int
	Pods               []string
}

// applyChanges applies the changes of target to a copy of pod and to the cluster, and adds their actions to appliedActions.
func (f *clusterFixture) applyChanges(target candidate, pod *corev1.Pod, appliedActions sets.Set[string]) (changed *corev1.Pod, undo func()) {
	changed = pod.DeepCopy()
	var moved []*corev1.Pod
	uncordoned := false
	for _, c := range target.Changes {
		switch appliedActions.Insert(c.Action); c.Action {
		case "RestoreNode":
			f.setUnschedulable(target.Node, false)
			uncordoned = true
		case "MovePods":
			for _, name := range c.Pods {
				moved = append(moved, f.boundPods[name])
				require.NoError(f, f.core.Pods(f.boundPods[name].Namespace).Delete(f.Context(), f.boundPods[name].Name, deleteImmediately))
			}
		default:
			require.True(f, applyPodChange(&changed.Spec, c), "no such action: %s", c.Action)
		}
	}
	return changed, func() {
		for _, boundPod := range moved {
			f.createPod(boundPod)
		}
		if uncordoned {
			f.setUnschedulable(target.Node, true)
		}
	}
}

func applyPodChange(spec *corev1.PodSpec, c change) (known bool) {
	switch c.Action {
	case "SetSelector":
		spec.NodeSelector[c.Key] = c.Value
	case "DropSelector":
		delete(spec.NodeSelector, c.Key)
	case "DropNodeAffinity":
		term := &spec.Affinity.NodeAffinity.RequiredDuringSchedulingIgnoredDuringExecution.NodeSelectorTerms[c.Term]
		term.MatchExpressions = slices.DeleteFunc(term.MatchExpressions, func(r corev1.NodeSelectorRequirement) bool { return r.Key == c.Key })
		if len(term.MatchExpressions) == 0 {
			spec.Affinity.NodeAffinity = nil
		}
	case "Tolerate":
		value, effect, _ := strings.Cut(strings.TrimPrefix(c.Value, c.Key+"="), ":")
		spec.Tolerations = append(spec.Tolerations, corev1.Toleration{Key: c.Key, Value: value, Effect: corev1.TaintEffect(effect)})
	case "LowerRequest":
		setTotalRequest(spec, corev1.ResourceName(c.Key), resource.MustParse(c.Value))
	case "DropHostPort":
		spec.Containers[0].Ports = nil
	case "RelaxPodAffinity":
		terms := &spec.Affinity.PodAffinity.RequiredDuringSchedulingIgnoredDuringExecution
		*terms = slices.Delete(*terms, c.Term, c.Term+1)
	case "RelaxPodAntiAffinity":
		terms := &spec.Affinity.PodAntiAffinity.RequiredDuringSchedulingIgnoredDuringExecution
		*terms = slices.Delete(*terms, c.Term, c.Term+1)
	case "RelaxSpread":
		constraint := &spec.TopologySpreadConstraints[c.Term]
		constraint.WhenUnsatisfiable, constraint.MinDomains = corev1.ScheduleAnyway, nil
	default:
		return false
	}
	return true
}

// setTotalRequest makes quantity the pod's effective request for the resource name.
func setTotalRequest(spec *corev1.PodSpec, name corev1.ResourceName, quantity resource.Quantity) {
	for _, initContainer := range spec.InitContainers {
		delete(initContainer.Resources.Requests, name)
	}
	if resources := spec.Containers[0].Resources; name == gpu {
		resources.Limits[name] = quantity
	} else {
		resources.Requests[name] = quantity
	}
}
