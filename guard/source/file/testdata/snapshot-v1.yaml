---
apiVersion: rollout-guard/v1
guardNamespace: rollout-guard
kind: SnapshotInfo
takenAt: "2027-01-02T07:04:22Z"
---
apiVersion: argoproj.io/v1alpha1
kind: Rollout
metadata:
  annotations:
    rollout.argoproj.io/revision: "2"
  creationTimestamp: "2027-01-02T07:00:50Z"
  generation: 2
  name: web
  namespace: quota-used-up
  uid: 66170d42-8a14-454c-9670-ed965aa6cdae
spec:
  replicas: 2
  selector: null
  strategy:
    canary:
      steps:
      - setWeight: 50
      - pause: {}
  template:
    metadata: {}
    spec:
      containers: null
status:
  blueGreen: {}
  canary: {}
  conditions:
  - lastTransitionTime: "2027-01-02T07:00:50Z"
    lastUpdateTime: "2027-01-02T07:00:50Z"
    message: Rollout has minimum availability
    reason: AvailableReason
    status: "True"
    type: Available
  - lastTransitionTime: "2027-01-02T07:01:38Z"
    lastUpdateTime: "2027-01-02T07:01:38Z"
    message: Rollout is not healthy
    reason: RolloutHealthy
    status: "False"
    type: Healthy
  - lastTransitionTime: "2027-01-02T07:00:50Z"
    lastUpdateTime: "2027-01-02T07:01:38Z"
    message: ReplicaSet "web-7ff77cb68" is progressing.
    reason: ReplicaSetUpdated
    status: "True"
    type: Progressing
  - lastTransitionTime: "2027-01-02T07:01:38Z"
    lastUpdateTime: "2027-01-02T07:01:38Z"
    message: RolloutCompleted
    reason: RolloutCompleted
    status: "False"
    type: Completed
  - lastTransitionTime: "2027-01-02T07:01:38Z"
    lastUpdateTime: "2027-01-02T07:01:38Z"
    message: 'pods "web-7ff77cb68-j7zdw" is forbidden: exceeded quota: team, requested:
      requests.cpu=100m, used: requests.cpu=200m, limited: requests.cpu=250m'
    reason: FailedCreate
    status: "True"
    type: ReplicaFailure
  currentPodHash: 7ff77cb68
  currentStepIndex: 0
  observedGeneration: "2"
  phase: Progressing
  stableRS: 68d895fc5c
---
apiVersion: v1
kind: ResourceQuota
metadata:
  creationTimestamp: "2027-01-02T07:00:34Z"
  name: team
  namespace: quota-used-up
  uid: 58420550-dd48-4e22-990f-a4bebdc18287
spec:
  hard:
    requests.cpu: 250m
status:
  hard:
    requests.cpu: 250m
  used:
    requests.cpu: 200m
---
apiVersion: apps/v1
kind: ReplicaSet
metadata:
  annotations:
    rollout.argoproj.io/revision: "1"
  creationTimestamp: "2027-01-02T07:00:50Z"
  generation: 2
  labels:
    app: web
    rollouts-pod-template-hash: 68d895fc5c
  name: web-68d895fc5c
  namespace: quota-used-up
  ownerReferences:
  - apiVersion: argoproj.io/v1alpha1
    blockOwnerDeletion: true
    controller: true
    kind: Rollout
    name: web
    uid: 66170d42-8a14-454c-9670-ed965aa6cdae
  uid: 145740d3-7574-4218-a52b-085995d2bbfd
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
---
apiVersion: apps/v1
kind: ReplicaSet
metadata:
  annotations:
    rollout.argoproj.io/revision: "2"
  creationTimestamp: "2027-01-02T07:01:38Z"
  generation: 2
  labels:
    app: web
    rollouts-pod-template-hash: 7ff77cb68
  name: web-7ff77cb68
  namespace: quota-used-up
  ownerReferences:
  - apiVersion: argoproj.io/v1alpha1
    blockOwnerDeletion: true
    controller: true
    kind: Rollout
    name: web
    uid: 66170d42-8a14-454c-9670-ed965aa6cdae
  uid: 7db1f4ee-9b2f-444d-8627-d137b7ebee94
spec:
  replicas: 1
  selector: null
  template:
    metadata: {}
    spec:
      containers: null
status:
  conditions:
  - lastTransitionTime: "2027-01-02T07:01:38Z"
    message: 'pods "web-7ff77cb68-j7zdw" is forbidden: exceeded quota: team, requested:
      requests.cpu=100m, used: requests.cpu=200m, limited: requests.cpu=250m'
    reason: FailedCreate
    status: "True"
    type: ReplicaFailure
  observedGeneration: 2
  replicas: 0
