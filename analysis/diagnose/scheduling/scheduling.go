// Package scheduling diagnoses unscheduled pods, and whether a node is expected for them.
package scheduling

import (
	"cmp"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/rollout-guard/rollout-guard/analysis/model"
	"github.com/rollout-guard/rollout-guard/analysis/safetext"
)

// Options are the inputs of a scheduling diagnosis other than the evidence.
type Options struct {
	// ScheduledPods are the pods of the group that have a Scheduled Event, deleted ones included.
	ScheduledPods []model.ScheduledPod
	Autoscaler    AutoscalerHint
	// GracePeriod caps the time that a new node gets to register all its resources.
	GracePeriod time.Duration
}

// MaxBackOff is the scheduler's maximum delay before it retries a pod that has become schedulable.
const MaxBackOff = 10 * time.Second

const (
	// schedulerGracePeriod is the time that a scheduler gets to process a new pod.
	schedulerGracePeriod = 10 * time.Second
	// newCapacityGracePeriod is the time for a NodePool to take effect, or for a node to register all its resources.
	newCapacityGracePeriod = time.Minute
)

// DiagnosePods diagnoses those of pods that have no node. It compares each distinct refusal with the nodes only once.
func DiagnosePods(pods []*model.Pod, peers model.PodGroups, evidence *model.Evidence, options Options, clock *model.Clock) (faults []model.Fault) {
	groups := groupPendingPods(pods)
	if len(groups) == 0 {
		return nil
	}
	scaleUps, freed := collectScaleUps(pods, evidence, options.Autoscaler), peers.FreedNodes()
	schedulerIsUp := slices.ContainsFunc(pods, func(pod *model.Pod) bool {
		return pod.Pending == nil || pod.Pending.Nominated || isRefused(pod.Pending)
	})
	for _, group := range groups {
		pending := group[0].Pending
		if !isRefused(pending) {
			faults = append(faults, diagnoseUnprocessedPods(group, schedulerIsUp, evidence, clock)...)
			continue
		}
		r := parseRefusal(pending.Refusal.Message)
		nodes := computePodNodeFit(pending, evidence.Cluster)
		nodeFaults, claimFaults := diagnoseRefusal(r, nodes, !evidence.Unread.Has(model.Nodes))
		since := findFirstRefusalTime(group, evidence)
		initialize := func(f *model.Fault) {
			f.Pods, f.Since, f.Evidence, f.Description = len(group), since, r.text, "cannot be scheduled: "+f.Description
		}
		for i := range claimFaults {
			initialize(&claimFaults[i])
			applyClaims(&claimFaults[i], pending, evidence)
		}
		for i := range nodeFaults {
			f := &nodeFaults[i]
			initialize(f)
			applyFreedCapacity(f, pending, r, nodes, freed, evidence)
			applyNodeRecovery(f, r, nodes, evidence, options.GracePeriod, clock)
			if pending.PinnedNode == "" {
				applyDeletedNodes(f, group, dropEarlierAttempts(options.ScheduledPods, peers), evidence, clock)
				applyAutoscalers(f, scaleUps, evidence, options.Autoscaler, clock)
			} else {
				applyPinnedNode(f, group[0])
			}
		}
		faults = append(append(faults, claimFaults...), shareBestOutlook(nodeFaults)...)
	}
	return faults
}

// groupPendingPods groups the unscheduled pods by every field that determines their fault.
func groupPendingPods(pods []*model.Pod) (groups [][]*model.Pod) {
	type key struct {
		reason, message, claims, node string
		nominated                     bool
	}
	group := map[key][]int{}
	for _, pod := range pods {
		p := pod.Pending
		if p == nil {
			continue
		}
		k := key{p.Refusal.Reason, p.Refusal.Message, strings.Join(p.Claims, " "), p.PinnedNode, p.Nominated}
		i := slices.IndexFunc(group[k], func(g int) bool { return reflect.DeepEqual(groups[g][0].Pending.Requirements, p.Requirements) })
		if i < 0 {
			i, group[k], groups = len(group[k]), append(group[k], len(groups)), append(groups, nil)
		}
		groups[group[k][i]] = append(groups[group[k][i]], pod)
	}
	return groups
}

