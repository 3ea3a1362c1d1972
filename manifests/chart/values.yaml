image:
  repository: rollout-guard
  # Defaults to the chart's appVersion.
  tag: ""
  # Overrides the tag.
  digest: ""
  # Defaults to Kubernetes' policy for the tag.
  pullPolicy: ""
  pullSecrets: []

# For workloads and namespaces with no rollout-guard/mode annotation: observe, abort or "off".
# This and the values down to retry take the guard's own default when empty.
defaultMode: ""
# auto, none or present.
autoscaler: ""
# The budgets, such as 15s and 1m.
hopelessAfter: ""
doubtfulAfter: ""
# Budgets for some causes, such as ImagePull=5m,QuotaExceeded=2m.
budgets: ""
# How long a pod may run unready: 3m, or a multiple of stable's time such as 5x.
readyWithin: ""
# Whether the guard retries its own abort, once.
retry: false
# Whether mode abort covers Deployments. Adds the permission to pause them, and an admission policy
# that restricts it, which needs Kubernetes 1.30 and is cluster-wide.
abortDeployments: false
# Whether a StallReport includes the last log lines of the failed container. Adds the permission to read logs.
saveLogs: false
# Whether these kinds are reported on too.
deployments: true
statefulSets: true
daemonSets: true
# More flags for `rollout-guard serve`.
extraArgs: []
# More entries for the container's env.
extraEnv: []

# Watch only these namespaces, with no cluster-scoped object or permission. Each gets a Role and an
# AnalysisTemplate. Without permission to read Nodes, no scheduling fault is hopeless.
watchNamespaces: []

replicas: 2
# Go's memory limit is set to 95% of the container's.
resources:
  requests:
    cpu: 50m
    memory: 128Mi
  limits:
    memory: 768Mi
priorityClassName: ""
nodeSelector:
  kubernetes.io/os: linux
tolerations: []
affinity: {}
# For every object of the chart.
commonLabels: {}
podLabels: {}
podAnnotations: {}
podSecurityContext:
  runAsNonRoot: true
  seccompProfile:
    type: RuntimeDefault
securityContext:
  allowPrivilegeEscalation: false
  readOnlyRootFilesystem: true
  capabilities:
    drop: [ALL]

serviceAccount:
  # Set this to false to use an existing ServiceAccount. The roles are bound to it either way.
  create: true
  name: rollout-guard
  annotations: {}

tls:
  # A kubernetes.io/tls Secret for rollout-guard.NAMESPACE.svc. Enables HTTPS on the Service.
  secretName: ""
  # The web metric has no CA option. Set this unless Argo Rollouts' controller trusts the issuer.
  insecureSkipVerify: false

networkPolicy:
  enabled: false
  # The namespaces of Argo Rollouts' controller and of Prometheus.
  fromNamespaces: [argo-rollouts, monitoring]
  apiServerPorts: [443, 6443, 8443]

monitoring:
  # A ServiceMonitor, a PrometheusRule and a dashboard. Needs the Prometheus Operator's CRDs.
  enabled: false
  # For a Prometheus that selects monitors and rules by label.
  labels: {}
