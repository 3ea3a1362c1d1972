---
apiVersion: rollout-guard/v1
guardNamespace: rollout-guard
kind: SnapshotInfo
takenAt: "2027-01-02T13:04:54Z"
---
apiVersion: argoproj.io/v1alpha1
kind: Rollout
metadata:
  annotations:
    rollout-guard/doubtful-after: 6s
    rollout-guard/hopeless-after: 3s
    rollout.argoproj.io/revision: "2"
  creationTimestamp: "2027-01-02T13:04:43Z"
  generation: 2
  name: web
  namespace: shop-image
  uid: e2ef7704-0490-4093-b738-242ae3657b74
spec:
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
  - lastTransitionTime: "2027-01-02T13:04:43Z"
    lastUpdateTime: "2027-01-02T13:04:43Z"
    message: Rollout has minimum availability
    reason: AvailableReason
    status: "True"
    type: Available
  - lastTransitionTime: "2027-01-02T13:04:44Z"
    lastUpdateTime: "2027-01-02T13:04:44Z"
    message: Rollout is not healthy
    reason: RolloutHealthy
    status: "False"
    type: Healthy
  - lastTransitionTime: "2027-01-02T13:04:44Z"
    lastUpdateTime: "2027-01-02T13:04:44Z"
    message: RolloutCompleted
    reason: RolloutCompleted
    status: "False"
    type: Completed
  - lastTransitionTime: "2027-01-02T13:04:43Z"
    lastUpdateTime: "2027-01-02T13:04:44Z"
    message: ReplicaSet "web-57ffd747dc" is progressing.
    reason: ReplicaSetUpdated
    status: "True"
    type: Progressing
  - lastTransitionTime: "2027-01-02T13:04:54Z"
    lastUpdateTime: "2027-01-02T13:04:54Z"
    message: '[57ffd747dc] ImagePull: 1 of 1 new pods cannot pull registry.example/web:2:
      not found. Push that tag, or correct the image''s name.'
    reason: ImagePull
    status: "True"
    type: GuardStalled
  currentPodHash: 57ffd747dc
  currentStepIndex: 0
  observedGeneration: "2"
  phase: Progressing
  stableRS: 787c84c6d5
---
apiVersion: apps/v1
kind: ReplicaSet
metadata:
  annotations:
    rollout-guard/doubtful-after: 6s
    rollout-guard/hopeless-after: 3s
    rollout.argoproj.io/revision: "2"
  creationTimestamp: "2027-01-02T13:04:44Z"
  generation: 2
  labels:
    app: web
    e2e.rollout-guard/played: "true"
    rollouts-pod-template-hash: 57ffd747dc
  name: web-57ffd747dc
  namespace: shop-image
  ownerReferences:
  - apiVersion: argoproj.io/v1alpha1
    blockOwnerDeletion: true
    controller: true
    kind: Rollout
    name: web
    uid: e2ef7704-0490-4093-b738-242ae3657b74
  uid: 4792737b-b9f4-4f70-9810-14c14c5f86a0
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
  creationTimestamp: "2027-01-02T13:04:43Z"
  generation: 2
  labels:
    app: web
    rollouts-pod-template-hash: 787c84c6d5
  name: web-787c84c6d5
  namespace: shop-image
  ownerReferences:
  - apiVersion: argoproj.io/v1alpha1
    blockOwnerDeletion: true
    controller: true
    kind: Rollout
    name: web
    uid: e2ef7704-0490-4093-b738-242ae3657b74
  uid: ffa9756e-26d0-4bcd-809f-96743d003803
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
  creationTimestamp: "2027-01-02T13:04:44Z"
  generation: 1
  labels:
    app: web
    e2e.rollout-guard/played: "true"
    rollouts-pod-template-hash: 57ffd747dc
  name: web-57ffd747dc-zddbz
  namespace: shop-image
  ownerReferences:
  - apiVersion: apps/v1
    blockOwnerDeletion: true
    controller: true
    kind: ReplicaSet
    name: web-57ffd747dc
    uid: 4792737b-b9f4-4f70-9810-14c14c5f86a0
  uid: 8014d9a6-3f0f-4e27-bd7c-e2ca99cfecf3
spec:
  containers:
  - image: registry.example/web:2
    name: web
    resources:
      requests:
        cpu: 100m
        memory: 64Mi
  nodeName: shop-image-1
  nodeSelector:
    pool: shop-image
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
    lastTransitionTime: "2027-01-02T13:04:44Z"
    status: "True"
    type: PodScheduled
  - lastProbeTime: null
    lastTransitionTime: "2027-01-02T13:04:44Z"
    status: "True"
    type: PodReadyToStartContainers
  - lastProbeTime: null
    lastTransitionTime: "2027-01-02T13:04:44Z"
    status: "True"
    type: Initialized
  - lastProbeTime: null
    lastTransitionTime: "2027-01-02T13:04:44Z"
    message: 'containers with unready status: [web]'
    reason: ContainersNotReady
    status: "False"
    type: ContainersReady
  - lastProbeTime: null
    lastTransitionTime: "2027-01-02T13:04:44Z"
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
      waiting:
        message: 'rpc error: code = NotFound desc = failed to pull and unpack image
          "registry.example/web:2": failed to resolve reference "registry.example/web:2":
          registry.example/web:2: not found'
        reason: ErrImagePull
  phase: Pending
