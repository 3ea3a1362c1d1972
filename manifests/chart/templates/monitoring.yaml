{{- if .Values.monitoring.enabled }}
{{- $metadata := merge (include "rollout-guard.metadata" . | fromYaml) (dict "labels" .Values.monitoring.labels) }}
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata:
  {{- toYaml $metadata | nindent 2 }}
spec:
  selector:
    matchLabels:
      {{- include "rollout-guard.selector" . | nindent 6 }}
  endpoints:
    - port: http
      interval: 30s
      honorLabels: true
      {{- with .Values.tls.secretName }}
      scheme: https
      tlsConfig:
        {{- if $.Values.tls.insecureSkipVerify }}
        insecureSkipVerify: true
        {{- else }}
        serverName: rollout-guard.{{ $.Release.Namespace }}.svc
        ca:
          secret:
            name: {{ . | quote }}
            key: ca.crt
        {{- end }}
      {{- end }}
---
{{ set (.Files.Get "monitoring/alerts.yaml" | fromYaml) "metadata" $metadata | toYaml }}
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: rollout-guard-dashboard
  namespace: {{ .Release.Namespace | quote }}
  labels:
    {{- include "rollout-guard.labels" . | nindent 4 }}
    grafana_dashboard: "1"
data:
  rollout-guard.json: {{ .Files.Get "monitoring/dashboard.json" | toJson }}
{{- end }}
