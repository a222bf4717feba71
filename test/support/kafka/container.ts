import { startKafka } from '../../../src/testing/kafka.ts';
import type { TestKafka } from './cluster.ts';
import { testSettings } from './settings.ts';

export function startContainer(hostPort?: number): Promise<TestKafka> {
  const environment = Object.entries(testSettings(1)).map(([name, value]) => [
    `KAFKA_${name.toUpperCase().replaceAll('.', '_')}`,
    String(value),
  ]);
  return startKafka({ environment: Object.fromEntries(environment), hostPort });
}
