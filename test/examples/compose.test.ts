import { expect, it } from 'vitest';
import { readYaml, services } from './compose.ts';

it('points each service at an address that the other listens on', () => {
  const registry = services['schema-registry'].environment;
  const advertised = services.kafka.environment.KAFKA_ADVERTISED_LISTENERS.match(/kafka:\d+/)[0];
  expect(registry.SCHEMA_REGISTRY_KAFKASTORE_BOOTSTRAP_SERVERS).toBe(`PLAINTEXT://${advertised}`);
  for (const { environment } of [services.producer, services.checker]) {
    expect(environment).toEqual({
      KAFKA_BROKERS: advertised,
      SCHEMA_REGISTRY_URL: `http://schema-registry:${new URL(registry.SCHEMA_REGISTRY_LISTENERS).port}`,
    });
  }
});

it('gives every lasting service a health check, and publishes ports on loopback only', () => {
  const { producer, ...lasting } = services;
  for (const { healthcheck, ports = [] } of Object.values(lasting)) {
    expect(healthcheck.test[0]).toMatch(/^CMD/);
    for (const port of ports) expect(port).toMatch(/^127\.0\.0\.1:/);
  }
});

it('has the contract of the flights example', () => {
  const { kafka, registry, ...rest } = readYaml('examples/flights/sentinel.compose.yaml');
  expect(rest).toEqual(readYaml('examples/flights/sentinel.yaml'));
});
