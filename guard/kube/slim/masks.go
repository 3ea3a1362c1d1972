package slim

import (
	"reflect"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/rollout-guard/rollout-guard/analysis/model"
)

// The paths to drop, by Go field name. Property tests compare the result with the full
// decoder's, so they fail if compaction or scrubbing reads one of these.
const (
	managedFields = "ObjectMeta.ManagedFields"
	// managedFieldSets keeps only the manager and the time.
	managedFieldSets = managedFields + ".FieldsV1"

	containerFields       = "{Command Args WorkingDir EnvFrom VolumeMounts VolumeDevices LivenessProbe SecurityContext TerminationMessagePath TerminationMessagePolicy ImagePullPolicy}"
	containerStatusFields = "{ImageID ContainerID VolumeMounts User Resources AllocatedResources}"

	podSpecPaths   = "Spec.{EphemeralContainers SecurityContext ImagePullSecrets ServiceAccountName DeprecatedServiceAccount DNSPolicy DNSConfig PreemptionPolicy}"
	podVolumePaths = "Spec.Volumes.VolumeSource.{Projected ConfigMap Secret EmptyDir DownwardAPI HostPath CSI}"
	podStatusPaths = "Status.{HostIP HostIPs PodIP PodIPs QOSClass StartTime EphemeralContainerStatuses}"
)

var (
	masks = map[Projection]map[reflect.Type]mask{
		ForCompaction: {},
		ForRecording: {
			reflect.TypeFor[corev1.Pod]():        newMask[corev1.Pod](recordedPodPaths...),
			reflect.TypeFor[appsv1.ReplicaSet](): newMask[appsv1.ReplicaSet](managedFieldSets, "Spec.Selector"),
		},
		ForPlacement: {reflect.TypeFor[corev1.Pod](): placedPodMask},
	}
	// settledPodMask also drops the fields that matter only if isSettled is false.
	settledPodMask mask
)

var recordedPodPaths = []string{
	managedFields, "ObjectMeta.GenerateName",
	"Spec.{Containers InitContainers}." + containerFields, "Status.{ContainerStatuses InitContainerStatuses}." + containerStatusFields,
	podSpecPaths, podVolumePaths, podStatusPaths,
}

var compactPodPaths = slices.Concat(recordedPodPaths, []string{
	"Spec.{Containers InitContainers}.{Ports Env}", "Spec.TopologySpreadConstraints", "Spec.Affinity.{PodAffinity PodAntiAffinity}", "Status.Conditions.LastProbeTime",
})

// placedPodMask keeps the fields that affect the scheduling of other pods.
var placedPodMask = newMask[corev1.Pod](
	managedFields, "ObjectMeta.{GenerateName Annotations}",
	"Spec.{Containers InitContainers}.{Image Command Args WorkingDir Env EnvFrom VolumeMounts VolumeDevices LivenessProbe ReadinessProbe StartupProbe Lifecycle SecurityContext}",
	"Spec.{Containers InitContainers}.{TerminationMessagePath TerminationMessagePolicy ImagePullPolicy}",
	"Status.{ContainerStatuses InitContainerStatuses}.{LastTerminationState Image ImageID ContainerID VolumeMounts User}",
	// A running container counts even after its removal from the spec.
	"Status.{ContainerStatuses InitContainerStatuses}.State.{Waiting Terminated}",
	podSpecPaths, podVolumePaths, podStatusPaths, "Spec.{Tolerations NodeSelector SchedulerName TopologySpreadConstraints}", "Spec.Affinity.{NodeAffinity PodAffinity}",
)

// isSettled reports whether p is ready and has no waiting or restarted container, as nearly all pods.
func isSettled(p *corev1.Pod) bool {
	isReady := false
	for _, c := range p.Status.Conditions {
		if c.Type == corev1.PodReady {
			isReady = c.Status == corev1.ConditionTrue
		}
	}
	return isReady && p.Spec.NodeName != "" &&
		!slices.ContainsFunc(p.Status.InitContainerStatuses, func(s corev1.ContainerStatus) bool { return s.State.Waiting != nil }) &&
		!slices.ContainsFunc(p.Status.ContainerStatuses, func(s corev1.ContainerStatus) bool {
			return s.State.Waiting != nil || s.State.Terminated != nil || s.LastTerminationState.Terminated != nil
		})
}

func init() {
	registerCompactMask[corev1.Pod](compactPodPaths...)
	settledPodMask = newMask[corev1.Pod](append(compactPodPaths,
		"Spec.{Containers Volumes Tolerations NodeSelector Affinity SchedulerName Overhead Resources}", "Status.ContainerStatuses.{Name Image}",
		"ObjectMeta.Labels!"+appsv1.ControllerRevisionHashLabelKey, "ObjectMeta.Annotations!"+model.SettingPrefix)...)
	registerCompactMask[corev1.Node](managedFields,
		"Status.{Capacity Addresses NodeInfo Images VolumesInUse VolumesAttached RuntimeHandlers}", "Status.Conditions.{Reason Message LastHeartbeatTime}")
	registerCompactMask[corev1.Service]("ObjectMeta.{ManagedFields Labels Annotations}", "Spec.Ports", "Status")
	registerCompactMask[corev1.Event](managedFields)
	registerCompactMask[corev1.Namespace](managedFields)
	registerCompactMask[corev1.PersistentVolumeClaim](managedFields, "Spec")
	registerCompactMask[appsv1.ControllerRevision](managedFields, "Data")
	registerCompactMask[appsv1.StatefulSet](managedFields, "Spec.{Template VolumeClaimTemplates}")
	registerCompactMask[appsv1.DaemonSet](managedFields, "Spec.Template")
	registerCompactMask[batchv1.Job](managedFields)
	// These templates are only compared with each other.
	registerCompactMask[appsv1.ReplicaSet](managedFieldSets, "Spec.Selector", "Spec.Template.Spec"+digestSuffix)
	registerCompactMask[appsv1.Deployment]("Spec.Selector", "Spec.Template.Spec"+digestSuffix)
}

func registerCompactMask[Object any](paths ...string) {
	masks[ForCompaction][reflect.TypeFor[Object]()] = newMask[Object](paths...)
}

func newMask[Object any](paths ...string) (m mask) {
	for _, path := range paths {
		m = m.addPath(reflect.TypeFor[Object](), path)
	}
	return m
}
