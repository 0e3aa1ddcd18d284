groups:
  - name: sentiment-operations
    rules:
      - alert: SentimentTargetDown
        expr: up{job=~"sentiment-.*"} == 0
        for: 2m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.job }} at {{ $labels.instance }} does not answer."

      - alert: SentimentNoWorker
        expr: count(sentiment_replica_sessions) unless count(sentiment_sessions)
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: A bridge runs on Kafka, but no worker does, so no message is counted.

      - alert: SentimentBridgeNotReady
        expr: sentiment_ready == 0
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.instance }} cannot serve readings. Its /readyz says why."

      - alert: SentimentLagHigh
        expr: sum(sentiment_consumer_lag) > 1000
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: The workers are falling behind. Add workers, up to one a partition.

      - alert: SentimentSourceUnreadable
        expr: min by (topic) (sentiment_source_readable) == 0
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: "The workers cannot read {{ $labels.topic }}, so its messages are not counted."

      - alert: SentimentEventsSlow
        expr: histogram_quantile(0.99, sum by (le) (rate(sentiment_event_latency_seconds_bucket[5m]))) > 1
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: Events take over a second, so replies may go without a hint.

      - alert: SentimentRequestsFailing
        expr: |
          sum(rate(sentiment_http_requests_total{status=~"5.."}[5m]))
            / sum(rate(sentiment_http_requests_total[5m])) > 0.05
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: Over 5% of requests to the bridge fail.

      - alert: SentimentRecoveringOften
        expr: increase(sentiment_recovery_seconds_count[15m]) > 5
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} keeps recovering. A worker may be crashing or freezing."

      # The next two series begin at their first failure, which `increase` alone would miss.
      - alert: SentimentDeadLetters
        expr: |
          sum by (reason) (
            increase(sentiment_dead_letters_total[10m]) > 0
            or (sentiment_dead_letters_total unless sentiment_dead_letters_total offset 10m)
          )
        labels: {severity: warning}
        annotations:
          summary: "Records were refused as {{ $labels.reason }}. See the dead-letter topic."

      - alert: SentimentExtractorFailing
        expr: |
          sum by (name) (
            increase(sentiment_extractor_failures_total[10m]) > 0
            or (sentiment_extractor_failures_total unless sentiment_extractor_failures_total offset 10m)
          )
        labels: {severity: warning}
        annotations:
          summary: "The extractor {{ $labels.name }} raises, and is left out of readings."

  # Each needs enough cases to mean something.
  - name: sentiment-calibration
    rules:
      - alert: SentimentStrategyFlapping
        expr: |
          sum(increase(sentiment_strategy_flaps_total[1d]))
            / (sum(increase(sentiment_strategy_transitions_total[1d])) >= 30) > 0.25
        labels: {severity: info}
        annotations:
          summary: Strategies often return soon after they end. Lower their leave thresholds.

      - alert: SentimentMessagesUnreadable
        expr: |
          sum(increase(sentiment_messages_total{turn="unreadable"}[1d]))
            / (sum(increase(sentiment_messages_total{turn=~"read|unreadable|paste"}[1d])) >= 50) > 0.3
        labels: {severity: info}
        annotations:
          summary: Many messages are in a language that has no pack.

      - alert: SentimentFeedbackDisagrees
        expr: |
          sum(increase(sentiment_feedback_total{verdict="wrong"}[7d]))
            / (sum(increase(sentiment_feedback_total[7d])) >= 20) > 0.4
        labels: {severity: info}
        annotations:
          summary: People often say that readings are wrong. Run `sentiment calibrate`.
