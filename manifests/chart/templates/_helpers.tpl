{{/* Names do not include the release name, because Rollouts refer to the template by name. */}}
{{- define "rollout-guard.metadata" -}}
name: rollout-guard
namespace: {{ .Release.Namespace | quote }}
labels:
  {{- include "rollout-guard.labels" . | nindent 2 }}
{{- end }}

{{- define "rollout-guard.selector" -}}
app.kubernetes.io/name: rollout-guard
{{- end }}

{{- define "rollout-guard.labels" -}}
{{ merge (include "rollout-guard.selector" . | fromYaml) (dict "app.kubernetes.io/component" "guard") .Values.commonLabels | toYaml }}
{{- end }}

{{/* The documents of the file .path, which kustomize uses too, each with the common labels. */}}
{{- define "rollout-guard.file" -}}
{{- range .root.Files.Get .path | splitList "---\n" }}
{{- with fromYaml . }}
---
{{ merge . (dict "metadata" (dict "labels" $.root.Values.commonLabels)) | toYaml }}
{{- end }}
{{- end }}
{{- end }}

{{- define "rollout-guard.image" -}}
{{- with .Values.image -}}
{{ .repository }}{{ if .digest }}@{{ .digest }}{{ else }}:{{ .tag | default $.Chart.AppVersion }}{{ end }}
{{- end }}
{{- end }}

{{/* A role with its binding to the guard: a Role in .namespace, or a ClusterRole if that is empty. */}}
{{- define "rollout-guard.grant" -}}
{{- $kind := ternary "ClusterRole" "Role" (empty .namespace) }}
{{- range $object := list $kind (print $kind "Binding") }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: {{ $object }}
metadata:
  name: {{ $.name }}
  {{- with $.namespace }}
  namespace: {{ . | quote }}
  {{- end }}
  labels:
    {{- include "rollout-guard.labels" $.root | nindent 4 }}
{{- if eq $object $kind }}
rules:
  {{- include $.rules $.root | nindent 2 }}
{{- else }}
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: {{ $kind }}
  name: {{ $.name }}
subjects:
  - kind: ServiceAccount
    name: {{ $.root.Values.serviceAccount.name | quote }}
    namespace: {{ $.root.Release.Namespace | quote }}
{{- end }}
{{- end }}
{{- end }}
