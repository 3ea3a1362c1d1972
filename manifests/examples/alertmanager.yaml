# Sends alerts on a workload to the team that owns its namespace, and those on the guard to the platform team.
route:
  receiver: platform
  routes:
    - matchers:
        - alertname =~ "RolloutGuard(UpdateStalled|AbortWithheld|AbortedStillTakingTraffic|PodsPendingTooLong|PauseUnattended)"
      group_by: [namespace, name]
      routes:
        - matchers: [namespace = "shop"]
          receiver: shop-team
receivers:
  - name: platform
    webhook_configs:
      - url: https://hooks.example.com/platform
  - name: shop-team
    webhook_configs:
      - url: https://hooks.example.com/shop
