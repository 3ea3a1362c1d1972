---
apiVersion: rollout-guard/v1
guardNamespace: rollout-guard
kind: SnapshotInfo
takenAt: "2027-01-02T13:05:08Z"
---
apiVersion: argoproj.io/v1alpha1
kind: Rollout
metadata:
  annotations:
    rollout-guard/doubtful-after: 6s
    rollout-guard/hopeless-after: 3s
    rollout.argoproj.io/revision: "2"
  creationTimestamp: "2027-01-02T13:04:57Z"
  generation: 2
  name: web
  namespace: shop-progr
  uid: 6ae45a1f-b479-4f6e-bd76-f5d77c3f8278
spec:
  progressDeadlineSeconds: 10
  replicas: 2
  selector: null
  strategy:
    canary:
      steps:
      - setWeight: 25
      - pause: {}
  template:
    metadata: {}
    spec:
      containers: null
status:
  blueGreen: {}
  canary: {}
  conditions:
  - lastTransitionTime: "2027-01-02T13:04:57Z"
    lastUpdateTime: "2027-01-02T13:04:57Z"
    message: Rollout has minimum availability
    reason: AvailableReason
    status: "True"
    type: Available
  - lastTransitionTime: "2027-01-02T13:04:58Z"
    lastUpdateTime: "2027-01-02T13:04:58Z"
    message: Rollout is not healthy
    reason: RolloutHealthy
    status: "False"
    type: Healthy
  - lastTransitionTime: "2027-01-02T13:04:58Z"
    lastUpdateTime: "2027-01-02T13:04:58Z"
    message: RolloutCompleted
    reason: RolloutCompleted
    status: "False"
    type: Completed
  - lastTransitionTime: "2027-01-02T13:05:08Z"
    lastUpdateTime: "2027-01-02T13:05:08Z"
    message: '[79658f4f9d] ProgressDeadlineExceeded: 1 of 1 new pods are not ready
      after the progress deadline of 10s. Read the pod''s logs and check its readiness
      probe; if it is only slow, raise progressDeadlineSeconds.'
    reason: DeadlinePassed
    status: "True"
    type: GuardStalled
  - lastTransitionTime: "2027-01-02T13:05:08Z"
    lastUpdateTime: "2027-01-02T13:05:08Z"
    message: ReplicaSet "web-79658f4f9d" has timed out progressing.
    reason: ProgressDeadlineExceeded
    status: "False"
    type: Progressing
  currentPodHash: 79658f4f9d
  currentStepIndex: 0
  observedGeneration: "2"
  phase: Degraded
  stableRS: 7cf7f5587d
---
apiVersion: apps/v1
kind: ReplicaSet
metadata:
  annotations:
    rollout-guard/doubtful-after: 6s
    rollout-guard/hopeless-after: 3s
    rollout.argoproj.io/revision: "2"
  creationTimestamp: "2027-01-02T13:04:58Z"
  generation: 2
  labels:
    app: web
    e2e.rollout-guard/played: "true"
    rollouts-pod-template-hash: 79658f4f9d
  name: web-79658f4f9d
  namespace: shop-progr
  ownerReferences:
  - apiVersion: argoproj.io/v1alpha1
    blockOwnerDeletion: true
    controller: true
    kind: Rollout
    name: web
    uid: 6ae45a1f-b479-4f6e-bd76-f5d77c3f8278
  uid: 45ee77a3-748c-4f2d-9c6c-dd4431f63168
spec:
  replicas: 1
  selector: null
  template:
    metadata: {}
    spec:
      containers: null
status:
  fullyLabeledReplicas: 1
  observedGeneration: 2
  replicas: 1
  terminatingReplicas: 0
