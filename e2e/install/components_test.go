package install

import (
	"testing"

	rolloutsv1 "github.com/argoproj/argo-rollouts/pkg/apis/rollouts/v1alpha1"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"

	"github.com/rollout-guard/rollout-guard/e2e/harness/manifests"
)

func TestCanaryAnalysisComponent(t *testing.T) {
	example, err := manifests.Parse([]byte(readCheckoutFile(t, "manifests/examples/rollout.yaml")))
	require.NoError(t, err)
	exampleAnalysis := convertSingle[rolloutsv1.Rollout](t, example, "Rollout").Spec.Strategy.Canary.Analysis
	const optIn = `rollout-guard/analysis: "true"`

	t.Run("configures a canary like the example", func(t *testing.T) {
		assert.Equal(t, exampleAnalysis, renderStrategy(t, optIn, `canary: {}`).Canary.Analysis)
	})
	t.Run("keeps existing templates and args with similar names", func(t *testing.T) {
		actual := renderStrategy(t, optIn, `canary: {analysis: {
			templates: [{templateName: my-rollout-guard}], args: [{name: guard-hash-salt, value: x}]}}`).Canary.Analysis
		assert.Equal(t, append([]rolloutsv1.AnalysisTemplateRef{{TemplateName: "my-rollout-guard"}}, exampleAnalysis.Templates...), actual.Templates)
		assert.Equal(t, append([]rolloutsv1.AnalysisRunArgument{{Name: "guard-hash-salt", Value: "x"}}, exampleAnalysis.Args...), actual.Args)
	})
	t.Run("is idempotent", func(t *testing.T) {
		assert.Equal(t, exampleAnalysis, renderStrategy(t, optIn, `canary: {analysis: {templates: [{templateName: rollout-guard}]}}`).Canary.Analysis)
	})
	t.Run("ignores unlabelled Rollouts", func(t *testing.T) {
		assert.Nil(t, renderStrategy(t, "", `blueGreen: {activeService: web}`).Canary)
	})
}

// renderStrategy builds two applications that use the canary-analysis component under one parent, and returns the strategy of the first.
func renderStrategy(t *testing.T, labels, strategy string) rolloutsv1.RolloutStrategy {
	t.Helper()
	files := map[string]string{"kustomization.yaml": "resources: [a, b]"}
	for _, app := range []string{"a", "b"} {
		files[app+"/kustomization.yaml"] = "{resources: [rollout.yaml], components: [../../manifests/components/canary-analysis]}"
		files[app+"/rollout.yaml"] = "apiVersion: argoproj.io/v1alpha1\nkind: Rollout\n" +
			"metadata: {name: " + app + ", labels: {" + labels + "}}\nspec: {strategy: {" + strategy + "}}"
	}
	objects, err := manifests.RenderKustomization(files)
	require.NoError(t, err)
	require.Len(t, objects, 2)
	return convertAll[rolloutsv1.Rollout](t, objects, "Rollout")[0].Spec.Strategy
}

func TestArgoCDComponentKeepsOtherSettings(t *testing.T) {
	objects, err := manifests.RenderKustomization(map[string]string{
		"kustomization.yaml": "{resources: [cm.yaml], components: [../manifests/argocd]}",
		"cm.yaml":            "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: argocd-cm, namespace: gitops}\ndata: {admin.enabled: 'false'}",
	})
	require.NoError(t, err)
	configMap := convertSingle[corev1.ConfigMap](t, objects, "ConfigMap")
	assert.Equal(t, "gitops", configMap.Namespace)
	assert.Equal(t, "false", configMap.Data["admin.enabled"])
	assert.Contains(t, configMap.Data["resource.customizations.health.argoproj.io_Rollout"], "GuardStalled")
}
