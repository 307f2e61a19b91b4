# Run by promtool test rules, in make test-deploy.
rule_files: [../../../deploy/monitoring/reconciler-alerts.yaml]
tests:
  - name: a handover to the standby, a burst of writes and a few hand edits
    interval: 1m
    input_series:
      - {series: 'up{job="berth-reconciler", instance="a"}', values: 1x10 0x50}
      - {series: 'up{job="berth-reconciler", instance="b"}', values: 1x60}
      - {series: 'leader_election_master_status{job="berth-reconciler", instance="a"}', values: 1x10 0x50}
      - {series: 'leader_election_master_status{job="berth-reconciler", instance="b"}', values: 0x11 1x49}
      - {series: 'leader_election_master_status{job="another-operator"}', values: 0x60}
      - {series: 'berth_server_connected{instance="a"}', values: 1x10 0x50}
      - {series: 'berth_server_connected{instance="b"}', values: 0x11 1x49}
      - {series: 'berth_queue_depth{queue="mirror"}', values: 0x60}
      - {series: berth_stalled_apps, values: 0x10 1x3 0x47}
      - {series: 'berth_queue_depth{queue="workload"}', values: 0x10 5000-1000x5 0x45}
      - {series: 'berth_drift_repairs_total{kind="Deployment"}', values: 0x10 50x50}
    promql_expr_test:
      - {expr: 'count_over_time(ALERTS{alertstate="firing"}[1h])', eval_time: 1h, exp_samples: []}

  - name: every reconciler is down
    interval: 1m
    input_series:
      - {series: 'up{job="berth-reconciler", instance="a"}', values: 0x10}
    alert_rule_test:
      - alertname: BerthReconcilerDown
        eval_time: 6m
        exp_alerts:
          - exp_labels: {severity: critical}
            exp_annotations: {summary: "No Berth reconciler answers. Apps keep running, but nothing rolls out or repairs them."}

  - name: both stand by
    interval: 1m
    input_series:
      - {series: 'leader_election_master_status{job="berth-reconciler", instance="a"}', values: 0x10}
      - {series: 'leader_election_master_status{job="berth-reconciler", instance="b"}', values: 0x10}
    alert_rule_test:
      - alertname: BerthReconcilerLeaderless
        eval_time: 6m
        exp_alerts:
          - exp_labels: {severity: critical, job: berth-reconciler}
            exp_annotations: {summary: "Every Berth reconciler is standing by, so nothing rolls out or repairs apps."}

  - name: a reconciler that is cut off, beside an operator that has no server
    interval: 1m
    input_series:
      - {series: 'berth_server_connected{namespace="linked", instance="a"}', values: 0x10}
      - {series: 'berth_server_connected{namespace="linked", instance="b"}', values: 0x10}
      - {series: 'berth_queue_depth{namespace="linked", instance="a", queue="mirror"}', values: 0x10}
      - {series: 'berth_server_connected{namespace="alone", instance="c"}', values: 0x10}
      - {series: 'berth_queue_depth{namespace="alone", instance="c", queue="workload"}', values: 0x10}
    alert_rule_test:
      - alertname: BerthReconcilerDisconnected
        eval_time: 6m
        exp_alerts:
          - exp_labels: {severity: warning, namespace: linked}
            exp_annotations: {summary: "Berth's reconciler cannot reach the server. It repairs apps, but gets no new writes."}

  - name: a leader that cannot keep up
    interval: 1m
    input_series:
      - {series: 'berth_stalled_apps{instance="a"}', values: 3x50}
      - {series: 'berth_stalled_apps{instance="b"}', values: 0x50}
      - {series: 'berth_queue_depth{instance="a", queue="workload"}', values: 400x50}
      - {series: 'berth_queue_depth{instance="a", queue="mirror"}', values: 2x50}
      - {series: 'berth_drift_repairs_total{instance="a", kind="Service"}', values: 0+2x50}
    alert_rule_test:
      - alertname: BerthAppsStalled
        eval_time: 11m
        exp_alerts:
          - exp_labels: {severity: warning}
            exp_annotations: {summary: Berth's reconciler keeps failing on 3 of its apps.}
      - alertname: BerthQueueBacklog
        eval_time: 16m
        exp_alerts:
          - exp_labels: {severity: warning, queue: workload}
            exp_annotations: {summary: The workload queue of Berth's reconciler has 400 apps waiting.}
      - alertname: BerthDriftFight
        eval_time: 45m
        exp_alerts:
          - exp_labels: {severity: warning, kind: Service}
            exp_annotations: {summary: Something keeps changing a Service that Berth keeps putting back.}
