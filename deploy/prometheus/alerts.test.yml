# promtool test rules deploy/prometheus/alerts.test.yml
rule_files: [alerts.yml]

tests:
  - name: all is well
    interval: 1m
    input_series:
      - {series: 'up{job="backscore"}', values: 1x30}
      - {series: 'backscore_health_ok{component="workers", name="scoring"}', values: 1x10 0 0 1x17}
      - {series: backscore_oldest_new_case_age_seconds, values: 3x30}
      - {series: 'backscore_answers_total{server="a"}', values: 0+100x30}
      - {series: 'backscore_failures_total{server="a"}', values: 0+1x30}
    promql_expr_test:
      - {expr: 'count_over_time(ALERTS{alertstate="firing"}[30m])', eval_time: 30m, exp_samples: []}

  - name: nothing is
    interval: 1m
    input_series:
      - {series: 'up{job="backscore"}', values: 0x30}
      - {series: 'backscore_health_ok{component="workers", name="scoring"}', values: 0x30}
      - {series: backscore_oldest_new_case_age_seconds, values: 0+60x30}
      - {series: 'backscore_answers_total{server="a"}', values: 0+100x30}
      - {series: 'backscore_failures_total{server="a"}', values: 0+50x30}
    promql_expr_test:
      - expr: count by (alertname) (ALERTS{alertstate="firing"})
        eval_time: 30m
        exp_samples:
          - {labels: '{alertname="BackscoreUnreachable"}', value: 1}
          - {labels: '{alertname="BackscoreUnhealthy"}', value: 1}
          - {labels: '{alertname="BackscoreNewCasesWaiting"}', value: 1}
          - {labels: '{alertname="BackscoreRequestsFailing"}', value: 1}
