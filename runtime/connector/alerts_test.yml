# Unit tests of alerts.yml. Run them with: promtool test rules alerts_test.yml
# Each series has one sample a minute. The connector has two nodes, a and b.
rule_files: [alerts.yml]
evaluation_interval: 30s
tests:
  - name: A healthy connector, with short troubles and beside another program that is down
    interval: 1m
    input_series:
      - {series: 'up{job="other", instance="c"}', values: 0x60}
      - {series: 'up{job="plant", instance="a"}', values: 1x60}
      - {series: 'sturdy_ready{job="plant", instance="a"}', values: 1x60}
      - {series: 'sturdy_source_up{job="plant", instance="a", sturdy_source="km"}', values: 1x60}
      - {series: 'sturdy_store_up{job="plant", instance="a"}', values: 1x9 0 1x49}
      - {series: 'sturdy_store_full{job="plant", instance="a"}', values: 0x9 1 0x49}
      - {series: 'sturdy_input_overdue_seconds{job="plant", instance="a", sturdy_input="tags"}', values: 0+60x15 0x44}
      - {series: 'sturdy_input_given_up{job="plant", instance="a", sturdy_input="tags"}', values: 0x60}
      - {series: 'sturdy_input_keys{job="plant", instance="a", sturdy_input="tags", sturdy_key_state="idle"}', values: 500x60}
      - {series: 'sturdy_input_keys{job="plant", instance="a", sturdy_input="tags", sturdy_key_state="collecting"}', values: 20x60}
      - {series: 'sturdy_input_keys{job="plant", instance="a", sturdy_input="tags", sturdy_key_state="removed"}', values: 3x60}
      - {series: 'sturdy_input_keys{job="plant", instance="a", sturdy_input="tags", sturdy_key_state="parked"}', values: 2x10 0x49}
      - {series: 'sturdy_input_keys{job="plant", instance="a", sturdy_input="tags", sturdy_key_state="failed"}', values: 0x60}
      - {series: 'sturdy_input_late_records_total{job="plant", instance="a", sturdy_input="tags"}', values: 7x60}
      - {series: 'sturdy_output_lag_seconds{job="plant", instance="a", sturdy_output="splunk"}', values: 0+60x15 0x44}
      - {series: 'sturdy_output_backlog_growing{job="plant", instance="a", sturdy_output="splunk"}', values: 1x3 0x56}
      - {series: 'sturdy_output_given_up_records{job="plant", instance="a", sturdy_output="splunk"}', values: 0x60}
    promql_expr_test:
      - {expr: 'count_over_time(ALERTS{alertstate="firing"}[61m])', eval_time: 60m, exp_samples: []}

  - name: A node stops while it is not ready
    interval: 1m
    input_series:
      - {series: 'up{job="plant", instance="a"}', values: 1x4 0x60}
      - {series: 'sturdy_ready{job="plant", instance="a"}', values: 0x4 stale}
      - {series: 'up{job="plant", instance="b"}', values: 1x65}
      - {series: 'sturdy_ready{job="plant", instance="b"}', values: 1x65}
    alert_rule_test:
      - {eval_time: 5m30s, alertname: ConnectorDown}
      - eval_time: 60m
        alertname: ConnectorDown
        exp_alerts:
          - exp_labels: {job: plant, instance: a, severity: critical}
            exp_annotations: {summary: "The connector plant at a cannot be scraped."}

  - name: One node cannot reach the source
    interval: 1m
    input_series:
      - {series: 'sturdy_source_up{job="plant", instance="a", sturdy_source="km"}', values: 1x4 0x5}
      - {series: 'sturdy_source_up{job="plant", instance="b", sturdy_source="km"}', values: 1x10}
    alert_rule_test:
      - {eval_time: 5m, alertname: ConnectorSourceDown}
      - eval_time: 5m30s
        alertname: ConnectorSourceDown
        exp_alerts:
          - exp_labels: {job: plant, instance: a, sturdy_source: km, severity: warning}
            exp_annotations: {summary: "The health check of km fails. The connector's command check says why."}

  - name: The store fails
    interval: 1m
    input_series:
      - {series: 'sturdy_store_up{job="plant", instance="a"}', values: 1x4 0x5}
    alert_rule_test:
      - {eval_time: 5m30s, alertname: ConnectorStoreFailing}
      - eval_time: 6m
        alertname: ConnectorStoreFailing
        exp_alerts:
          - exp_labels: {job: plant, instance: a, severity: critical}
            exp_annotations: {summary: "The job store of plant fails, so nothing is collected or sent."}

  - name: The store is full
    interval: 1m
    input_series:
      - {series: 'sturdy_store_full{job="plant", instance="a"}', values: 0x4 1x5}
      - {series: 'sturdy_store_full{job="plant", instance="b"}', values: 0x4 1x5}
    alert_rule_test:
      - {eval_time: 5m30s, alertname: ConnectorStoreFull}
      - eval_time: 6m
        alertname: ConnectorStoreFull
        exp_alerts:
          - exp_labels: {job: plant, severity: critical}
            exp_annotations: {summary: "The inputs of plant are paused, because its store has no room."}

  - name: An input falls behind
    interval: 1m
    input_series:
      - {series: 'sturdy_input_overdue_seconds{job="plant", instance="a", sturdy_input="tags"}', values: 0+60x20}
      - {series: 'sturdy_input_overdue_seconds{job="plant", instance="b", sturdy_input="tags"}', values: 0+60x20}
    alert_rule_test:
      - {eval_time: 16m30s, alertname: ConnectorInputOverdue}
      - eval_time: 17m
        alertname: ConnectorInputOverdue
        exp_alerts:
          - exp_labels: {job: plant, sturdy_input: tags, severity: warning}
            exp_annotations: {summary: "The records of tags are overdue by 17m 0s."}

  - name: An input gives up
    interval: 1m
    input_series:
      - {series: 'sturdy_input_given_up{job="plant", instance="a", sturdy_input="tags"}', values: 0x4 1x5}
      - {series: 'sturdy_input_given_up{job="plant", instance="b", sturdy_input="tags"}', values: 0x4 1x5}
    alert_rule_test:
      - {eval_time: 4m30s, alertname: ConnectorInputGaveUp}
      - eval_time: 5m
        alertname: ConnectorInputGaveUp
        exp_alerts:
          - exp_labels: {job: plant, sturdy_input: tags, severity: warning}
            exp_annotations: {summary: "tags has given up a job, and no later run has made up for it."}

  - name: Keys fail, and each is counted once
    interval: 1m
    input_series:
      - {series: 'sturdy_input_keys{job="plant", instance="a", sturdy_input="tags", sturdy_key_state="failed"}', values: 2x20}
      - {series: 'sturdy_input_keys{job="plant", instance="b", sturdy_input="tags", sturdy_key_state="failed"}', values: 2x20}
      - {series: 'sturdy_input_keys{job="plant", instance="a", sturdy_input="tags", sturdy_key_state="parked"}', values: 3x20}
      - {series: 'sturdy_input_keys{job="plant", instance="b", sturdy_input="tags", sturdy_key_state="parked"}', values: 3x20}
      - {series: 'sturdy_input_keys{job="plant", instance="a", sturdy_input="tags", sturdy_key_state="idle"}', values: 500x20}
      - {series: 'sturdy_input_keys{job="plant", instance="b", sturdy_input="tags", sturdy_key_state="idle"}', values: 500x20}
    alert_rule_test:
      - {eval_time: 14m30s, alertname: ConnectorKeysFailing}
      - eval_time: 15m
        alertname: ConnectorKeysFailing
        exp_alerts:
          - exp_labels: {job: plant, sturdy_input: tags, severity: warning}
            exp_annotations: {summary: "5 keys of tags are failing. The console lists them."}

  - name: Records come late, and the alert ends an hour later
    interval: 1m
    input_series:
      - {series: 'sturdy_input_late_records_total{job="plant", instance="a", sturdy_input="tags"}', values: 0x4 3x70}
      - {series: 'sturdy_input_late_records_total{job="plant", instance="b", sturdy_input="tags"}', values: 0x4 3x70}
    alert_rule_test:
      - {eval_time: 66m, alertname: ConnectorLateRecords}
      - eval_time: 5m
        alertname: ConnectorLateRecords
        exp_alerts:
          - exp_labels: {job: plant, sturdy_input: tags, severity: info}
            exp_annotations: {summary: "tags found late records. Any that come later than RecheckSeconds are missed."}

  - name: An output falls behind
    interval: 1m
    input_series:
      - {series: 'sturdy_output_lag_seconds{job="plant", instance="a", sturdy_output="splunk"}', values: 0+60x20}
      - {series: 'sturdy_output_lag_seconds{job="plant", instance="b", sturdy_output="splunk"}', values: 0+60x20}
    alert_rule_test:
      - {eval_time: 16m30s, alertname: ConnectorOutputBehind}
      - eval_time: 17m
        alertname: ConnectorOutputBehind
        exp_alerts:
          - exp_labels: {job: plant, sturdy_output: splunk, severity: warning}
            exp_annotations: {summary: "Records have waited 17m 0s for splunk."}

  - name: An output is too slow
    interval: 1m
    input_series:
      - {series: 'sturdy_output_backlog_growing{job="plant", instance="a", sturdy_output="splunk"}', values: 0x4 1x10}
      - {series: 'sturdy_output_backlog_growing{job="plant", instance="b", sturdy_output="splunk"}', values: 0x4 1x10}
    alert_rule_test:
      - {eval_time: 9m30s, alertname: ConnectorBacklogGrowing}
      - eval_time: 10m
        alertname: ConnectorBacklogGrowing
        exp_alerts:
          - exp_labels: {job: plant, sturdy_output: splunk, severity: warning}
            exp_annotations: {summary: "splunk takes records more slowly than they are collected."}

  - name: An output gives up
    interval: 1m
    input_series:
      - {series: 'sturdy_output_given_up_records{job="plant", instance="a", sturdy_output="splunk"}', values: 0x4 250x5}
      - {series: 'sturdy_output_given_up_records{job="plant", instance="b", sturdy_output="splunk"}', values: 0x4 250x5}
    alert_rule_test:
      - {eval_time: 4m30s, alertname: ConnectorOutputGaveUp}
      - eval_time: 5m
        alertname: ConnectorOutputGaveUp
        exp_alerts:
          - exp_labels: {job: plant, sturdy_output: splunk, severity: critical}
            exp_annotations: {summary: "splunk has given up 250 records. Resend them in the console."}
