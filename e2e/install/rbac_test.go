package install

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	authorizationv1 "k8s.io/api/authorization/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/rollout-guard/rollout-guard/e2e/harness/cluster"
)

func TestRBACAllowsOnlyExpectedWrites(t *testing.T) {
	writable := []string{"rollouts/status", "deployments/status", "statefulsets/status", "daemonsets/status", "events", "stallreports", "leases", "tokenreviews", "subjectaccessreviews"}
	for _, role := range convertAll[rbacv1.Role](t, renderKustomize(t, ""), "Role", "ClusterRole") {
		for _, rule := range role.Rules {
			assert.NotContains(t, rule.Resources, rbacv1.ResourceAll)
			for _, verb := range rule.Verbs {
				if verb != "get" && verb != "list" && verb != "watch" {
					assert.Subset(t, writable, rule.Resources, verb)
				}
			}
		}
	}
}

// assertLeastPrivilege checks the ServiceAccount's permissions with SubjectAccessReviews.
func assertLeastPrivilege(t *testing.T, c *cluster.Cluster) {
	t.Helper()
	const leases = "coordination.k8s.io"
	for _, test := range []struct {
		verb, group, resource, subresource, namespace, name string
		allowed                                             bool
	}{
		{"patch", "argoproj.io", "rollouts", "status", "shop", "web", true},
		{"patch", "argoproj.io", "rollouts", "", "shop", "web", false},
		{"patch", "apps", "deployments", "", "shop", "web", false},
		{"delete", "", "pods", "", "shop", "web", false},
		{"get", "", "pods", "log", "shop", "web", false},
		{"get", "", "secrets", "", "rollout-guard", "serving", false},
		{"watch", "", "configmaps", "", "kube-system", "cluster-autoscaler-status", true},
		{"list", "", "configmaps", "", "kube-system", "", false},
		{"update", leases, "leases", "", "rollout-guard", "rollout-guard", true},
		{"update", leases, "leases", "", "kube-system", "kube-scheduler", false},
	} {
		review, err := c.Kube.AuthorizationV1().SubjectAccessReviews().Create(t.Context(), &authorizationv1.SubjectAccessReview{
			Spec: authorizationv1.SubjectAccessReviewSpec{
				User: "system:serviceaccount:rollout-guard:rollout-guard",
				ResourceAttributes: &authorizationv1.ResourceAttributes{
					Verb: test.verb, Group: test.group, Resource: test.resource, Subresource: test.subresource,
					Namespace: test.namespace, Name: test.name,
				},
			},
		}, metav1.CreateOptions{})
		require.NoError(t, err)
		assert.Equal(t, test.allowed, review.Status.Allowed, "%+v", test)
	}
}
