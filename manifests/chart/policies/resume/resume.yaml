# Unsets the guard's spec.paused in the request that changes the template, so that it works while the guard is down.
apiVersion: admissionregistration.k8s.io/v1
kind: MutatingAdmissionPolicy
metadata:
  name: rollout-guard
  labels:
    app.kubernetes.io/name: rollout-guard
    app.kubernetes.io/component: guard
spec:
  failurePolicy: Ignore
  reinvocationPolicy: Never
  matchConstraints:
    resourceRules:
      - apiGroups: [apps]
        apiVersions: [v1]
        operations: [UPDATE]
        resources: [deployments]
  matchConditions:
    # managedFields identifies the pause even if a client has replaced the annotations.
    - name: is-paused-by-guard
      expression: |
        object.spec.?paused.orValue(false) && (
          object.metadata.?annotations['rollout-guard/pause'].orValue('').startsWith('{"paused":true,') ||
          object.metadata.?managedFields.orValue([]).exists(entry,
            entry.manager == 'rollout-guard' && 'f:paused' in dyn(entry.fieldsV1)[?'f:spec'].orValue({})))
    - name: has-new-template
      expression: object.spec.template != oldObject.spec.template
    - name: has-no-other-pause-owner
      expression: |
        !object.metadata.?annotations['kubectl.kubernetes.io/last-applied-configuration'].orValue('').contains('"paused":true') &&
        !object.metadata.?managedFields.orValue([]).exists(entry,
          entry.manager != 'rollout-guard' && 'f:paused' in dyn(entry.fieldsV1)[?'f:spec'].orValue({}))
  mutations:
    - patchType: JSONPatch
      jsonPatch:
        expression: |
          [JSONPatch{op: 'remove', path: '/spec/paused'}] +
          (object.metadata.?annotations['rollout-guard/pause'].hasValue() ? [JSONPatch{op: 'remove', path: '/metadata/annotations/rollout-guard~1pause'}] : [])
---
apiVersion: admissionregistration.k8s.io/v1
kind: MutatingAdmissionPolicyBinding
metadata:
  name: rollout-guard
  labels:
    app.kubernetes.io/name: rollout-guard
    app.kubernetes.io/component: guard
spec:
  policyName: rollout-guard
