# Sends the cause when an Application turns Degraded. A patch, like argocd-cm.yaml.
apiVersion: v1
kind: ConfigMap
metadata:
  name: argocd-notifications-cm
data:
  trigger.on-degraded-with-cause: |
    - when: app.status.health.status == 'Degraded'
      # An Application with several sources sets only sync.revisions.
      oncePer: app.status.sync.revision ?? app.status.sync.revisions
      send: [degraded-with-cause]
  template.degraded-with-cause: |
    email:
      subject: "{{.app.metadata.name}} is Degraded"
    message: |
      {{.app.metadata.name}} is Degraded.
      {{- range .app.status.resources}}
      {{- if and .health (eq .health.status "Degraded")}}
      {{.kind}} {{.namespace}}/{{.name}}: {{.health.message}}
      {{- end}}
      {{- end}}
