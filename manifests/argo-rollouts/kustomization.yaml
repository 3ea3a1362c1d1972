# A component for the kustomization that installs Argo Rollouts with its notifications.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
patches:
  - path: notifications.yaml
    target: {kind: ConfigMap, name: argo-rollouts-notification-configmap}
