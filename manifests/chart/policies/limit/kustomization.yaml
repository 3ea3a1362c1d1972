# The chart and the component share this file, and a chart can read only its own directory.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - limit.yaml
