apiVersion: v2
name: rollout-guard
description: Fails an Argo Rollouts update whose new pods cannot start, and says why.
type: application
version: 0.1.0
appVersion: 0.1.0
kubeVersion: ">=1.29.0-0"
keywords: [argo-rollouts, argo-cd, canary, progressive-delivery]
