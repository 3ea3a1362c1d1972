# Sends the cause when a Rollout stalls or is aborted for a stall. A patch to Argo Rollouts' own ConfigMap.
apiVersion: v1
kind: ConfigMap
metadata:
  name: argo-rollouts-notification-configmap
data:
  trigger.on-guard-stalled: |
    - when: >-
        any(rollout.status.conditions ?? [], {
          .type == 'GuardStalled' && .status == 'True' && (.message startsWith '[' + (rollout.status.currentPodHash ?? '') + ']' || .message startsWith '[generation ')
        })
      oncePer: map(filter(rollout.status.conditions ?? [], {.type == 'GuardStalled'}), {.lastTransitionTime})
      send: [guard-stalled]
  template.guard-stalled: |
    email:
      subject: "Rollout {{.rollout.metadata.namespace}}/{{.rollout.metadata.name}} has stalled"
    message: |
      Rollout {{.rollout.metadata.namespace}}/{{.rollout.metadata.name}} has stalled{{if .rollout.status.abort}}, and is aborted{{end}}.
      {{- range .rollout.status.conditions}}
      {{- if eq .type "GuardStalled"}}
      {{.message}}
      {{- end}}
      {{- end}}
