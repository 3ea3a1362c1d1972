package compact_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	corev1 "k8s.io/api/core/v1"

	"github.com/rollout-guard/rollout-guard/guard/compact"
)

func TestQuantitiesCompareByValue(t *testing.T) {
	for _, spec := range []string{
		`containers: [{name: a, resources: {requests: {memory: AMOUNT}}}]`,
		`containers: [{name: a}], initContainers: [{name: b, resources: {limits: {hugepages-2Mi: AMOUNT}}}]`,
		`containers: [{name: a, env: [{name: M, valueFrom: {resourceFieldRef: {resource: limits.memory, divisor: AMOUNT}}}]}]`,
		`containers: [{name: a}], overhead: {memory: AMOUNT}`,
		`containers: [{name: a}], resources: {limits: {memory: AMOUNT}}`,
		`containers: [{name: a}], volumes: [{name: v, emptyDir: {sizeLimit: AMOUNT}}]`,
		`containers: [{name: a}], volumes: [{name: v, ephemeral: {volumeClaimTemplate: {spec: {resources: {requests: {storage: AMOUNT}}}}}}]`,
		`containers: [{name: a}], volumes: [{name: v, projected: {sources: [{downwardAPI: {items: [{path: p, resourceFieldRef: {resource: r, divisor: AMOUNT}}]}}]}}]`,
	} {
		withAmount := func(amount string) string {
			return "spec: {" + strings.Replace(spec, "AMOUNT", `"`+amount+`"`, 1) + "}"
		}
		for _, row := range []struct {
			a, b    string
			isEqual bool
		}{{"1Gi", "1073741824", true}, {"1G", "1e9", true}, {"0.5", "5e-1", true}, {"1000Ki", "1024k", true}, {"1Gi", "1G", false}, {"1024", "1023500m", false}} {
			a, b := withAmount(row.a), withAmount(row.b)
			assert.Equal(t, row.isEqual, compact.HashTemplate(*parse[corev1.PodTemplateSpec](t, a)) == compact.HashTemplate(*parse[corev1.PodTemplateSpec](t, b)), "digests of %s and %s", a, row.b)
			assert.Equal(t, row.isEqual, assert.ObjectsAreEqual(parseTemplate(t, a), parseTemplate(t, b)), "templates of %s and %s", a, row.b)
		}
	}
}

func TestDigestComparesOtherFieldsLikeTheDeploymentController(t *testing.T) {
	const base = `{metadata: {labels: {size: 1Gi}}, spec: {containers: [{name: a, args: [1Gi]}]}}`
	for other, isEqual := range map[string]bool{
		`{metadata: {labels: {size: 1Gi, pod-template-hash: x}, annotations: {}}, spec: {nodeSelector: {}, containers: [{name: a, args: [1Gi], env: [], resources: {limits: {}}}]}}`: true,
		`{metadata: {labels: {size: "1073741824"}}, spec: {containers: [{name: a, args: [1Gi]}]}}`:                                                                                   false,
		`{metadata: {labels: {size: 1Gi}}, spec: {containers: [{name: a, args: ["1073741824"]}]}}`:                                                                                   false,
		`{metadata: {labels: {size: 1Gi}}, spec: {containers: [{name: a}, {args: [1Gi]}]}}`:                                                                                          false,
	} {
		assert.Equal(t, isEqual, compact.HashTemplate(*parse[corev1.PodTemplateSpec](t, base)) == compact.HashTemplate(*parse[corev1.PodTemplateSpec](t, other)), other)
	}
}
