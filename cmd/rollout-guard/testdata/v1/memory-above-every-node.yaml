---
apiVersion: rollout-guard/v1
guardNamespace: rollout-guard
kind: SnapshotInfo
takenAt: "2027-01-02T13:10:40Z"
---
apiVersion: argoproj.io/v1alpha1
kind: Rollout
metadata:
  annotations:
    rollout-guard/doubtful-after: 6s
    rollout-guard/hopeless-after: 3s
    rollout.argoproj.io/revision: "2"
  creationTimestamp: "2027-01-02T13:10:34Z"
  generation: 2
  name: web
  namespace: shop-memor
  uid: 2237c680-e9a6-42e0-9dec-31bf20a86d9f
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
  - lastTransitionTime: "2027-01-02T13:10:34Z"
    lastUpdateTime: "2027-01-02T13:10:34Z"
    message: Rollout has minimum availability
    reason: AvailableReason
    status: "True"
    type: Available
  - lastTransitionTime: "2027-01-02T13:10:37Z"
    lastUpdateTime: "2027-01-02T13:10:37Z"
    message: Rollout is not healthy
    reason: RolloutHealthy
    status: "False"
    type: Healthy
  - lastTransitionTime: "2027-01-02T13:10:37Z"
    lastUpdateTime: "2027-01-02T13:10:37Z"
    message: RolloutCompleted
    reason: RolloutCompleted
    status: "False"
    type: Completed
  - lastTransitionTime: "2027-01-02T13:10:34Z"
    lastUpdateTime: "2027-01-02T13:10:37Z"
    message: ReplicaSet "web-6557c94b67" is progressing.
    reason: ReplicaSetUpdated
    status: "True"
    type: Progressing
  - lastTransitionTime: "2027-01-02T13:10:40Z"
    lastUpdateTime: "2027-01-02T13:10:40Z"
    message: '[6557c94b67] InsufficientResources: 1 of 1 new pods cannot be scheduled:
      it requests 1Ti of memory, the largest node it may use has 32Gi, and no autoscaler
      is present. Lower the memory request to 32Gi or less, or add a larger node.'
    reason: InsufficientResources
    status: "True"
    type: GuardStalled
  currentPodHash: 6557c94b67
  currentStepIndex: 0
  observedGeneration: "2"
  phase: Progressing
  stableRS: 56ff88f64
---
apiVersion: apps/v1
kind: ReplicaSet
metadata:
  annotations:
    rollout-guard/doubtful-after: 6s
    rollout-guard/hopeless-after: 3s
    rollout.argoproj.io/revision: "1"
  creationTimestamp: "2027-01-02T13:10:34Z"
  generation: 2
  labels:
    app: web
    rollouts-pod-template-hash: 56ff88f64
  name: web-56ff88f64
  namespace: shop-memor
  ownerReferences:
  - apiVersion: argoproj.io/v1alpha1
    blockOwnerDeletion: true
    controller: true
    kind: Rollout
    name: web
    uid: 2237c680-e9a6-42e0-9dec-31bf20a86d9f
  uid: 9426f843-4e10-40b7-a2eb-ad405ac35db1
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
apiVersion: apps/v1
kind: ReplicaSet
metadata:
  annotations:
    rollout-guard/doubtful-after: 6s
    rollout-guard/hopeless-after: 3s
    rollout.argoproj.io/revision: "2"
  creationTimestamp: "2027-01-02T13:10:37Z"
  generation: 2
  labels:
    app: web
    rollouts-pod-template-hash: 6557c94b67
  name: web-6557c94b67
  namespace: shop-memor
  ownerReferences:
  - apiVersion: argoproj.io/v1alpha1
    blockOwnerDeletion: true
    controller: true
    kind: Rollout
    name: web
    uid: 2237c680-e9a6-42e0-9dec-31bf20a86d9f
  uid: 639dd585-7b5a-4662-8d33-00aef845bbec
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
apiVersion: v1
kind: Pod
metadata:
  creationTimestamp: "2027-01-02T13:10:34Z"
  generation: 1
  labels:
    app: web
    rollouts-pod-template-hash: 56ff88f64
  name: web-56ff88f64-4nctp
  namespace: shop-memor
  ownerReferences:
  - apiVersion: apps/v1
    blockOwnerDeletion: true
    controller: true
    kind: ReplicaSet
    name: web-56ff88f64
    uid: 9426f843-4e10-40b7-a2eb-ad405ac35db1
  uid: 6207eff9-1407-495c-9abd-3ab2ed8e50e1
spec:
  containers:
  - image: registry.example/web:1
    name: web
    resources:
      requests:
        cpu: 100m
        memory: 64Mi
  nodeName: shop-memor-1
  nodeSelector:
    pool: shop-memor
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
    lastTransitionTime: "2027-01-02T13:10:34Z"
    status: "True"
    type: Initialized
  - lastProbeTime: null
    lastTransitionTime: "2027-01-02T13:10:34Z"
    status: "True"
    type: Ready
  - lastProbeTime: null
    lastTransitionTime: "2027-01-02T13:10:34Z"
    status: "True"
    type: ContainersReady
  - lastProbeTime: null
    lastTransitionTime: "2027-01-02T13:10:34Z"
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
        startedAt: "2027-01-02T13:10:34Z"
  phase: Running
