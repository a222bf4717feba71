import type { TopicInfo } from '../../bus/port.ts';
import type { Closer } from '../../core/engine/closer.ts';
import type { TableEngine } from '../../core/engine/table-engine.ts';
import type { Outbox } from '../outbox.ts';
import type { CommandFeed } from '../state/commands.ts';
import type { Context } from '../task.ts';
import type { Auditor } from './auditor.ts';
import type { Input } from './input.ts';
import type { JournalWriter } from './journal-writer.ts';
import type { KeyPublisher } from './key-publisher.ts';
import type { ParentFeed } from './parent-feed.ts';

/** What one table's checker is made of. */
export interface Parts {
  readonly context: Context;
  readonly engine: TableEngine;
  readonly closer: Closer;
  readonly input: Input;
  readonly publisher: KeyPublisher | undefined;
  readonly journal: JournalWriter;
  readonly auditor: Auditor;
  readonly commands: CommandFeed;
  readonly parents: readonly ParentFeed[];
  readonly outbox: Outbox;
  /** The topic as it was when the checker opened. */
  readonly info: TopicInfo | undefined;
}

/** Whether the backlog that the checker started with is enough to close the window. */
export function isBackfill({ engine: { table }, input }: Parts, window: number): boolean {
  return table.grid.startOf(window + 1) + table.rules.graceMs <= (input.caughtUpAtMs ?? Infinity);
}
