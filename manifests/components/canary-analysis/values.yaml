# The source of the replacements. It is removed from the output.
apiVersion: rollout-guard/v1
kind: RolloutGuardValues
metadata:
  name: canary-analysis
template:
  templateName: rollout-guard
  clusterScope: true
namespace:
  name: guard-namespace
  valueFrom:
    fieldRef:
      fieldPath: metadata.namespace
rollout:
  name: guard-rollout
  valueFrom:
    fieldRef:
      fieldPath: metadata.name
hash:
  name: guard-hash
  valueFrom:
    podTemplateHashValue: Latest
