apiVersion: v1
kind: Service
metadata:
  name: rollout-guard
  namespace: rollout-guard
  labels:
    app.kubernetes.io/name: rollout-guard
    app.kubernetes.io/component: guard
spec:
  selector:
    app.kubernetes.io/name: rollout-guard
  ports:
    - name: http
      port: 8081
      targetPort: http
