package compact

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/rollout-guard/rollout-guard/analysis/model"
)

// EventScheduled is the reason of the Event that a scheduler records when it binds a pod.
const EventScheduled = "Scheduled"

// The API server truncates generateName to maxNamePrefixLength, and appends nameSuffixLength random characters.
const maxNamePrefixLength, nameSuffixLength = 58, 5

// maxScheduledPods bounds the ScheduledPods of one workload.
const maxScheduledPods = 1000

var bindingMessage = regexp.MustCompile(`^Successfully assigned \S+ to ([a-z0-9.-]{1,253})$`)

// binding is a parsed Scheduled Event.
type binding struct {
	model.ScheduledPod
	podUID types.UID
}

// parseBinding reports false unless e is a pod's Scheduled Event. Node is empty if the message has an unknown format.
func parseBinding(e *corev1.Event) (binding, bool) {
	if e.Reason != EventScheduled || e.InvolvedObject.Kind != "Pod" {
		return binding{}, false
	}
	b := binding{model.ScheduledPod{Name: e.InvolvedObject.Name, At: event(e).Last.UTC()}, e.InvolvedObject.UID}
	if match := bindingMessage.FindStringSubmatch(e.Message); match != nil {
		b.Node = match[1]
	}
	return b, true
}

// ScheduledPods returns the pods of the new revision of s that have a Scheduled Event, newest first. It
// includes those in s.WorkloadDetails, since Events expire. Existing pods match by UID, and deleted ones by name.
func (c *Collector) ScheduledPods(s *model.Snapshot) (pods []model.ScheduledPod) {
	g := s.Groups.WithRole(model.New)
	if g == nil {
		return nil
	}
	if s.WorkloadDetails != nil {
		pods = slices.Clone(s.WorkloadDetails.ScheduledPods)
	}
	existing := map[types.UID]bool{}
	for _, pod := range g.Pods {
		existing[pod.UID] = true
	}
	for _, b := range c.bindings[s.Workload.Namespace] {
		// An Event that is older than g belongs to a deleted ReplicaSet of the same name.
		if existing[b.podUID] || isPodNameOf(g, b.Name) && !b.At.Before(g.Created) {
			pods = append(pods, b.ScheduledPod)
		}
	}
	slices.SortFunc(pods, func(a, b model.ScheduledPod) int { return cmp.Or(b.At.Compare(a.At), cmp.Compare(a.Name, b.Name)) })
	pods = slices.Compact(pods)
	return pods[:min(len(pods), maxScheduledPods)]
}

// isPodNameOf reports whether g is a ReplicaSet that generates podName, and the name identifies the revision.
func isPodNameOf(g *model.PodGroup, podName string) bool {
	const minHashLength = 4
	prefix := g.Name[:min(len(g.Name), maxNamePrefixLength)]
	if len(prefix) < maxNamePrefixLength {
		prefix += "-"
	} else if len(prefix) < strings.LastIndex(g.Name, "-")+1+minHashLength {
		return false // truncation has removed too much of the template hash
	}
	suffix, found := strings.CutPrefix(podName, prefix)
	return g.Origin == nil && found && len(suffix) == nameSuffixLength && !strings.Contains(suffix, "-")
}
