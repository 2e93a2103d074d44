# promtool test rules deploy/prometheus/alerts_test.yaml
rule_files: [alerts.yaml]
tests:
  - name: a busy install with short hiccups raises nothing
    interval: 1m
    input_series:
      - {series: 'linkify_database_up{instance="a"}', values: 1x10 0 1x30}
      - {series: 'linkify_queue_up{instance="a"}', values: 1x10 0 0 1x30}
      - {series: 'linkify_stale_scopes{instance="a"}', values: 9x40}
      - {series: 'linkify_oldest_stale_seconds{instance="a"}', values: 200x40}
      - {series: 'linkify_oldest_stale_seconds{instance="b"}', values: 200x40}
      - {series: 'linkify_failing_scopes{instance="a"}', values: 0x10 1 1 0x30}
      - {series: 'linkify_failing_webhooks{instance="a"}', values: 1x20 0x20}
      - {series: 'linkify_request_seconds_count{handler="related", status="200"}', values: 0+1000x40}
      - {series: 'linkify_request_seconds_count{handler="related", status="404"}', values: 0+500x40}
      - {series: 'linkify_request_seconds_count{handler="related", status="503"}', values: 0+1x40}
      - {series: 'linkify_request_seconds_bucket{handler="related", le="0.25"}', values: 0+1500x40}
      - {series: 'linkify_request_seconds_bucket{handler="related", le="+Inf"}', values: 0+1501x40}
      - {series: 'linkify_request_seconds_bucket{handler="upload_votes", le="0.25"}', values: 0x40}
      - {series: 'linkify_request_seconds_bucket{handler="upload_votes", le="1"}', values: 0+100x40}
      - {series: 'linkify_request_seconds_bucket{handler="upload_votes", le="+Inf"}', values: 0+100x40}
    promql_expr_test:
      - {expr: 'count_over_time(ALERTS{alertstate="firing"}[40m])', eval_time: 40m, exp_samples: []}

  - name: no API answers
    interval: 1m
    input_series:
      - {series: linkify_database_up, values: 1 1 stale}
    promql_expr_test:
      - expr: &firing count by (alertname) (ALERTS{alertstate="firing"})
        eval_time: 5m
        exp_samples: [{labels: '{alertname="LinkifyDown"}', value: 1}]

  - name: one API loses the database and the other Redis
    interval: 1m
    input_series:
      - {series: 'linkify_database_up{instance="a"}', values: 0x10}
      - {series: 'linkify_database_up{instance="b"}', values: 1x10}
      - {series: 'linkify_queue_up{instance="b"}', values: 0x10}
      - {series: 'linkify_stale_scopes{instance="b"}', values: 2x10}
    promql_expr_test:
      - expr: *firing
        eval_time: 10m
        exp_samples:
          - {labels: '{alertname="LinkifyDatabaseDown"}', value: 1}
          - {labels: '{alertname="LinkifyQueueDown"}', value: 1}

  - name: what two APIs both report is one alert
    interval: 1m
    input_series:
      - {series: linkify_database_up, values: 1x40}
      - {series: 'linkify_oldest_stale_seconds{instance="a"}', values: 0+60x40}
      - {series: 'linkify_oldest_stale_seconds{instance="b"}', values: 0+60x40}
      - {series: 'linkify_oldest_waiting_job_seconds{instance="a"}', values: 0+60x40}
      - {series: 'linkify_oldest_waiting_job_seconds{instance="b"}', values: 0+60x40}
      - {series: 'linkify_failing_scopes{instance="a"}', values: 1x40}
      - {series: 'linkify_failing_scopes{instance="b"}', values: 1x40}
      - {series: 'linkify_failing_webhooks{instance="a"}', values: 1x40}
      - {series: 'linkify_failing_webhooks{instance="b"}', values: 1x40}
    promql_expr_test:
      - expr: *firing
        eval_time: 35m
        exp_samples:
          - {labels: '{alertname="LinkifyConsensusLate"}', value: 1}
          - {labels: '{alertname="LinkifyJobLate"}', value: 1}
          - {labels: '{alertname="LinkifyScopeFailing"}', value: 1}
          - {labels: '{alertname="LinkifyWebhookFailing"}', value: 1}

  - name: searches fail or crawl, and probes do not hide it
    interval: 1m
    input_series:
      - {series: linkify_database_up, values: 1x20}
      - {series: 'linkify_request_seconds_count{handler="healthz", status="200"}', values: 0+1000x20}
      - {series: 'linkify_request_seconds_count{handler="related", status="200"}', values: 0+95x20}
      - {series: 'linkify_request_seconds_count{handler="related", status="500"}', values: 0+5x20}
      - {series: 'linkify_request_seconds_bucket{handler="related", le="0.25"}', values: 0+90x20}
      - {series: 'linkify_request_seconds_bucket{handler="related", le="1"}', values: 0+100x20}
      - {series: 'linkify_request_seconds_bucket{handler="related", le="+Inf"}', values: 0+100x20}
    promql_expr_test:
      - expr: *firing
        eval_time: 15m
        exp_samples:
          - {labels: '{alertname="LinkifyErrors"}', value: 1}
          - {labels: '{alertname="LinkifySearchSlow"}', value: 1}
