apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata:
  name: rollout-guard
  namespace: rollout-guard
  labels:
    app.kubernetes.io/name: rollout-guard
    app.kubernetes.io/component: guard
spec:
  selector:
    matchLabels:
      app.kubernetes.io/name: rollout-guard
  endpoints:
    - port: http
      interval: 30s
      # Keeps the workload's namespace label from being replaced by the guard's own.
      honorLabels: true
