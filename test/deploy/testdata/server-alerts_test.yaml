# Run by promtool test rules, in make test-deploy.
rule_files: [../../../deploy/monitoring/server-alerts.yaml]
tests:
  - name: a healthy pair of servers through a restart, with callers' own mistakes
    interval: 1m
    input_series:
      - {series: 'up{job="berth-server", instance="a"}', values: 1x60}
      - {series: 'up{job="berth-server", instance="b"}', values: 1x10 0x50}
      - {series: 'berth_store_up{instance="a"}', values: 1x10 0 1x50}
      - {series: 'berth_requests_total{method="GetAppService", code="OK"}', values: 0+100x60}
      - {series: 'berth_requests_total{method="GetAppService", code="NotFound"}', values: 0+100x60}
      - {series: 'berth_requests_total{method="WatchAppServices", code="Unavailable"}', values: 0x10 500x50}
      - {series: 'berth_request_duration_seconds_bucket{method="GetAppService", le="0.5"}', values: 0+100x60}
      - {series: 'berth_request_duration_seconds_bucket{method="GetAppService", le="5"}', values: 0+100x60}
      - {series: 'berth_request_duration_seconds_bucket{method="GetAppService", le="+Inf"}', values: 0+100x60}
      - {series: berth_db_wait_seconds_total, values: 0+6x60}
      - {series: berth_feed_lag_seconds, values: 0x10 30 0x50}
      - {series: 'berth_clusters{connected="true"}', values: 2x60}
      - {series: 'berth_clusters{connected="false"}', values: 0x10 1 0x50}
      - {series: 'berth_apps{state="PENDING"}', values: 0x10 40 20 0x50}
      - {series: 'berth_apps{state="DEGRADED"}', values: 0x10 3x5 0x45}
      - {series: 'berth_apps{state="FAILED"}', values: 2x60}
      - {series: 'berth_webhook_deliveries_total{result="delivered"}', values: 0+9x60}
      - {series: 'berth_webhook_deliveries_total{result="failed"}', values: 0+1x60}
    promql_expr_test:
      - {expr: 'count_over_time(ALERTS{alertstate="firing"}[1h])', eval_time: 1h, exp_samples: []}

  - name: no server is scraped at all
    interval: 1m
    alert_rule_test:
      - alertname: BerthServerDown
        eval_time: 3m
        exp_alerts:
          - exp_labels: {severity: critical}
            exp_annotations: {summary: "No Berth server answers. Apps keep running, but nobody can change them."}

  - name: Postgres in trouble
    interval: 1m
    input_series:
      - {series: 'berth_store_up{instance="a"}', values: 0x20}
      - {series: 'berth_store_up{instance="b"}', values: 1x20}
      - {series: 'berth_requests_total{instance="a", method="ApplyAppService", code="Unavailable"}', values: 0+10x20}
      - {series: 'berth_requests_total{instance="b", method="GetAppService", code="OK"}', values: 0+90x20}
      - {series: 'berth_request_duration_seconds_bucket{method="GetAppService", le="0.5"}', values: 0+90x20}
      - {series: 'berth_request_duration_seconds_bucket{method="GetAppService", le="5"}', values: 0+100x20}
      - {series: 'berth_request_duration_seconds_bucket{method="GetAppService", le="+Inf"}', values: 0+100x20}
      - {series: 'berth_db_wait_seconds_total{instance="b"}', values: 0+120x20}
      - {series: 'berth_feed_lag_seconds{instance="b"}', values: 90x20}
    alert_rule_test:
      - alertname: BerthStoreDown
        eval_time: 3m
        exp_alerts:
          - exp_labels: {severity: critical, instance: a}
            exp_annotations: {summary: The Berth server at a cannot reach Postgres.}
      - alertname: BerthCallsFailing
        eval_time: 15m
        exp_alerts:
          - exp_labels: {severity: critical}
            exp_annotations: {summary: Berth fails 10% of calls through no fault of the caller.}
      - alertname: BerthCallsSlow
        eval_time: 15m
        exp_alerts:
          - exp_labels: {severity: warning}
            exp_annotations: {summary: One call to Berth in a hundred takes over a second.}
      - alertname: BerthPoolExhausted
        eval_time: 15m
        exp_alerts:
          - exp_labels: {severity: warning, instance: b}
            exp_annotations: {summary: Calls to the Berth server at b queue for a Postgres connection.}
      - alertname: BerthFeedLagging
        eval_time: 6m
        exp_alerts:
          - exp_labels: {severity: warning, instance: b}
            exp_annotations: {summary: Watchers and clusters of the Berth server at b hear of changes 1m 30s late.}

  - name: what both servers report is counted once
    interval: 1m
    input_series:
      - {series: 'berth_clusters{instance="a", pod="a", connected="false"}', values: 1x20}
      - {series: 'berth_clusters{instance="b", pod="b", connected="false"}', values: 1x20}
      - {series: 'berth_apps{instance="a", pod="a", state="PENDING"}', values: 4x20}
      - {series: 'berth_apps{instance="b", pod="b", state="PENDING"}', values: 4x20}
      - {series: 'berth_apps{instance="a", pod="a", state="DEGRADED"}', values: 2x20}
      - {series: 'berth_apps{instance="b", pod="b", state="DEGRADED"}', values: 2x20}
    alert_rule_test:
      - alertname: BerthClusterDisconnected
        eval_time: 6m
        exp_alerts:
          - exp_labels: {severity: warning}
            exp_annotations: {summary: Berth does not hear from 1 of its clusters.}
      - alertname: BerthWritesWaiting
        eval_time: 16m
        exp_alerts:
          - exp_labels: {severity: warning}
            exp_annotations: {summary: The latest write to 4 of Berth's apps has not reached its cluster.}
      - alertname: BerthAppsDegraded
        eval_time: 16m
        exp_alerts:
          - exp_labels: {severity: warning}
            exp_annotations: {summary: Pods that were ready are missing from 2 of Berth's apps.}

  - name: one server has the wrong key
    interval: 1m
    input_series:
      - {series: 'berth_secret_key_missing{instance="a"}', values: 0x10}
      - {series: 'berth_secret_key_missing{instance="b"}', values: 1x10}
    alert_rule_test:
      - alertname: BerthSecretKeyMissing
        eval_time: 6m
        exp_alerts:
          - exp_labels: {severity: critical, instance: b}
            exp_annotations: {summary: Berth's server b lacks the key that secrets are encrypted with.}

  - name: a dead receiver
    interval: 1m
    input_series:
      - {series: 'berth_webhook_deliveries_total{result="delivered"}', values: 0+1x40}
      - {series: 'berth_webhook_deliveries_total{result="failed"}', values: 0+3x40}
    alert_rule_test:
      - alertname: BerthWebhooksFailing
        eval_time: 35m
        exp_alerts:
          - exp_labels: {severity: warning}
            exp_annotations: {summary: Receivers fail 75% of Berth's webhook deliveries.}
