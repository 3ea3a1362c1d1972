# Permission to patch a Deployment allows running any image. This policy restricts the guard to the
# writes of an abort. It matches the ServiceAccount by name, in any namespace.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: rollout-guard
  labels:
    app.kubernetes.io/name: rollout-guard
    app.kubernetes.io/component: guard
spec:
  failurePolicy: Fail
  matchConstraints:
    resourceRules:
      - apiGroups: [apps]
        apiVersions: [v1]
        operations: [UPDATE]
        resources: [deployments, deployments/status, replicasets/scale]
  matchConditions:
    - name: is-the-guard
      expression: request.userInfo.username.matches('^system:serviceaccount:[^:]+:rollout-guard$')
  variables:
    - name: scales
      expression: request.resource.resource == 'replicasets'
    # Each entry is [old map, new map, keys that may change].
    - name: parts
      expression: |
        [
          [dyn(oldObject.spec), dyn(object.spec), dyn(['paused'])],
          [dyn(oldObject.metadata), dyn(object.metadata), dyn(['annotations', 'generation', 'managedFields', 'resourceVersion'])],
          [dyn(oldObject.metadata.?annotations.orValue({})), dyn(object.metadata.?annotations.orValue({})), dyn(['rollout-guard/pause'])]
        ]
  validations:
    - expression: |
        variables.scales || variables.parts.all(p,
          p[0].all(key, key in p[2] || key in p[1] && p[1][key] == p[0][key]) && p[1].all(key, key in p[2] || key in p[0]))
      reason: Forbidden
      message: rollout-guard may change only spec.paused and the annotation rollout-guard/pause
    # Ownership is read from managedFields, because another client can remove the annotation during the pause.
    - expression: |
        variables.scales || !oldObject.spec.?paused.orValue(false) || object.spec.?paused.orValue(false) ||
        !oldObject.metadata.?managedFields.orValue([]).exists(entry,
          entry.manager != 'rollout-guard' && 'f:paused' in dyn(entry.fieldsV1)[?'f:spec'].orValue({}))
      reason: Forbidden
      message: rollout-guard may not unset a spec.paused that another field manager owns
    - expression: |
        !variables.scales ||
        dyn(object).status.?selector.orValue('').matches('(^|,)pod-template-hash=') &&
        (object.spec.?replicas.orValue(0) <= 1 || object.spec.replicas <= oldObject.spec.?replicas.orValue(0))
      reason: Forbidden
      message: rollout-guard may scale only a Deployment's ReplicaSet, and only down or from 0 to 1
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: rollout-guard
  labels:
    app.kubernetes.io/name: rollout-guard
    app.kubernetes.io/component: guard
spec:
  policyName: rollout-guard
  validationActions: [Deny]
