# Helm values for prometheus-adapter, which hands the backlog to the combiners' autoscaler.
rules:
  external:
    - seriesQuery: 'linkify_stale_scopes{namespace!=""}'
      resources:
        overrides:
          namespace: {resource: namespace}
      # Every API reports the whole backlog, so a sum would count it once for each.
      metricsQuery: max(<<.Series>>{<<.LabelMatchers>>})
