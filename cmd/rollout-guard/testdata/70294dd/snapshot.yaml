---
apiVersion: rollout-guard/v1
background:
  admitted:
    containers[web].image: registry.example/web:2
    containers[web].imagePullPolicy: IfNotPresent
    containers[web].name: web
    containers[web].resources.requests.cpu: "64"
    containers[web].resources.requests.memory: 64Mi
    containers[web].terminationMessagePath: hidden:d4d602f40e6cef7b
    containers[web].terminationMessagePolicy: hidden:f7daa892f2add3af
    containers[web].volumeMounts[kube-api-access-92jkf].mountPath: /var/run/secrets/kubernetes.io/serviceaccount
    containers[web].volumeMounts[kube-api-access-92jkf].name: kube-api-access-92jkf
    containers[web].volumeMounts[kube-api-access-92jkf].readOnly: "true"
    dnsPolicy: ClusterFirst
    enableServiceLinks: "true"
    labels.app: web
    nodeSelector.pool: shop
    preemptionPolicy: hidden:999ed18590bd7bab
    priority: "0"
    restartPolicy: Always
    schedulerName: default-scheduler
    serviceAccountName: default
    terminationGracePeriodSeconds: "30"
    tolerations[0].effect: NoExecute
    tolerations[0].key: node.kubernetes.io/not-ready
    tolerations[0].operator: Exists
    tolerations[0].tolerationSeconds: "300"
    tolerations[1].effect: NoExecute
    tolerations[1].key: node.kubernetes.io/unreachable
    tolerations[1].operator: Exists
    tolerations[1].tolerationSeconds: "300"
    volumes[kube-api-access-92jkf].name: kube-api-access-92jkf
    volumes[kube-api-access-92jkf].projected.defaultMode: "420"
    volumes[kube-api-access-92jkf].projected.sources[0].serviceAccountToken.expirationSeconds: "3607"
    volumes[kube-api-access-92jkf].projected.sources[0].serviceAccountToken.path: hidden:9bdaa4ce0b6ec8a1
    volumes[kube-api-access-92jkf].projected.sources[1].configMap.items[0].key: ca.crt
    volumes[kube-api-access-92jkf].projected.sources[1].configMap.items[0].path: hidden:9064f7f19e2f8fe9
    volumes[kube-api-access-92jkf].projected.sources[1].configMap.name: kube-root-ca.crt
    volumes[kube-api-access-92jkf].projected.sources[2].downwardAPI.items[0].fieldRef.apiVersion: hidden:33a4e640bc9cf41e
    volumes[kube-api-access-92jkf].projected.sources[2].downwardAPI.items[0].fieldRef.fieldPath: metadata.namespace
    volumes[kube-api-access-92jkf].projected.sources[2].downwardAPI.items[0].path: hidden:671c39d436cf665a
  new:
    containers[web].image: registry.example/web:2
    containers[web].imagePullPolicy: IfNotPresent
    containers[web].name: web
    containers[web].resources.requests.cpu: "64"
    containers[web].resources.requests.memory: 64Mi
    containers[web].terminationMessagePath: hidden:d4d602f40e6cef7b
    containers[web].terminationMessagePolicy: hidden:f7daa892f2add3af
    dnsPolicy: ClusterFirst
    labels.app: web
    nodeSelector.pool: shop
    restartPolicy: Always
    schedulerName: default-scheduler
    serviceAccountName: default
    terminationGracePeriodSeconds: "30"
  stable:
    containers[web].image: registry.example/web:1
    containers[web].imagePullPolicy: IfNotPresent
    containers[web].name: web
    containers[web].resources.requests.cpu: 100m
    containers[web].resources.requests.memory: 64Mi
    containers[web].terminationMessagePath: hidden:d4d602f40e6cef7b
    containers[web].terminationMessagePolicy: hidden:f7daa892f2add3af
    dnsPolicy: ClusterFirst
    labels.app: web
    nodeSelector.pool: shop
    restartPolicy: Always
    schedulerName: default-scheduler
    serviceAccountName: default
    terminationGracePeriodSeconds: "30"
guardNamespace: rollout-guard
kind: SnapshotInfo
read:
- limitranges
takenAt: "2027-01-08T13:25:46Z"
---
apiVersion: argoproj.io/v1alpha1
kind: Rollout
metadata:
  annotations:
    rollout-guard/doubtful-after: 9m0s
    rollout-guard/hopeless-after: 9m0s
    rollout-guard/mode: abort
    rollout-guard/retry: "true"
    rollout.argoproj.io/revision: "2"
  creationTimestamp: "2027-01-08T13:25:28Z"
  generation: 2
  name: web
  namespace: shop
  uid: 5fdadfbd-dbb6-4ba0-b2b0-9c313750b656
