# For the Prometheus that scrapes a cluster's reconcilers, or its operator, as the job berth-reconciler.
# docs/operations.md says what to do about each alert.
groups:
  - name: berth-reconciler
    rules:
      - alert: BerthReconcilerDown
        expr: absent(up{job="berth-reconciler"} == 1)
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: No Berth reconciler answers. Apps keep running, but nothing rolls out or repairs them.

      - alert: BerthReconcilerLeaderless
        expr: max without (instance, pod, name) (leader_election_master_status{job="berth-reconciler"}) == 0
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: Every Berth reconciler is standing by, so nothing rolls out or repairs apps.

      - alert: BerthReconcilerDisconnected
        # A standby never connects. Nor does the operator alone, which has no mirror.
        expr: |
          max without (instance, pod) (berth_server_connected) == 0
            and max without (instance, pod, queue) (berth_queue_depth{queue="mirror"})
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: Berth's reconciler cannot reach the server. It repairs apps, but gets no new writes.

      - alert: BerthAppsStalled
        expr: max without (instance, pod) (berth_stalled_apps) > 0
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: Berth's reconciler keeps failing on {{ $value }} of its apps.

      - alert: BerthQueueBacklog
        expr: max without (instance, pod) (berth_queue_depth) > 100
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: The {{ $labels.queue }} queue of Berth's reconciler has {{ $value }} apps waiting.

      - alert: BerthDriftFight
        expr: sum without (instance, pod) (increase(berth_drift_repairs_total[15m])) > 10
        for: 30m
        labels: {severity: warning}
        annotations:
          summary: Something keeps changing a {{ $labels.kind }} that Berth keeps putting back.
