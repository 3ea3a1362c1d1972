package fit_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	corev1 "k8s.io/api/core/v1"

	"github.com/rollout-guard/rollout-guard/analysis/fit"
	"github.com/rollout-guard/rollout-guard/analysis/fit/fittest"
)

const requiredAffinityPrefix = "affinity: {nodeAffinity: {requiredDuringSchedulingIgnoredDuringExecution: {nodeSelectorTerms: "

func TestCheckReturnsEveryFailedFilter(t *testing.T) {
	const team = `taints: [{key: team, value: x, effect: NoSchedule}]`
	for name, c := range map[string]struct {
		cpu, pod, node string
		expected       fit.Filters
	}{
		"exactly as large":  {cpu: "8"},
		"all at once":       {"9", `nodeSelector: {disk: hdd}`, team + `, unschedulable: true`, fit.Selector | fit.Taint | fit.Size | fit.Unavailable},
		"tolerated":         {"1", `tolerations: [{key: team, operator: Exists}]`, team, 0},
		"other value":       {"1", `tolerations: [{key: team, value: z}]`, team, fit.Taint},
		"only a preference": {"1", ``, `taints: [{key: spot, effect: PreferNoSchedule}]`, 0},
		"not ready":         {"1", ``, `taints: [{key: node.kubernetes.io/not-ready, effect: NoExecute}]`, fit.Unavailable},
		"second term":       {"1", requiredAffinityPrefix + `[{}, {matchExpressions: [{key: disk, operator: Exists}]}]}}}`, ``, 0},
		"empty term":        {"1", requiredAffinityPrefix + `[{}]}}}`, ``, fit.Selector},
		"no terms":          {"1", requiredAffinityPrefix + `[]}}}`, ``, fit.Selector},
		"by name":           {"1", requiredAffinityPrefix + `[{matchFields: [{key: metadata.name, operator: NotIn, values: [a]}]}]}}}`, ``, fit.Selector},
		"init container":    {"5", `initContainers: [{resources: {requests: {cpu: 5}}}]`, ``, 0},
		"sidecar":           {"5", `initContainers: [{restartPolicy: Always, resources: {requests: {cpu: 5}}}]`, ``, fit.Size},
		"overhead":          {"8", `overhead: {cpu: 1m}`, ``, fit.Size},
	} {
		requirements, node := fit.NewRequirements(fittest.NewPod("web", c.cpu, c.pod)), fit.NewNode(fittest.NewNode("a", "disk: ssd", c.node))
		assert.Equal(t, c.expected, requirements.Check(node), name)
		assert.Equal(t, c.expected, fit.UnionFilters(fit.NewEmptySimulation(requirements).FindRejections(node)), name)
	}
}

func TestAmountsAreRoundedDown(t *testing.T) {
	for expected, amount := range map[string]fit.Amount{
		"1 CPU":                {Name: corev1.ResourceCPU, Value: 1000},
		"0.25 CPUs":            {Name: corev1.ResourceCPU, Value: 250},
		"1.99Gi of memory":     {Name: corev1.ResourceMemory, Value: 2<<30 - 1},
		"2 of example.com/gpu": {Name: "example.com/gpu", Value: 2},
	} {
		assert.Equal(t, expected, amount.String())
	}
}

func TestPodFromTemplateHasAPIServerDefaults(t *testing.T) {
	template := fittest.Parse(&corev1.PodTemplateSpec{}, `spec: {hostNetwork: true, containers: [{ports: [{containerPort: 80}], resources: {limits: {cpu: 2}}}]}`)

	pod := fit.NewPodFromTemplate(template, "shop", "web")

	assert.Equal(t, fit.Resources{{Name: corev1.ResourceCPU, Value: 2000}}, fit.NewRequirements(pod).Requests)
	assert.EqualValues(t, 80, pod.Spec.Containers[0].Ports[0].HostPort)
	assert.Empty(t, template.Spec.Containers[0].Resources.Requests)
}
