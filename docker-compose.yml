# The flights example on Kafka: see examples/README.md. One broker without security, for trying things out.
name: stream-sentinel

x-sentinel: &sentinel
  build: .
  working_dir: /app/examples/flights
  init: true
  environment: &addresses
    KAFKA_BROKERS: kafka:19092
    SCHEMA_REGISTRY_URL: http://schema-registry:8081
    ALERTMANAGER_URL: http://alertmanager:9093

services:
  kafka:
    image: apache/kafka:4.4.0
    ports: ["127.0.0.1:9092:9092"]
    environment:
      KAFKA_NODE_ID: 1
      KAFKA_PROCESS_ROLES: broker,controller
      KAFKA_CONTROLLER_QUORUM_VOTERS: 1@localhost:9093
      KAFKA_CONTROLLER_LISTENER_NAMES: CONTROLLER
      KAFKA_INTER_BROKER_LISTENER_NAME: SERVICES
      KAFKA_LISTENERS: HOST://:9092,CONTROLLER://:9093,SERVICES://:19092
      KAFKA_ADVERTISED_LISTENERS: HOST://127.0.0.1:9092,SERVICES://kafka:19092
      KAFKA_LISTENER_SECURITY_PROTOCOL_MAP: HOST:PLAINTEXT,CONTROLLER:PLAINTEXT,SERVICES:PLAINTEXT
      # Groups and transactions want three brokers unless told otherwise.
      KAFKA_OFFSETS_TOPIC_REPLICATION_FACTOR: 1
      KAFKA_TRANSACTION_STATE_LOG_REPLICATION_FACTOR: 1
      KAFKA_TRANSACTION_STATE_LOG_MIN_ISR: 1
      KAFKA_GROUP_INITIAL_REBALANCE_DELAY_MS: 0
    healthcheck:
      test: [CMD, /opt/kafka/bin/kafka-topics.sh, --bootstrap-server, "kafka:19092", --list]
      interval: 10s
      timeout: 20s
      retries: 12

  schema-registry:
    image: confluentinc/cp-schema-registry:8.1.0
    ports: ["127.0.0.1:8081:8081"]
    depends_on:
      kafka: { condition: service_healthy }
    environment:
      SCHEMA_REGISTRY_HOST_NAME: schema-registry
      SCHEMA_REGISTRY_LISTENERS: http://0.0.0.0:8081
      SCHEMA_REGISTRY_KAFKASTORE_BOOTSTRAP_SERVERS: PLAINTEXT://kafka:19092
      SCHEMA_REGISTRY_KAFKASTORE_TOPIC_REPLICATION_FACTOR: 1
    healthcheck:
      # Bash alone, so that it does not depend on which HTTP clients the image ships.
      test:
        - CMD
        - bash
        - -c
        - >-
          exec 3<>/dev/tcp/127.0.0.1/8081 && printf 'GET /subjects HTTP/1.0\r\n\r\n' >&3
          && read -r _ status _ <&3 && [ "$$status" = 200 ]
      interval: 5s
      timeout: 5s
      retries: 24

  producer:
    <<: *sentinel
    depends_on:
      kafka: { condition: service_healthy }
      schema-registry: { condition: service_healthy }
    entrypoint: [sh, -c]
    # Every `up` starts this container again. The marker keeps it from loading the flights twice.
    command:
      - >-
        test -e ~/produced || { sentinel produce -c sentinel.compose.yaml --partitions 3
        flights=flights.csv.gz planes=planes.csv.gz airports=airports.csv.gz && touch ~/produced; }

  checker:
    <<: *sentinel
    depends_on:
      producer: { condition: service_completed_successfully }
    command: [run, -c, sentinel.compose.yaml, --listen, "0.0.0.0:9464"]
    ports: ["127.0.0.1:9464:9464"]
    restart: unless-stopped
    healthcheck:
      test: [CMD, node, -e, "fetch('http://127.0.0.1:9464/readyz').then(({ ok }) => process.exit(+!ok))"]
      interval: 15s
      timeout: 10s
      start_period: 30s

  alertmanager:
    image: prom/alertmanager:v0.28.1
    ports: ["127.0.0.1:9093:9093"]
    healthcheck:
      test: [CMD, wget, -q, --spider, "http://127.0.0.1:9093/-/ready"]
      interval: 15s
      timeout: 10s

  pager:
    <<: *sentinel
    depends_on:
      checker: { condition: service_started }
      alertmanager: { condition: service_started }
    command: [pager, -c, sentinel.compose.yaml, --listen, "0.0.0.0:9465"]
    ports: ["127.0.0.1:9465:9465"]
    restart: unless-stopped
    healthcheck:
      test: [CMD, node, -e, "fetch('http://127.0.0.1:9465/readyz').then(({ ok }) => process.exit(+!ok))"]
      interval: 15s
      timeout: 10s
      start_period: 30s

  dashboard:
    <<: *sentinel
    depends_on:
      checker: { condition: service_started }
    environment:
      <<: *addresses
      # A container cannot serve on its own loopback, and any other address needs a token.
      SENTINEL_TOKEN: ${SENTINEL_TOKEN:-only-for-trying-things-out}
    command: [serve, -c, sentinel.compose.yaml, --listen, "0.0.0.0:8080"]
    ports: ["127.0.0.1:8080:8080"]
    restart: unless-stopped
    healthcheck:
      test: [CMD, node, -e, "fetch('http://127.0.0.1:8080/healthz').then(({ ok }) => process.exit(+!ok))"]
      interval: 15s
      timeout: 10s
      start_period: 30s
