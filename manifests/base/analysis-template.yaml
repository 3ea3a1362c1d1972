# Polls /verdict every 5 s and fails on abort: true. Use it as a canary's background
# analysis: an analysis step never starts while the new pods are Pending.
apiVersion: argoproj.io/v1alpha1
kind: ClusterAnalysisTemplate
metadata:
  name: rollout-guard
  labels:
    app.kubernetes.io/name: rollout-guard
    app.kubernetes.io/component: analysis-template
  annotations:
    # Argo Rollouts stops reconciling a Rollout whose template is missing, so an uninstall keeps this one.
    argocd.argoproj.io/sync-options: Delete=false,Prune=false
    helm.sh/resource-policy: keep
    kustomize.toolkit.fluxcd.io/prune: disabled
spec:
  # Merged templates share their args, hence the prefix. The Rollout supplies the first three,
  # because fieldRef works only there. They are Kubernetes names, which a URL takes unescaped.
  args:
    - name: guard-namespace
    - name: guard-rollout
    - name: guard-hash
    - name: guard-url
      value: http://rollout-guard.rollout-guard.svc:8081
  metrics:
    - name: rollout-guard
      # count is unset, because it would complete the metric before the update ends.
      interval: 5s
      # successCondition is unset, because with it a measurement could be Inconclusive and pause the Rollout.
      failureCondition: result.abort == true
      # At the default limit, 40 s without the guard would abort a healthy canary.
      consecutiveErrorLimit: 2147483647
      provider:
        web:
          url: "{{args.guard-url}}/verdict?namespace={{args.guard-namespace}}&rollout={{args.guard-rollout}}&hash={{args.guard-hash}}"
          timeoutSeconds: 5
