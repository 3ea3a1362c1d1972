package compact_test

import (
	"testing"

	rolloutsv1 "github.com/argoproj/argo-rollouts/pkg/apis/rollouts/v1alpha1"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/yaml"

	"github.com/rollout-guard/rollout-guard/analysis/model"
	"github.com/rollout-guard/rollout-guard/guard/compact"
)

const podWithEnv = `
spec:
  initContainers: [{name: init, env: [{name: SEED, value: correct-horse-battery}]}]
  containers:
  - name: app
    image: registry.example/web:2
    envFrom: [{secretRef: {name: db-credentials}}]
    env:
    - {name: DB_PASSWORD, value: swordfish}
    - {name: PORT, value: "8080"}
    - {name: STAGE, value: production}
    - {name: FALLBACK_TEXT, value: not found}
    - {name: REGISTRY, value: registry.example}
    - {name: SECRET_NAME, value: db-credentials}
    - {name: TEAM, value: shop-eu-1}
status:
  containerStatuses: [{name: app, state: {terminated: {exitCode: 1, message: "login with swordfish failed"}}}]`

func TestEnvMaskerMasksSecretsAndKeepsNames(t *testing.T) {
	pod := parse[corev1.Pod](t, podWithEnv)
	masker := compact.NewEnvMasker(&pod.Spec)
	assert.Equal(t, "REDACTED, REDACTED, REDACTED", masker.Mask("swordfish, correct-horse-battery, shop-eu-1"))

	const names = `secret "db-credentials" not found in production, registry.example:8080`
	assert.Equal(t, names, masker.Mask(names))
}

func TestWorkloadMaskerKeepsObjectNames(t *testing.T) {
	pod := parse[corev1.Pod](t, podWithEnv)
	s := &model.Snapshot{Workload: &model.Workload{}}
	s.Quotas = []*model.Quota{{Name: "shop-eu-1-compute"}}
	assert.Equal(t, "quota shop-eu-1-compute, REDACTED", compact.NewWorkloadMasker(s, &pod.Spec).Mask("quota shop-eu-1-compute, swordfish"))
}

func TestTerminationMessagesMaskEnvValues(t *testing.T) {
	assert.Equal(t, []string{"app: login with REDACTED failed"}, compact.ListTerminationMessages(parse[corev1.Pod](t, podWithEnv)))
}

func TestMaskMessagesCoversEveryKind(t *testing.T) {
	masker := compact.NewEnvMasker(&parse[corev1.Pod](t, podWithEnv).Spec)
	const conditions = `status: {conditions: [{message: got swordfish}]}`
	for _, object := range []runtime.Object{
		parse[corev1.Event](t, `message: got swordfish`),
		parse[corev1.Pod](t, `status: {containerStatuses: [{state: {waiting: {message: got swordfish}}}]}`),
		parse[corev1.Pod](t, `status: {message: got swordfish}`),
		parse[appsv1.ReplicaSet](t, conditions), parse[appsv1.Deployment](t, conditions), parse[rolloutsv1.Rollout](t, conditions),
	} {
		compact.MaskMessages(object, masker)
		encoded, err := yaml.Marshal(object)
		require.NoError(t, err)
		assert.Contains(t, string(encoded), "message: got REDACTED", "%T", object)
	}
}