---
apiVersion: v1
kind: Pod
metadata:
  creationTimestamp: "2027-01-02T07:00:50Z"
  generation: 1
  labels:
    app: web
    rollouts-pod-template-hash: 68d895fc5c
  name: web-68d895fc5c-6ghmp
  namespace: quota-used-up
  ownerReferences:
  - apiVersion: apps/v1
    blockOwnerDeletion: true
    controller: true
    kind: ReplicaSet
    name: web-68d895fc5c
    uid: 145740d3-7574-4218-a52b-085995d2bbfd
  uid: d140e920-3015-4303-bb35-7e39d9390d10
spec:
  containers:
  - image: registry.example/web:1
    name: web
    resources:
      requests:
        cpu: 100m
  nodeName: node-b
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
    lastTransitionTime: "2027-01-02T07:00:50Z"
    status: "True"
    type: Initialized
  - lastProbeTime: null
    lastTransitionTime: "2027-01-02T07:00:50Z"
    status: "True"
    type: Ready
  - lastProbeTime: null
    lastTransitionTime: "2027-01-02T07:00:50Z"
    status: "True"
    type: ContainersReady
  - lastProbeTime: null
    lastTransitionTime: "2027-01-02T07:00:50Z"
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
        startedAt: "2027-01-02T07:00:50Z"
  phase: Running
---
apiVersion: v1
kind: Pod
metadata:
  creationTimestamp: "2027-01-02T07:00:50Z"
  generation: 1
  labels:
    app: web
    rollouts-pod-template-hash: 68d895fc5c
  name: web-68d895fc5c-mqc5m
  namespace: quota-used-up
  ownerReferences:
  - apiVersion: apps/v1
    blockOwnerDeletion: true
    controller: true
    kind: ReplicaSet
    name: web-68d895fc5c
    uid: 145740d3-7574-4218-a52b-085995d2bbfd
  uid: 8035d404-9e24-423e-9410-8016080f0762
spec:
  containers:
  - image: registry.example/web:1
    name: web
    resources:
      requests:
        cpu: 100m
  nodeName: node-a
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
    lastTransitionTime: "2027-01-02T07:00:50Z"
    status: "True"
    type: Initialized
  - lastProbeTime: null
    lastTransitionTime: "2027-01-02T07:00:50Z"
    status: "True"
    type: Ready
  - lastProbeTime: null
    lastTransitionTime: "2027-01-02T07:00:50Z"
    status: "True"
    type: ContainersReady
  - lastProbeTime: null
    lastTransitionTime: "2027-01-02T07:00:50Z"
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
        startedAt: "2027-01-02T07:00:50Z"
  phase: Running
---
apiVersion: v1
kind: Node
metadata:
  creationTimestamp: "2027-01-02T07:00:33Z"
  labels:
    kubernetes.io/hostname: batch-1
    pool: batch
  name: batch-1
  uid: b31cef6c-c7e1-4a2b-8327-c99f6216d3cf
spec:
  taints:
  - effect: NoSchedule
    key: pool
    value: batch
status:
  allocatable:
    cpu: "8"
    memory: 32Gi
    pods: "110"
  conditions:
  - lastHeartbeatTime: null
    lastTransitionTime: "2027-01-02T07:00:33Z"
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
  creationTimestamp: "2027-01-02T07:00:33Z"
  labels:
    kubernetes.io/hostname: busy-1
    pool: busy
  name: busy-1
  uid: d9199c04-0497-494c-b46e-b872361cdcb0
spec:
  taints:
  - effect: NoSchedule
    key: pool
    value: busy
status:
  allocatable:
    cpu: "8"
    memory: 32Gi
    pods: "110"
  conditions:
  - lastHeartbeatTime: null
    lastTransitionTime: "2027-01-02T07:00:33Z"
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
  creationTimestamp: "2027-01-02T07:00:34Z"
  labels:
    kubernetes.io/hostname: drained-1
    pool: drained
  name: drained-1
  uid: a637217b-df8d-4345-a93e-dbee362f3454
spec:
  taints:
  - effect: NoSchedule
    key: pool
    value: drained
  - effect: NoSchedule
    key: node.kubernetes.io/unschedulable
    timeAdded: "2027-01-02T07:00:34Z"
  unschedulable: true
