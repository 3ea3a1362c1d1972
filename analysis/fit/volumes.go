package fit

import (
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	"k8s.io/utils/ptr"
)

// VolumeBlocker is a state of a PersistentVolumeClaim that prevents scheduling on every node.
type VolumeBlocker struct {
	Claim string
	// Missing is the object that does not exist, if that is the reason.
	Missing Ref
	// Unbound is set if the claim is only waiting to be bound.
	Unbound bool
	Message string
}

// volumeConstraint restricts a pod to the nodes that can access one claim's volume.
type volumeConstraint struct {
	claim       string
	isReachable func(Node) bool
}

// ListClaimNames lists the claims of p, including those of its generic ephemeral volumes.
func ListClaimNames(p *corev1.Pod) (names []string) {
	for _, volume := range p.Spec.Volumes {
		if claim := volume.PersistentVolumeClaim; claim != nil {
			names = append(names, claim.ClaimName)
		} else if volume.Ephemeral != nil {
			names = append(names, p.Name+"-"+volume.Name)
		}
	}
	return names
}

func (sim *Simulation) prepareVolumes(pod *corev1.Pod) {
	for _, name := range sim.self.claims {
		ref := Ref{KindClaim, pod.Namespace, name}
		claim := sim.state.Claims[ref]
		switch {
		case claim == nil && pod.UID == "" && isEphemeral(pod, name):
			sim.addUncheckedClaim(name, "it is made together with the pod")
		case claim == nil:
			sim.recordMissingObject(name, ref)
		case claim.DeletionTimestamp != nil:
			sim.VolumeBlockers = append(sim.VolumeBlockers, VolumeBlocker{Claim: name, Message: fmt.Sprintf("claim %q is being deleted", name)})
		case claim.Spec.VolumeName != "":
			sim.prepareBound(claim)
		default:
			sim.prepareUnbound(claim)
		}
	}
}

func isEphemeral(pod *corev1.Pod, claim string) bool {
	return slices.ContainsFunc(pod.Spec.Volumes, func(v corev1.Volume) bool { return v.Ephemeral != nil && pod.Name+"-"+v.Name == claim })
}

func (sim *Simulation) addUncheckedClaim(claim, message string) {
	sim.Unchecked = append(sim.Unchecked, fmt.Sprintf("claim %q: %s", claim, message))
}

// recordMissingObject records a blocker if ref, which claim needs, does not exist, and an unchecked claim if ref was not read.
func (sim *Simulation) recordMissingObject(claim string, ref Ref) {
	if !sim.state.Absent.Has(ref) {
		sim.addUncheckedClaim(claim, fmt.Sprintf("%s %q was not read", ref.Kind, ref.Name))
		return
	}
	message := fmt.Sprintf("%s %q does not exist", ref.Kind, ref.Name)
	if ref.Kind != KindClaim {
		message = fmt.Sprintf("claim %q needs %s %q, which does not exist", claim, ref.Kind, ref.Name)
	}
	sim.VolumeBlockers = append(sim.VolumeBlockers, VolumeBlocker{Claim: claim, Missing: ref, Message: message})
}

func (sim *Simulation) prepareBound(claim *corev1.PersistentVolumeClaim) {
	if user := sim.state.findPodUsingClaim(claim); user != nil && slices.Contains(claim.Spec.AccessModes, corev1.ReadWriteOncePod) {
		sim.VolumeBlockers = append(sim.VolumeBlockers, VolumeBlocker{Claim: claim.Name, Message: fmt.Sprintf("claim %q is ReadWriteOncePod, and pod %s uses it", claim.Name, user.Name)})
	}
	volume := sim.state.Volumes[claim.Spec.VolumeName]
	if volume == nil {
		sim.recordMissingObject(claim.Name, Ref{Kind: KindVolume, Name: claim.Spec.VolumeName})
		return
	}
	matchesAffinity := func(Node) bool { return true }
	if affinity := volume.Spec.NodeAffinity; affinity != nil && affinity.Required != nil {
		matchesAffinity = newNodeMatcher(affinity.Required.NodeSelectorTerms...)
	}
	sim.volumeConstraints = append(sim.volumeConstraints, volumeConstraint{claim.Name, func(node Node) bool { return matchesAffinity(node) && isInVolumeZone(node, volume) }})
	if volume.Spec.CSI != nil {
		sim.addUncheckedClaim(claim.Name, "a node's limit on attached volumes is not evaluated")
	}
}

func (sim *Simulation) prepareUnbound(claim *corev1.PersistentVolumeClaim) {
	name := ptr.Deref(claim.Spec.StorageClassName, "")
	class := sim.state.Classes[name]
	switch {
	case name != "" && class == nil:
		sim.recordMissingObject(claim.Name, Ref{Kind: KindClass, Name: name})
	case class == nil || ptr.Deref(class.VolumeBindingMode, "") != storagev1.VolumeBindingWaitForFirstConsumer:
		sim.VolumeBlockers = append(sim.VolumeBlockers, VolumeBlocker{Claim: claim.Name, Unbound: true, Message: fmt.Sprintf("claim %q is not bound yet", claim.Name)})
	default:
		sim.addUncheckedClaim(claim.Name, "where its volume can be found or made is not evaluated")
	}
}

func (s *ClusterState) findPodUsingClaim(claim *corev1.PersistentVolumeClaim) *PlacedPod {
	for _, node := range s.Nodes {
		for _, pod := range s.PodsOn(node.Name) {
			if pod.Namespace == claim.Namespace && slices.Contains(pod.claims, claim.Name) {
				return pod
			}
		}
	}
	return nil
}

// zoneLabels maps each zone or region label of a volume to its non-deprecated equivalent.
var zoneLabels = map[string]string{
	corev1.LabelTopologyZone: corev1.LabelTopologyZone, corev1.LabelFailureDomainBetaZone: corev1.LabelTopologyZone,
	corev1.LabelTopologyRegion: corev1.LabelTopologyRegion, corev1.LabelFailureDomainBetaRegion: corev1.LabelTopologyRegion,
}

func isInVolumeZone(node Node, volume *corev1.PersistentVolume) bool {
	hasZone, isOutside := false, false
	for key, current := range zoneLabels {
		value, has := node.Labels[key]
		if hasZone = hasZone || has; !has {
			value = node.Labels[current]
		}
		zones, isRestricted := volume.Labels[key]
		isOutside = isOutside || isRestricted && !slices.Contains(strings.Split(zones, "__"), value)
	}
	// As in the scheduler, a node with no zone label is assumed to be in a single-zone cluster.
	return !hasZone || !isOutside
}
