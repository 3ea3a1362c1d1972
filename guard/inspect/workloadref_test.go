package inspect_test

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/utils/clock"

	"github.com/rollout-guard/rollout-guard/analysis/config"
	"github.com/rollout-guard/rollout-guard/analysis/model"
	"github.com/rollout-guard/rollout-guard/analysis/preflight"
	"github.com/rollout-guard/rollout-guard/guard/inspect"
	"github.com/rollout-guard/rollout-guard/guard/kinds"
	"github.com/rollout-guard/rollout-guard/guard/kube/kubetest"
	"github.com/rollout-guard/rollout-guard/guard/source/file"
)

func formatRollout(kind, name, spec string) string {
	return fmt.Sprintf(`{apiVersion: argoproj.io/v1alpha1, kind: Rollout, metadata: {namespace: shop, name: web},
  spec: {workloadRef: {kind: %s, name: %s}, %s}, status: {updatedReplicas: 1, availableReplicas: 1}}`, kind, name, spec)
}

func formatSource(kind, name, cpu string) string {
	template := "template: {spec: {containers: [{name: web, image: web, resources: {requests: {cpu: " + cpu + "}}}]}}"
	if kind == "PodTemplate" {
		return fmt.Sprintf("{apiVersion: v1, kind: PodTemplate, metadata: {namespace: shop, name: %s}, %s}", name, template)
	}
	return fmt.Sprintf("{apiVersion: apps/v1, kind: %s, metadata: {namespace: shop, name: %s}, spec: {replicas: 0, selector: {}, %s}}", kind, name, template)
}

// runPreflight returns the report on the last manifest of input, on a cluster with one node of 8 CPUs.
func runPreflight(t *testing.T, cluster, input []string, forbidden model.Resource) (report preflight.Report) {
	t.Helper()
	read := func(manifests []string, visit func(runtime.Object)) {
		require.NoError(t, file.Read([]string{file.Stdin}, strings.NewReader("---\n"+strings.Join(manifests, "\n---\n")), visit))
	}
	server := kubetest.New(t, clock.RealClock{})
	server.Intercept(func(verb string, resource model.Resource) *apierrors.StatusError {
		if verb == "POST" || resource == forbidden {
			return apierrors.NewForbidden(schema.GroupResource{}, "", errors.New(`cannot create resource "pods"`))
		}
		return nil
	})
	read(append(cluster, "{apiVersion: v1, kind: Node, metadata: {name: a}, status: {allocatable: {cpu: 8, pods: 110}}}"), server.Put)
	var objects []runtime.Object
	read(input, func(object runtime.Object) { objects = append(objects, object) })
	in := preflight.NewInput(objects, "shop", kinds.ReleaseOf)
	assert.Empty(t, in.Skipped)
	require.NoError(t, inspect.New(server.Client).VisitFacts(t.Context(), in, func(r *preflight.Release, facts *preflight.Facts) {
		report = preflight.EvaluateRelease(r, in, facts, config.DefaultPolicy())
	}))
	return report
}

func listErrors(report preflight.Report) (reasons []string) {
	for _, p := range report.Problems {
		if p.Severity == preflight.Error {
			reasons = append(reasons, p.Reason)
		}
	}
	return reasons
}

const selector = "selector: {matchLabels: {app: web}}"

func TestPreflightResolvesEverySourceKind(t *testing.T) {
	for _, kind := range []string{"Deployment", "PodTemplate", "ReplicaSet"} {
		rollout, switched := formatRollout(kind, "a", selector), formatRollout(kind, "b", selector)
		small, large := formatSource(kind, "a", "1"), formatSource(kind, "a", "64")
		for name, c := range map[string]struct{ cluster, input, expected []string }{
			"fits":                     {[]string{small}, []string{rollout}, nil},
			"source in the cluster":    {[]string{large}, []string{rollout}, []string{"InsufficientResources"}},
			"input updates the source": {[]string{small, rollout}, []string{large, rollout}, []string{"InsufficientResources"}},
			"workloadRef changes":      {[]string{small, rollout, formatSource(kind, "b", "64")}, []string{switched}, []string{"InsufficientResources"}},
			"source is missing":        {[]string{small, rollout}, []string{switched}, []string{"WorkloadRef"}},
		} {
			assert.Equal(t, c.expected, listErrors(runPreflight(t, c.cluster, c.input, "")), "%s: %s", kind, name)
		}
	}
}

func TestPreflightRejectsInvalidWorkloadRef(t *testing.T) {
	for kind, expected := range map[string]string{"StatefulSet": "does not support", "CloneSet": "does not support", "PodTemplate": "no selector"} {
		report := runPreflight(t, []string{formatSource("StatefulSet", "a", "1"), formatSource("PodTemplate", "a", "1")}, []string{formatRollout(kind, "a", "")}, "")
		require.Equal(t, []string{"WorkloadRef"}, listErrors(report), kind)
		assert.Contains(t, report.Problems[0].Message, expected)
	}
}

func TestPreflightReportsForbiddenSourceAsNotChecked(t *testing.T) {
	report := runPreflight(t, nil, []string{formatRollout("PodTemplate", "a", selector)}, "podtemplates")

	assert.False(t, report.WouldStall)
	assert.Equal(t, []string{"nodes", "quotas", "admission"}, report.NotChecked)
}
