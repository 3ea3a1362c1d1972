package install

import (
	"strings"
	"testing"

	rolloutsv1 "github.com/argoproj/argo-rollouts/pkg/apis/rollouts/v1alpha1"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	"sigs.k8s.io/yaml"

	"github.com/rollout-guard/rollout-guard/e2e/harness/manifests"
)

func TestChartMatchesKustomize(t *testing.T) {
	// Helm leaves the Namespace to --create-namespace.
	t.Run("by default", func(t *testing.T) {
		assertSameObjects(t, renderKustomize(t, ""), renderChart(t, "rollout-guard"), "Namespace")
	})
	t.Run("with every option", func(t *testing.T) {
		assertSameObjects(t, renderKustomize(t, "", "network-policy", "monitoring", "abort-deployments", "save-logs"),
			renderChart(t, "rollout-guard", "networkPolicy.enabled=true", "monitoring.enabled=true", "abortDeployments=true", "saveLogs=true"), "Namespace")
	})
	t.Run("with the permissions on Deployments in one namespace", func(t *testing.T) {
		helm := renderChart(t, "shop", "watchNamespaces={shop}", "abortDeployments=true")
		assertSameObjects(t, renderKustomize(t, "shop", "namespace-scoped", "abort-deployments").FilterByKind("Role"), helm.FilterByKind("Role"))
		assert.Equal(t, "rollout-guard-shop", helm.FilterByKind("ValidatingAdmissionPolicy")[0].GetName())
	})
	// The chart renders the namespace literally and the component uses a variable, so two kinds are compared after expansion.
	t.Run("in one namespace", func(t *testing.T) {
		component, helm := renderKustomize(t, "shop", "namespace-scoped"), renderChart(t, "shop", "watchNamespaces={shop}")
		assertSameObjects(t, component, helm, "Deployment", "AnalysisTemplate")
		for _, objects := range []manifests.Objects{component, helm} {
			assert.Equal(t, []string{"serve", "--cluster-listen=:8081", "--namespace=shop"}, expandArgs(t, objects))
			assert.Equal(t, "http://rollout-guard.shop.svc:8081/verdict?namespace=shop&rollout=web&hash=abc", expandVerdictURL(t, objects))
		}
	})
}

func assertSameObjects(t *testing.T, expected, actual manifests.Objects, exceptKinds ...string) {
	t.Helper()
	assert.Equal(t, indexByKindAndName(t, expected, exceptKinds), indexByKindAndName(t, actual, exceptKinds))
}

func indexByKindAndName(t *testing.T, objects manifests.Objects, exceptKinds []string) map[string]string {
	t.Helper()
	texts := map[string]string{}
	for _, object := range objects {
		if len(manifests.Objects{object}.FilterByKind(exceptKinds...)) == 0 {
			text, err := yaml.Marshal(object)
			require.NoError(t, err)
			texts[object.GetKind()+"/"+object.GetName()] += string(text)
		}
	}
	return texts
}

// expandArgs returns the guard container's args with $(VAR) expanded as by the kubelet.
func expandArgs(t *testing.T, objects manifests.Objects) []string {
	t.Helper()
	deployment := convertSingle[appsv1.Deployment](t, objects, "Deployment")
	container := deployment.Spec.Template.Spec.Containers[0]
	line := strings.Join(container.Args, " ")
	for _, env := range container.Env {
		if from := env.ValueFrom; from != nil && from.FieldRef != nil && from.FieldRef.FieldPath == "metadata.namespace" {
			line = strings.ReplaceAll(line, "$("+env.Name+")", deployment.Namespace)
		}
	}
	return strings.Fields(line)
}

// expandVerdictURL returns the template's web metric URL for revision abc of the Rollout shop/web.
func expandVerdictURL(t *testing.T, objects manifests.Objects) string {
	t.Helper()
	spec := convertSingle[rolloutsv1.AnalysisTemplate](t, objects, "AnalysisTemplate", "ClusterAnalysisTemplate").Spec
	pairs := []string{"{{args.guard-namespace}}", "shop", "{{args.guard-rollout}}", "web", "{{args.guard-hash}}", "abc"}
	for _, arg := range spec.Args {
		if arg.Value != nil {
			pairs = append(pairs, "{{args."+arg.Name+"}}", *arg.Value)
		}
	}
	return strings.NewReplacer(pairs...).Replace(spec.Metrics[0].Provider.Web.URL)
}
