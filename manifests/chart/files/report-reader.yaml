# Aggregates read access to StallReports into the built-in roles that may read pod logs. Like the CRD, it remains after an uninstall.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: rollout-guard-report-reader
  labels:
    app.kubernetes.io/name: rollout-guard
    app.kubernetes.io/component: reports
    rbac.authorization.k8s.io/aggregate-to-view: "true"
  annotations:
    argocd.argoproj.io/sync-options: Delete=false,Prune=false
    helm.sh/resource-policy: keep
    kustomize.toolkit.fluxcd.io/prune: disabled
rules:
  - apiGroups: [rollout-guard.github.io]
    resources: [stallreports]
    verbs: [get, list, watch]
