import type { Bus, Membership, TopicInfo, Writer } from '../bus/port.ts';
import type { Contract } from '../core/contract/contract.ts';
import type { Table } from '../core/contract/table.ts';
import type { Tally } from '../core/engine/tally.ts';
import type { SentinelEvent, Status } from '../core/events.ts';
import type { Parts } from './checker/parts.ts';
import type { SchemaCatalog } from './schemas/index.ts';

/** A table's checker after a step. */
export interface Step {
  readonly parts: Parts;
  /** Of its last verdict. */
  readonly status: Status | undefined;
  /** Every event so far has been committed. */
  readonly committed: boolean;
  /** A run with `until` has finished the table. */
  readonly done: boolean;
}

import type { ScanThreads } from './threads/pool.ts';
import type { Turns } from './turns.ts';

/** What the tasks of one run share. */
export interface Context {
  readonly bus: Bus;
  readonly contract: Contract;
  readonly catalog: SchemaCatalog;
  readonly tally: Tally;
  now(): number;
  /** Published events arrive here once they are committed. */
  emit(event: SentinelEvent): void;
  replayCommand(table: string, start: string, end: string): string;
  /** Records that were read, and how many more the topic holds. */
  onRead?(table: string, records: number, behind: number): void;
  onStep?(step: Step): void;
  onJoin?(role: Role, membership: Membership): void;
  /** Set for a run that stops at the end offsets it saw at its start. */
  readonly until?: {
    readonly startedMs: number;
    readonly topics: ReadonlyMap<string, TopicInfo | undefined>;
  };
  /** Carry out people's commands, and judge nothing new. */
  readonly commandsOnly?: boolean;
  /** Ends a step's wait for records, because the run is to stop. */
  readonly stopping?: AbortSignal;
  readonly threads?: ScanThreads;
  readonly turns?: Turns;
  /** The most to fetch from one partition at a time. */
  readonly fetchBytes?: number;
}

/**
 * - `busy`: it got somewhere, and may have more to do.
 * - `idle`: it waits for records, for another task or for the clock.
 * - `done`: it has reached the end of a run with `until`.
 * - `stale`: the topic changed under it. Open it again.
 */
export type StepResult = 'busy' | 'idle' | 'done' | 'stale';

/** One role's work on one table. After any error, it is dropped and opened again from what was committed. */
export interface Task {
  step(waitMs: number): Promise<StepResult>;
  /** Commits what is finished, ahead of a clean stop. */
  flush(): Promise<void>;
  /** Waits for a commit that an earlier step left on its way. */
  settled?(): Promise<void>;
  /** Gives back what it shares with other tasks. */
  close?(): void;
}

/** A kind of work that instances share out by table. */
export interface Role {
  readonly name: string;
  group(contract: Contract): string;
  covers(table: Table): boolean;
  open(context: Context, table: Table, writer: Writer): Promise<Task>;
}

/** Fences whoever did this work before. */
export function openWriterFor({ bus, contract }: Context, role: Role, table: Table): Promise<Writer> {
  return bus.openWriter(`${contract.name}.${role.name}.${table.name}`);
}
