import type { TestProject } from 'vitest/node';
import { NoKafkaError, startKafka } from './cluster.ts';

declare module 'vitest' {
  interface ProvidedContext {
    kafkaBrokers: string[] | undefined;
  }
}

export default async function setup(project: TestProject) {
  try {
    const kafka = await startKafka();
    project.provide('kafkaBrokers', kafka.brokers);
    return kafka.stop;
  } catch (error) {
    if (!(error instanceof NoKafkaError) || process.env.CI === 'true') throw error;
    console.warn(`\nSKIPPED: every test on Kafka. ${error.message}\n`);
  }
}
