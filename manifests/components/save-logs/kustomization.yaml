# Adds the last log lines of the failed container to each StallReport.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
patches:
  - target: {kind: "(Cluster)?Role", name: rollout-guard-workloads}
    patch: |
      - op: add
        path: /rules/-
        value: {apiGroups: [""], resources: [pods/log], verbs: [get]}
  - target: {kind: Deployment, name: rollout-guard}
    patch: |
      - {op: add, path: /spec/template/spec/containers/0/args/-, value: --save-logs}