---
apiVersion: v1
kind: Pod
metadata:
  creationTimestamp: "2027-01-02T13:10:34Z"
  generation: 1
  labels:
    app: web
    rollouts-pod-template-hash: 56ff88f64
  name: web-56ff88f64-8hwrv
  namespace: shop-memor
  ownerReferences:
  - apiVersion: apps/v1
    blockOwnerDeletion: true
    controller: true
    kind: ReplicaSet
    name: web-56ff88f64
    uid: 9426f843-4e10-40b7-a2eb-ad405ac35db1
  uid: 27a62c23-9305-45ae-b5cb-aa1dbdcd60df
spec:
  containers:
  - image: registry.example/web:1
    name: web
    resources:
      requests:
        cpu: 100m
        memory: 64Mi
  nodeName: shop-memor-1
  nodeSelector:
    pool: shop-memor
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
    lastTransitionTime: "2027-01-02T13:10:34Z"
    status: "True"
    type: Initialized
  - lastProbeTime: null
    lastTransitionTime: "2027-01-02T13:10:34Z"
    status: "True"
    type: Ready
  - lastProbeTime: null
    lastTransitionTime: "2027-01-02T13:10:34Z"
    status: "True"
    type: ContainersReady
  - lastProbeTime: null
    lastTransitionTime: "2027-01-02T13:10:34Z"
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
        startedAt: "2027-01-02T13:10:34Z"
  phase: Running
---
apiVersion: v1
kind: Pod
metadata:
  creationTimestamp: "2027-01-02T13:10:37Z"
  generation: 1
  labels:
    app: web
    rollouts-pod-template-hash: 6557c94b67
  name: web-6557c94b67-z4xf6
  namespace: shop-memor
  ownerReferences:
  - apiVersion: apps/v1
    blockOwnerDeletion: true
    controller: true
    kind: ReplicaSet
    name: web-6557c94b67
    uid: 639dd585-7b5a-4662-8d33-00aef845bbec
  uid: 11f38336-5b7c-47bb-8829-76006bd17ffb
spec:
  containers:
  - image: registry.example/web:2
    name: web
    resources:
      requests:
        cpu: 100m
        memory: 1Ti
  nodeSelector:
    pool: shop-memor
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
    lastTransitionTime: "2027-01-02T13:10:37Z"
    message: '0/1 nodes are available: 1 Insufficient memory. preemption: 0/1 nodes
      are available: 1 Preemption is not helpful for scheduling.'
    observedGeneration: 1
    reason: Unschedulable
    status: "False"
    type: PodScheduled
  phase: Pending
---
apiVersion: v1
kind: Node
metadata:
  creationTimestamp: "2027-01-02T13:10:34Z"
  labels:
    beta.kubernetes.io/os: linux
    kubernetes.io/hostname: shop-memor-1
    kubernetes.io/os: linux
    pool: shop-memor
  name: shop-memor-1
  uid: 2d916829-b5f4-46bc-ab46-8adedb747ea0
spec: {}
status:
  allocatable:
    cpu: "8"
    memory: 32Gi
    pods: "110"
  conditions:
  - lastHeartbeatTime: null
    lastTransitionTime: "2027-01-02T13:10:34Z"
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
  creationTimestamp: "2027-01-02T13:10:33Z"
  labels:
    kubernetes.io/metadata.name: rollout-guard
  name: rollout-guard
  uid: 967131e1-be10-4a77-a1f9-0870123f97ce
spec: {}
status: {}
---
apiVersion: v1
kind: Namespace
metadata:
  creationTimestamp: "2027-01-02T13:10:34Z"
  labels:
    kubernetes.io/metadata.name: shop-memor
  name: shop-memor
  uid: c0295696-c6e3-435d-bc5d-9d93e2e6e3ba
spec: {}
status: {}
---
apiVersion: v1
eventTime: "2027-01-02T13:10:37.130111Z"
firstTimestamp: null
involvedObject:
  apiVersion: v1
  kind: Pod
  name: web-6557c94b67-z4xf6
  namespace: shop-memor
  resourceVersion: "309"
  uid: 11f38336-5b7c-47bb-8829-76006bd17ffb
kind: Event
lastTimestamp: null
message: '0/1 nodes are available: 1 Insufficient memory. preemption: 0/1 nodes are
  available: 1 Preemption is not helpful for scheduling.'
metadata:
  creationTimestamp: "2027-01-02T13:10:37Z"
  name: web-6557c94b67-z4xf6.18f6f5de7e362973
  namespace: shop-memor
  uid: c9062ba5-7dfb-463a-a329-571a63240b92
reason: FailedScheduling
reportingComponent: default-scheduler
reportingInstance: ""
source: {}
type: Warning
