---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    argocd.argoproj.io/sync-options: Delete=false,Prune=false
    controller-gen.kubebuilder.io/version: v0.23.0
    helm.sh/resource-policy: keep
    kustomize.toolkit.fluxcd.io/prune: disabled
  labels:
    app.kubernetes.io/component: reports
    app.kubernetes.io/name: rollout-guard
  name: stallreports.rollout-guard.github.io
spec:
  group: rollout-guard.github.io
  names:
    kind: StallReport
    listKind: StallReportList
    plural: stallreports
    singular: stallreport
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .spec.workload.kind
      name: Kind
      type: string
    - jsonPath: .spec.workload.name
      name: Workload
      type: string
    - jsonPath: .spec.revision
      name: Revision
      type: integer
    - jsonPath: .spec.cause
      name: Cause
      type: string
    - jsonPath: .status.outcome
      name: Outcome
      type: string
    - jsonPath: .status.abortedBy
      name: By
      type: string
    - jsonPath: .spec.stalledAt
      name: Stalled
      type: date
    - jsonPath: .spec.message
      name: Message
      priority: 1
      type: string
    name: v1
    schema:
      openAPIV3Schema:
        description: StallReport is the evidence on one attempt at an update that
          stalled.
        properties:
          apiVersion:
            description: |-
              APIVersion defines the versioned schema of this representation of an object.
              Servers should convert recognized schemas to the latest internal value, and
              may reject unrecognized values.
              More info: https://git.k8s.io/community/contributors/devel/sig-architecture/api-conventions.md#resources
            type: string
          kind:
            description: |-
              Kind is a string value representing the REST resource this object represents.
              Servers may infer this from the endpoint the client submits requests to.
              Cannot be updated.
              In CamelCase.
              More info: https://git.k8s.io/community/contributors/devel/sig-architecture/api-conventions.md#types-kinds
            type: string
          metadata:
            type: object
          spec:
            description: Stall is how things stood when the stall was confirmed. It
              never changes.
            properties:
              attempt:
                description: Attempt counts the stalls of this revision, from 1.
                format: int32
                type: integer
              cause:
                type: string
              changes:
                description: Changes are those from stable's template, in words.
                items:
                  type: string
                type: array
              deadlineAt:
                description: DeadlineAt is one progress deadline after the fault began,
                  if the workload has one.
                format: date-time
                type: string
              findings:
                items:
                  description: Finding is one fault of the new pods.
                  properties:
                    cause:
                      type: string
                    evidence:
                      type: string
                    outlook:
                      type: string
                    pods:
                      type: integer
                    remedy:
                      type: string
                  required:
                  - cause
                  type: object
                type: array
              hash:
                type: string
              message:
                type: string
              outlook:
                type: string
              output:
                description: Output is what a container that failed had to say.
                properties:
                  container:
                    type: string
                  log:
                    description: Log has that container's last lines. The service
                      saves them only with --save-logs.
                    items:
                      type: string
                    type: array
                  pod:
                    type: string
                  terminationMessages:
                    description: TerminationMessages are the first few that differ,
                      of all the new pods.
                    items:
                      type: string
                    type: array
                required:
                - pod
                type: object
              revision:
                format: int64
                type: integer
              since:
                description: Since is when the fault began.
                format: date-time
                type: string
              snapshot:
                description: Snapshot is a gzipped snapshot file, which `rollout-guard
                  check -f` reads from the report. It is absent if too large.
                format: byte
                type: string
              stalledAt:
                format: date-time
                type: string
              workload:
                description: Workload names the report's owner, in the same namespace.
                properties:
                  kind:
                    type: string
                  name:
                    type: string
                required:
                - kind
                - name
                type: object
            required:
            - attempt
            - cause
            - message
            - since
            - stalledAt
            - workload
            type: object
          status:
            description: Status is what has become of the stall so far.
            properties:
              abortWithheld:
                type: string
              abortedAt:
                format: date-time
                type: string
              abortedBy:
                type: string
              endedAt:
                description: EndedAt is set once the outcome is final.
                format: date-time
                type: string
              outcome:
                description: Outcome is Stalled, Withheld, Aborted, Retried, Recovered
                  or Superseded.
                type: string
              retriedAt:
                format: date-time
                type: string
            required:
            - outcome
            type: object
        required:
        - spec
        - status
        type: object
    served: true
    storage: true
    subresources: {}
