{{- if .Values.networkPolicy.enabled }}
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  {{- include "rollout-guard.metadata" . | nindent 2 }}
spec:
  podSelector:
    matchLabels:
      {{- include "rollout-guard.selector" . | nindent 6 }}
  policyTypes: [Ingress, Egress]
  ingress:
    - from:
        - namespaceSelector:
            matchExpressions:
              - key: kubernetes.io/metadata.name
                operator: In
                values: {{ toJson .Values.networkPolicy.fromNamespaces }}
      ports:
        - port: http
  egress:
    - ports:
        {{- range .Values.networkPolicy.apiServerPorts }}
        - port: {{ . }}
        {{- end }}
        - port: 53
        - port: 53
          protocol: UDP
{{- end }}
