/** What a checker tells the pager about each table that it is working on. The latest one stands. */
import type { Bus } from '../../bus/port.ts';
import type { Contract } from '../../core/contract/contract.ts';
import { appendNotes } from '../state/notes.ts';
import { onCallTopics } from '../state/topics.ts';

export interface Heartbeat {
  readonly table: string;
  readonly atMs: number;
  /** Offsets that it has not read. */
  readonly lag: number;
  /** How long it has had some. */
  readonly behindMs: number;
  /** Null until it has caught up. Then every event about the time up to here has been committed. */
  readonly caughtUpThroughMs: number | null;
}

export function writeHeartbeats(bus: Bus, contract: Contract, beats: readonly Heartbeat[]): Promise<void> {
  const notes = beats.map((beat) => [beat.table, beat] as const);
  return appendNotes(bus, onCallTopics(contract).heartbeats, notes);
}
