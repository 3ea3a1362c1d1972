{{- /* The same template as manifests/base/analysis-template.yaml, which gives its reasons. */}}
{{- range .Values.watchNamespaces | default (list "") }}
---
apiVersion: argoproj.io/v1alpha1
kind: {{ if not . }}Cluster{{ end }}AnalysisTemplate
metadata:
  name: rollout-guard
  {{- with . }}
  namespace: {{ . | quote }}
  {{- else }}
  finalizers: [rollout-guard/named-by-rollouts]
  {{- end }}
  labels:
    {{- set (include "rollout-guard.labels" $ | fromYaml) "app.kubernetes.io/component" "analysis-template" | toYaml | nindent 4 }}
  annotations:
    argocd.argoproj.io/sync-options: Delete=false,Prune=false
    helm.sh/resource-policy: keep
    kustomize.toolkit.fluxcd.io/prune: disabled
spec:
  args:
    - name: guard-namespace
    - name: guard-rollout
    - name: guard-hash
    - name: guard-url
      value: http{{ if $.Values.tls.secretName }}s{{ end }}://rollout-guard.{{ $.Release.Namespace }}.svc:8081
  metrics:
    - name: rollout-guard
      interval: 5s
      failureCondition: result.abort == true
      consecutiveErrorLimit: 2147483647
      provider:
        web:
          url: {{ `"{{args.guard-url}}/verdict?namespace={{args.guard-namespace}}&rollout={{args.guard-rollout}}&hash={{args.guard-hash}}"` }}
          timeoutSeconds: 5
          {{- if $.Values.tls.insecureSkipVerify }}
          insecure: true
          {{- end }}
{{- end }}
