apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - namespace.yaml
  - stallreports.yaml
  - report-reader.yaml
  - rbac.yaml
  - deployment.yaml
  - service.yaml
  - pdb.yaml
  - analysis-template.yaml
patches:
  # Argo Rollouts stops reconciling a Rollout whose template is missing, so even `kubectl delete -k`
  # must not remove it. A template that a finalizer retains keeps working.
  - target: {kind: ClusterAnalysisTemplate, name: rollout-guard}
    patch: |
      - {op: add, path: /metadata/finalizers, value: [rollout-guard/named-by-rollouts]}
