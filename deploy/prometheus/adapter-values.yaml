# Helm values for prometheus-adapter, which hands the backlogs to the autoscalers of the combiners and the workers.
rules:
  external:
    - seriesQuery: 'linkify_stale_scopes{namespace!=""}'
      resources:
        overrides:
          namespace: {resource: namespace}
      # Every API reports the whole backlog, so a sum would count it once for each.
      metricsQuery: max(<<.Series>>{<<.LabelMatchers>>})
    - seriesQuery: 'linkify_unfinished_worker_jobs{namespace!=""}'
      resources:
        overrides:
          namespace: {resource: namespace}
      metricsQuery: max(<<.Series>>{<<.LabelMatchers>>})
