# promtool test rules deploy/alerts_test.yml
rule_files: [alerts.yml]

tests:
  - name: a healthy rollout raises nothing
    interval: 1m
    input_series:
      - {series: 'refit_temporal_up{instance="a"}', values: 1x60}
      - {series: 'refit_temporal_up{instance="b"}', values: 0x60}
      - {series: 'refit_addons_disabled{state="disabled"}', values: 20x60}
      - {series: 'refit_addons_disabled{state="stuck"}', values: 0x60}
      - {series: 'refit_addons_disabled{state="abandoned"}', values: 0x60}
      - {series: refit_addons_disabled_checked_timestamp_seconds, values: 0+60x60}
      - {series: refit_tasks_withheld_total, values: 0x60}
      - {series: refit_data_folder_writable, values: 1x60}
      - {series: 'refit_drift_clusters{schedule="mesh",state="drifted"}', values: 0x60}
      - {series: 'refit_drift_clusters{schedule="mesh",state="failing"}', values: 0x60}
      - {series: 'refit_drift_complete{schedule="mesh"}', values: 1x60}
      - {series: 'refit_rollouts_total{outcome="succeeded"}', values: 0+1x60}
      - {series: 'refit_cloud_requests_total{provider="ibm",status="200"}', values: 0+1000x60}
      - {series: 'refit_cloud_requests_total{provider="ibm",status="503"}', values: 0+10x60}
      - {series: 'refit_cloud_throttled_total{provider="ibm"}', values: 0+10x60}
      - {series: 'temporal_workflow_task_execution_failed_total{job="refit"}', values: 0x20 1x40}
    promql_expr_test:
      - {expr: 'count_over_time(ALERTS{alertstate="firing"}[1h])', eval_time: 60m, exp_samples: []}

  - name: each corner raises its alert, once for all workers
    interval: 1m
    input_series:
      - {series: refit_temporal_up, values: 0x60}
      - {series: refit_data_folder_writable, values: 0x60}
      - {series: 'refit_addons_disabled{state="stuck",instance="a"}', values: 1x60}
      - {series: 'refit_addons_disabled{state="stuck",instance="b"}', values: 1x60}
      - {series: 'refit_addons_disabled{state="abandoned"}', values: 2x60}
      - {series: refit_addons_disabled_checked_timestamp_seconds, values: 0x60}
      - {series: refit_tasks_withheld_total, values: 0+6x60}
      - {series: 'refit_rollouts_total{outcome="halted"}', values: 1x50 2x10}
      - {series: 'refit_cloud_requests_total{provider="ibm",status="429"}', values: 0+50x60}
      - {series: 'refit_cloud_requests_total{provider="ibm",status="401"}', values: 0+50x60}
      - {series: 'refit_cloud_throttled_total{provider="ibm"}', values: 0+50x60}
      - {series: 'temporal_workflow_task_execution_failed_total{job="refit"}', values: 0+1x60}
    promql_expr_test:
      - expr: count by (alertname) (ALERTS{alertstate="firing"})
        eval_time: 60m
        exp_samples:
          - {labels: '{alertname="RefitAddonStuck"}', value: 1}
          - {labels: '{alertname="RefitAddonAbandoned"}', value: 1}
          - {labels: '{alertname="RefitNoWorker"}', value: 1}
          - {labels: '{alertname="RefitDiskFull"}', value: 1}
          - {labels: '{alertname="RefitWorkflowBlocked"}', value: 1}
          - {labels: '{alertname="RefitWorkerLacksKey"}', value: 1}
          - {labels: '{alertname="RefitAddonCheckStale"}', value: 1}
          - {labels: '{alertname="RefitRolloutFailed"}', value: 1}
          - {labels: '{alertname="RefitCloudThrottling"}', value: 1}
          - {labels: '{alertname="RefitCloudErrors"}', value: 1}

  - name: the first failed rollout is noticed and then forgotten, and so are workers that vanish
    interval: 1m
    input_series:
      - {series: 'refit_rollouts_total{outcome="halted"}', values: _x10 1x50}
    alert_rule_test:
      - alertname: RefitRolloutFailed
        eval_time: 12m
        exp_alerts:
          - exp_labels: {severity: warning}
            exp_annotations: {summary: A rollout failed. Run `starter status`.}
      - {alertname: RefitRolloutFailed, eval_time: 40m, exp_alerts: []}
    promql_expr_test:
      - expr: count(ALERTS{alertname="RefitNoWorker",alertstate="firing"})
        eval_time: 10m
        exp_samples: [{labels: "{}", value: 1}]

  - name: each schedule raises its own alert, once for all workers, until a check is clean
    interval: 1m
    input_series:
      - {series: refit_temporal_up, values: 1x60}
      - {series: 'refit_drift_clusters{schedule="mesh",state="drifted",instance="a"}', values: 3x30 0x30}
      - {series: 'refit_drift_clusters{schedule="mesh",state="drifted",instance="b"}', values: 3x30 0x30}
      - {series: 'refit_drift_clusters{schedule="old",state="refused"}', values: 1x30 0x30}
      - {series: 'refit_drift_clusters{schedule="shop",state="failing"}', values: 1x30 0x30}
      - {series: 'refit_drift_clusters{schedule="edge",state="unreadable"}', values: 2x30 0x30}
      - {series: 'refit_drift_complete{schedule="edge"}', values: 0x30 1x30}
    alert_rule_test:
      - alertname: RefitDrift
        eval_time: 20m
        exp_alerts:
          - exp_labels: {severity: warning, schedule: mesh}
            exp_annotations: {summary: Clusters differ from their fleet file. Run `starter schedule show mesh`.}
          - exp_labels: {severity: warning, schedule: old}
            exp_annotations: {summary: Clusters differ from their fleet file. Run `starter schedule show old`.}
    promql_expr_test:
      - expr: count by (alertname, schedule) (ALERTS{alertstate="firing",alertname!="RefitDrift"})
        eval_time: 20m
        exp_samples:
          - {labels: '{alertname="RefitChecksFailing",schedule="shop"}', value: 1}
          - {labels: '{alertname="RefitDriftUnknown",schedule="edge"}', value: 1}
      - {expr: ALERTS, eval_time: 40m, exp_samples: []}