spec:
  replicas: 4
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
  - lastTransitionTime: "2027-01-08T13:25:29Z"
    lastUpdateTime: "2027-01-08T13:25:29Z"
    message: Rollout is not healthy
    reason: RolloutHealthy
    status: "False"
    type: Healthy
  - lastTransitionTime: "2027-01-08T13:25:29Z"
    lastUpdateTime: "2027-01-08T13:25:29Z"
    message: RolloutCompleted
    reason: RolloutCompleted
    status: "False"
    type: Completed
  - lastTransitionTime: "2027-01-08T13:25:29Z"
    lastUpdateTime: "2027-01-08T13:25:29Z"
    message: Rollout does not have minimum availability
    reason: AvailableReason
    status: "False"
    type: Available
  - lastTransitionTime: "2027-01-08T13:25:29Z"
    lastUpdateTime: "2027-01-08T13:25:29Z"
    message: ReplicaSet "web-866c884c64" is progressing.
    reason: ReplicaSetUpdated
    status: "True"
    type: Progressing
  currentPodHash: 866c884c64
  currentStepIndex: 0
  observedGeneration: "2"
  phase: Progressing
  stableRS: 7fb7457cc
---
apiVersion: apps/v1
kind: ReplicaSet
metadata:
  annotations:
    rollout-guard/mode: abort
    rollout-guard/retry: "true"
    rollout.argoproj.io/revision: "1"
  creationTimestamp: "2027-01-08T13:25:29Z"
  generation: 3
  labels:
    app: web
    rollouts-pod-template-hash: 7fb7457cc
  managedFields:
  - time: "2027-01-08T13:25:29Z"
  name: web-7fb7457cc
  namespace: shop
  ownerReferences:
  - apiVersion: argoproj.io/v1alpha1
    blockOwnerDeletion: true
    controller: true
    kind: Rollout
    name: web
    uid: 5fdadfbd-dbb6-4ba0-b2b0-9c313750b656
  uid: 78167b39-b64e-45f9-b525-5491ef87a35f
spec:
  replicas: 3
  selector: null
  template:
    metadata:
      labels:
        app: web
        rollouts-pod-template-hash: 7fb7457cc
    spec:
      containers:
      - image: registry.example/web:1
        name: web
        resources:
          requests:
            cpu: 100m
            memory: 64Mi
      nodeSelector:
        pool: shop
      restartPolicy: Always
      schedulerName: default-scheduler
status:
  availableReplicas: 3
  fullyLabeledReplicas: 3
  observedGeneration: 3
  readyReplicas: 3
  replicas: 3
  terminatingReplicas: 0
---
apiVersion: apps/v1
kind: ReplicaSet
metadata:
  annotations:
    rollout-guard/doubtful-after: 9m0s
    rollout-guard/hopeless-after: 9m0s
    rollout-guard/mode: abort
    rollout-guard/retry: "true"
    rollout.argoproj.io/revision: "2"
  creationTimestamp: "2027-01-08T13:25:29Z"
  generation: 2
  labels:
    app: web
    rollouts-pod-template-hash: 866c884c64
  managedFields:
  - time: "2027-01-08T13:25:29Z"
  name: web-866c884c64
  namespace: shop
  ownerReferences:
  - apiVersion: argoproj.io/v1alpha1
    blockOwnerDeletion: true
    controller: true
    kind: Rollout
    name: web
    uid: 5fdadfbd-dbb6-4ba0-b2b0-9c313750b656
  uid: a5c5f0f9-c4fd-4cd8-a1bf-6e7e1e91f812
spec:
  replicas: 1
  selector: null
  template:
    metadata:
      labels:
        app: web
        rollouts-pod-template-hash: 866c884c64
    spec:
      containers:
      - image: registry.example/web:2
        name: web
        resources:
          requests:
            cpu: "64"
            memory: 64Mi
      nodeSelector:
        pool: shop
      restartPolicy: Always
      schedulerName: default-scheduler
status:
  fullyLabeledReplicas: 1
  observedGeneration: 2
  replicas: 1
  terminatingReplicas: 0
