{{- if .Values.serviceAccount.create }}
apiVersion: v1
kind: ServiceAccount
metadata:
  {{- set (include "rollout-guard.metadata" . | fromYaml) "name" .Values.serviceAccount.name | toYaml | nindent 2 }}
  {{- with .Values.serviceAccount.annotations }}
  annotations:
    {{- toYaml . | nindent 4 }}
  {{- end }}
{{- end }}
{{ include "rollout-guard.grant" (dict "root" $ "name" "rollout-guard" "namespace" .Release.Namespace "rules" "rollout-guard.rules.own") }}
{{- range .Values.watchNamespaces | default (list "") }}
{{ include "rollout-guard.grant" (dict "root" $ "name" "rollout-guard-workloads" "namespace" . "rules" "rollout-guard.rules.workloads") }}
{{- end }}
{{- if not .Values.watchNamespaces }}
{{ include "rollout-guard.grant" (dict "root" $ "name" "rollout-guard-cluster" "rules" "rollout-guard.rules.cluster") }}
{{- end }}
