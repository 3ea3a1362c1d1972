---
apiVersion: rollout-guard/v1
guardNamespace: rollout-guard
kind: SnapshotInfo
takenAt: "2027-01-02T13:05:18Z"
---
apiVersion: argoproj.io/v1alpha1
kind: Rollout
metadata:
  annotations:
    rollout-guard/doubtful-after: 6s
    rollout-guard/hopeless-after: 3s
    rollout.argoproj.io/revision: "1"
  creationTimestamp: "2027-01-02T13:05:15Z"
  generation: 2
  name: web
  namespace: shop-refused
  uid: 24bcbc2b-5ec6-4f5d-8d3c-2f6306252b8c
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
  - lastTransitionTime: "2027-01-02T13:05:15Z"
    lastUpdateTime: "2027-01-02T13:05:15Z"
    message: RolloutCompleted
    reason: RolloutCompleted
    status: "True"
    type: Completed
  - lastTransitionTime: "2027-01-02T13:05:15Z"
    lastUpdateTime: "2027-01-02T13:05:15Z"
    message: Rollout is healthy
    reason: RolloutHealthy
    status: "True"
    type: Healthy
  - lastTransitionTime: "2027-01-02T13:05:15Z"
    lastUpdateTime: "2027-01-02T13:05:15Z"
    message: Rollout has minimum availability
    reason: AvailableReason
    status: "True"
    type: Available
  - lastTransitionTime: "2027-01-02T13:05:15Z"
    lastUpdateTime: "2027-01-02T13:05:15Z"
    message: 'Failed to create new replica set "web-57766fb7f9": ReplicaSet.apps "web-57766fb7f9"
      is invalid: spec.template.spec.containers[0].securityContext.privileged: Forbidden:
      disallowed by cluster policy'
    reason: ReplicaSetCreateError
    status: "False"
    type: Progressing
  - lastTransitionTime: "2027-01-02T13:05:18Z"
    lastUpdateTime: "2027-01-02T13:05:18Z"
    message: '[generation 2] AdmissionDenied: the new ReplicaSet cannot be created:
      ReplicaSet.apps "web-57766fb7f9" is invalid: spec.template.spec.containers[0].securityContext.privileged:
      Forbidden: disallowed by cluster policy. Correct the field that the message
      names in the pod template.'
    reason: AdmissionDenied
    status: "True"
    type: GuardStalled
  currentPodHash: 794c65fdb8
  observedGeneration: "2"
  phase: Healthy
  stableRS: 794c65fdb8
---
apiVersion: apps/v1
kind: ReplicaSet
metadata:
  annotations:
    rollout-guard/doubtful-after: 6s
    rollout-guard/hopeless-after: 3s
    rollout.argoproj.io/revision: "1"
  creationTimestamp: "2027-01-02T13:05:15Z"
  generation: 2
  labels:
    app: web
    rollouts-pod-template-hash: 794c65fdb8
  name: web-794c65fdb8
  namespace: shop-refused
  ownerReferences:
  - apiVersion: argoproj.io/v1alpha1
    blockOwnerDeletion: true
    controller: true
    kind: Rollout
    name: web
    uid: 24bcbc2b-5ec6-4f5d-8d3c-2f6306252b8c
  uid: 8c39df92-07c9-4c9d-a6c4-3ed54b50eee5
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
  creationTimestamp: "2027-01-02T13:05:15Z"
  generation: 1
  labels:
    app: web
    rollouts-pod-template-hash: 794c65fdb8
  name: web-794c65fdb8-rzw6m
  namespace: shop-refused
  ownerReferences:
  - apiVersion: apps/v1
    blockOwnerDeletion: true
    controller: true
    kind: ReplicaSet
    name: web-794c65fdb8
    uid: 8c39df92-07c9-4c9d-a6c4-3ed54b50eee5
  uid: 0e7fa31d-7963-411b-96ea-d6db4f66d6fb
spec:
  containers:
  - image: registry.example/web:1
    name: web
    resources:
      requests:
        cpu: 100m
        memory: 64Mi
  nodeName: shop-refused-1
  nodeSelector:
    pool: shop-refused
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
    lastTransitionTime: "2027-01-02T13:05:15Z"
    status: "True"
    type: Initialized
  - lastProbeTime: null
    lastTransitionTime: "2027-01-02T13:05:15Z"
    status: "True"
    type: Ready
  - lastProbeTime: null
    lastTransitionTime: "2027-01-02T13:05:15Z"
    status: "True"
    type: ContainersReady
  - lastProbeTime: null
    lastTransitionTime: "2027-01-02T13:05:15Z"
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
        startedAt: "2027-01-02T13:05:15Z"
  phase: Running
---
apiVersion: v1
kind: Pod
metadata:
  creationTimestamp: "2027-01-02T13:05:15Z"
  generation: 1
  labels:
    app: web
    rollouts-pod-template-hash: 794c65fdb8
  name: web-794c65fdb8-ssqz9
  namespace: shop-refused
  ownerReferences:
  - apiVersion: apps/v1
    blockOwnerDeletion: true
    controller: true
    kind: ReplicaSet
    name: web-794c65fdb8
    uid: 8c39df92-07c9-4c9d-a6c4-3ed54b50eee5
  uid: a3006aa2-38d1-4dad-8c14-c728a479eec3
spec:
  containers:
  - image: registry.example/web:1
    name: web
    resources:
      requests:
        cpu: 100m
        memory: 64Mi
  nodeName: shop-refused-1
  nodeSelector:
    pool: shop-refused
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
    lastTransitionTime: "2027-01-02T13:05:15Z"
    status: "True"
    type: Initialized
  - lastProbeTime: null
    lastTransitionTime: "2027-01-02T13:05:15Z"
    status: "True"
    type: Ready
  - lastProbeTime: null
    lastTransitionTime: "2027-01-02T13:05:15Z"
    status: "True"
    type: ContainersReady
  - lastProbeTime: null
    lastTransitionTime: "2027-01-02T13:05:15Z"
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
        startedAt: "2027-01-02T13:05:15Z"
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
kind: Node
metadata:
  creationTimestamp: "2027-01-02T13:05:14Z"
  labels:
    beta.kubernetes.io/os: linux
    kubernetes.io/hostname: shop-refused-1
    kubernetes.io/os: linux
    pool: shop-refused
  name: shop-refused-1
  uid: b5da10f9-9a37-4630-ad1b-88889d837165
spec: {}
status:
  allocatable:
    cpu: "8"
    memory: 32Gi
    pods: "110"
  conditions:
  - lastHeartbeatTime: null
    lastTransitionTime: "2027-01-02T13:05:14Z"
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
  creationTimestamp: "2027-01-02T13:05:14Z"
  labels:
    kubernetes.io/metadata.name: shop-refused
  name: shop-refused
  uid: 51161a9b-f467-447a-a785-aaffb8c8bcb2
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
