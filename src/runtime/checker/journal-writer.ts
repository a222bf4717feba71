import type { Cursor, Interjection } from '../../core/engine/decisions.ts';
import type { Closed, Closing, EngineState, TableEngine } from '../../core/engine/table-engine.ts';
import type { SentinelEvent } from '../../core/events.ts';
import { isHalted } from '../../core/policy/halt.ts';
import { localTime } from '../../core/time/grid.ts';
import { HOUR_MS } from '../../core/time/zone.ts';
import type { Outbox } from '../outbox.ts';
import { packBlob } from '../state/blob.ts';
import {
  type JournalEntry,
  type JournalIndex,
  keyColumnsOf,
  keysNeededFromMs,
  markAtOrBefore,
  type ParentView,
  type Step,
} from '../state/journal.ts';
import { appendToLog, trimLog } from '../state/store.ts';

/** A replay reads the input from the last snapshot, so this bounds how much older input it needs. */
const SNAPSHOT_EVERY_MS = 6 * HOUR_MS;

export interface JournalPlace {
  readonly topic: string;
  readonly topicId: string | null;
  readonly index: JournalIndex;
  readonly outbox: Outbox;
}

/** Makes the engine close and interject, and writes down each step. */
export class JournalWriter {
  /** The journal has no later entry at an earlier offset. */
  endOffset = 0;
  keyBytes = 0;
  private steps: Step[] = [];
  private keys: Int32Array[] = [];
  /** As JSON, since judging goes on to change the state in place. */
  private snapshot: string | undefined;
  /** The contract or the topic may have changed while no checker ran, so a replay must be able to start here. */
  private snapshotDue = true;
  private fromMs: number | null;
  private cursors: Cursor[];

  constructor(
    private readonly engine: TableEngine,
    private readonly place: JournalPlace,
    private broken: JournalEntry['broken'],
  ) {
    const state = engine.save();
    this.fromMs = state.closedThroughMs;
    this.cursors = state.scripts.map(({ cursor }) => cursor);
  }

  needsSnapshot(window: number, nowMs: number): boolean {
    const { zone, grid } = this.engine.table;
    const last = this.place.index.marks.at(-1);
    if (!last || this.snapshotDue || nowMs - last.writtenMs >= SNAPSHOT_EVERY_MS) return true;
    return localTime(zone, last.startMs).day !== localTime(zone, grid.startOf(window)).day;
  }

  close(window: number, closing: Closing, parents: readonly ParentView[], nowMs: number): Closed {
    const { engine, place } = this;
    if (this.needsSnapshot(window, nowMs)) {
      const { judge } = this.steps.length > 0 ? this.seal() : engine.save();
      this.snapshot = JSON.stringify(judge);
      this.snapshotDue = false;
      const startMs = Math.max(engine.table.grid.startOf(window), engine.closedThroughMs);
      place.index.marks.push({ startMs, writtenMs: nowMs, record: place.index.next, offset: this.endOffset });
    }
    const closed = engine.close(window, closing);
    const keyWords = closed.keys.reduce((sum, words) => sum + words.length, 0);
    this.steps.push({
      verdict: closed.verdict,
      idle: closing.idle,
      attestation: closing.attestation,
      parents,
      keyWords,
      ...this.effectOf(closed.events),
    });
    this.keys.push(...closed.keys);
    this.keyBytes += keyWords * 4;
    return closed;
  }

  interject(interjection: Interjection, backfill: boolean): SentinelEvent[] {
    const events = this.engine.interject(interjection, backfill);
    if (events.length > 0) this.steps.push({ interjection, ...this.effectOf(events) });
    return events;
  }

  /**
   * Ends the entry, and returns the state from which the next one starts. An entry without steps is written
   * too: a checkpoint may pass decisions that the gate and a replay can find nowhere else.
   */
  seal(): EngineState {
    const { engine, place } = this;
    const state = engine.save();
    const entry: JournalEntry = {
      topicId: place.topicId,
      fromMs: this.fromMs,
      scripts: engine.bookers.map((booker, partition) => booker.scriptFrom(this.cursors[partition])),
      broken: this.broken,
      keyColumns: keyColumnsOf(engine.table),
      steps: this.steps,
    };
    const rest = JSON.stringify(entry);
    const header = this.snapshot === undefined ? rest : `{"snapshot":${this.snapshot},${rest.slice(1)}`;
    appendToLog(place.outbox, place.topic, place.index, packBlob(header, this.keys));
    this.steps = [];
    this.keys = [];
    this.keyBytes = 0;
    this.broken = [];
    this.snapshot = undefined;
    this.fromMs = state.closedThroughMs;
    this.cursors = state.scripts.map(({ cursor }) => cursor);
    for (const [partition, booker] of engine.bookers.entries())
      booker.forgetBefore(this.cursors[partition].offset);
    return state;
  }

  /** Drops the entries written before `beforeMs`, except those whose keys a later replay or restart needs. */
  expire(beforeMs: number): void {
    const { topic, index, outbox } = this.place;
    const oldest = index.marks.findLast(({ writtenMs }) => writtenMs <= beforeMs);
    const kept = oldest && markAtOrBefore(index.marks, keysNeededFromMs(this.engine, oldest.startMs));
    if (!kept || kept === index.marks[0]) return;
    index.marks = index.marks.slice(index.marks.indexOf(kept));
    trimLog(outbox, topic, index, kept.record);
  }

  private effectOf(events: readonly SentinelEvent[]): Pick<Step, 'cleared' | 'halted'> {
    const cleared = events.some((event) => event.type === 'quarantine' && event.action === 'cleared');
    const { halted } = this.engine.stance;
    return isHalted(halted) ? { cleared, halted } : { cleared };
  }
}
