import type { Bus } from '../../bus/port.ts';
import type { CheckWarmup } from '../../core/checks/warmup.ts';
import type { Contract } from '../../core/contract/contract.ts';
import type { Table } from '../../core/contract/table.ts';
import type { CloserState } from '../../core/engine/closer.ts';
import type { EngineState } from '../../core/engine/table-engine.ts';
import type { Verdict } from '../../core/events.ts';
import type { Period } from '../../core/lineage/impact.ts';
import type { LedgerState } from '../audit/ledger.ts';
import type { JournalIndex } from './journal.ts';
import { type LogSpan, readSlots } from './store.ts';
import { stateTopics } from './topics.ts';

/** Written in the same transaction as the verdicts that led to it. */
export interface Checkpoint {
  /** The topic that the engine's scripts belong to. Its id is null until there are some. */
  readonly topic: string;
  readonly topicId: string | null;
  readonly engine: EngineState;
  readonly closer: CloserState | null;
  readonly journal: JournalIndex;
  readonly commandsOffset: number;
  readonly audit?: LedgerState;
  /** Columns that were once found in the topic's schema. If one vanishes later, that is a finding and no error. */
  readonly verified: readonly string[];
  readonly lastVerdict:
    | (Pick<Verdict, 'status' | 'start' | 'end'> & { warmup?: CheckWarmup[]; trusted?: Period })
    | null;
  /** What a static table held when it was last judged, and how many such verdicts it has had. */
  readonly judgedContents: string | null;
  readonly revisions: number;
}

/** How far a parent has come. Its children read it from the keys topic, behind the keys that it covers. */
export interface ParentProgress {
  readonly keyColumns: string;
  /** Set when other tables count its rows: what is counted, and the record from which it has been. */
  readonly counting?: { readonly what: string; readonly epoch: number };
  readonly topicId: string | null;
  /** By partition: keys are published up to here. */
  readonly positions: readonly number[];
  readonly progressMs: number | null;
  readonly quiet: boolean;
  /** Set when retention took rows before their keys were read: the first event time after the loss. */
  readonly resumedMs: number | 'pending' | null;
}

export interface Published extends ParentProgress {
  readonly log: LogSpan;
  /** The keys before `record` have no event time past `latestMs`. */
  readonly marks: { record: number; latestMs: number; writtenMs: number }[];
}

export async function readTableState(
  bus: Bus,
  contract: Contract,
  table: Table,
  settled: boolean,
): Promise<{ checkpoint?: Checkpoint; published?: Published }> {
  const slots = await readSlots(bus, stateTopics(contract, table).state, settled);
  return { checkpoint: slots.get('checkpoint')?.header(), published: slots.get('published')?.header() };
}
