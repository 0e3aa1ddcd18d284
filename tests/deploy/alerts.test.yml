# For `promtool test rules`: a healthy day fires nothing, and each fault fires its alert.
rule_files: [../../deploy/prometheus/alerts.yml]

tests:
  - name: healthy
    interval: 1m
    input_series:
      - {series: 'up{job="sentiment-worker"}', values: 1x60}
      - {series: sentiment_sessions, values: 5x60}
      - {series: sentiment_replica_sessions, values: 5x60}
      - {series: sentiment_ready, values: 1x60}
      - {series: sentiment_consumer_lag, values: 3x60}
      - {series: 'sentiment_event_latency_seconds_bucket{le="0.01"}', values: 0+100x60}
      - {series: 'sentiment_event_latency_seconds_bucket{le="+Inf"}', values: 0+100x60}
      - {series: 'sentiment_http_requests_total{status="200"}', values: 0+100x60}
      - {series: 'sentiment_http_requests_total{status="503"}', values: 0+1x60}
      - {series: sentiment_recovery_seconds_count, values: 1x60}
      - {series: 'sentiment_dead_letters_total{reason="invalid"}', values: 1x60}
      - {series: 'sentiment_messages_total{turn="read"}', values: 0+100x60}
      - {series: 'sentiment_messages_total{turn="unreadable"}', values: 0+5x60}
      - {series: sentiment_strategy_transitions_total, values: 0+10x60}
      - {series: sentiment_strategy_flaps_total, values: 0+1x60}
      - {series: 'sentiment_feedback_total{verdict="wrong"}', values: 0x30 2x30}
    promql_expr_test:
      - {expr: ALERTS, eval_time: 1h, exp_samples: []}

  - name: everything wrong
    interval: 1m
    input_series:
      - {series: 'up{job="sentiment-worker"}', values: 0x60}
      - {series: sentiment_replica_sessions, values: 5x60}
      - {series: sentiment_ready, values: 0x60}
      - {series: sentiment_consumer_lag, values: 0+500x60}
      - {series: 'sentiment_source_readable{topic="support.chat"}', values: 0x60}
      - {series: 'sentiment_event_latency_seconds_bucket{le="1.0"}', values: 0+10x60}
      - {series: 'sentiment_event_latency_seconds_bucket{le="5.0"}', values: 0+100x60}
      - {series: 'sentiment_event_latency_seconds_bucket{le="+Inf"}', values: 0+100x60}
      - {series: 'sentiment_http_requests_total{status="200"}', values: 0+100x60}
      - {series: 'sentiment_http_requests_total{status="503"}', values: 0+50x60}
      - {series: sentiment_recovery_seconds_count, values: 0+1x60}
      - {series: 'sentiment_dead_letters_total{reason="invalid"}', values: _x55 1x5}
      - {series: 'sentiment_extractor_failures_total{name="mine"}', values: 1+1x60}
      - {series: 'sentiment_messages_total{turn="read"}', values: 0+10x60}
      - {series: 'sentiment_messages_total{turn="unreadable"}', values: 0+10x60}
      - {series: sentiment_strategy_transitions_total, values: 0+10x60}
      - {series: sentiment_strategy_flaps_total, values: 0+4x60}
      - {series: 'sentiment_feedback_total{verdict="wrong"}', values: 0+1x60}
    promql_expr_test:
      - expr: count by (alertname) (ALERTS{alertstate="firing"})
        eval_time: 1h
        exp_samples:
          - {labels: '{alertname="SentimentTargetDown"}', value: 1}
          - {labels: '{alertname="SentimentNoWorker"}', value: 1}
          - {labels: '{alertname="SentimentBridgeNotReady"}', value: 1}
          - {labels: '{alertname="SentimentLagHigh"}', value: 1}
          - {labels: '{alertname="SentimentSourceUnreadable"}', value: 1}
          - {labels: '{alertname="SentimentEventsSlow"}', value: 1}
          - {labels: '{alertname="SentimentRequestsFailing"}', value: 1}
          - {labels: '{alertname="SentimentRecoveringOften"}', value: 1}
          - {labels: '{alertname="SentimentDeadLetters"}', value: 1}
          - {labels: '{alertname="SentimentExtractorFailing"}', value: 1}
          - {labels: '{alertname="SentimentStrategyFlapping"}', value: 1}
          - {labels: '{alertname="SentimentMessagesUnreadable"}', value: 1}
          - {labels: '{alertname="SentimentFeedbackDisagrees"}', value: 1}
