# Prometheus rules. They expect the scrape job to be called "mandelbot".
# Every web process reports the same database, so `max` folds their series into one.
groups:
  - name: mandelbot
    rules:
      - alert: MandelbotDown
        expr: absent(up{job="mandelbot"} == 1)
        for: 5m
        labels: { severity: critical }
        annotations:
          summary: No Mandelbot web process answers, so no other alert can fire.
      - alert: MandelbotDatabaseDown
        expr: max(mandelbot_database_up) == 0
        for: 5m
        labels: { severity: critical }
        annotations:
          summary: Mandelbot cannot use its database.
      - alert: MandelbotLoginRefused
        expr: max by (tracker) (mandelbot_login_refused) == 1
        labels: { severity: critical }
        annotations:
          summary: "{{ $labels.tracker }} refused the bot's secret. Replace it."
      - alert: MandelbotStalled
        expr: max by (tracker, stage) (mandelbot_stalled) == 1 unless on (tracker) mandelbot_login_refused == 1
        for: 10m
        labels: { severity: critical }
        annotations:
          summary: No {{ $labels.stage }} is being finished for {{ $labels.tracker }}.
      - alert: MandelbotFallingBehind
        expr: max by (tracker) (mandelbot_queue_lag_seconds{stage="analysis"}) > 3600
        for: 15m
        labels: { severity: warning }
        annotations:
          summary: Tickets of {{ $labels.tracker }} wait over an hour for analysis. Add workers.
      - alert: MandelbotFloodHeld
        expr: max by (tracker) (mandelbot_queue_rows{state="held"}) > 0
        labels: { severity: warning }
        annotations:
          summary: A flood on {{ $labels.tracker }} waits to be released or discarded.
      - alert: MandelbotWorkParked
        expr: max by (tracker, stage) (mandelbot_queue_rows{state="parked"}) > 0
        for: 15m
        labels: { severity: warning }
        annotations:
          summary: Work on {{ $labels.tracker }} is parked. The health page gives the reasons.
      - alert: MandelbotWriteCapReached
        expr: max by (tracker) (mandelbot_write_cap_reached) == 1
        for: 30m
        labels: { severity: warning }
        annotations:
          summary: Writes to {{ $labels.tracker }} wait for writes_per_hour.
      - alert: MandelbotLeftPaused
        expr: max(mandelbot_paused) == 1
        for: 12h
        labels: { severity: warning }
        annotations:
          summary: Writes have been paused for 12 hours.
      - alert: MandelbotOftenOverridden
        expr: >-
          max by (tracker, label) (mandelbot_recent_labels_overridden / (mandelbot_recent_labels >= 20))
          > 0.3
        for: 1h
        labels: { severity: warning }
        annotations:
          summary: People override {{ $labels.label }} on {{ $labels.tracker }}. Mute it, or retrain.
