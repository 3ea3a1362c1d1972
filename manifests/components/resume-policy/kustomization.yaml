# Use with abort-deployments, if the cluster serves MutatingAdmissionPolicy v1 (Kubernetes 1.36).
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
resources:
  - ../../chart/policies/resume
