# yaml-language-server: $schema=../../schemas/contract.schema.json
# The tables of sentinel.yaml, on the Kafka, schema registry and Alertmanager of docker-compose.yml.
kafka: { brokers: ["${KAFKA_BROKERS}"] }
registry: { url: "${SCHEMA_REGISTRY_URL}" }
notify: [{ alertmanager: "${ALERTMANAGER_URL}" }]
name: flights
timezone: America/New_York
window: 1h
tables:
  planes: { static: true, key: [tailnum] }
  airports: { static: true, key: [faa] }
  flights:
    owner: flight-ops
    time: sched_dep
    key: [carrier, flight, sched_dep]
    volume: { warn: 50%, critical: 75% }
    nulls: [dep_time, tailnum]
    references:
      - { columns: [tailnum], to: planes, baseline: learn }
      - { columns: [dest], to: airports, baseline: learn }
    drift: [distance]
    gate: true
