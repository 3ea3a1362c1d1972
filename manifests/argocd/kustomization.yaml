# For the kustomization that installs Argo CD. Keys that its ConfigMaps already have are kept.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
patches:
  - target: {kind: ConfigMap, name: argocd-cm}
    path: argocd-cm.yaml
  - target: {kind: ConfigMap, name: argocd-notifications-cm}
    path: argocd-notifications-cm.yaml
  - target: {kind: ConfigMap, name: argocd-cmd-params-cm}
    path: argocd-cmd-params-cm.yaml
