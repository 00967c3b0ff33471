# Alert rules for Backscore's /metrics. They expect the scrape job to be named backscore, as in prometheus.yml.
groups:
  - name: backscore
    rules:
      - alert: BackscoreUnreachable
        expr: up{job="backscore"} == 0 or absent(up{job="backscore"})
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: Prometheus cannot read Backscore's metrics.
          description: Check that `backscore serve` and Postgres are running, and that the token is not revoked.

      - alert: BackscoreUnhealthy
        expr: min by (component, name) (backscore_health_ok) == 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "Backscore's health is not ok: {{ $labels.component }}, {{ $labels.name }}."
          description: "`backscore status` says why, and what to do."

      - alert: BackscoreNewCasesWaiting
        expr: max(backscore_oldest_new_case_age_seconds) > 120
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: A new ticket has waited over two minutes for its score.
          description: Apps get no decisions. `backscore status` shows the servers and workers, and whether scoring is paused.

      - alert: BackscoreRequestsFailing
        expr: |
          max by (server) (
            rate(backscore_failures_total[10m])
            / (rate(backscore_failures_total[10m]) + rate(backscore_answers_total[10m]))
          ) > 0.1
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "Over a tenth of the requests to {{ $labels.server }} fail."
          description: The view backscore.failures gives the reasons.
