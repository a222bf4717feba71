import type { Bus } from '../../bus/port.ts';
import { type Contract, tableOf } from '../../core/contract/contract.ts';
import { recordsToEnd } from '../read.ts';
import { readTableState } from '../state/checkpoint.ts';
import { releasesTopic, stateTopics } from '../state/topics.ts';
import type { LedgerState } from './ledger.ts';

/** Where chains and manifests are read from: the contract's topics, or a folder. */
export interface AuditStore {
  /** For messages. */
  readonly place: string;
  state(table: string): Promise<LedgerState | undefined>;
  entries(table: string): AsyncIterable<string>;
  manifests(table: string): AsyncIterable<string>;
}

export function topicStore(bus: Bus, contract: Contract): AuditStore {
  async function* linesOf(topic: string, key?: string): AsyncGenerator<string> {
    // Settled, because another table's open transaction hides what was committed behind it.
    for await (const record of recordsToEnd(bus, { topic, partition: 0, offset: 0 }, true))
      if (key === undefined || String(record.key) === key) yield String(record.value);
  }
  return {
    place: `the topics ${contract.name}.audit.*`,
    state: async (table) =>
      (await readTableState(bus, contract, tableOf(contract, table), false)).checkpoint?.audit,
    entries: (table) => linesOf(stateTopics(contract, tableOf(contract, table)).audit),
    manifests: (table) => linesOf(releasesTopic(contract), table),
  };
}
