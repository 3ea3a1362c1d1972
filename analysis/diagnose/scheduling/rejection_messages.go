package scheduling

import (
	"fmt"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/rollout-guard/rollout-guard/analysis/fit"
	"github.com/rollout-guard/rollout-guard/analysis/model"
)

var filterCauses = map[fit.Filters]model.Cause{
	fit.Selector:             NodeAffinity,
	fit.Taint:                UntoleratedTaint,
	fit.Unavailable:          NodeUnavailable,
	fit.Size:                 InsufficientResources,
	fit.InsufficientCapacity: InsufficientResources,
	fit.PodCount:             TooManyPods,
	fit.HostPort:             HostPort,
	fit.PodAffinity:          PodAffinity,
	fit.PodAntiAffinity:      PodAntiAffinity,
	fit.ExistingAntiAffinity: PodAntiAffinity,
	fit.Spread:               TopologySpread,
	fit.VolumeZone:           VolumeZoneConflict,
}

// CauseForFilter returns the cause that corresponds to filter.
func CauseForFilter(filter fit.Filters) model.Cause { return filterCauses[filter] }

// FormatRejection formats the rejection o so that it applies to every node of a group.
func FormatRejection(o fit.Rejection, requirements *fit.Requirements) string {
	request := requirements.Requests.Get(corev1.ResourceName(o.Key))
	switch o.Filter {
	case fit.Selector:
		if o.Term == fit.NoTerm {
			return "no label " + o.Rule
		}
		return "outside its node affinity " + o.Rule
	case fit.Taint:
		return "taint " + o.Rule
	case fit.Unavailable:
		return FormatUnavailability(o)
	case fit.Size:
		if o.Available.Value == 0 {
			return "no " + o.Key + " at all"
		}
		return fmt.Sprintf("too small for %s (at most %s)", request, o.Available.FormatValue())
	case fit.InsufficientCapacity:
		return fmt.Sprintf("too full for %s (at most %s free)", request, o.Available.FormatValue())
	case fit.PodCount:
		return "no room for another pod"
	case fit.HostPort:
		return fmt.Sprintf("host port %s is taken", o.Rule)
	case fit.PodAffinity:
		return fmt.Sprintf("no pod with %s %s", o.Rule, FormatTopologyDomain(o.Key))
	case fit.PodAntiAffinity:
		return fmt.Sprintf("a pod with %s is %s", o.Rule, FormatTopologyDomain(o.Key))
	case fit.ExistingAntiAffinity:
		return fmt.Sprintf("a pod %s has anti-affinity to it", FormatTopologyDomain(o.Key))
	case fit.Spread:
		if o.Rule == "" {
			return fmt.Sprintf("no label %s to spread by", o.Key)
		}
		return fmt.Sprintf("would exceed %s by %s", o.Rule, o.Key)
	default:
		return fmt.Sprintf("out of reach of the volume of claim %q", o.Rule)
	}
}

// FormatUnavailability formats a rejection by the filter fit.Unavailable.
func FormatUnavailability(o fit.Rejection) string {
	if o.Key == corev1.TaintNodeUnschedulable {
		return "cordoned"
	}
	return "unavailable (" + o.Rule + ")"
}

// FormatTopologyDomain formats the domain of topologyKey.
func FormatTopologyDomain(topologyKey string) string {
	if topologyKey == corev1.LabelHostname {
		return "on the node"
	}
	return "in the same " + topologyKey
}

// FormatLowerRequestRemedy returns the start of a remedy. It has no amount, which depends on the node's other pods.
func FormatLowerRequestRemedy(name corev1.ResourceName) string {
	return "Lower the " + strings.Replace(string(name), "cpu", "CPU", 1) + " request"
}

// FormatTolerationRemedy returns the remedy for taints.
func FormatTolerationRemedy(taints string) string {
	return "Tolerate " + taints + ", if the pod belongs there"
}
