import { buildContract, type Contract } from '../core/contract/contract.ts';
import type { ContractInput } from '../core/contract/schema.ts';

export interface Isolation {
  /** Put before the contract's name and every topic. */
  readonly prefix: string;
  readonly registry: string | undefined;
}

/** The same checks, with no way to the contract's own cluster, registry or sinks. */
export function isolate(contract: Contract, { prefix, registry }: Isolation): Contract {
  const { kafka: _cluster, notify: _sinks, ...input } = contract.input as ContractInput;
  const tables = [...contract.tables.values()].map(({ name, topic, framing }) => {
    const needsRegistry = framing === 'confluent' || framing === 'apicurio';
    const own = { topic: prefix + topic, framing: needsRegistry && !registry ? 'auto' : framing };
    return [name, { ...input.tables[name], ...own }];
  });
  const topics = Object.entries(contract.topics).map(([key, topic]) => [key, prefix + topic]);
  const isolated = {
    ...input,
    name: prefix + contract.name,
    registry,
    topics: Object.fromEntries(topics),
    tables: Object.fromEntries(tables),
  };
  return buildContract(isolated, contract.resolvePath, contract.locate);
}
