package install

import (
	"strings"
	"testing"

	rolloutsv1 "github.com/argoproj/argo-rollouts/pkg/apis/rollouts/v1alpha1"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	admissionv1 "k8s.io/api/admissionregistration/v1"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"

	"github.com/rollout-guard/rollout-guard/e2e/harness/manifests"
)

func TestChartPassesLint(t *testing.T) {
	_, err := manifests.RunHelm(t.Context(), "lint", "--strict", ".")
	require.NoError(t, err)
}

func TestValuesBecomeFlags(t *testing.T) {
	objects := renderChart(t, "ops", "defaultMode=abort", "autoscaler=none", "hopelessAfter=20s", "doubtfulAfter=1m30s",
		"budgets=ImagePull=5m", "readyWithin=5x", "retry=true", "deployments=false", "daemonSets=false", "watchNamespaces={a,b}", "extraArgs={--log-level=debug}")
	assert.Equal(t, []string{
		"serve", "--cluster-listen=:8081", "--autoscaler=none", "--budgets=ImagePull=5m", "--default-mode=abort", "--doubtful-after=1m30s",
		"--hopeless-after=20s", "--ready-within=5x", "--retry=true", "--daemonsets=false", "--deployments=false", "--namespace=a", "--namespace=b", "--log-level=debug",
	}, expandArgs(t, objects))
	assert.Len(t, objects.FilterByKind("AnalysisTemplate"), 2)
	assert.Empty(t, objects.FilterByKind("ClusterAnalysisTemplate", "ClusterRole", "ClusterRoleBinding"))
}

func TestTLSConfiguresMetricAndProbes(t *testing.T) {
	objects := renderChart(t, "ops", "tls.secretName=serving", "tls.insecureSkipVerify=true")
	assert.Contains(t, expandArgs(t, objects), "--tls-cert-file=/tls/tls.crt")
	assert.Contains(t, expandVerdictURL(t, objects), "https://rollout-guard.ops.svc:8081/")
	assert.True(t, convertSingle[rolloutsv1.AnalysisTemplate](t, objects, "ClusterAnalysisTemplate").Spec.Metrics[0].Provider.Web.Insecure)

	pod := convertSingle[appsv1.Deployment](t, objects, "Deployment").Spec.Template.Spec
	assert.Equal(t, "serving", pod.Volumes[0].Secret.SecretName)
	assert.Equal(t, "/tls", pod.Containers[0].VolumeMounts[0].MountPath)
	assert.Equal(t, corev1.URISchemeHTTPS, pod.Containers[0].ReadinessProbe.HTTPGet.Scheme)
	assert.Equal(t, corev1.URISchemeHTTPS, pod.Containers[0].LivenessProbe.HTTPGet.Scheme)
}

func TestCommonChartValues(t *testing.T) {
	digest := "sha256:" + strings.Repeat("a", 64)
	objects := renderChart(t, "ops", "commonLabels.team=platform", "serviceAccount.name=custom", "serviceAccount.annotations.role=reader",
		"extraEnv[0].name=GOGC", "extraEnv[0].value=off", "securityContext.runAsUser=1000", "podSecurityContext.fsGroup=2000", "image.pullPolicy=Always",
		"image.digest="+digest, "abortDeployments=true", "monitoring.enabled=true", "networkPolicy.enabled=true")

	for _, object := range objects {
		assert.Equal(t, "platform", object.GetLabels()["team"], object.GetKind())
	}
	pod := convertSingle[appsv1.Deployment](t, objects, "Deployment").Spec.Template.Spec
	container, account := pod.Containers[0], convertSingle[corev1.ServiceAccount](t, objects, "ServiceAccount")
	assert.Equal(t, "rollout-guard@"+digest, container.Image)
	assert.Equal(t, corev1.PullAlways, container.ImagePullPolicy)
	assert.Contains(t, container.Env, corev1.EnvVar{Name: "GOGC", Value: "off"})
	assert.Equal(t, []int64{1000, 2000}, []int64{*container.SecurityContext.RunAsUser, *pod.SecurityContext.FSGroup})
	assert.True(t, *container.SecurityContext.ReadOnlyRootFilesystem)
	assert.Equal(t, []string{"custom", "custom", "reader"}, []string{pod.ServiceAccountName, account.Name, account.Annotations["role"]})
	for _, binding := range convertAll[rbacv1.RoleBinding](t, objects, "RoleBinding", "ClusterRoleBinding") {
		assert.Equal(t, "custom", binding.Subjects[0].Name)
	}
	policy := convertSingle[admissionv1.ValidatingAdmissionPolicy](t, objects, "ValidatingAdmissionPolicy")
	assert.Contains(t, policy.Spec.MatchConditions[0].Expression, ":custom$")
	assert.Empty(t, renderChart(t, "ops", "serviceAccount.create=false").FilterByKind("ServiceAccount"))
}

func TestSchemaRejectsInvalidValues(t *testing.T) {
	for value, expectedPath := range map[string]string{
		"defaultMode=enforce":       "/defaultMode",
		"hopelessAfter=15":          "/hopelessAfter",
		"doubtfulAfter=soon":        "/doubtfulAfter",
		"watchNamespaces={Not_One}": "/watchNamespaces",
		"image.digest=latest":       "/image/digest",
		"replicaCount=3":            "replicaCount",
	} {
		t.Run(value, func(t *testing.T) {
			_, err := manifests.RenderChart(t.Context(), "ops", value)
			require.ErrorContains(t, err, expectedPath)
		})
	}
}
