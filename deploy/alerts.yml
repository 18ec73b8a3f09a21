# Prometheus rules for workers that are started with --listen and scraped as the job "refit".
groups:
  - name: refit
    rules:
      - alert: RefitAddonStuck
        expr: max(refit_addons_disabled{state="stuck"}) > 0
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: Neither the new nor the old version of a disabled add-on can be enabled. Run `starter repair`.

      - alert: RefitAddonAbandoned
        expr: max(refit_addons_disabled{state="abandoned"}) > 0
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: A run was terminated while its add-on was disabled. Run `starter repair`.

      - alert: RefitNoWorker
        expr: absent(refit_temporal_up == 1)
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: No worker is running and connected to Temporal. Every run waits, perhaps with an add-on disabled.

      - alert: RefitDiskFull
        expr: refit_data_folder_writable == 0
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: "The data folder of {{ $labels.instance }} takes no more data, so every run waits. Free space on its disk."

      - alert: RefitWorkflowBlocked
        expr: sum(rate(temporal_workflow_task_execution_failed_total{job="refit"}[15m])) > 0
        for: 20m
        labels: {severity: critical}
        annotations:
          summary: Workflow tasks keep failing, so some run stands still. Read the workers' logs.

      - alert: RefitWorkerLacksKey
        expr: refit_tasks_withheld_total > 0 unless refit_tasks_withheld_total == refit_tasks_withheld_total offset 15m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.instance }} cannot decrypt its tasks. Give every worker the same REFIT_CODEC_KEYS."

      - alert: RefitAddonCheckStale
        expr: time() - max(refit_addons_disabled_checked_timestamp_seconds) > 300
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: No worker can count the disabled add-ons, so the alerts on them are blind. Read the workers' logs.

      # A counter first appears at 1, which increase() would miss.
      - alert: RefitRolloutFailed
        expr: |
          count(
            increase(refit_rollouts_total{outcome=~"halted|incomplete|invalid"}[15m]) > 0
            or (refit_rollouts_total{outcome=~"halted|incomplete|invalid"} unless refit_rollouts_total offset 15m)
          )
        labels: {severity: warning}
        annotations:
          summary: A rollout failed. Run `starter status`.

      - alert: RefitDrift
        expr: max by (schedule) (refit_drift_clusters{state=~"drifted|refused"}) > 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "Clusters differ from their fleet file. Run `starter schedule show {{ $labels.schedule }}`."

      - alert: RefitChecksFailing
        expr: max by (schedule) (refit_drift_clusters{state="failing"}) > 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "A fleet file's checks fail. Run `starter schedule show {{ $labels.schedule }}`."

      - alert: RefitDriftUnknown
        expr: max by (schedule) (refit_drift_complete) == 0
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "The last drift check could not read everything. Run `starter schedule show {{ $labels.schedule }}`."

      - alert: RefitCloudThrottling
        expr: sum by (provider) (rate(refit_cloud_throttled_total[10m])) / sum by (provider) (rate(refit_cloud_requests_total[10m])) > 0.05
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.provider }} throttles over 5% of requests. Lower the account's request rate."

      - alert: RefitCloudErrors
        expr: sum by (provider) (rate(refit_cloud_requests_total{status=~"0|401|403|5.."}[10m])) / sum by (provider) (rate(refit_cloud_requests_total[10m])) > 0.25
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.provider }} fails or refuses over 25% of requests. Check its status and the workers' credentials."
