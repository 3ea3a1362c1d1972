# Extends mode abort to Deployments. Needs Kubernetes 1.30, for the policy that restricts these permissions.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
resources:
  - ../../chart/policies/limit
patches:
  - target: {kind: "(Cluster)?Role", name: rollout-guard-workloads}
    patch: |
      - op: add
        path: /rules/-
        value: {apiGroups: [apps], resources: [deployments, replicasets/scale], verbs: [patch]}
  - target: {kind: Deployment, name: rollout-guard}
    patch: |
      - {op: add, path: /spec/template/spec/containers/0/args/-, value: --abort-deployments}
