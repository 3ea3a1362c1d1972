package manifests

import (
	"context"

	"github.com/rollout-guard/rollout-guard/e2e/harness/cluster"
)

// ApplyRBAC applies the Namespace, ServiceAccount, RBAC objects and admission policies in o, and
// returns a ServiceAccount token for a guard that runs as a local process.
func (o Objects) ApplyRBAC(ctx context.Context, c *cluster.Cluster) (string, error) {
	rbacObjects := o.FilterByKind("Namespace", "ServiceAccount", "ClusterRole", "ClusterRoleBinding", "Role", "RoleBinding", "ValidatingAdmissionPolicy", "ValidatingAdmissionPolicyBinding")
	if err := rbacObjects.Apply(ctx, c); err != nil {
		return "", err
	}
	account := o.FilterByKind("ServiceAccount")[0]
	return c.CreateToken(ctx, account.GetNamespace(), account.GetName())
}
