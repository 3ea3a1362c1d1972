# The alerts and the dashboard of both installs. They are in the chart because Helm
# cannot read files outside it, while kustomize can.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - alerts.yaml
configMapGenerator:
  - name: rollout-guard-dashboard
    namespace: rollout-guard
    files:
      - rollout-guard.json=dashboard.json
    options:
      disableNameSuffixHash: true
      labels:
        app.kubernetes.io/name: rollout-guard
        app.kubernetes.io/component: guard
        grafana_dashboard: "1"