status:
  allocatable:
    cpu: "8"
    memory: 32Gi
    pods: "110"
  conditions:
  - lastHeartbeatTime: null
    lastTransitionTime: "2027-01-02T07:00:34Z"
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
  creationTimestamp: "2027-01-02T07:00:35Z"
  labels:
    kubernetes.io/hostname: edge-1
  name: edge-1
  uid: 803ea35a-d1fd-4efb-81c1-4628cbf9b036
spec:
  taints:
  - effect: NoSchedule
    key: pool
    value: edge
status:
  allocatable:
    cpu: "8"
    memory: 32Gi
    pods: "110"
  conditions:
  - lastHeartbeatTime: null
    lastTransitionTime: "2027-01-02T07:00:35Z"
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
  creationTimestamp: "2027-01-02T06:56:12Z"
  labels:
    beta.kubernetes.io/os: linux
    kubernetes.io/hostname: node-a
    kubernetes.io/os: linux
    topology.kubernetes.io/zone: zone-a
  name: node-a
  uid: 4667fe63-9450-47ce-ac00-1a7b3648fad3
spec: {}
status:
  allocatable:
    cpu: "8"
    memory: 32Gi
    pods: "110"
  conditions:
  - lastHeartbeatTime: null
    lastTransitionTime: "2027-01-02T06:56:12Z"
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
  creationTimestamp: "2027-01-02T06:56:13Z"
  labels:
    beta.kubernetes.io/os: linux
    kubernetes.io/hostname: node-b
    kubernetes.io/os: linux
    topology.kubernetes.io/zone: zone-b
  name: node-b
  uid: acdd69c6-42a5-4256-a356-55d27b47fb85
spec: {}
status:
  allocatable:
    cpu: "8"
    memory: 32Gi
    pods: "110"
  conditions:
  - lastHeartbeatTime: null
    lastTransitionTime: "2027-01-02T06:56:13Z"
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
  creationTimestamp: "2027-01-02T06:57:03Z"
  labels:
    beta.kubernetes.io/arch: amd64
    beta.kubernetes.io/os: linux
    kubernetes.io/arch: amd64
    kubernetes.io/hostname: node-real
    kubernetes.io/os: linux
    pool: real
  name: node-real
  uid: 22767006-e9e1-4ea6-b9a5-d0a8f4ab426f
spec:
  taints:
  - effect: NoSchedule
    key: pool
    value: real
status:
  allocatable:
    cpu: "2"
    ephemeral-storage: "243497856212"
    hugepages-1Gi: "0"
    hugepages-2Mi: "0"
    memory: 24578784Ki
    pods: "110"
  conditions:
  - lastHeartbeatTime: null
    lastTransitionTime: "2027-01-02T06:57:03Z"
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
  creationTimestamp: "2027-01-02T07:00:34Z"
  labels:
    kubernetes.io/hostname: small-1
    pool: small
  name: small-1
  uid: 26b56c2c-5dd4-40e9-bc15-ce5e1111ddb4
spec:
  taints:
  - effect: NoSchedule
    key: pool
    value: small
status:
  allocatable:
    cpu: "8"
    memory: 32Gi
    pods: "2"
  conditions:
  - lastHeartbeatTime: null
    lastTransitionTime: "2027-01-02T07:00:34Z"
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
count: 1
eventTime: null
firstTimestamp: "2027-01-02T07:01:38Z"
involvedObject:
  apiVersion: apps/v1
  kind: ReplicaSet
  name: web-7ff77cb68
  namespace: quota-used-up
  resourceVersion: "2365"
  uid: 7db1f4ee-9b2f-444d-8627-d137b7ebee94
kind: Event
lastTimestamp: "2027-01-02T07:01:38Z"
message: 'Error creating: pods "web-7ff77cb68-j7zdw" is forbidden: exceeded quota:
  team, requested: requests.cpu=100m, used: requests.cpu=200m, limited: requests.cpu=250m'
metadata:
  creationTimestamp: "2027-01-02T07:01:38Z"
  name: web-7ff77cb68.18f6e1bbfec039ed
  namespace: quota-used-up
  uid: c25d447b-0efb-48ed-b922-f772b90740f2
reason: FailedCreate
reportingComponent: replicaset-controller
reportingInstance: ""
source:
  component: replicaset-controller
type: Warning
---
apiVersion: v1
count: 1
eventTime: null
firstTimestamp: "2027-01-02T07:01:38Z"
involvedObject:
  apiVersion: apps/v1
  kind: ReplicaSet
  name: web-7ff77cb68
  namespace: quota-used-up
  resourceVersion: "2367"
  uid: 7db1f4ee-9b2f-444d-8627-d137b7ebee94
