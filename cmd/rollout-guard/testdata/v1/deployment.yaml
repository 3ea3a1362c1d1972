---
apiVersion: rollout-guard/v1
guardNamespace: rollout-guard
kind: SnapshotInfo
takenAt: "2027-01-02T13:05:14Z"
---
apiVersion: apps/v1
kind: ReplicaSet
metadata:
  annotations:
    deployment.kubernetes.io/revision: "2"
    rollout-guard/doubtful-after: 6s
    rollout-guard/hopeless-after: 3s
  creationTimestamp: "2027-01-02T13:05:11Z"
  generation: 1
  labels:
    app: web
    pod-template-hash: 5c99fb9466
  name: web-5c99fb9466
  namespace: shop-api
  ownerReferences:
  - apiVersion: apps/v1
    blockOwnerDeletion: true
    controller: true
    kind: Deployment
    name: web
    uid: a5cefd00-2a69-440b-8523-01e2ff9a2cbf
  uid: 673487bb-b8fc-43ed-9f23-810f15a5cb5b
spec:
  replicas: 1
  selector: null
  template:
    metadata: {}
    spec:
      containers: null
status:
  fullyLabeledReplicas: 1
  observedGeneration: 1
  replicas: 1
  terminatingReplicas: 0
---
apiVersion: apps/v1
kind: ReplicaSet
metadata:
  annotations:
    deployment.kubernetes.io/revision: "1"
    rollout-guard/doubtful-after: 6s
    rollout-guard/hopeless-after: 3s
  creationTimestamp: "2027-01-02T13:05:11Z"
  generation: 1
  labels:
    app: web
    pod-template-hash: 6bbc5c7946
  name: web-6bbc5c7946
  namespace: shop-api
  ownerReferences:
  - apiVersion: apps/v1
    blockOwnerDeletion: true
    controller: true
    kind: Deployment
    name: web
    uid: a5cefd00-2a69-440b-8523-01e2ff9a2cbf
  uid: f9b98097-f37b-422a-94e4-bb7632a28160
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
  observedGeneration: 1
  readyReplicas: 2
  replicas: 2
  terminatingReplicas: 0
---
apiVersion: v1
kind: Pod
metadata:
  creationTimestamp: "2027-01-02T13:05:11Z"
  generation: 1
  labels:
    app: web
    pod-template-hash: 5c99fb9466
  name: web-5c99fb9466-w8hxj
  namespace: shop-api
  ownerReferences:
  - apiVersion: apps/v1
    blockOwnerDeletion: true
    controller: true
    kind: ReplicaSet
    name: web-5c99fb9466
    uid: 673487bb-b8fc-43ed-9f23-810f15a5cb5b
  uid: d426f6c2-6d63-482d-b793-a91547bbd4ba
spec:
  containers:
  - image: registry.example/web:2
    name: web
    resources:
      requests:
        cpu: "64"
        memory: 64Mi
  nodeSelector:
    pool: shop-api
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
    lastTransitionTime: "2027-01-02T13:05:11Z"
    message: '0/4 nodes are available: 1 Insufficient cpu, 3 node(s) didn''t match
      Pod''s node affinity/selector. preemption: 0/4 nodes are available: 4 Preemption
      is not helpful for scheduling.'
    observedGeneration: 1
    reason: Unschedulable
    status: "False"
    type: PodScheduled
  phase: Pending
---
apiVersion: v1
kind: Pod
metadata:
  creationTimestamp: "2027-01-02T13:05:11Z"
  generation: 1
  labels:
    app: web
    pod-template-hash: 6bbc5c7946
  name: web-6bbc5c7946-2vkhz
  namespace: shop-api
  ownerReferences:
  - apiVersion: apps/v1
    blockOwnerDeletion: true
    controller: true
    kind: ReplicaSet
    name: web-6bbc5c7946
    uid: f9b98097-f37b-422a-94e4-bb7632a28160
  uid: a56ae616-bc0f-467d-9e5f-beb5684597e1
spec:
  containers:
  - image: registry.example/web:1
    name: web
    resources:
      requests:
        cpu: 100m
        memory: 64Mi
  nodeName: shop-api-1
  nodeSelector:
    pool: shop-api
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
    lastTransitionTime: "2027-01-02T13:05:11Z"
    status: "True"
    type: Initialized
  - lastProbeTime: null
    lastTransitionTime: "2027-01-02T13:05:11Z"
    status: "True"
    type: Ready
  - lastProbeTime: null
    lastTransitionTime: "2027-01-02T13:05:11Z"
    status: "True"
    type: ContainersReady
  - lastProbeTime: null
    lastTransitionTime: "2027-01-02T13:05:11Z"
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
        startedAt: "2027-01-02T13:05:11Z"
  phase: Running
