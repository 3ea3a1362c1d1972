# A canary that is aborted when its new pods cannot start. Only `analysis` is the guard's.
apiVersion: argoproj.io/v1alpha1
kind: Rollout
metadata:
  name: web
spec:
  replicas: 4
  selector:
    matchLabels:
      app: web
  template:
    metadata:
      labels:
        app: web
    spec:
      containers:
        - name: web
          image: argoproj/rollouts-demo:blue
          # Without one, a pod counts as ready between its crashes.
          readinessProbe:
            httpGet:
              path: /
              port: 8080
          resources:
            requests:
              cpu: 100m
              memory: 32Mi
  strategy:
    canary:
      analysis:
        templates:
          - templateName: rollout-guard
            clusterScope: true
        args:
          - name: guard-namespace
            valueFrom:
              fieldRef:
                fieldPath: metadata.namespace
          - name: guard-rollout
            valueFrom:
              fieldRef:
                fieldPath: metadata.name
          - name: guard-hash
            valueFrom:
              podTemplateHashValue: Latest
      steps:
        - setWeight: 25
        - pause:
            duration: 1m