---
apiVersion: apps/v1
kind: ReplicaSet
metadata:
  annotations:
    rollout-guard/doubtful-after: 6s
    rollout-guard/hopeless-after: 3s
    rollout.argoproj.io/revision: "1"
  creationTimestamp: "2027-01-02T13:04:57Z"
  generation: 2
  labels:
    app: web
    rollouts-pod-template-hash: 7cf7f5587d
  name: web-7cf7f5587d
  namespace: shop-progr
  ownerReferences:
  - apiVersion: argoproj.io/v1alpha1
    blockOwnerDeletion: true
    controller: true
    kind: Rollout
    name: web
    uid: 6ae45a1f-b479-4f6e-bd76-f5d77c3f8278
  uid: 20f2fc5e-7242-44ee-979e-a1d7d8da935e
spec:
  replicas: 2
  selector: null
  template:
    metadata: {}
    spec:
      containers: null
status:
  availableReplicas: 2
  fullyLabeledReplicas: 2
  observedGeneration: 2
  readyReplicas: 2
  replicas: 2
  terminatingReplicas: 0
---
apiVersion: v1
kind: Pod
metadata:
  creationTimestamp: "2027-01-02T13:04:58Z"
  generation: 1
  labels:
    app: web
    e2e.rollout-guard/played: "true"
    rollouts-pod-template-hash: 79658f4f9d
  name: web-79658f4f9d-6fld4
  namespace: shop-progr
  ownerReferences:
  - apiVersion: apps/v1
    blockOwnerDeletion: true
    controller: true
    kind: ReplicaSet
    name: web-79658f4f9d
    uid: 45ee77a3-748c-4f2d-9c6c-dd4431f63168
  uid: 3d8f55e6-7b71-452e-9591-fea805a3cdce
spec:
  containers:
  - image: registry.example/web:2
    name: web
    resources:
      requests:
        cpu: 100m
        memory: 64Mi
  nodeName: shop-progr-1
  nodeSelector:
    pool: shop-progr
  schedulerName: default-scheduler
  tolerations:
  - effect: NoExecute
    key: node.kubernetes.io/not-ready
    operator: Exists
    tolerationSeconds: 300
  - effect: NoExecute
    key: node.kubernetes.io/unreachable
    operator: Exists
    tolerationSeconds: 300
status:
  conditions:
  - lastProbeTime: null
    lastTransitionTime: "2027-01-02T13:04:58Z"
    status: "True"
    type: PodScheduled
  - lastProbeTime: null
    lastTransitionTime: "2027-01-02T13:04:58Z"
    status: "True"
    type: PodReadyToStartContainers
  - lastProbeTime: null
    lastTransitionTime: "2027-01-02T13:04:58Z"
    status: "True"
    type: Initialized
  - lastProbeTime: null
    lastTransitionTime: "2027-01-02T13:04:58Z"
    message: 'containers with unready status: [web]'
    reason: ContainersNotReady
    status: "False"
    type: ContainersReady
  - lastProbeTime: null
    lastTransitionTime: "2027-01-02T13:04:58Z"
    message: 'containers with unready status: [web]'
    reason: ContainersNotReady
    status: "False"
    type: Ready
  containerStatuses:
  - image: registry.example/web:2
    imageID: ""
    lastState: {}
    name: web
    ready: false
    restartCount: 0
    state:
      running:
        startedAt: "2027-01-02T13:04:58Z"
  phase: Running
---
apiVersion: v1
kind: Pod
metadata:
  creationTimestamp: "2027-01-02T13:04:57Z"
  generation: 1
  labels:
    app: web
    rollouts-pod-template-hash: 7cf7f5587d
  name: web-7cf7f5587d-68fqb
  namespace: shop-progr
  ownerReferences:
  - apiVersion: apps/v1
    blockOwnerDeletion: true
    controller: true
    kind: ReplicaSet
    name: web-7cf7f5587d
    uid: 20f2fc5e-7242-44ee-979e-a1d7d8da935e
  uid: 6bf987c2-838e-4ce1-947a-0445b63af8c9
