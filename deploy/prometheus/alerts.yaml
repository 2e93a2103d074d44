# Every API reports the same figures on scopes, jobs and webhooks, so those rules take the maximum over an install.
groups:
  - name: linkify
    rules:
      - alert: LinkifyDown
        expr: absent(linkify_database_up)
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: No API answers Prometheus.
      - alert: LinkifyDatabaseDown
        expr: linkify_database_up == 0
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: An API cannot reach the database.
      - alert: LinkifyErrors
        expr: >
          sum by (namespace, job) (rate(linkify_request_seconds_count{status=~"5..", handler!~"healthz|readyz|metrics"}[5m]))
          / sum by (namespace, job) (rate(linkify_request_seconds_count{handler!~"healthz|readyz|metrics"}[5m])) > 0.01
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: Over 1% of requests fail. The API's log has the cause.
      - alert: LinkifySearchSlow
        expr: >
          histogram_quantile(0.99,
          sum by (namespace, job, le) (rate(linkify_request_seconds_bucket{handler="related"}[5m]))) > 0.25
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: Over 1% of related searches take more than 250 ms.
      - alert: LinkifyQueueDown
        expr: linkify_queue_up == 0 and linkify_stale_scopes > 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: An API cannot reach Redis. Votes are kept, and the consensus waits.
      - alert: LinkifyConsensusLate
        expr: max by (namespace, job) (linkify_oldest_stale_seconds) > 300
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: A scope has waited ten minutes for its consensus. Check the combiners, or add some.
      - alert: LinkifyScopeFailing
        expr: max by (namespace, job) (linkify_failing_scopes) > 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: A scope cannot be combined. `linkify scope list` has the error.
      - alert: LinkifyJobLate
        expr: max by (namespace, job) (linkify_oldest_waiting_job_seconds) > 600
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: A job has waited fifteen minutes. `linkify job list` names it. Check the workers, or add some.
      - alert: LinkifyWebhookFailing
        expr: max by (namespace, job) (linkify_failing_webhooks) > 0
        for: 30m
        labels: {severity: warning}
        annotations:
          summary: A site does not take its webhook. `linkify webhook list` has the error.
