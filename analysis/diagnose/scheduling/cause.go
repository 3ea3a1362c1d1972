package scheduling

import (
	"regexp"
	"slices"

	"github.com/rollout-guard/rollout-guard/analysis/model"
)

// The causes of a pod that cannot be scheduled.
const (
	InsufficientResources model.Cause = "InsufficientResources"
	TooManyPods           model.Cause = "TooManyPods"
	HostPort              model.Cause = "HostPort"
	VolumeUnbound         model.Cause = "VolumeUnbound"
	VolumeZoneConflict    model.Cause = "VolumeZoneConflict"
	VolumeLimit           model.Cause = "VolumeLimit"
	PodAntiAffinity       model.Cause = "PodAntiAffinity"
	PodAffinity           model.Cause = "PodAffinity"
	TopologySpread        model.Cause = "TopologySpread"
	DeviceClaim           model.Cause = "DeviceClaim"
	NodeUnavailable       model.Cause = "NodeUnavailable"
	NodeAffinity          model.Cause = "NodeAffinity"
	UntoleratedTaint      model.Cause = "UntoleratedTaint"
	NoNodes               model.Cause = "NoNodes"
	SchedulingGated       model.Cause = "SchedulingGated"
	NoScheduler           model.Cause = "NoScheduler"
	Unschedulable         model.Cause = "Unschedulable"
)

// Causes lists the scheduling causes.
var Causes = []model.Cause{
	InsufficientResources, TooManyPods, HostPort, VolumeUnbound, VolumeZoneConflict, VolumeLimit,
	PodAntiAffinity, PodAffinity, TopologySpread, DeviceClaim, NodeUnavailable, NodeAffinity,
	UntoleratedTaint, NoNodes, SchedulingGated, NoScheduler, Unschedulable,
}

const explainCommand = "`rollout-guard explain " + model.WorkloadPlaceholder + "`"

// remedies are the defaults, for faults without a remedy derived from the nodes.
var remedies = map[model.Cause]string{
	InsufficientResources: "Free room on those nodes or add one; " + explainCommand + " shows what reserves it.",
	TooManyPods:           "Add a node, or raise the kubelet's maxPods.",
	HostPort:              "Drop the hostPort, or set maxSurge to 0 so that an old pod frees the port first.",
	VolumeUnbound:         "Create the claim, or give it a StorageClass or volume that can serve it.",
	VolumeZoneConflict:    "Give the pod a node in its volume's zone, or move the volume.",
	VolumeLimit:           "Free the volume or an attachment slot, or give each pod a volume of its own.",
	PodAntiAffinity:       "Make the anti-affinity preferred, limit it to one revision with matchLabelKeys, or add a domain for the extra pod.",
	PodAffinity:           "Start the pods that it must run beside, or correct the affinity's selector.",
	TopologySpread:        "Make room in the emptiest domain, or set whenUnsatisfiable to ScheduleAnyway.",
	DeviceClaim:           "Free a device that matches the ResourceClaim, or correct the claim.",
	NodeUnavailable:       "Uncordon or repair those nodes, or replace them.",
	NodeAffinity:          "Correct the nodeSelector or node affinity, or add a node that matches it.",
	UntoleratedTaint:      FormatTolerationRemedy("the taint") + "; or select other nodes.",
	NoNodes:               "Add a node.",
	SchedulingGated:       "Ask the controller that set the gate why it has not let the pod through.",
	NoScheduler:           "Correct schedulerName, or start that scheduler.",
	Unschedulable:         "Read the scheduler's message; " + explainCommand + " checks each node.",
}

// reasonPatterns map the reasons of all scheduler versions to causes. The first match wins.
var reasonPatterns = []struct {
	pattern *regexp.Regexp
	cause   model.Cause
}{
	{regexp.MustCompile(`^Too many pods|pod number exceeded|^Insufficient pods$`), TooManyPods},
	{regexp.MustCompile(`^Insufficient \S+$|resource fit failed`), InsufficientResources},
	{regexp.MustCompile(`had (untolerated )?taint`), UntoleratedTaint},
	{regexp.MustCompile(`were unschedulable|had unknown conditions|were not ready`), NodeUnavailable},
	{regexp.MustCompile(`volume node affinity conflict|PersistentVolume's node affinity|no available volume zone`), VolumeZoneConflict},
	{regexp.MustCompile(`match (Pod's |scheduler-enforced )?node (affinity|selector)|requested (node name|hostname|labels)|` +
		`affinity terms conflict|match Pod's required features|satisfy plugin(\(s\))? \[?NodeAffinity|filtered out by the prefilter`), NodeAffinity},
	{regexp.MustCompile(`anti-affinity rules|match pod affinity/anti-affinity`), PodAntiAffinity},
	{regexp.MustCompile(`match pod affinity`), PodAffinity},
	{regexp.MustCompile(`topology spread`), TopologySpread},
	{regexp.MustCompile(`free ports`), HostPort},
	{regexp.MustCompile(`max volume count|no available disk|ReadWriteOncePod access`), VolumeLimit},
	{regexp.MustCompile(`(?i)persistentvolumeclaims? "|unbound (immediate )?persistentvolumeclaims|persistent volumes to bind|enough free storage|to non-existent pv|plugin "VolumeBinding"`), VolumeUnbound},
	{regexp.MustCompile(`(?i)allocate (all claims|devices)|(^| )resource ?claims?( |$)|(resource|device) class`), DeviceClaim},
	{regexp.MustCompile(`^no nodes available to schedule pods`), NoNodes},
}

// subjects maps each cause to the template fields that affect it.
var subjects = func() map[model.Cause]model.Subject {
	all := map[model.Cause]model.Subject{}
	register := func(fields, sameClause string, causes ...model.Cause) {
		for _, cause := range causes {
			all[cause] = model.Subject{Fields: model.CompileFields(fields), UnchangedText: sameClause}
		}
	}
	const sameNodes, volumes = "asks for the same nodes", `persistentVolumeClaim|ephemeral`
	register(model.PlacementFields+`|requests|overhead|priorityClassName|`+model.ContainerNameField, "asks as much of the same nodes", InsufficientResources, NodeUnavailable)
	register(model.PlacementFields, sameNodes, TooManyPods, NodeAffinity, UntoleratedTaint, NoNodes)
	register(model.PlacementFields+`|labels|topologySpreadConstraints`, sameNodes, PodAffinity, PodAntiAffinity, TopologySpread)
	register(model.PlacementFields+`|hostPort|hostNetwork`, sameNodes, HostPort)
	register(model.PlacementFields+`|`+volumes, "uses the same claims on the same nodes", VolumeUnbound, VolumeZoneConflict, VolumeLimit)
	register(model.PlacementFields+`|resourceClaims`, "uses the same claims on the same nodes", DeviceClaim)
	register(`schedulerName`, "uses the same scheduler", NoScheduler)
	return all
}()

// capacityCauses can end when other pods terminate.
var capacityCauses = []model.Cause{InsufficientResources, TooManyPods, HostPort, VolumeLimit, PodAntiAffinity, TopologySpread, DeviceClaim}

func newFault(cause model.Cause, outlook model.Outlook, description string) model.Fault {
	return model.Fault{
		Cause: cause, Outlook: outlook, Phase: model.Scheduling, Pods: 1, Description: description, Remedy: remedies[cause],
		InsufficientCapacity: slices.Contains(capacityCauses, cause), Subject: subjects[cause],
	}
}
