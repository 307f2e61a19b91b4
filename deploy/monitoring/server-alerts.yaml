# For the Prometheus that scrapes the servers as the job berth-server.
# docs/operations.md says what to do about each alert.
groups:
  - name: berth-server
    rules:
      - alert: BerthServerDown
        expr: absent(up{job="berth-server"} == 1)
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: No Berth server answers. Apps keep running, but nobody can change them.

      - alert: BerthStoreDown
        expr: berth_store_up == 0
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: The Berth server at {{ $labels.instance }} cannot reach Postgres.

      - alert: BerthCallsFailing
        expr: |
          sum without (instance, pod, method, code) (rate(berth_requests_total{code=~"Internal|Unknown|Unavailable|DataLoss"}[5m]))
            / sum without (instance, pod, method, code) (rate(berth_requests_total[5m])) > 0.05
        for: 10m
        labels: {severity: critical}
        annotations:
          summary: Berth fails {{ $value | humanizePercentage }} of calls through no fault of the caller.

      - alert: BerthCallsSlow
        expr: histogram_quantile(0.99, sum without (instance, pod, method) (rate(berth_request_duration_seconds_bucket[5m]))) > 1
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: One call to Berth in a hundred takes over a second.

      - alert: BerthPoolExhausted
        expr: rate(berth_db_wait_seconds_total[5m]) > 1
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: Calls to the Berth server at {{ $labels.instance }} queue for a Postgres connection.

      - alert: BerthFeedLagging
        expr: berth_feed_lag_seconds > 10
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: Watchers and clusters of the Berth server at {{ $labels.instance }} hear of changes {{ $value | humanizeDuration }} late.

      # Each server counts the whole store, so the next three take the maximum and not the sum.
      - alert: BerthClusterDisconnected
        expr: max without (instance, pod, connected) (berth_clusters{connected="false"}) > 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: Berth does not hear from {{ $value }} of its clusters.

      - alert: BerthWritesWaiting
        expr: max without (instance, pod, state) (berth_apps{state="PENDING"}) > 0
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: The latest write to {{ $value }} of Berth's apps has not reached its cluster.

      - alert: BerthAppsDegraded
        expr: max without (instance, pod, state) (berth_apps{state="DEGRADED"}) > 0
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: Pods that were ready are missing from {{ $value }} of Berth's apps.

      - alert: BerthSecretKeyMissing
        expr: berth_secret_key_missing == 1
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: Berth's server {{ $labels.instance }} lacks the key that secrets are encrypted with.

      - alert: BerthWebhooksFailing
        expr: |
          sum without (instance, pod, result) (rate(berth_webhook_deliveries_total{result="failed"}[15m]))
            / sum without (instance, pod, result) (rate(berth_webhook_deliveries_total[15m])) > 0.5
        for: 30m
        labels: {severity: warning}
        annotations:
          summary: Receivers fail {{ $value | humanizePercentage }} of Berth's webhook deliveries.
