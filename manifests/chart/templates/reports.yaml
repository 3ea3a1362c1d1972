{{- if not .Values.watchNamespaces }}
{{- range list "files/stallreports.yaml" "files/report-reader.yaml" }}
{{ include "rollout-guard.file" (dict "root" $ "path" .) }}
{{- end }}
{{- end }}