func isGated(p *model.Pending) bool {
	return len(p.Gates) > 0 || p.Refusal.Reason == string(SchedulingGated)
}

func isRefused(p *model.Pending) bool { return p.Refusal.Present && !isGated(p) }

// diagnoseUnprocessedPods diagnoses pods that no scheduler has refused.
func diagnoseUnprocessedPods(pods []*model.Pod, schedulerIsUp bool, evidence *model.Evidence, clock *model.Clock) (faults []model.Fault) {
	for _, pod := range pods {
		if p := pod.Pending; isGated(p) {
			f := newFault(SchedulingGated, model.Hopeful, strings.TrimSpace("are held by a scheduling gate "+safetext.JoinList(p.Gates, "and")))
			f.Since, f.NeverStalls, f.Evidence = pod.Created, true, p.Refusal.Message
			faults = append(faults, f)
		} else if since := pod.Created.Add(schedulerGracePeriod); clock.Reached(since) {
			f := diagnoseMissingCondition(pod, schedulerIsUp, evidence)
			f.Since, f.Evidence = model.Latest(f.Since, since), cmp.Or(f.Evidence, fmt.Sprintf("pod %s has no PodScheduled condition", pod.Name))
			faults = append(faults, f)
		}
	}
	return faults
}

// diagnoseMissingCondition describes an ungated pod without a PodScheduled condition. The scheduler sets none
// for up to 600 s while it binds devices or volumes, nor until the pod's scheduling group and ResourceClaims exist.
func diagnoseMissingCondition(pod *model.Pod, schedulerIsUp bool, evidence *model.Evidence) (f model.Fault) {
	p := pod.Pending
	switch claim := findProvisioningClaim(p, evidence); {
	case claim != nil:
		f = newFault(VolumeUnbound, model.Hopeful, "are waiting for a volume")
		applyClaimEvents(&f, claim, evidence)
	case p.Nominated && needsDevices(p):
		f = newFault(DeviceClaim, model.Hopeful, "are waiting for their devices to bind on the nominated node")
		f.Remedy = "If this lasts, read the status of the ResourceClaim and the logs of its driver."
	case p.Nominated && len(p.Claims) > 0:
		f = newFault(VolumeUnbound, model.Hopeful, "are waiting for their volumes to bind on the nominated node")
		f.Remedy = remedyReadProvisionerLogs
	case p.Nominated:
		f = newFault(Unschedulable, model.Hopeful, "are waiting to be bound to the nominated node")
		f.Remedy = "If this lasts, read the scheduler's logs."
	case p.SchedulingGroup != "":
		f = newFault(Unschedulable, model.Hopeful, fmt.Sprintf("are held until their scheduling group %q can be scheduled", p.SchedulingGroup))
		f.Remedy = "If this lasts, check that this PodGroup exists and has its minimum number of pods."
	case len(p.DeviceClaims) > 0 && (p.Scheduler == corev1.DefaultSchedulerName || schedulerIsUp):
		f = newFault(DeviceClaim, model.Doubtful, "are waiting for "+safetext.JoinList(p.DeviceClaims, "and"))
		f.Remedy = "Create it in this Namespace, or correct the pod's resourceClaims."
		if e := evidence.EventsOf(pod.UID, model.EventFailedClaim, model.EventFailedScheduling).Newest(); e != nil {
			f.Description, f.Evidence = f.Description+": "+safetext.SanitizeExcerpt(e.Text()), e.Message
		}
	default:
		f = newFault(NoScheduler, model.Doubtful, fmt.Sprintf("have not been taken by the scheduler %q", p.Scheduler))
		f.Subject.Dependency = model.Dependency{Kind: model.Scheduler, Name: p.Scheduler}
		if p.Scheduler == "fargate-scheduler" {
			f.MarkHopeful("a node is being prepared")
		} else if schedulerIsUp {
			f.MarkHopeful("it has taken others of them")
		}
	}
	f.InsufficientCapacity = false
	return f
}

