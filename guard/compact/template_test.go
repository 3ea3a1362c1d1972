package compact_test

import (
	"encoding/json/v2"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/rollout-guard/rollout-guard/analysis/change"
	"github.com/rollout-guard/rollout-guard/analysis/model"
	"github.com/rollout-guard/rollout-guard/guard/compact"
)

func parseTemplate(t *testing.T, text string) model.Template {
	t.Helper()
	return compact.FlattenTemplate(&appsv1.ReplicaSet{Spec: appsv1.ReplicaSetSpec{Template: *parse[corev1.PodTemplateSpec](t, text)}})
}

func TestChangeDescriptions(t *testing.T) {
	for expected, specs := range map[string][2]string{
		"CPU request 640m → 64":                {`containers: [{name: a, resources: {requests: {cpu: 640m}}}]`, `containers: [{name: a, resources: {requests: {cpu: 64}}}]`},
		"image app:1 → app:2":                  {`containers: [{name: a, image: "app:1"}]`, `containers: [{name: a, image: "app:2"}]`},
		"nodeSelector pool blue → green":       {`containers: [{name: a}], nodeSelector: {pool: blue}`, `containers: [{name: a}], nodeSelector: {pool: green}`},
		"readiness probe path /healthz → /new": {`containers: [{name: a, readinessProbe: {httpGet: {path: /healthz}}}]`, `containers: [{name: a, readinessProbe: {httpGet: {path: /new}}}]`},
		"env POOL changed":                     {`containers: [{name: a, env: [{name: POOL, value: x}]}]`, `containers: [{name: a, env: [{name: POOL, value: z}]}]`},
		"env POOL added":                       {`containers: [{name: a}]`, `containers: [{name: a, env: [{name: POOL, value: x}]}]`},
		"args changed":                         {`containers: [{name: a, args: [x]}]`, `containers: [{name: a, args: [x, z]}]`},
		"container b removed":                  {`containers: [{name: a}, {name: b, image: b, args: [x]}]`, `containers: [{name: a}]`},
		"":                                     {`containers: [{name: a}, {name: b}]`, `containers: [{name: b}, {name: a}], serviceAccountName: default`},
	} {
		assert.Equal(t, expected, change.Describe(change.Diff(parseTemplate(t, "spec: {"+specs[0]+"}"), parseTemplate(t, "spec: {"+specs[1]+"}"))))
	}
}

func TestTemplateOmitsControllerFields(t *testing.T) {
	assert.Equal(t, parseTemplate(t, `spec: {containers: [{name: a}]}`), parseTemplate(t, `
metadata: {labels: {rollouts-pod-template-hash: new}}
spec:
  containers: [{name: a}]
  affinity: {podAntiAffinity: {requiredDuringSchedulingIgnoredDuringExecution: [{labelSelector: {matchLabels: {rollouts-pod-template-hash: old}}}]}}`))
}

func TestTemplateContainsNoConfidentialValue(t *testing.T) {
	flat := parseTemplate(t, `
metadata: {annotations: {name: hunter2}}
spec:
  containers:
  - name: a
    image: robot:hunter2@example.com:443/app
    command: [hunter2]
    args: [hunter2]
    env: [{name: KEY, value: hunter2}]
    lifecycle: {postStart: {exec: {command: [hunter2]}}}
    readinessProbe: {httpGet: {path: "/ready?key=hunter2", httpHeaders: [{name: Key, value: hunter2}]}}
  volumes:
  - {name: v, csi: {volumeAttributes: {name: hunter2, key: hunter2}}}
  - {name: w, flexVolume: {options: {secretName: hunter2}}}`)
	stored, err := json.Marshal(flat)
	require.NoError(t, err)
	assert.NotContains(t, string(stored), "hunter2")
	assert.NotContains(t, string(stored), "f52fbd32", "its plain SHA-256")
}
