# Alert rules for connectors that use package connector. Add this file to rule_files in prometheus.yml.
# The nodes of a cluster report the same figures for inputs and outputs, so those rules take the maximum.
groups:
  - name: sturdy
    rules:
      - alert: ConnectorDown
        # It matches the targets that have served a connector's metrics within the last day.
        expr: up == 0 and on (job, instance) last_over_time(sturdy_ready[1d])
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: "The connector {{ $labels.job }} at {{ $labels.instance }} cannot be scraped."
      - alert: ConnectorSourceDown
        expr: sturdy_source_up == 0
        for: 30s
        labels: {severity: warning}
        annotations:
          summary: "The health check of {{ $labels.sturdy_source }} fails. The connector's command check says why."
      - alert: ConnectorStoreFailing
        expr: sturdy_store_up == 0
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: "The job store of {{ $labels.job }} fails, so nothing is collected or sent."
      - alert: ConnectorStoreFull
        expr: max by (job) (sturdy_store_full) == 1
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: "The inputs of {{ $labels.job }} are paused, because its store has no room."
      - alert: ConnectorInputOverdue
        expr: max by (job, sturdy_input) (sturdy_input_overdue_seconds) > 900
        for: 1m
        labels: {severity: warning}
        annotations:
          summary: "The records of {{ $labels.sturdy_input }} are overdue by {{ $value | humanizeDuration }}."
      - alert: ConnectorInputGaveUp
        expr: max by (job, sturdy_input) (sturdy_input_given_up) == 1
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.sturdy_input }} has given up a job, and no later run has made up for it."
      - alert: ConnectorKeysFailing
        expr: sum by (job, sturdy_input) (max by (job, sturdy_input, sturdy_key_state) (sturdy_input_keys{sturdy_key_state=~"failed|parked"})) > 0
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "{{ $value }} keys of {{ $labels.sturdy_input }} are failing. The console lists them."
      - alert: ConnectorLateRecords
        expr: max by (job, sturdy_input) (increase(sturdy_input_late_records_total[1h])) > 0
        labels: {severity: info}
        annotations:
          summary: "{{ $labels.sturdy_input }} found late records. Any that come later than RecheckSeconds are missed."
      - alert: ConnectorOutputBehind
        expr: max by (job, sturdy_output) (sturdy_output_lag_seconds) > 900
        for: 1m
        labels: {severity: warning}
        annotations:
          summary: "Records have waited {{ $value | humanizeDuration }} for {{ $labels.sturdy_output }}."
      - alert: ConnectorBacklogGrowing
        expr: max by (job, sturdy_output) (sturdy_output_backlog_growing) == 1
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.sturdy_output }} takes records more slowly than they are collected."
      - alert: ConnectorOutputGaveUp
        expr: max by (job, sturdy_output) (sturdy_output_given_up_records) > 0
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.sturdy_output }} has given up {{ $value }} records. Resend them in the console."
