apiVersion: v1
kind: ServiceAccount
metadata:
  name: rollout-guard
  namespace: rollout-guard
  labels:
    app.kubernetes.io/name: rollout-guard
    app.kubernetes.io/component: guard
---
# Permissions for every watched namespace. These rules are also valid in a Role.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: rollout-guard-workloads
  labels:
    app.kubernetes.io/name: rollout-guard
    app.kubernetes.io/component: guard
rules:
  - apiGroups: [""]
    resources: [events, limitranges, namespaces, persistentvolumeclaims, pods, resourcequotas, services]
    verbs: [get, list, watch]
  - apiGroups: [apps]
    resources: [controllerrevisions, daemonsets, deployments, replicasets, statefulsets]
    verbs: [get, list, watch]
  - apiGroups: [argoproj.io]
    resources: [analysisruns, experiments, rollouts]
    verbs: [get, list, watch]
  - apiGroups: [batch]
    resources: [jobs]
    verbs: [get, list, watch]
  # Listed only while a Secret is missing, to find the object that will create it.
  - apiGroups: [external-secrets.io]
    resources: [externalsecrets]
    verbs: [list]
  - apiGroups: [bitnami.com]
    resources: [sealedsecrets]
    verbs: [list]
  - apiGroups: [cert-manager.io]
    resources: [certificates]
    verbs: [list]
  - apiGroups: [secrets.hashicorp.com]
    resources: [vaultdynamicsecrets, vaultpkisecrets, vaultstaticsecrets]
    verbs: [list]
  # The condition and the abort are both status fields, so no spec is writable.
  - apiGroups: [apps]
    resources: [daemonsets/status, deployments/status, statefulsets/status]
    verbs: [patch]
  - apiGroups: [argoproj.io]
    resources: [rollouts/status]
    verbs: [patch]
  - apiGroups: [""]
    resources: [events]
    verbs: [create, patch]
  - apiGroups: [rollout-guard.github.io]
    resources: [stallreports]
    verbs: [create, delete, list, patch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: rollout-guard-workloads
  labels:
    app.kubernetes.io/name: rollout-guard
    app.kubernetes.io/component: guard
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: rollout-guard-workloads
subjects:
  - kind: ServiceAccount
    name: rollout-guard
    namespace: rollout-guard
---
# Cluster-scoped permissions. They are optional: without them the guard has less evidence.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: rollout-guard-cluster
  labels:
    app.kubernetes.io/name: rollout-guard
    app.kubernetes.io/component: guard
rules:
  - apiGroups: [""]
    resources: [nodes]
    verbs: [get, list, watch]
  - apiGroups: [karpenter.sh]
    resources: [nodepools]
    verbs: [get, list, watch]
  - apiGroups: [""]
    resources: [configmaps]
    resourceNames: [cluster-autoscaler-status]
    verbs: [get, list, watch]
  # To authorize a caller's token for the full verdict.
  - apiGroups: [authentication.k8s.io]
    resources: [tokenreviews]
    verbs: [create]
  - apiGroups: [authorization.k8s.io]
    resources: [subjectaccessreviews]
    verbs: [create]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: rollout-guard-cluster
  labels:
    app.kubernetes.io/name: rollout-guard
    app.kubernetes.io/component: guard
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: rollout-guard-cluster
subjects:
  - kind: ServiceAccount
    name: rollout-guard
    namespace: rollout-guard
---
# Permissions in the guard's own namespace: the leader election Lease and the suspend annotation.
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: rollout-guard
  namespace: rollout-guard
  labels:
    app.kubernetes.io/name: rollout-guard
    app.kubernetes.io/component: guard
rules:
  # RBAC cannot limit a create by name.
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    verbs: [create]
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    resourceNames: [rollout-guard]
    verbs: [get, update]
  - apiGroups: [""]
    resources: [namespaces]
    verbs: [get]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: rollout-guard
  namespace: rollout-guard
  labels:
    app.kubernetes.io/name: rollout-guard
    app.kubernetes.io/component: guard
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: rollout-guard
subjects:
  - kind: ServiceAccount
    name: rollout-guard
    namespace: rollout-guard
