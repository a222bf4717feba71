import { expect, it } from 'vitest';
import { readYaml, services } from './compose.ts';

it('points each service at an address that the other listens on', () => {
  const registry = services['schema-registry'].environment;
  const advertised = services.kafka.environment.KAFKA_ADVERTISED_LISTENERS.match(/kafka:\d+/)[0];
  expect(registry.SCHEMA_REGISTRY_KAFKASTORE_BOOTSTRAP_SERVERS).toBe(`PLAINTEXT://${advertised}`);
  for (const { environment } of [services.producer, services.checker, services.pager, services.dashboard]) {
    expect(environment).toMatchObject({
      ALERTMANAGER_URL: `http://alertmanager:${services.alertmanager.ports[0].split(':').at(-1)}`,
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

it.each(['checker', 'pager', 'dashboard'])('publishes and probes the port that the %s listens on', (name) => {
  const { command, ports, healthcheck } = services[name];
  const [, port] = command.at(-1).split(':');
  expect(ports).toEqual([`127.0.0.1:${port}:${port}`]);
  expect(healthcheck.test.at(-1)).toContain(`:${port}/`);
});

it('has the contract of the flights example', () => {
  const { kafka, registry, notify, ...rest } = readYaml('examples/flights/sentinel.compose.yaml');
  expect(rest).toEqual(readYaml('examples/flights/sentinel.yaml'));
});
