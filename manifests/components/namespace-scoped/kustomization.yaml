# Watches only the namespace that it is installed in, with no cluster-scoped object or permission.
# Set `namespace:` in the kustomization that lists this component.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
patches:
  # The namespace contains the workloads, so an uninstall must not delete it.
  - target: {kind: Namespace, name: rollout-guard}
    path: delete.yaml
  - target: {group: rbac.authorization.k8s.io, name: rollout-guard-cluster}
    path: delete.yaml
  - target: {labelSelector: app.kubernetes.io/component=reports}
    path: delete.yaml
  - target: {kind: ClusterRole, name: rollout-guard-workloads}
    options: {allowKindChange: true}
    patch: |
      - {op: replace, path: /kind, value: Role}
  - target: {kind: ClusterRoleBinding, name: rollout-guard-workloads}
    options: {allowKindChange: true}
    patch: |
      - {op: replace, path: /kind, value: RoleBinding}
      - {op: replace, path: /roleRef/kind, value: Role}
  - target: {kind: Deployment, name: rollout-guard}
    patch: |
      - op: add
        path: /spec/template/spec/containers/0/env/-
        value: {name: POD_NAMESPACE, valueFrom: {fieldRef: {fieldPath: metadata.namespace}}}
      - op: add
        path: /spec/template/spec/containers/0/args/-
        value: --namespace=$(POD_NAMESPACE)
  # A component has no access to the namespace's name, so the URL uses the template argument with the Rollout's namespace.
  - target: {kind: ClusterAnalysisTemplate, name: rollout-guard}
    options: {allowKindChange: true}
    patch: |
      - {op: replace, path: /kind, value: AnalysisTemplate}
      # Here a finalizer would block the deletion of the namespace.
      - {op: remove, path: /metadata/finalizers}
      - {op: test, path: /spec/args/3/name, value: guard-url}
      - {op: remove, path: /spec/args/3}
      - op: replace
        path: /spec/metrics/0/provider/web/url
        value: "http://rollout-guard.{{args.guard-namespace}}.svc:8081/verdict?namespace={{args.guard-namespace}}&rollout={{args.guard-rollout}}&hash={{args.guard-hash}}"