spec:
  containers:
  - image: registry.example/web:1
    name: web
    resources:
      requests:
        cpu: 100m
        memory: 64Mi
  nodeName: shop-progr-1
  nodeSelector:
    pool: shop-progr
  schedulerName: default-scheduler
  tolerations:
  - effect: NoExecute
    key: node.kubernetes.io/not-ready
    operator: Exists
    tolerationSeconds: 300
  - effect: NoExecute
    key: node.kubernetes.io/unreachable
    operator: Exists
    tolerationSeconds: 300
status:
  conditions:
  - lastProbeTime: null
    lastTransitionTime: "2027-01-02T13:04:57Z"
    status: "True"
    type: Initialized
  - lastProbeTime: null
    lastTransitionTime: "2027-01-02T13:04:57Z"
    status: "True"
    type: Ready
  - lastProbeTime: null
    lastTransitionTime: "2027-01-02T13:04:57Z"
    status: "True"
    type: ContainersReady
  - lastProbeTime: null
    lastTransitionTime: "2027-01-02T13:04:57Z"
    status: "True"
    type: PodScheduled
  containerStatuses:
  - image: registry.example/web:1
    imageID: ""
    lastState: {}
    name: web
    ready: true
    restartCount: 0
    state:
      running:
        startedAt: "2027-01-02T13:04:57Z"
  phase: Running
---
apiVersion: v1
kind: Pod
metadata:
  creationTimestamp: "2027-01-02T13:04:57Z"
  generation: 1
  labels:
    app: web
    rollouts-pod-template-hash: 7cf7f5587d
  name: web-7cf7f5587d-wwtkp
  namespace: shop-progr
  ownerReferences:
  - apiVersion: apps/v1
    blockOwnerDeletion: true
    controller: true
    kind: ReplicaSet
    name: web-7cf7f5587d
    uid: 20f2fc5e-7242-44ee-979e-a1d7d8da935e
  uid: 92d1ee4a-464a-4404-b3e5-3c231aa2c2bc
spec:
  containers:
  - image: registry.example/web:1
    name: web
    resources:
      requests:
        cpu: 100m
        memory: 64Mi
  nodeName: shop-progr-1
  nodeSelector:
    pool: shop-progr
  schedulerName: default-scheduler
  tolerations:
  - effect: NoExecute
    key: node.kubernetes.io/not-ready
    operator: Exists
    tolerationSeconds: 300
  - effect: NoExecute
    key: node.kubernetes.io/unreachable
    operator: Exists
    tolerationSeconds: 300
status:
  conditions:
  - lastProbeTime: null
    lastTransitionTime: "2027-01-02T13:04:57Z"
    status: "True"
    type: Initialized
  - lastProbeTime: null
    lastTransitionTime: "2027-01-02T13:04:57Z"
    status: "True"
    type: Ready
  - lastProbeTime: null
    lastTransitionTime: "2027-01-02T13:04:57Z"
    status: "True"
    type: ContainersReady
  - lastProbeTime: null
    lastTransitionTime: "2027-01-02T13:04:57Z"
    status: "True"
    type: PodScheduled
  containerStatuses:
  - image: registry.example/web:1
    imageID: ""
    lastState: {}
    name: web
    ready: true
    restartCount: 0
    state:
      running:
        startedAt: "2027-01-02T13:04:57Z"
  phase: Running
---
apiVersion: v1
kind: Node
metadata:
  creationTimestamp: "2027-01-02T13:04:43Z"
  labels:
    beta.kubernetes.io/os: linux
    kubernetes.io/hostname: shop-image-1
    kubernetes.io/os: linux
    pool: shop-image
  name: shop-image-1
  uid: b4c39306-1f41-4f5d-8034-ba8e26f5777b
spec: {}
status:
  allocatable:
    cpu: "8"
    memory: 32Gi
    pods: "110"
  conditions:
  - lastHeartbeatTime: null
    lastTransitionTime: "2027-01-02T13:04:43Z"
    status: "True"
    type: Ready
  daemonEndpoints:
    kubeletEndpoint:
      Port: 0
  nodeInfo:
    architecture: ""
    bootID: ""
    containerRuntimeVersion: ""
    kernelVersion: ""
    kubeProxyVersion: ""
    kubeletVersion: ""
    machineID: ""
    operatingSystem: ""
    osImage: ""
    systemUUID: ""
