apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  {{- include "rollout-guard.metadata" . | nindent 2 }}
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels:
      {{- include "rollout-guard.selector" . | nindent 6 }}