---
apiVersion: v1
kind: Pod
metadata:
  creationTimestamp: "2027-01-02T13:05:11Z"
  generation: 1
  labels:
    app: web
    pod-template-hash: 6bbc5c7946
  name: web-6bbc5c7946-kt6bm
  namespace: shop-api
  ownerReferences:
  - apiVersion: apps/v1
    blockOwnerDeletion: true
    controller: true
    kind: ReplicaSet
    name: web-6bbc5c7946
    uid: f9b98097-f37b-422a-94e4-bb7632a28160
  uid: 64c253c2-be6b-47d1-96eb-925bceee7590
spec:
  containers:
  - image: registry.example/web:1
    name: web
    resources:
      requests:
        cpu: 100m
        memory: 64Mi
  nodeName: shop-api-1
  nodeSelector:
    pool: shop-api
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
    lastTransitionTime: "2027-01-02T13:05:11Z"
    status: "True"
    type: Initialized
  - lastProbeTime: null
    lastTransitionTime: "2027-01-02T13:05:11Z"
    status: "True"
    type: Ready
  - lastProbeTime: null
    lastTransitionTime: "2027-01-02T13:05:11Z"
    status: "True"
    type: ContainersReady
  - lastProbeTime: null
    lastTransitionTime: "2027-01-02T13:05:11Z"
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
        startedAt: "2027-01-02T13:05:11Z"
  phase: Running
---
apiVersion: v1
kind: Node
metadata:
  creationTimestamp: "2027-01-02T13:05:10Z"
  labels:
    beta.kubernetes.io/os: linux
    kubernetes.io/hostname: shop-api-1
    kubernetes.io/os: linux
    pool: shop-api
  name: shop-api-1
  uid: e8aea2ec-9921-4173-880b-d4dc36eab437
spec: {}
status:
  allocatable:
    cpu: "8"
    memory: 32Gi
    pods: "110"
  conditions:
  - lastHeartbeatTime: null
    lastTransitionTime: "2027-01-02T13:05:10Z"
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
  creationTimestamp: "2027-01-02T13:05:10Z"
  labels:
    kubernetes.io/metadata.name: shop-api
  name: shop-api
  uid: ab3b1693-1166-4c98-b53c-c7fe8e17a26c
spec: {}
status: {}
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
eventTime: "2027-01-02T13:05:11.999418Z"
firstTimestamp: null
involvedObject:
  apiVersion: v1
  kind: Pod
  name: web-5c99fb9466-w8hxj
  namespace: shop-api
  resourceVersion: "655"
  uid: d426f6c2-6d63-482d-b793-a91547bbd4ba
kind: Event
lastTimestamp: null
message: '0/4 nodes are available: 1 Insufficient cpu, 3 node(s) didn''t match Pod''s
  node affinity/selector. preemption: 0/4 nodes are available: 4 Preemption is not
  helpful for scheduling.'
metadata:
  creationTimestamp: "2027-01-02T13:05:12Z"
  name: web-5c99fb9466-w8hxj.18f6f592cae97ffb
  namespace: shop-api
  uid: 1157bd28-f8a4-42d6-8ca0-ca4dd5a9e72a
reason: FailedScheduling
reportingComponent: default-scheduler
reportingInstance: ""
source: {}
type: Warning
---
apiVersion: apps/v1
kind: Deployment
metadata:
  annotations:
    deployment.kubernetes.io/revision: "2"
    rollout-guard/doubtful-after: 6s
    rollout-guard/hopeless-after: 3s
  creationTimestamp: "2027-01-02T13:05:11Z"
  generation: 2
  name: web
  namespace: shop-api
  uid: a5cefd00-2a69-440b-8523-01e2ff9a2cbf
spec:
  progressDeadlineSeconds: 600
  replicas: 2
  selector: null
  strategy: {}
  template:
    metadata: {}
    spec:
      containers: null
status:
  availableReplicas: 2
  conditions:
  - lastTransitionTime: "2027-01-02T13:05:11Z"
    lastUpdateTime: "2027-01-02T13:05:11Z"
    message: Deployment has minimum availability.
    reason: MinimumReplicasAvailable
    status: "True"
    type: Available
  - lastTransitionTime: "2027-01-02T13:05:11Z"
    lastUpdateTime: "2027-01-02T13:05:12Z"
    message: ReplicaSet "web-5c99fb9466" is progressing.
    reason: ReplicaSetUpdated
    status: "True"
    type: Progressing
  - lastTransitionTime: "2027-01-02T13:05:14Z"
    lastUpdateTime: "2027-01-02T13:05:14Z"
    message: '[revision 2] InsufficientResources: 1 of 1 new pods cannot be scheduled:
      it requests 64 CPUs, the largest node it may use has 8, and no autoscaler is
      present. Lower the CPU request to 8 or less, or add a larger node.'
    reason: InsufficientResources
    status: "True"
    type: GuardStalled
  observedGeneration: 2
  readyReplicas: 2
  replicas: 3
  terminatingReplicas: 0
  unavailableReplicas: 1
  updatedReplicas: 1