kind: Event
lastTimestamp: "2027-01-02T07:01:38Z"
message: 'Error creating: pods "web-7ff77cb68-9xnvj" is forbidden: exceeded quota:
  team, requested: requests.cpu=100m, used: requests.cpu=200m, limited: requests.cpu=250m'
metadata:
  creationTimestamp: "2027-01-02T07:01:38Z"
  name: web-7ff77cb68.18f6e1bbfef0d22e
  namespace: quota-used-up
  uid: 1356c7f7-9e8e-4476-a9b1-5752f73ab07f
reason: FailedCreate
reportingComponent: replicaset-controller
reportingInstance: ""
source:
  component: replicaset-controller
type: Warning
---
apiVersion: v1
count: 1
eventTime: null
firstTimestamp: "2027-01-02T07:01:38Z"
involvedObject:
  apiVersion: apps/v1
  kind: ReplicaSet
  name: web-7ff77cb68
  namespace: quota-used-up
  resourceVersion: "2367"
  uid: 7db1f4ee-9b2f-444d-8627-d137b7ebee94
kind: Event
lastTimestamp: "2027-01-02T07:01:38Z"
message: 'Error creating: pods "web-7ff77cb68-wr6sg" is forbidden: exceeded quota:
  team, requested: requests.cpu=100m, used: requests.cpu=200m, limited: requests.cpu=250m'
metadata:
  creationTimestamp: "2027-01-02T07:01:38Z"
  name: web-7ff77cb68.18f6e1bbff422f50
  namespace: quota-used-up
  uid: 90f28dc0-f89c-4f0b-9a2d-61f016bf7932
reason: FailedCreate
reportingComponent: replicaset-controller
reportingInstance: ""
source:
  component: replicaset-controller
type: Warning
---
apiVersion: v1
count: 1
eventTime: null
firstTimestamp: "2027-01-02T07:01:38Z"
involvedObject:
  apiVersion: apps/v1
  kind: ReplicaSet
  name: web-7ff77cb68
  namespace: quota-used-up
  resourceVersion: "2367"
  uid: 7db1f4ee-9b2f-444d-8627-d137b7ebee94
kind: Event
lastTimestamp: "2027-01-02T07:01:38Z"
message: 'Error creating: pods "web-7ff77cb68-fw52f" is forbidden: exceeded quota:
  team, requested: requests.cpu=100m, used: requests.cpu=200m, limited: requests.cpu=250m'
metadata:
  creationTimestamp: "2027-01-02T07:01:38Z"
  name: web-7ff77cb68.18f6e1bc0088da36
  namespace: quota-used-up
  uid: bfa1589d-7f7e-4f42-af08-b47800dee13d
reason: FailedCreate
reportingComponent: replicaset-controller
reportingInstance: ""
source:
  component: replicaset-controller
type: Warning
---
apiVersion: v1
count: 1
eventTime: null
firstTimestamp: "2027-01-02T07:01:38Z"
involvedObject:
  apiVersion: apps/v1
  kind: ReplicaSet
  name: web-7ff77cb68
  namespace: quota-used-up
  resourceVersion: "2367"
  uid: 7db1f4ee-9b2f-444d-8627-d137b7ebee94
kind: Event
lastTimestamp: "2027-01-02T07:01:38Z"
message: 'Error creating: pods "web-7ff77cb68-x4cl6" is forbidden: exceeded quota:
  team, requested: requests.cpu=100m, used: requests.cpu=200m, limited: requests.cpu=250m'
metadata:
  creationTimestamp: "2027-01-02T07:01:38Z"
  name: web-7ff77cb68.18f6e1bc03074109
  namespace: quota-used-up
  uid: cffe8088-e747-4092-90eb-25e70baaf7db
reason: FailedCreate
reportingComponent: replicaset-controller
reportingInstance: ""
source:
  component: replicaset-controller
type: Warning
---
apiVersion: v1
count: 1
eventTime: null
firstTimestamp: "2027-01-02T07:01:38Z"
involvedObject:
  apiVersion: apps/v1
  kind: ReplicaSet
  name: web-7ff77cb68
  namespace: quota-used-up
  resourceVersion: "2367"
  uid: 7db1f4ee-9b2f-444d-8627-d137b7ebee94
kind: Event
lastTimestamp: "2027-01-02T07:01:38Z"
message: 'Error creating: pods "web-7ff77cb68-vr4hk" is forbidden: exceeded quota:
  team, requested: requests.cpu=100m, used: requests.cpu=200m, limited: requests.cpu=250m'