---
apiVersion: v1
kind: Node
metadata:
  creationTimestamp: "2027-01-02T13:02:39Z"
  labels:
    beta.kubernetes.io/os: linux
    kubernetes.io/hostname: shop-memor-1
    kubernetes.io/os: linux
    pool: shop-memor
  name: shop-memor-1
  uid: 34d6659a-3046-43d4-beb4-82a86a62d091
spec: {}
status:
  allocatable:
    cpu: "8"
    memory: 32Gi
    pods: "110"
  conditions:
  - lastHeartbeatTime: null
    lastTransitionTime: "2027-01-02T13:02:39Z"
    status: "True"
    type: Ready
  daemonEndpoints:
    kubeletEndpoint:
      Port: 0
  nodeInfo:
    architecture: ""
    bootID: ""
    containerRuntimeVersion: ""
    kernelVersion: ""
    kubeProxyVersion: ""
    kubeletVersion: ""
    machineID: ""
    operatingSystem: ""
    osImage: ""
    systemUUID: ""
---
apiVersion: v1
kind: Node
metadata:
  creationTimestamp: "2027-01-02T13:04:57Z"
  labels:
    beta.kubernetes.io/os: linux
    kubernetes.io/hostname: shop-progr-1
    kubernetes.io/os: linux
    pool: shop-progr
  name: shop-progr-1
  uid: 0dab8969-67d8-4426-a4ed-139a8bfda820
spec: {}
status:
  allocatable:
    cpu: "8"
    memory: 32Gi
    pods: "110"
  conditions:
  - lastHeartbeatTime: null
    lastTransitionTime: "2027-01-02T13:04:57Z"
    status: "True"
    type: Ready
  daemonEndpoints:
    kubeletEndpoint:
      Port: 0
  nodeInfo:
    architecture: ""
    bootID: ""
    containerRuntimeVersion: ""
    kernelVersion: ""
    kubeProxyVersion: ""
    kubeletVersion: ""
    machineID: ""
    operatingSystem: ""
    osImage: ""
    systemUUID: ""
---
apiVersion: v1
kind: Namespace
metadata:
  creationTimestamp: "2027-01-02T13:02:39Z"
  labels:
    kubernetes.io/metadata.name: rollout-guard
  name: rollout-guard
  uid: b80b1b7c-25e4-4ebe-9331-cafe7d199e05
spec: {}
status: {}
---
apiVersion: v1
kind: Namespace
metadata:
  creationTimestamp: "2027-01-02T13:04:57Z"
  labels:
    kubernetes.io/metadata.name: shop-progr
  name: shop-progr
  uid: 2a3d85d3-6f8c-4d19-a783-2e4d43fc52ad
spec: {}
status: {}
---
apiVersion: v1
count: 1
eventTime: null
firstTimestamp: "2027-01-02T13:04:58Z"
involvedObject:
  apiVersion: v1
  fieldPath: spec.containers{web}
  kind: Pod
  name: web-79658f4f9d-6fld4
  namespace: shop-progr
  uid: 3d8f55e6-7b71-452e-9591-fea805a3cdce
kind: Event
lastTimestamp: "2027-01-02T13:04:58Z"
message: 'Readiness probe failed: HTTP probe failed with statuscode: 503'
metadata:
  creationTimestamp: "2027-01-02T13:04:58Z"
  name: web-79658f4f9d-6fld4.18f6f58fa07a9c37
  namespace: shop-progr
  uid: a6f6a3eb-f2ef-417f-acfa-560a577cf7fe
reason: Unhealthy
reportingComponent: kubelet
reportingInstance: ""
source:
  component: kubelet
type: Warning