---
apiVersion: v1
kind: Pod
metadata:
  creationTimestamp: "2027-01-02T13:04:43Z"
  generation: 1
  labels:
    app: web
    rollouts-pod-template-hash: 787c84c6d5
  name: web-787c84c6d5-85hdd
  namespace: shop-image
  ownerReferences:
  - apiVersion: apps/v1
    blockOwnerDeletion: true
    controller: true
    kind: ReplicaSet
    name: web-787c84c6d5
    uid: ffa9756e-26d0-4bcd-809f-96743d003803
  uid: 817037d2-28ae-4dfa-bc3f-caf5b5c1aa08
spec:
  containers:
  - image: registry.example/web:1
    name: web
    resources:
      requests:
        cpu: 100m
        memory: 64Mi
  nodeName: shop-image-1
  nodeSelector:
    pool: shop-image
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
    lastTransitionTime: "2027-01-02T13:04:43Z"
    status: "True"
    type: Initialized
  - lastProbeTime: null
    lastTransitionTime: "2027-01-02T13:04:43Z"
    status: "True"
    type: Ready
  - lastProbeTime: null
    lastTransitionTime: "2027-01-02T13:04:43Z"
    status: "True"
    type: ContainersReady
  - lastProbeTime: null
    lastTransitionTime: "2027-01-02T13:04:43Z"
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
        startedAt: "2027-01-02T13:04:43Z"
  phase: Running
---
apiVersion: v1
kind: Pod
metadata:
  creationTimestamp: "2027-01-02T13:04:43Z"
  generation: 1
  labels:
    app: web
    rollouts-pod-template-hash: 787c84c6d5
  name: web-787c84c6d5-qwphc
  namespace: shop-image
  ownerReferences:
  - apiVersion: apps/v1
    blockOwnerDeletion: true
    controller: true
    kind: ReplicaSet
    name: web-787c84c6d5
    uid: ffa9756e-26d0-4bcd-809f-96743d003803
  uid: d7db0098-7961-4424-92aa-94920201fa07
spec:
  containers:
  - image: registry.example/web:1
    name: web
    resources:
      requests:
        cpu: 100m
        memory: 64Mi
  nodeName: shop-image-1
  nodeSelector:
    pool: shop-image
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
    lastTransitionTime: "2027-01-02T13:04:43Z"
    status: "True"
    type: Initialized
  - lastProbeTime: null
    lastTransitionTime: "2027-01-02T13:04:43Z"
    status: "True"
    type: Ready
  - lastProbeTime: null
    lastTransitionTime: "2027-01-02T13:04:43Z"
    status: "True"
    type: ContainersReady
  - lastProbeTime: null
    lastTransitionTime: "2027-01-02T13:04:43Z"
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
        startedAt: "2027-01-02T13:04:43Z"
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
  creationTimestamp: "2027-01-02T13:04:43Z"
  labels:
    kubernetes.io/metadata.name: shop-image
  name: shop-image
  uid: f9648634-af5e-4f2a-a4e3-29d662e45ff0
spec: {}
status: {}
---
apiVersion: v1
count: 4
eventTime: null
firstTimestamp: "2027-01-02T13:04:44Z"
involvedObject:
  apiVersion: v1
  fieldPath: spec.containers{web}
  kind: Pod
  name: web-57ffd747dc-zddbz
  namespace: shop-image
  uid: 8014d9a6-3f0f-4e27-bd7c-e2ca99cfecf3
kind: Event
lastTimestamp: "2027-01-02T13:04:54Z"
message: 'Failed to pull image "registry.example/web:2": rpc error: code = NotFound
  desc = failed to pull and unpack image "registry.example/web:2": failed to resolve
  reference "registry.example/web:2": registry.example/web:2: not found'
metadata:
  creationTimestamp: "2027-01-02T13:04:44Z"
  name: web-57ffd747dc-zddbz.18f6f58c5753e129
  namespace: shop-image
  uid: a53877ab-cd97-4a18-b23e-f39f92cd4c96
reason: Failed
reportingComponent: kubelet
reportingInstance: ""
source:
  component: kubelet
type: Warning
---
apiVersion: v1
count: 4
eventTime: null
firstTimestamp: "2027-01-02T13:04:44Z"
involvedObject:
  apiVersion: v1
  fieldPath: spec.containers{web}
  kind: Pod
  name: web-57ffd747dc-zddbz
  namespace: shop-image
  uid: 8014d9a6-3f0f-4e27-bd7c-e2ca99cfecf3
kind: Event
lastTimestamp: "2027-01-02T13:04:54Z"
message: 'Error: ErrImagePull'
metadata:
  creationTimestamp: "2027-01-02T13:04:44Z"
  name: web-57ffd747dc-zddbz.18f6f58c57541dfe
  namespace: shop-image
  uid: 90890941-d024-4443-b2e5-dadc89b0a484
reason: Failed
reportingComponent: kubelet
reportingInstance: ""
source:
  component: kubelet
type: Warning
---
apiVersion: v1
count: 3
eventTime: null
firstTimestamp: "2027-01-02T13:04:45Z"
involvedObject:
  apiVersion: v1
  fieldPath: spec.containers{web}
  kind: Pod
  name: web-57ffd747dc-zddbz
  namespace: shop-image
  uid: 8014d9a6-3f0f-4e27-bd7c-e2ca99cfecf3
kind: Event
lastTimestamp: "2027-01-02T13:04:50Z"
message: 'Error: ImagePullBackOff'
metadata:
  creationTimestamp: "2027-01-02T13:04:45Z"
  name: web-57ffd747dc-zddbz.18f6f58c9360376d
  namespace: shop-image
  uid: d053bda4-77ab-4ce5-bce4-de432a2a7401
reason: Failed
reportingComponent: kubelet
reportingInstance: ""
source:
  component: kubelet
type: Warning
