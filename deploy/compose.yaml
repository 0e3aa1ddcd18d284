# Kafka, two workers, the bridge, Prometheus and Grafana. See docs/operations.md.
name: sentiment

x-sentiment: &sentiment
  build: {context: .., dockerfile: deploy/Dockerfile}
  restart: unless-stopped
  read_only: true
  tmpfs: [/tmp]
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  stop_grace_period: 30s
  depends_on: [kafka]

x-settings: &settings
  SENTIMENT_KAFKA: kafka:19092
  SENTIMENT_KAFKA_SECURITY_PROTOCOL: SASL_PLAINTEXT
  SENTIMENT_KAFKA_USERNAME: sentiment
  SENTIMENT_KAFKA_PASSWORD: ${KAFKA_PASSWORD:?Set it in deploy/.env}
  SENTIMENT_MOOD_METRICS: ${SENTIMENT_MOOD_METRICS:-true}
  SENTIMENT_METRIC_LABELS: ${SENTIMENT_METRIC_LABELS:-}
  SENTIMENT_HINT_HOLDOUT: ${SENTIMENT_HINT_HOLDOUT:-0}

x-kafka-login: &kafka-login >-
  org.apache.kafka.common.security.plain.PlainLoginModule required
  username="sentiment" password="${KAFKA_PASSWORD}" user_sentiment="${KAFKA_PASSWORD}";

services:
  kafka:
    image: apache/kafka:4.3.1
    restart: unless-stopped
    networks: [inside, published]
    ports: ["127.0.0.1:9092:9092"]
    volumes: ["kafka:/var/lib/kafka/data"]
    environment:
      CLUSTER_ID: c2VudGltZW50LWNvbXBvcw
      KAFKA_NODE_ID: 1
      KAFKA_PROCESS_ROLES: broker,controller
      KAFKA_LOG_DIRS: /var/lib/kafka/data
      KAFKA_LISTENERS: INSIDE://0.0.0.0:19092,HOST://0.0.0.0:9092,CONTROLLER://127.0.0.1:9093
      KAFKA_ADVERTISED_LISTENERS: INSIDE://kafka:19092,HOST://127.0.0.1:9092
      KAFKA_LISTENER_SECURITY_PROTOCOL_MAP: INSIDE:SASL_PLAINTEXT,HOST:SASL_PLAINTEXT,CONTROLLER:PLAINTEXT
      KAFKA_INTER_BROKER_LISTENER_NAME: INSIDE
      KAFKA_CONTROLLER_LISTENER_NAMES: CONTROLLER
      KAFKA_CONTROLLER_QUORUM_VOTERS: 1@127.0.0.1:9093
      KAFKA_SASL_ENABLED_MECHANISMS: PLAIN
      KAFKA_SASL_MECHANISM_INTER_BROKER_PROTOCOL: PLAIN
      KAFKA_LISTENER_NAME_INSIDE_PLAIN_SASL_JAAS_CONFIG: *kafka-login
      KAFKA_LISTENER_NAME_HOST_PLAIN_SASL_JAAS_CONFIG: *kafka-login
      KAFKA_AUTO_CREATE_TOPICS_ENABLE: "false"
      KAFKA_GROUP_INITIAL_REBALANCE_DELAY_MS: 0
      KAFKA_OFFSETS_TOPIC_NUM_PARTITIONS: 1
      KAFKA_OFFSETS_TOPIC_REPLICATION_FACTOR: 1
      KAFKA_TRANSACTION_STATE_LOG_REPLICATION_FACTOR: 1
      KAFKA_TRANSACTION_STATE_LOG_MIN_ISR: 1

  worker:
    <<: *sentiment
    command: [worker, --metrics-port, "9464"]
    environment: *settings
    networks: [inside]
    deploy: {replicas: 2}
    healthcheck:
      test: [CMD, python, -c, "import urllib.request as u; u.urlopen('http://127.0.0.1:9464/readyz')"]
      interval: 10s
      start_period: 60s

  bridge:
    <<: *sentiment
    command: [serve, --port, "8787"]
    environment:
      <<: *settings
      SENTIMENT_TOKEN: ${SENTIMENT_TOKEN:?Set it in deploy/.env}
      SENTIMENT_ALLOWED_HOSTS: bridge
    networks: [inside, published]
    ports: ["127.0.0.1:8787:8787"]
    healthcheck:
      test: [CMD, python, -c, "import urllib.request as u; u.urlopen('http://127.0.0.1:8787/readyz')"]
      interval: 10s
      start_period: 60s

  # It has no login and holds a week of mood metrics, so it is reached through Grafana alone.
  prometheus:
    image: prom/prometheus:v3.5.0
    restart: unless-stopped
    command:
      - --config.file=/etc/prometheus/prometheus.yml
      - --storage.tsdb.path=/prometheus
      - --storage.tsdb.retention.time=${PROMETHEUS_RETENTION:-7d}
      - --web.listen-address=0.0.0.0:9090
    networks: [inside]
    secrets: [token]
    volumes: ["./prometheus:/etc/prometheus:ro", "prometheus:/prometheus"]

  grafana:
    image: grafana/grafana:12.1.0
    restart: unless-stopped
    environment:
      GF_SECURITY_ADMIN_PASSWORD: ${GRAFANA_PASSWORD:?Set it in deploy/.env}
      GF_ANALYTICS_REPORTING_ENABLED: "false"
    networks: [inside, published]
    ports: ["127.0.0.1:3000:3000"]
    volumes:
      - ./grafana/provisioning:/etc/grafana/provisioning:ro
      - ./grafana/dashboards:/etc/grafana/dashboards:ro

networks:
  published: {}
  # The host gets no address here, or its other accounts could reach the ports that have no login.
  inside:
    internal: true
    driver_opts: {com.docker.network.bridge.inhibit_ipv4: "true"}

secrets:
  token: {environment: SENTIMENT_TOKEN}

volumes:
  kafka: {}
  prometheus: {}