---
apiVersion: v1
kind: Pod
metadata:
  creationTimestamp: "2027-01-08T13:25:29Z"
  generation: 1
  labels:
    app: web
    rollouts-pod-template-hash: 7fb7457cc
  name: web-7fb7457cc-bjxtn
  namespace: shop
  ownerReferences:
  - apiVersion: apps/v1
    blockOwnerDeletion: true
    controller: true
    kind: ReplicaSet
    name: web-7fb7457cc
    uid: 78167b39-b64e-45f9-b525-5491ef87a35f
  uid: 5423571e-46eb-4663-813a-da33eae50497
spec:
  containers:
  - image: registry.example/web:1
    name: web
    resources:
      requests:
        cpu: 100m
        memory: 64Mi
  nodeName: shop-1
  nodeSelector:
    pool: shop
  restartPolicy: Always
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
    lastTransitionTime: "2027-01-08T13:25:29Z"
    status: "True"
    type: Initialized
  - lastProbeTime: null
    lastTransitionTime: "2027-01-08T13:25:29Z"
    status: "True"
    type: Ready
  - lastProbeTime: null
    lastTransitionTime: "2027-01-08T13:25:29Z"
    status: "True"
    type: ContainersReady
  - lastProbeTime: null
    lastTransitionTime: "2027-01-08T13:25:29Z"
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
        startedAt: "2027-01-08T13:25:29Z"
  phase: Running
---
apiVersion: v1
kind: Pod
metadata:
  creationTimestamp: "2027-01-08T13:25:29Z"
  generation: 1
  labels:
    app: web
    rollouts-pod-template-hash: 7fb7457cc
  name: web-7fb7457cc-r4rkl
  namespace: shop
  ownerReferences:
  - apiVersion: apps/v1
    blockOwnerDeletion: true
    controller: true
    kind: ReplicaSet
    name: web-7fb7457cc
    uid: 78167b39-b64e-45f9-b525-5491ef87a35f
  uid: 4ce77844-4766-4feb-a816-cfa96baadb7e
spec:
  containers:
  - image: registry.example/web:1
    name: web
    resources:
      requests:
        cpu: 100m
        memory: 64Mi
  nodeName: shop-1
  nodeSelector:
    pool: shop
  restartPolicy: Always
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
    lastTransitionTime: "2027-01-08T13:25:29Z"
    status: "True"
    type: Initialized
  - lastProbeTime: null
    lastTransitionTime: "2027-01-08T13:25:29Z"
    status: "True"
    type: Ready
  - lastProbeTime: null
    lastTransitionTime: "2027-01-08T13:25:29Z"
    status: "True"
    type: ContainersReady
  - lastProbeTime: null
    lastTransitionTime: "2027-01-08T13:25:29Z"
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
        startedAt: "2027-01-08T13:25:29Z"
  phase: Running
---
apiVersion: v1
kind: Pod
metadata:
  creationTimestamp: "2027-01-08T13:25:29Z"
  generation: 1
  labels:
    app: web
    rollouts-pod-template-hash: 7fb7457cc
  name: web-7fb7457cc-vzsmw
  namespace: shop
  ownerReferences:
  - apiVersion: apps/v1
    blockOwnerDeletion: true
    controller: true
    kind: ReplicaSet
    name: web-7fb7457cc
    uid: 78167b39-b64e-45f9-b525-5491ef87a35f
  uid: 689c0cdf-b19a-412e-adaf-821d17cda7b3
spec:
  containers:
  - image: registry.example/web:1
    name: web
    resources:
      requests:
        cpu: 100m
        memory: 64Mi
  nodeName: shop-1
  nodeSelector:
    pool: shop
  restartPolicy: Always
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
    lastTransitionTime: "2027-01-08T13:25:29Z"
    status: "True"
    type: Initialized
  - lastProbeTime: null
    lastTransitionTime: "2027-01-08T13:25:29Z"
    status: "True"
    type: Ready
  - lastProbeTime: null
    lastTransitionTime: "2027-01-08T13:25:29Z"
    status: "True"
    type: ContainersReady
  - lastProbeTime: null
    lastTransitionTime: "2027-01-08T13:25:29Z"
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
        startedAt: "2027-01-08T13:25:29Z"
  phase: Running
