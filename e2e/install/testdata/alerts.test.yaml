# For `promtool test rules`. alerts.yaml is the spec of the shipped PrometheusRule.
rule_files: [alerts.yaml]
tests:
  - name: a stall fires one alert for all replicas, and which one depends on the abort
    interval: 1m
    input_series:
      - series: rollout_guard_workload_status{pod="a", namespace="shop", kind="Rollout", name="web", status="stalled", cause="ImagePull"}
        values: 1x10
      - series: rollout_guard_workload_status{pod="b", namespace="shop", kind="Rollout", name="web", status="stalled", cause="ImagePull"}
        values: 1x10
      - series: rollout_guard_workload_status{pod="a", namespace="shop", kind="Rollout", name="cart", status="stalled", cause="CrashLoop", abort_withheld="TrafficSwitched"}
        values: 1x10
      - series: rollout_guard_workload_status{pod="a", namespace="shop", kind="Deployment", name="api", status="stalled", cause="ImagePull", abort_withheld="ManagedByOwner"}
        values: 1x10
      - series: rollout_guard_workload_status{pod="a", namespace="shop", kind="Rollout", name="search", status="waiting", cause="NoNodes"}
        values: 1x10
    alert_rule_test:
      - eval_time: 1m
        alertname: RolloutGuardUpdateStalled
      - eval_time: 3m
        alertname: RolloutGuardUpdateStalled
        exp_alerts:
          - exp_labels: {severity: warning, namespace: shop, kind: Rollout, name: web, cause: ImagePull}
            exp_annotations:
              summary: "Rollout shop/web cannot start its new pods: ImagePull."
              description: "For the cause and the fix: rollout-guard explain rollout/web -n shop"
      - eval_time: 3m
        alertname: RolloutGuardAbortWithheld
        exp_alerts:
          - exp_labels: {severity: critical, namespace: shop, kind: Rollout, name: cart, cause: CrashLoop, abort_withheld: TrafficSwitched}
            exp_annotations:
              summary: "Rollout shop/cart is stalled by CrashLoop and will not be aborted: TrafficSwitched."
              description: "An abort could do harm, so a person has to decide: rollout-guard explain rollout/cart -n shop"
          - exp_labels: {severity: critical, namespace: shop, kind: Deployment, name: api, cause: ImagePull, abort_withheld: ManagedByOwner}
            exp_annotations:
              summary: "Deployment shop/api is stalled by ImagePull and will not be aborted: ManagedByOwner."
              description: "An abort could do harm, so a person has to decide: rollout-guard explain deployment/api -n shop"

  - name: only a weight that stays after an abort fires
    interval: 1m
    input_series:
      - series: rollout_guard_workload_aborted_canary_weight{namespace="shop", name="web"}
        values: 25x10
      - series: rollout_guard_workload_aborted_canary_weight{namespace="shop", name="cart"}
        values: 25 25 stale
    alert_rule_test:
      - eval_time: 4m
        alertname: RolloutGuardAbortedStillTakingTraffic
        exp_alerts:
          - exp_labels: {severity: critical, namespace: shop, name: web}
            exp_annotations:
              summary: Rollout shop/web is aborted, but its canary still has a weight of 25.
              description: Argo Rollouts returns the traffic only once stable is fully available. Find out what its pods lack.

  - name: a long wait fires, and a long stall does not fire this alert
    interval: 1m
    input_series:
      - series: rollout_guard_workload_status{namespace="shop", kind="Deployment", name="web", status="waiting", cause="NoNodes"}
        values: 1x20
      - series: rollout_guard_workload_fault_start_timestamp_seconds{namespace="shop", kind="Deployment", name="web", cause="NoNodes"}
        values: 60x20
      - series: rollout_guard_workload_status{namespace="shop", kind="Rollout", name="web", status="stalled", cause="NoNodes"}
        values: 1x20
      - series: rollout_guard_workload_fault_start_timestamp_seconds{namespace="shop", kind="Rollout", name="web", cause="NoNodes"}
        values: 60x20
    alert_rule_test:
      - eval_time: 16m
        alertname: RolloutGuardPodsPendingTooLong
      - eval_time: 17m
        alertname: RolloutGuardPodsPendingTooLong
        exp_alerts:
          - exp_labels: {severity: warning, namespace: shop, kind: Deployment, name: web, cause: NoNodes}
            exp_annotations:
              summary: "Deployment shop/web has been short of pods for over 15 minutes: NoNodes."
              description: "To see why the guard still waits: rollout-guard explain deployment/web -n shop"

  - name: a failed watch or API server fires, and a brief failure does not
    interval: 1m
    input_series:
      - {series: 'rollout_guard_watch_up{namespace="ops", pod="a", resource="pods"}', values: 0x10}
      - {series: 'rollout_guard_watch_up{namespace="ops", pod="a", resource="rollouts"}', values: 1x10}
      - {series: 'rollout_guard_api_server_up{namespace="ops", pod="a"}', values: 1x10}
      - {series: 'rollout_guard_watch_up{namespace="ops", pod="b", resource="pods"}', values: 1x10}
      - {series: 'rollout_guard_api_server_up{namespace="ops", pod="b"}', values: 0x10}
      - {series: 'rollout_guard_api_server_up{namespace="ops", pod="c"}', values: 1 1 1 1 0 0 0}
    alert_rule_test:
      - eval_time: 6m
        alertname: RolloutGuardBlind
        exp_alerts:
          - exp_labels: {severity: warning, namespace: ops, pod: a}
            exp_annotations:
              summary: ops/a cannot see the cluster and gives no verdicts.
              description: Its log names the watch that fails, and why.
          - exp_labels: {severity: warning, namespace: ops, pod: b}
            exp_annotations:
              summary: ops/b cannot see the cluster and gives no verdicts.
              description: Its log names the watch that fails, and why.

  - name: the guard loses its leader, and then is gone
    interval: 1m
    input_series:
      - {series: 'rollout_guard_leader{namespace="ops", pod="a"}', values: 1x9 0x10 stale}
      - {series: 'rollout_guard_leader{namespace="ops", pod="b"}', values: 0x20 stale}
      - {series: 'rollout_guard_build_info{pod="a"}', values: 1x20 stale}
    alert_rule_test:
      - eval_time: 9m
        alertname: RolloutGuardNoLeader
      - eval_time: 16m
        alertname: RolloutGuardNoLeader
        exp_alerts:
          - exp_labels: {severity: warning, namespace: ops}
            exp_annotations:
              summary: No replica of rollout-guard in ops holds the Lease.
              description: The web metric still works, but conditions, Events and direct aborts have stopped.
      - eval_time: 20m
        alertname: RolloutGuardAbsent
      - eval_time: 27m
        alertname: RolloutGuardAbsent
        exp_alerts:
          - exp_labels: {severity: warning}
            exp_annotations:
              summary: Prometheus finds no running rollout-guard.
              description: Updates go on, but one that stalls is not aborted.


  - name: a shared fault is one alert, however many workloads and replicas
    interval: 1m
    input_series:
      - {series: 'rollout_guard_shared_fault_workloads{pod="a", dependency="registry", name="registry.example"}', values: 20x5}
      - {series: 'rollout_guard_shared_fault_workloads{pod="b", dependency="registry", name="registry.example"}', values: 19x5}
    alert_rule_test:
      - eval_time: 2m
        alertname: RolloutGuardSharedFault
        exp_alerts:
          - exp_labels: {severity: warning, dependency: registry, name: registry.example}
            exp_annotations:
              summary: The registry registry.example is failing several workloads, and their releases did not cause that.
              description: "Their updates wait until their progress deadlines. To list them: rollout-guard check -A"

  - name: a replica that cannot confirm fires, and one that catches up does not
    interval: 1m
    input_series:
      - {series: 'rollout_guard_stuck_workloads{namespace="ops", pod="a"}', values: 1x10}
      - {series: 'rollout_guard_stuck_workloads{namespace="ops", pod="b"}', values: 1 1 0x8}
    alert_rule_test:
      - eval_time: 6m
        alertname: RolloutGuardStuck
        exp_alerts:
          - exp_labels: {severity: warning, namespace: ops, pod: a}
            exp_annotations:
              summary: ops/a keeps failing to confirm or write a verdict, so no abort can follow.
              description: Its log names the workload and the error.

  - name: a pause fires for as long as no guard leads, however long its metric has been gone
    interval: 1m
    input_series:
      - {series: 'rollout_guard_workload_paused{pod="a", namespace="shop", name="web"}', values: 1x30 stale}
      - {series: 'rollout_guard_workload_paused{pod="a", namespace="shop", name="fixed"}', values: 1x10 stale}
      - {series: 'rollout_guard_leader{pod="a"}', values: 1x30 stale _x90 1x10}
    alert_rule_test:
      - eval_time: 30m
        alertname: RolloutGuardPauseUnattended
      - eval_time: 120m
        alertname: RolloutGuardPauseUnattended
        exp_alerts:
          - exp_labels: {severity: warning, namespace: shop, name: web}
            exp_annotations:
              summary: rollout-guard has paused Deployment shop/web, and is not there to lift that for the next release.
              description: "Once the fix is applied: kubectl rollout resume deployment/web -n shop"
      - eval_time: 125m
        alertname: RolloutGuardPauseUnattended

  - name: an analysis that keeps getting no answer fires
    interval: 1m
    input_series:
      - {series: 'rollout_guard_workload_unanswered{pod="a", namespace="shop", name="web"}', values: 1x5}
      - {series: 'rollout_guard_workload_unanswered{pod="a", namespace="shop", name="cart"}', values: 1 stale}
    alert_rule_test:
      - eval_time: 2m
        alertname: RolloutGuardUnreachable
        exp_alerts:
          - exp_labels: {severity: warning, namespace: shop, name: web}
            exp_annotations:
              summary: Argo Rollouts gets no answer from rollout-guard about shop/web, so its metric cannot abort that update.
              description: "For the error: kubectl describe analysisruns -n shop"
