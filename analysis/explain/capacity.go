package explain

import (
	"cmp"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/rollout-guard/rollout-guard/analysis/diagnose/scheduling"
	"github.com/rollout-guard/rollout-guard/analysis/fit"
)

// Balance is the allocation of one resource on one node. The scheduler counts requests, not usage.
type Balance struct {
	Resource    corev1.ResourceName `json:"resource"`
	Desired     string              `json:"wanted"`
	Requested   string              `json:"requested"`
	Allocatable string              `json:"allocatable"`
	// Used is empty, here and in Largest, if there is no metrics API.
	Used    string       `json:"used,omitempty"`
	Largest []PodRequest `json:"largest,omitempty"`
}

// PodRequest is one pod's request for the resource.
type PodRequest struct {
	Namespace string `json:"namespace"`
	Name      string `json:"name"`
	Requested string `json:"requested"`
	Used      string `json:"used,omitempty"`
}

const maxLargestPods = 3

func buildBalances(rejections []fit.Rejection, requested fit.Resources, node fit.Node, state *fit.ClusterState) (all []Balance) {
	if !state.IsListed(fit.Query{Node: node.Name}) {
		return nil
	}
	pods := state.PodsOn(node.Name)
	for _, rejection := range rejections {
		if !rejection.Filter.Has(fit.Size | fit.InsufficientCapacity) {
			continue
		}
		name := corev1.ResourceName(rejection.Key)
		b := Balance{
			Resource: name, Desired: requested.Get(name).FormatValue(),
			Requested: fit.SumRequests(pods, name).FormatValue(), Allocatable: node.Allocatable.Get(name).FormatValue(),
		}
		largest := sortByRequest(pods, name)
		for _, pod := range largest[:min(len(largest), maxLargestPods)] {
			b.Largest = append(b.Largest, PodRequest{Namespace: pod.Namespace, Name: pod.Name, Requested: pod.Requests.Get(name).FormatValue()})
		}
		all = append(all, b)
	}
	return all
}

// sortByRequest returns the pods that request the resource name, in descending order of request.
func sortByRequest(pods []*fit.PlacedPod, name corev1.ResourceName) []*fit.PlacedPod {
	requestOf := func(pod *fit.PlacedPod) int64 { return fit.SumRequests([]*fit.PlacedPod{pod}, name).Value }
	pods = slices.DeleteFunc(slices.Clone(pods), func(pod *fit.PlacedPod) bool { return requestOf(pod) == 0 })
	slices.SortFunc(pods, func(a, b *fit.PlacedPod) int {
		return cmp.Or(cmp.Compare(requestOf(b), requestOf(a)), cmp.Compare(a.Namespace, b.Namespace), cmp.Compare(a.Name, b.Name))
	})
	return pods
}

// freeCapacity removes other pods if that frees enough, and otherwise lowers the request, but never to zero.
func (t *trial) freeCapacity(rejection fit.Rejection) (Change, bool) {
	name, pods := corev1.ResourceName(rejection.Key), t.state.PodsOn(t.node.Name)
	requested := t.requests.Get(name)
	if rejection.Filter == fit.PodCount {
		requested.Value = 1
	}
	movable := slices.DeleteFunc(sortByRequest(pods, name), func(pod *fit.PlacedPod) bool { return pod.NodeBound })
	free := fit.Amount{Name: name, Value: t.node.Allocatable.Get(name).Value - fit.SumRequests(pods, name).Value}
	limit := fit.Amount{Name: name, Value: free.Value + fit.SumRequests(movable, name).Value}
	switch {
	case limit.Value <= 0:
		return Change{}, false
	case limit.Value < requested.Value && free.Value >= limit.Value/2 && free.Value > 0:
		return t.lowerRequest(requested, free), true
	case limit.Value < requested.Value:
		return t.lowerRequest(requested, limit), true
	}

	deficit := fit.Amount{Name: name, Value: requested.Value - free.Value}
	podCount := 1
	for fit.SumRequests(movable[:podCount], name).Value < deficit.Value {
		podCount++
	}
	c := Change{Action: MovePods, Key: rejection.Key, Pods: t.removePods(movable[:podCount])}
	c.Text = fmt.Sprintf("Free %s, for example by moving %s", deficit, joinNames(c.Pods, len(c.Pods)))
	if rejection.Filter == fit.PodCount {
		c.Text = fmt.Sprintf("Make room for one more pod, for example by moving %s", joinNames(c.Pods, len(c.Pods)))
	} else if free.Value > 0 && free.Value >= requested.Value/2 {
		c.Text += fmt.Sprintf(", or lower the request to %s", free.FormatValue())
	}
	c.Text += "."
	return c, true
}

func (t *trial) lowerRequest(requested, to fit.Amount) Change {
	t.requests = slices.Clone(t.requests)
	t.requests[slices.Index(t.requests, requested)] = to
	return Change{
		Action: LowerRequest, Key: string(to.Name), Value: to.FormatValue(),
		Text: fmt.Sprintf("%s from %s to %s.", scheduling.FormatLowerRequestRemedy(to.Name), requested.FormatValue(), to.FormatValue()),
	}
}
