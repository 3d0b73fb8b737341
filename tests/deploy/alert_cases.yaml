# For `promtool test rules`, which deploy/check runs.
rule_files: [../../deploy/alerts.yaml]
tests:
  - name: Two web processes give one alert, and a refused login is not also a stall
    interval: 1m
    input_series:
      - { series: 'up{job="mandelbot", instance="a"}', values: 1x30 }
      - { series: 'up{job="mandelbot", instance="b"}', values: 0x30 }
      - { series: 'mandelbot_stalled{tracker="one", stage="analysis", instance="a"}', values: 1x30 }
      - { series: 'mandelbot_stalled{tracker="one", stage="analysis", instance="c"}', values: 1x30 }
      - { series: 'mandelbot_stalled{tracker="two", stage="poll", instance="a"}', values: 1x30 }
      - { series: 'mandelbot_login_refused{tracker="two", instance="a"}', values: 1x30 }
    promql_expr_test:
      - expr: count by (alertname, tracker) (ALERTS{alertstate="firing"})
        eval_time: 20m
        exp_samples:
          - { labels: '{alertname="MandelbotStalled", tracker="one"}', value: 1 }
          - { labels: '{alertname="MandelbotLoginRefused", tracker="two"}', value: 1 }
  - name: No target at all is an alert, and a few overridden labels are not
    interval: 1m
    input_series:
      - { series: 'mandelbot_recent_labels{tracker="one", label="rare"}', values: 3x90 }
      - { series: 'mandelbot_recent_labels_overridden{tracker="one", label="rare"}', values: 3x90 }
      - { series: 'mandelbot_recent_labels{tracker="one", label="bug"}', values: 50x90 }
      - { series: 'mandelbot_recent_labels_overridden{tracker="one", label="bug"}', values: 20x90 }
    promql_expr_test:
      - expr: count by (alertname, label) (ALERTS{alertstate="firing"})
        eval_time: 80m
        exp_samples:
          - { labels: '{alertname="MandelbotDown"}', value: 1 }
          - { labels: '{alertname="MandelbotOftenOverridden", label="bug"}', value: 1 }
