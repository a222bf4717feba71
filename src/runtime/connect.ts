/** Opens the bus and the schema catalogue that a contract names. */
import type { Logger } from 'pino';
import type { KafkaOptions } from '../bus/kafka/index.ts';
import type { Bus } from '../bus/port.ts';
import { securityOf } from './kafka-security.ts';
import { SchemaCatalog } from './schemas/index.ts';
import { registryAccessOf } from './schemas/registry-access.ts';
import { type Access, readSecret } from './secrets.ts';

export interface BusOptions {
  /** Overrides the contract's. With no brokers in either, the embedded log is used. */
  readonly brokers?: readonly string[];
  /** The embedded log's folder. Default: .sentinel beside the contract. */
  readonly folder?: string;
  readonly log?: Logger;
}

/** Undefined when the embedded log is meant. */
export function brokersOf(contract: Access, options: BusOptions): string[] | undefined {
  const listed =
    options.brokers ??
    contract.kafka?.brokers.map((each) => readSecret(contract, ['kafka', 'brokers'], each));
  return listed
    ?.flatMap((each) => each.split(','))
    .map((broker) => broker.trim())
    .filter(Boolean);
}

export function kafkaOptionsOf(contract: Access, options: BusOptions): KafkaOptions | undefined {
  const brokers = brokersOf(contract, options);
  if (!brokers) return undefined;
  const replicationFactor = contract.kafka?.replicationFactor;
  return { brokers, clientId: contract.name, log: options.log, replicationFactor, ...securityOf(contract) };
}

export async function openBus(contract: Access, options: BusOptions & { folder: string }): Promise<Bus> {
  const kafka = kafkaOptionsOf(contract, options);
  if (kafka) return (await import('../bus/kafka/index.ts')).connectKafka(kafka);
  return (await import('../bus/embedded/index.ts')).openEmbeddedLog(options.folder);
}

export function catalogOf(contract: Access, bus: Bus): SchemaCatalog {
  return new SchemaCatalog({ bus, topic: contract.topics.schemas, registry: registryAccessOf(contract) });
}
