apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: rollout-guard
  namespace: rollout-guard
  labels:
    app.kubernetes.io/name: rollout-guard
    app.kubernetes.io/component: guard
spec:
  podSelector:
    matchLabels:
      app.kubernetes.io/name: rollout-guard
  policyTypes: [Ingress, Egress]
  ingress:
    # The namespaces of Argo Rollouts' controller and of Prometheus. If the controller is
    # blocked it gets no verdicts, and its updates proceed without the guard.
    - from:
        - namespaceSelector:
            matchExpressions:
              - key: kubernetes.io/metadata.name
                operator: In
                values: [argo-rollouts, monitoring]
      ports:
        - port: http
  egress:
    # The API server, which no selector can match, and DNS for clusters that address it by host name.
    - ports:
        - port: 443
        - port: 6443
        - port: 8443
        - port: 53
        - port: 53
          protocol: UDP