// findFirstRefusalTime also reads Events, because the condition's transition time includes the time behind a scheduling gate.
func findFirstRefusalTime(pods []*model.Pod, evidence *model.Evidence) (since time.Time) {
	for _, pod := range pods {
		refusals := evidence.EventsOf(pod.UID, model.EventFailedScheduling).Filter(func(e *model.Event) bool { return identifyAutoscaler(e) == "" })
		since = model.Earliest(since, model.Latest(pod.Created, pod.Pending.Refusal.TransitionTime, refusals.First()))
	}
	return since
}

// applyFreedCapacity makes f hopeful if capacity is being freed or assigned on the available nodes.
func applyFreedCapacity(f *model.Fault, p *model.Pending, r refusal, nodes *nodeFit, freed []string, evidence *model.Evidence) {
	isFreed := func(node string) bool {
		return (p.PinnedNode == "" || p.PinnedNode == node) && (evidence.Unread.Has(model.Nodes) || nodes.isFeasible(evidence.Cluster.Node(node)))
	}
	switch {
	case f.Outlook == model.Hopeful:
	case findProvisioningClaim(p, evidence) != nil:
		f.MarkHopeful("a node has since been picked, and its volume is being provisioned")
	case p.Nominated && (needsDevices(p) || len(p.Claims) > 0):
		f.MarkHopeful("a node has since been nominated, where its devices or volumes are being bound or other pods preempted")
	case p.Nominated:
		f.MarkHopeful("other pods are being preempted to make room")
	case nodes.hasNewFeasibleNode(r):
		f.MarkHopeful("a node has opened up since the scheduler last tried")
	case f.Outlook == model.Doubtful && f.Cause != PodAffinity && slices.ContainsFunc(freed, isFreed):
		f.MarkHopeful("this workload's old pods are about to free room")
	}
}

// applyNodeRecovery makes f hopeful while a node is expected to become available, or has just done so.
func applyNodeRecovery(f *model.Fault, r refusal, nodes *nodeFit, evidence *model.Evidence, gracePeriod time.Duration, clock *model.Clock) {
	switch {
	case f.Outlook == model.Hopeful:
	case evidence.Unread.Has(model.Nodes) && r.hasReason(func(r reason) bool { return r.cause == NodeUnavailable }),
		nodes.unavailableCount > 0 && nodes.unavailableSince.IsZero():
		f.MarkHopeful("an unavailable node may come back")
	case nodes.unavailableCount > 0:
		f.MarkHopefulUntil(nodes.unavailableSince.Add(model.NodeRecoveryWindow), "a node that would fit may soon be available", clock)
	}
	if !nodes.newestDeviceNodeCreated.IsZero() {
		f.MarkHopefulUntil(nodes.newestDeviceNodeCreated.Add(model.NodeRecoveryWindow), "a new node may yet register its devices", clock)
	}
	if nodes.lastNodeReady.After(f.Since) {
		f.MarkHopefulUntil(nodes.lastNodeReady.Add(max(MaxBackOff, min(newCapacityGracePeriod, gracePeriod))), "a node has just joined", clock)
	}
}

// shareBestOutlook gives all faults of one pod their best outlook: each blocks different nodes, and the pod needs only one node.
func shareBestOutlook(faults []model.Fault) []model.Fault {
	for i := range faults {
		f := &faults[i]
		for _, other := range faults {
			f.Since, f.HopefulUntil = model.Latest(f.Since, other.Since), model.Latest(f.HopefulUntil, other.HopefulUntil)
			if other.Outlook.BetterThan(f.Outlook) {
				f.Outlook = other.Outlook
			}
		}
	}
	return faults
}
