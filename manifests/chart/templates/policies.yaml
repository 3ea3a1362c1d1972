{{- if .Values.abortDeployments }}
{{- $policies := include "rollout-guard.file" (dict "root" . "path" "policies/limit/limit.yaml") | replace ":rollout-guard$" (print ":" .Values.serviceAccount.name "$") }}
{{- if .Capabilities.APIVersions.Has "admissionregistration.k8s.io/v1/MutatingAdmissionPolicy" }}
{{- $policies = print $policies (include "rollout-guard.file" (dict "root" . "path" "policies/resume/resume.yaml")) }}
{{- end }}
{{- /* Each namespace-scoped release needs its own name for these cluster-scoped objects. */}}
{{- if .Values.watchNamespaces }}
{{- $policies = regexReplaceAll "(?m)^(  (name|policyName): rollout-guard)$" $policies (print "${1}-" .Release.Namespace) }}
{{- end }}
{{ $policies }}
{{- end }}
