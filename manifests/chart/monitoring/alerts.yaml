apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata:
  name: rollout-guard
  namespace: rollout-guard
  labels:
    app.kubernetes.io/name: rollout-guard
    app.kubernetes.io/component: guard
spec:
  groups:
    # Every replica exports every workload, so these rules take the maximum.
    - name: rollout-guard.workloads
      rules:
        - alert: RolloutGuardUpdateStalled
          expr: |
            max by (namespace, kind, name, cause) (
              rollout_guard_workload_status{status="stalled", abort_withheld!~"ManagedByOwner|NewVersionHasRun|TrafficSwitched|OperatorOverride|RollingBack|StableUnavailable"}
            )
          for: 2m
          labels:
            severity: warning
          annotations:
            summary: "{{ $labels.kind }} {{ $labels.namespace }}/{{ $labels.name }} cannot start its new pods: {{ $labels.cause }}."
            description: "For the cause and the fix: rollout-guard explain {{ $labels.kind | toLower }}/{{ $labels.name }} -n {{ $labels.namespace }}"
        - alert: RolloutGuardAbortWithheld
          expr: |
            max by (namespace, kind, name, cause, abort_withheld) (
              rollout_guard_workload_status{status="stalled", abort_withheld=~"ManagedByOwner|NewVersionHasRun|TrafficSwitched|OperatorOverride|RollingBack|StableUnavailable"}
            )
          for: 2m
          labels:
            severity: critical
          annotations:
            summary: "{{ $labels.kind }} {{ $labels.namespace }}/{{ $labels.name }} is stalled by {{ $labels.cause }} and will not be aborted: {{ $labels.abort_withheld }}."
            description: "An abort could do harm, so a person has to decide: rollout-guard explain {{ $labels.kind | toLower }}/{{ $labels.name }} -n {{ $labels.namespace }}"
        - alert: RolloutGuardAbortedStillTakingTraffic
          expr: max by (namespace, name) (rollout_guard_workload_aborted_canary_weight) > 0
          for: 3m
          labels:
            severity: critical
          annotations:
            summary: "Rollout {{ $labels.namespace }}/{{ $labels.name }} is aborted, but its canary still has a weight of {{ $value }}."
            description: Argo Rollouts returns the traffic only once stable is fully available. Find out what its pods lack.
        - alert: RolloutGuardSharedFault
          expr: max by (dependency, name) (rollout_guard_shared_fault_workloads) > 0
          for: 1m
          labels:
            severity: warning
          annotations:
            summary: "The {{ $labels.dependency }} {{ $labels.name }} is failing several workloads, and their releases did not cause that."
            description: "Their updates wait until their progress deadlines. To list them: rollout-guard check -A"
        - alert: RolloutGuardPodsPendingTooLong
          expr: |
            time() - min by (namespace, kind, name, cause) (rollout_guard_workload_fault_start_timestamp_seconds) > 15 * 60
            and on (namespace, kind, name) rollout_guard_workload_status{status="waiting"}
          labels:
            severity: warning
          annotations:
            summary: "{{ $labels.kind }} {{ $labels.namespace }}/{{ $labels.name }} has been short of pods for over 15 minutes: {{ $labels.cause }}."
            description: "To see why the guard still waits: rollout-guard explain {{ $labels.kind | toLower }}/{{ $labels.name }} -n {{ $labels.namespace }}"
    - name: rollout-guard.health
      rules:
        - alert: RolloutGuardBlind
          expr: min by (namespace, pod) (rollout_guard_watch_up or rollout_guard_api_server_up) == 0
          for: 5m
          labels:
            severity: warning
          annotations:
            summary: "{{ $labels.namespace }}/{{ $labels.pod }} cannot see the cluster and gives no verdicts."
            description: Its log names the watch that fails, and why.
        - alert: RolloutGuardStuck
          expr: max by (namespace, pod) (rollout_guard_stuck_workloads) > 0
          for: 5m
          labels:
            severity: warning
          annotations:
            summary: "{{ $labels.namespace }}/{{ $labels.pod }} keeps failing to confirm or write a verdict, so no abort can follow."
            description: Its log names the workload and the error.
        - alert: RolloutGuardUnreachable
          expr: max by (namespace, name) (rollout_guard_workload_unanswered) > 0
          for: 1m
          labels:
            severity: warning
          annotations:
            summary: "Argo Rollouts gets no answer from rollout-guard about {{ $labels.namespace }}/{{ $labels.name }}, so its metric cannot abort that update."
            description: "For the error: kubectl describe analysisruns -n {{ $labels.namespace }}"
        - alert: RolloutGuardNoLeader
          expr: max by (namespace) (rollout_guard_leader) == 0
          for: 5m
          labels:
            severity: warning
          annotations:
            summary: "No replica of rollout-guard in {{ $labels.namespace }} holds the Lease."
            description: The web metric still works, but conditions, Events and direct aborts have stopped.
        # The metric disappears with the guard, so the alert refers to its own ALERTS series until a leader exists again.
        - alert: RolloutGuardPauseUnattended
          expr: |
            max by (namespace, name) (last_over_time(rollout_guard_workload_paused[10m]) or ALERTS{alertname="RolloutGuardPauseUnattended"})
            and on () absent(rollout_guard_leader == 1)
          for: 5m
          labels:
            severity: warning
          annotations:
            summary: "rollout-guard has paused Deployment {{ $labels.namespace }}/{{ $labels.name }}, and is not there to lift that for the next release."
            description: "Once the fix is applied: kubectl rollout resume deployment/{{ $labels.name }} -n {{ $labels.namespace }}"
        - alert: RolloutGuardAbsent
          expr: absent(rollout_guard_build_info)
          for: 5m
          labels:
            severity: warning
          annotations:
            summary: Prometheus finds no running rollout-guard.
            description: Updates go on, but one that stalls is not aborted.
