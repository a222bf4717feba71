# What the pager cannot say about itself. Send these by a route that does not pass through it.
groups:
  - name: stream-sentinel
    rules:
      - alert: SentinelPagerDown
        expr: absent(sentinel_pager_active == 1)
        for: 5m
        labels: { severity: critical }
        annotations:
          summary: No pager is in charge, so incidents page nobody.
      - alert: SentinelPagerBlind
        expr: min by (contract) (sentinel_pager_heartbeat_age_seconds) > 300
        labels: { severity: critical }
        annotations:
          summary: "The pager of {{ $labels.contract }} hears no checker. Kafka may be down."
      - alert: SentinelSinkFailing
        expr: sentinel_pager_queue_age_seconds > 600
        labels: { severity: critical }
        annotations:
          summary: "Pages for {{ $labels.sink }} have waited for over ten minutes. See the pager's log."
