// Package tools tests explain, preflight, wait and the page. No guard runs in
// its cluster unless a test starts one.
package tools

import (
	"encoding/json/v2"
	"testing"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/rollout-guard/rollout-guard/e2e/harness/cluster"
	"github.com/rollout-guard/rollout-guard/e2e/harness/guard"
	"github.com/rollout-guard/rollout-guard/e2e/harness/scenario"
	"github.com/rollout-guard/rollout-guard/e2e/harness/suite"
)

var s suite.Suite

func TestMain(m *testing.M) { s.Main(m, cluster.Options{}, nil) }

func decodeStdout[T any](t *testing.T, result guard.Result) (value T) {
	t.Helper()
	require.NoError(t, json.Unmarshal([]byte(result.Stdout), &value, json.MatchCaseInsensitiveNames(true)), result.Stderr)
	return value
}

// createTenantKubeconfig returns the kubeconfig of a ServiceAccount that may read the App's
// namespace, and cluster-wide only the resources in clusterWide.
func createTenantKubeconfig(t *testing.T, app *scenario.App, clusterWide ...string) string {
	t.Helper()
	name, namespaceRule := metav1.ObjectMeta{Name: app.Namespace}, rbacv1.PolicyRule{
		Verbs: []string{"get", "list"}, APIGroups: []string{"", "apps", "batch", "argoproj.io"},
		Resources: []string{"pods", "events", "replicasets", "deployments", "rollouts", "statefulsets", "daemonsets", "controllerrevisions", "jobs"},
	}
	subjects := []rbacv1.Subject{{Kind: rbacv1.ServiceAccountKind, Namespace: app.Namespace, Name: name.Name}}
	if len(clusterWide) > 0 {
		app.Apply(
			&rbacv1.ClusterRole{ObjectMeta: name, Rules: []rbacv1.PolicyRule{{Verbs: namespaceRule.Verbs, APIGroups: []string{""}, Resources: clusterWide}}},
			&rbacv1.ClusterRoleBinding{ObjectMeta: name, Subjects: subjects, RoleRef: rbacv1.RoleRef{Kind: "ClusterRole", Name: name.Name}})
	}
	app.Apply(&corev1.ServiceAccount{ObjectMeta: name}, &rbacv1.Role{ObjectMeta: name, Rules: []rbacv1.PolicyRule{namespaceRule}},
		&rbacv1.RoleBinding{ObjectMeta: name, Subjects: subjects, RoleRef: rbacv1.RoleRef{Kind: "Role", Name: name.Name}})
	token, err := s.Cluster.CreateToken(t.Context(), app.Namespace, name.Name)
	require.NoError(t, err)
	kubeconfig, err := s.Cluster.WriteKubeconfig(cluster.KubeconfigOptions{Token: token, Namespace: app.Namespace})
	require.NoError(t, err)
	app.WaitUntil("the roles to take effect", func() bool {
		result, err := guard.Run(t.Context(), kubeconfig, nil, "check")
		return err == nil && result.Stderr == ""
	})
	return kubeconfig
}
