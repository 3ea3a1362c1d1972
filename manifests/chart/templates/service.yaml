apiVersion: v1
kind: Service
metadata:
  {{- include "rollout-guard.metadata" . | nindent 2 }}
spec:
  selector:
    {{- include "rollout-guard.selector" . | nindent 4 }}
  ports:
    - name: http
      port: 8081
      targetPort: http
      {{- if .Values.tls.secretName }}
      appProtocol: https
      {{- end }}
