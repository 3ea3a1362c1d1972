apiVersion: apps/v1
kind: Deployment
metadata:
  name: rollout-guard
  namespace: rollout-guard
  labels:
    app.kubernetes.io/name: rollout-guard
    app.kubernetes.io/component: guard
spec:
  replicas: 2
  strategy:
    rollingUpdate:
      maxUnavailable: 0
  selector:
    matchLabels:
      app.kubernetes.io/name: rollout-guard
  template:
    metadata:
      labels:
        app.kubernetes.io/name: rollout-guard
        app.kubernetes.io/component: guard
    spec:
      serviceAccountName: rollout-guard
      nodeSelector:
        kubernetes.io/os: linux
      topologySpreadConstraints:
        - maxSkew: 1
          topologyKey: kubernetes.io/hostname
          whenUnsatisfiable: ScheduleAnyway
          matchLabelKeys: [pod-template-hash]
          labelSelector:
            matchLabels:
              app.kubernetes.io/name: rollout-guard
      securityContext:
        runAsNonRoot: true
        seccompProfile:
          type: RuntimeDefault
      containers:
        - name: guard
          image: rollout-guard:0.1.0
          args:
            - serve
            - --cluster-listen=:8081
          env:
            - name: MEMORY_LIMIT_MIB
              valueFrom:
                resourceFieldRef:
                  resource: limits.memory
                  divisor: 1Mi
            # N MB is 95% of N MiB, so GOMEMLIMIT is 5% below the container's limit.
            - name: GOMEMLIMIT
              value: $(MEMORY_LIMIT_MIB)000000
          resources:
            requests:
              cpu: 50m
              memory: 128Mi
            limits:
              memory: 768Mi
          ports:
            - name: http
              containerPort: 8081
          readinessProbe:
            httpGet:
              path: /readyz
              port: http
            periodSeconds: 5
            timeoutSeconds: 3
          livenessProbe:
            httpGet:
              path: /healthz
              port: http
            timeoutSeconds: 3
            failureThreshold: 6
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities:
              drop: [ALL]
