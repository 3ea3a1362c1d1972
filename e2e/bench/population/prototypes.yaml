# A typical service and node. The API server adds defaults and managed fields.
rollout:
  metadata:
    name: prototype
    labels: &labels
      app: prototype
      app.kubernetes.io/component: api
      app.kubernetes.io/managed-by: Helm
      app.kubernetes.io/part-of: shop
      app.kubernetes.io/version: 4.18.2
    annotations:
      argocd.argoproj.io/tracking-id: shop:argoproj.io/Rollout:shop/prototype
  spec:
    replicas: 10
    selector:
      matchLabels: {app: prototype}
    strategy:
      canary:
        maxUnavailable: 0
        steps: [{setWeight: 10}, {pause: {duration: 5m}}, {setWeight: 50}, {pause: {}}]
    template:
      metadata:
        labels: *labels
        annotations:
          checksum/config: 9f86d081884c7d659a2feaa0c55ad015a3bf4f1b2b0b822cd15d6c15b0f00a08
          prometheus.io/port: "9090"
          prometheus.io/scrape: "true"
      spec:
        nodeSelector: {pool: general}
        securityContext: {runAsNonRoot: true, runAsUser: 65532, seccompProfile: {type: RuntimeDefault}}
        containers:
          - name: app
            image: registry.example/shop/prototype:4.18.2
            args: [serve, --config=/etc/app/config.yaml]
            ports: [{name: http, containerPort: 8080}, {name: metrics, containerPort: 9090}]
            env:
              - {name: LOG_LEVEL, value: info}
              - {name: LOG_FORMAT, value: json}
              - {name: REGION, value: eu-west-1}
              - {name: DATABASE_HOST, value: orders.db.internal.example}
              - {name: DATABASE_POOL_SIZE, value: "20"}
              - {name: CACHE_URL, value: "redis://cache.shop.svc:6379/0"}
              - {name: OTEL_EXPORTER_OTLP_ENDPOINT, value: "http://collector.telemetry.svc:4317"}
              - {name: DATABASE_PASSWORD, valueFrom: {secretKeyRef: {name: database, key: password}}}
              - {name: POD_NAME, valueFrom: {fieldRef: {fieldPath: metadata.name}}}
              - {name: POD_IP, valueFrom: {fieldRef: {fieldPath: status.podIP}}}
            resources:
              requests: {cpu: "1", memory: 1Gi}
              limits: {memory: 2Gi}
            readinessProbe: {httpGet: {path: /readyz, port: http}}
            livenessProbe: {httpGet: {path: /healthz, port: http}}
            securityContext: {allowPrivilegeEscalation: false, readOnlyRootFilesystem: true, capabilities: {drop: [ALL]}}
            volumeMounts:
              - {name: config, mountPath: /etc/app}
              - {name: tls, mountPath: /etc/tls}
              - {name: tmp, mountPath: /tmp}
        volumes:
          - {name: config, configMap: {name: settings}}
          - {name: tls, secret: {secretName: tls}}
          - {name: tmp, emptyDir: {}}
  status:
    phase: Healthy
    observedGeneration: "1"
    currentPodHash: 6f66f7555d
    currentStepHash: 757f5f97b
    currentStepIndex: 4
    stableRS: 6f66f7555d
    selector: app=prototype
    HPAReplicas: 10
    replicas: 10
    updatedReplicas: 10
    readyReplicas: 10
    availableReplicas: 10
    conditions:
      - &condition
        type: Progressing
        status: "True"
        reason: NewReplicaSetAvailable
        message: ReplicaSet "prototype-6f66f7555d" has successfully progressed.
        lastTransitionTime: &timestamp "2025-06-01T08:00:00Z"
        lastUpdateTime: *timestamp
      - {<<: *condition, type: Available, reason: AvailableReason, message: Rollout has minimum availability}
      - {<<: *condition, type: Healthy, reason: RolloutHealthy, message: Rollout is healthy}
      - {<<: *condition, type: Completed, reason: RolloutCompleted, message: RolloutCompleted}

pod:
  status:
    phase: Running
    qosClass: Burstable
    hostIP: 10.0.12.34
    hostIPs: [{ip: 10.0.12.34}]
    podIP: 10.244.56.78
    podIPs: [{ip: 10.244.56.78}]
    startTime: *timestamp
    conditions:
      - {type: PodReadyToStartContainers, status: "True", lastTransitionTime: *timestamp}
      - {type: Initialized, status: "True", lastTransitionTime: *timestamp}
      - {type: Ready, status: "True", lastTransitionTime: *timestamp}
      - {type: ContainersReady, status: "True", lastTransitionTime: *timestamp}
      - {type: PodScheduled, status: "True", lastTransitionTime: *timestamp}
    containerStatuses:
      - name: app
        ready: true
        started: true
        image: registry.example/shop/prototype:4.18.2
        imageID: registry.example/shop/prototype@sha256:2c26b46b68ffc68ff99b453c1d30413413422d706483bfa0f98a5e886266e7ae
        containerID: containerd://fcde2b2edba56bf408601fb721fe9b5c338d10ee429ea04fae5511b68fbf8fb9
        state: {running: {startedAt: *timestamp}}

service:
  metadata:
    name: prototype
    labels: *labels
  spec:
    # Headless, or the API server would allocate an address for every copy.
    clusterIP: None
    selector: {app: prototype}
    ports: [{name: http, port: 80, targetPort: http}]

node:
  metadata:
    name: prototype
    labels:
      pool: general
      beta.kubernetes.io/arch: amd64
      beta.kubernetes.io/os: linux
      kubernetes.io/arch: amd64
      kubernetes.io/hostname: prototype
      kubernetes.io/os: linux
      node.kubernetes.io/instance-type: general-32
      topology.kubernetes.io/region: eu-west-1
      topology.kubernetes.io/zone: eu-west-1a
    annotations:
      node.alpha.kubernetes.io/ttl: "0"
      volumes.kubernetes.io/controller-managed-attach-detach: "true"
  status:
    capacity: &capacity {cpu: "32", memory: 128Gi, pods: "110", ephemeral-storage: 200Gi, hugepages-1Gi: "0", hugepages-2Mi: "0"}
    allocatable: *capacity
    addresses: [{type: InternalIP, address: 10.0.12.34}, {type: Hostname, address: prototype}]
    conditions:
      - &healthy
        type: Ready
        status: "True"
        reason: KubeletReady
        message: kubelet is posting ready status
        lastHeartbeatTime: *timestamp
        lastTransitionTime: *timestamp
      - {<<: *healthy, type: MemoryPressure, status: "False", reason: KubeletHasSufficientMemory, message: kubelet has sufficient memory available}
      - {<<: *healthy, type: DiskPressure, status: "False", reason: KubeletHasNoDiskPressure, message: kubelet has no disk pressure}
      - {<<: *healthy, type: PIDPressure, status: "False", reason: KubeletHasSufficientPID, message: kubelet has sufficient PID available}
    nodeInfo:
      architecture: amd64
      operatingSystem: linux
      osImage: Debian GNU/Linux 12 (bookworm)
      kernelVersion: 6.1.0-37-amd64
      containerRuntimeVersion: containerd://2.1.4
      kubeletVersion: v1.34.3
