apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: rollout-guard
  namespace: rollout-guard
  labels:
    app.kubernetes.io/name: rollout-guard
    app.kubernetes.io/component: guard
spec:
  maxUnavailable: 1
  # A pod that is not ready must not block a node drain.
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels:
      app.kubernetes.io/name: rollout-guard
