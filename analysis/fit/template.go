package fit

import (
	"maps"

	corev1 "k8s.io/api/core/v1"
)

// NewPodFromTemplate builds a pod from template, with the API server's defaults that affect scheduling. Admission is not simulated.
func NewPodFromTemplate(template *corev1.PodTemplateSpec, namespace, name string) *corev1.Pod {
	template = template.DeepCopy()
	pod := &corev1.Pod{Spec: template.Spec}
	pod.Namespace, pod.Name, pod.Labels, pod.Annotations = namespace, name, template.Labels, template.Annotations
	for _, containers := range [][]corev1.Container{pod.Spec.InitContainers, pod.Spec.Containers} {
		for i := range containers {
			applyDefaults(&containers[i], pod.Spec.HostNetwork)
		}
	}
	return pod
}

func applyDefaults(c *corev1.Container, hostNetwork bool) {
	if requests := maps.Clone(c.Resources.Limits); len(requests) > 0 {
		maps.Copy(requests, c.Resources.Requests)
		c.Resources.Requests = requests
	}
	for i := range c.Ports {
		if p := &c.Ports[i]; hostNetwork && p.HostPort == 0 {
			p.HostPort = p.ContainerPort
		}
	}
}
