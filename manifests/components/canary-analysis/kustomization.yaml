# For the kustomization of an application, not of the guard. Adds the guard to the background
# analysis of each Rollout labelled rollout-guard/analysis: "true", beside the templates and
# args that it has. The label is needed because kustomize cannot tell a canary from a blue-green.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
resources:
  - values.yaml
# A patch would replace a Rollout's lists, or fail where there are none; a replacement does neither.
# Its selector is a regular expression. The anchors exclude a name such as my-rollout-guard, and
# the @ matches the placeholder that kustomize creates from the selector when the entry is missing.
replacements:
  - source: {kind: RolloutGuardValues, fieldPath: template}
    targets:
      - select: {kind: Rollout, labelSelector: rollout-guard/analysis=true}
        options: {create: true}
        fieldPaths:
          - spec.strategy.canary.analysis.templates.[templateName=^rollout-guard$|@]
  - source: {kind: RolloutGuardValues, fieldPath: namespace}
    targets:
      - select: {kind: Rollout, labelSelector: rollout-guard/analysis=true}
        options: {create: true}
        fieldPaths:
          - spec.strategy.canary.analysis.args.[name=^guard-namespace$|@]
  - source: {kind: RolloutGuardValues, fieldPath: rollout}
    targets:
      - select: {kind: Rollout, labelSelector: rollout-guard/analysis=true}
        options: {create: true}
        fieldPaths:
          - spec.strategy.canary.analysis.args.[name=^guard-rollout$|@]
  - source: {kind: RolloutGuardValues, fieldPath: hash}
    targets:
      - select: {kind: Rollout, labelSelector: rollout-guard/analysis=true}
        options: {create: true}
        fieldPaths:
          - spec.strategy.canary.analysis.args.[name=^guard-hash$|@]
# The values object is deleted, or it would conflict when a parent includes two applications that use this component.
transformers:
  - |
    apiVersion: builtin
    kind: PatchTransformer
    metadata: {name: drop-rollout-guard-values}
    patch: |
      $patch: delete
      apiVersion: rollout-guard/v1
      kind: RolloutGuardValues
      metadata: {name: canary-analysis}