metadata:
  creationTimestamp: "2027-01-02T07:01:38Z"
  name: web-7ff77cb68.18f6e1bc07f34f42
  namespace: quota-used-up
  uid: d7dec8f5-f813-47cf-a682-fd913fe70bdc
reason: FailedCreate
reportingComponent: replicaset-controller
reportingInstance: ""
source:
  component: replicaset-controller
type: Warning
---
apiVersion: v1
count: 1
eventTime: null
firstTimestamp: "2027-01-02T07:01:39Z"
involvedObject:
  apiVersion: apps/v1
  kind: ReplicaSet
  name: web-7ff77cb68
  namespace: quota-used-up
  resourceVersion: "2367"
  uid: 7db1f4ee-9b2f-444d-8627-d137b7ebee94
kind: Event
lastTimestamp: "2027-01-02T07:01:39Z"
message: 'Error creating: pods "web-7ff77cb68-s5cmv" is forbidden: exceeded quota:
  team, requested: requests.cpu=100m, used: requests.cpu=200m, limited: requests.cpu=250m'
metadata:
  creationTimestamp: "2027-01-02T07:01:39Z"
  name: web-7ff77cb68.18f6e1bc119df942
  namespace: quota-used-up
  uid: ad5f4af3-197c-4f24-8d9e-a66c76a3b41e
reason: FailedCreate
reportingComponent: replicaset-controller
reportingInstance: ""
source:
  component: replicaset-controller
type: Warning
---
apiVersion: v1
count: 1
eventTime: null
firstTimestamp: "2027-01-02T07:01:39Z"
involvedObject:
  apiVersion: apps/v1
  kind: ReplicaSet
  name: web-7ff77cb68
  namespace: quota-used-up
  resourceVersion: "2367"
  uid: 7db1f4ee-9b2f-444d-8627-d137b7ebee94
kind: Event
lastTimestamp: "2027-01-02T07:01:39Z"
message: 'Error creating: pods "web-7ff77cb68-5qn8s" is forbidden: exceeded quota:
  team, requested: requests.cpu=100m, used: requests.cpu=200m, limited: requests.cpu=250m'
metadata:
  creationTimestamp: "2027-01-02T07:01:39Z"
  name: web-7ff77cb68.18f6e1bc24dfe8f9
  namespace: quota-used-up
  uid: 1b11c2ff-3b5e-4b51-a24a-e0d3849cb67e
reason: FailedCreate
reportingComponent: replicaset-controller
reportingInstance: ""
source:
  component: replicaset-controller
type: Warning
---
apiVersion: v1
count: 1
eventTime: null
firstTimestamp: "2027-01-02T07:01:40Z"
involvedObject:
  apiVersion: apps/v1
  kind: ReplicaSet
  name: web-7ff77cb68
  namespace: quota-used-up
  resourceVersion: "2367"
  uid: 7db1f4ee-9b2f-444d-8627-d137b7ebee94
kind: Event
lastTimestamp: "2027-01-02T07:01:40Z"
message: 'Error creating: pods "web-7ff77cb68-r4zms" is forbidden: exceeded quota:
  team, requested: requests.cpu=100m, used: requests.cpu=200m, limited: requests.cpu=250m'
metadata:
  creationTimestamp: "2027-01-02T07:01:40Z"
  name: web-7ff77cb68.18f6e1bc4b30d3fb
  namespace: quota-used-up
  uid: 5fc0ec59-51e0-4c9d-9d6f-08beeb71ac8b
reason: FailedCreate
reportingComponent: replicaset-controller
reportingInstance: ""
source:
  component: replicaset-controller
type: Warning
---
apiVersion: v1
count: 7
eventTime: null
firstTimestamp: "2027-01-02T07:01:41Z"
involvedObject:
  apiVersion: apps/v1
  kind: ReplicaSet
  name: web-7ff77cb68
  namespace: quota-used-up
  resourceVersion: "2367"
  uid: 7db1f4ee-9b2f-444d-8627-d137b7ebee94
kind: Event
lastTimestamp: "2027-01-02T07:04:22Z"
message: '(combined from similar events): Error creating: pods "web-7ff77cb68-9gm9g"
  is forbidden: exceeded quota: team, requested: requests.cpu=100m, used: requests.cpu=200m,
  limited: requests.cpu=250m'
metadata:
  creationTimestamp: "2027-01-02T07:01:41Z"
  name: web-7ff77cb68.18f6e1bc97a271dc
  namespace: quota-used-up
  uid: 5ce8676f-fefc-43ae-89e4-49dc60aa2556
reason: FailedCreate
reportingComponent: ""
reportingInstance: ""
source:
  component: replicaset-controller
type: Warning
