apiVersion: metrics.k8s.io/v1beta1
kind: NodeMetrics
metadata: {name: shop-1}
usage: {cpu: 640000000n, memory: 2Gi}
---
apiVersion: metrics.k8s.io/v1beta1
kind: PodMetrics
metadata: {name: reports}
containers:
  - {name: web, usage: {cpu: 250m, memory: 40Mi}}
  - {name: proxy, usage: {cpu: 50m, memory: 10Mi}}
---
apiVersion: autoscaling.k8s.io/v1
kind: VerticalPodAutoscaler
metadata: {name: web}
spec:
  targetRef: {apiVersion: argoproj.io/v1alpha1, kind: Rollout, name: web}
status:
  recommendation:
    containerRecommendations:
      - {containerName: web, target: {cpu: 350m, memory: 256Mi}}
