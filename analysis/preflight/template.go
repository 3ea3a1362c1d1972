package preflight

import (
	"cmp"
	jsonv1 "encoding/json"
	"encoding/json/v2"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/util/strategicpatch"
)

// HasTemplateChanged reports whether desired, as a patch, would modify the defaulted template live, or omits a non-default field of it.
func HasTemplateChanged(desired, live *corev1.PodTemplateSpec) bool {
	if !equality.Semantic.DeepEqual(stripDefaults(&desired.Spec), stripDefaults(&live.Spec)) {
		return true
	}
	options := jsonv1.DefaultOptionsV1() // the patch must omit zero values, which omitempty does only with these
	patch, err := json.Marshal(desired, options)
	if err != nil {
		return false
	}
	document, err := json.Marshal(live, options)
	if err == nil {
		document, err = strategicpatch.StrategicMergePatch(document, patch, corev1.PodTemplateSpec{})
	}
	var patched corev1.PodTemplateSpec
	return err == nil && json.Unmarshal(document, &patched, options) == nil && !equality.Semantic.DeepEqual(&patched, live)
}

// stripDefaults keeps the fields that the API server never defaults, and only the name or presence of the others.
func stripDefaults(spec *corev1.PodSpec) corev1.PodSpec {
	kept := corev1.PodSpec{
		NodeSelector: spec.NodeSelector, Tolerations: spec.Tolerations, TopologySpreadConstraints: spec.TopologySpreadConstraints,
		SchedulerName: cmp.Or(spec.SchedulerName, corev1.DefaultSchedulerName), PriorityClassName: spec.PriorityClassName, RuntimeClassName: spec.RuntimeClassName,
		ServiceAccountName: cmp.Or(spec.ServiceAccountName, spec.DeprecatedServiceAccount), ImagePullSecrets: spec.ImagePullSecrets, //nolint:staticcheck // manifests can still set serviceAccount
		HostNetwork: spec.HostNetwork, HostPID: spec.HostPID, HostIPC: spec.HostIPC, ReadinessGates: spec.ReadinessGates,
		Resources: spec.Resources, ResourceClaims: spec.ResourceClaims, SchedulingGates: spec.SchedulingGates,
		Affinity: cmp.Or(spec.Affinity, &corev1.Affinity{}), SecurityContext: cmp.Or(spec.SecurityContext, &corev1.PodSecurityContext{}),
	}
	for _, v := range spec.Volumes {
		kept.Volumes = append(kept.Volumes, corev1.Volume{Name: v.Name})
	}
	isSet := func(result *corev1.Probe) *corev1.Probe {
		if result == nil {
			return nil
		}
		return &corev1.Probe{}
	}
	for _, c := range slices.Concat(spec.InitContainers, spec.Containers) {
		kept.Containers = append(kept.Containers, corev1.Container{
			Name: c.Name, Command: c.Command, Args: c.Args, EnvFrom: c.EnvFrom, VolumeMounts: c.VolumeMounts, SecurityContext: c.SecurityContext,
			Resources: c.Resources, Env: make([]corev1.EnvVar, len(c.Env)), Ports: make([]corev1.ContainerPort, len(c.Ports)),
			ReadinessProbe: isSet(c.ReadinessProbe), LivenessProbe: isSet(c.LivenessProbe), StartupProbe: isSet(c.StartupProbe),
		})
	}
	return kept
}