---
apiVersion: v1
kind: Pod
metadata:
  creationTimestamp: "2027-01-08T13:25:29Z"
  generation: 1
  labels:
    app: web
    rollouts-pod-template-hash: 866c884c64
  name: web-866c884c64-hl4pd
  namespace: shop
  ownerReferences:
  - apiVersion: apps/v1
    blockOwnerDeletion: true
    controller: true
    kind: ReplicaSet
    name: web-866c884c64
    uid: a5c5f0f9-c4fd-4cd8-a1bf-6e7e1e91f812
  uid: 5511b581-da08-4f76-97fc-956eb6ad04f5
spec:
  containers:
  - image: registry.example/web:2
    name: web
    resources:
      requests:
        cpu: "64"
        memory: 64Mi
  nodeSelector:
    pool: shop
  restartPolicy: Always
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
    lastTransitionTime: "2027-01-08T13:25:29Z"
    message: '0/2 nodes are available: 1 Insufficient cpu, 1 node(s) didn''t match
      Pod''s node affinity/selector. preemption: 0/2 nodes are available: 2 Preemption
      is not helpful for scheduling.'
    observedGeneration: 1
    reason: Unschedulable
    status: "False"
    type: PodScheduled
  phase: Pending
---
apiVersion: v1
kind: Node
metadata:
  creationTimestamp: "2027-01-08T13:25:28Z"
  labels:
    beta.kubernetes.io/os: linux
    kubernetes.io/hostname: shop-1
    kubernetes.io/os: linux
    pool: shop
  name: shop-1
  uid: 2dd3cdcb-0975-46be-9847-a56416c5b436
spec: {}
status:
  allocatable:
    cpu: "8"
    memory: 32Gi
    pods: "110"
  conditions:
  - lastHeartbeatTime: null
    lastTransitionTime: "2027-01-08T13:25:28Z"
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
  creationTimestamp: "2027-01-08T13:25:28Z"
  labels:
    beta.kubernetes.io/os: linux
    kubernetes.io/hostname: store-1
    kubernetes.io/os: linux
    pool: store
  name: store-1
  uid: 662f1799-0021-4ccd-aad8-6a3df1623d42
spec: {}
status:
  allocatable:
    cpu: "8"
    memory: 32Gi
    pods: "110"
  conditions:
  - lastHeartbeatTime: null
    lastTransitionTime: "2027-01-08T13:25:28Z"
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
  creationTimestamp: "2027-01-08T13:25:28Z"
  labels:
    kubernetes.io/metadata.name: shop
  name: shop
  uid: 3f8e4f3d-c4e6-4e50-843e-d4a33e5e88c0
spec: {}
status: {}
---
apiVersion: v1
eventTime: "2027-01-08T13:25:29.376679Z"
firstTimestamp: null
involvedObject:
  apiVersion: v1
  kind: Pod
  name: web-866c884c64-hl4pd
  namespace: shop
  resourceVersion: "370"
  uid: 5511b581-da08-4f76-97fc-956eb6ad04f5
kind: Event
lastTimestamp: null
message: '0/2 nodes are available: 1 Insufficient cpu, 1 node(s) didn''t match Pod''s
  node affinity/selector. preemption: 0/2 nodes are available: 2 Preemption is not
  helpful for scheduling.'
metadata:
  creationTimestamp: "2027-01-08T13:25:29Z"
  name: web-866c884c64-hl4pd.18f8ce29a41a5420
  namespace: shop
  uid: c1af22de-9be8-49d0-9e0d-5aabbee34280
reason: FailedScheduling
reportingComponent: default-scheduler
reportingInstance: ""
source: {}
type: Warning
---
apiVersion: v1
eventTime: "2027-01-08T13:25:29.399677Z"
firstTimestamp: null
involvedObject:
  apiVersion: v1
  kind: Pod
  name: web-866c884c64-hl4pd
  namespace: shop
  resourceVersion: "377"
  uid: 5511b581-da08-4f76-97fc-956eb6ad04f5
kind: Event
lastTimestamp: null
message: '0/2 nodes are available: 1 Insufficient cpu, 1 node(s) didn''t match Pod''s
  node affinity/selector. preemption: 0/2 nodes are available: 2 Preemption is not
  helpful for scheduling.'
metadata:
  creationTimestamp: "2027-01-08T13:25:29Z"
  name: web-866c884c64-hl4pd.18f8ce29a5795283
  namespace: shop
  uid: 25d928f3-513c-4086-b460-210485307759
reason: FailedScheduling
reportingComponent: default-scheduler
reportingInstance: ""
series:
  count: 2
  lastObservedTime: "2027-01-08T13:25:31.388606Z"
source: {}
type: Warning
