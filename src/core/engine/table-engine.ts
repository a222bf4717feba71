/** One table, from row blocks to verdicts. It has no clock and does no I/O: its callers decide when. */

import { amount } from '../checks/wording.ts';
import type { Contract } from '../contract/contract.ts';
import type { Table } from '../contract/table.ts';
import { Parent } from '../counts/parent.ts';
import { SentinelError } from '../errors.ts';
import type { Notice, SentinelEvent, Verdict } from '../events.ts';
import { KeyHistory } from '../keys/key-history.ts';
import { reachOf } from '../lineage/impact.ts';
import { mayTake } from '../policy/actions.ts';
import type { Attestation } from '../policy/attestation.ts';
import type { Stance } from '../policy/stance.ts';
import type { RowBlock } from '../rows.ts';
import { iso } from '../time/duration.ts';
import { type Booked, Booker } from './booker.ts';
import type { Interjection, Script } from './decisions.ts';
import type { Voice } from './incidents.ts';
import { Judge, type JudgeState } from './judge.ts';
import { noticeOf } from './notice.ts';
import { OpenWindow, recordsIn } from './open-window.ts';
import { WindowSet } from './window-set.ts';

/** A longer run of empty windows comes from wrong times, not from an outage, and is passed over. */
const MAX_EMPTY_WINDOWS = 100_000;

export interface EngineState {
  /** Records placed before this have been judged. */
  readonly closedThroughMs: number | null;
  /** By partition. */
  readonly scripts: readonly Script[];
  readonly judge: JudgeState | null;
}

export interface EngineOptions {
  readonly source: 'log' | 'file';
  replayCommand(start: string, end: string): string;
  /** Records placed at or after this are skipped. */
  readonly untilMs?: number;
  trusts?(timeMs: number): boolean;
  /** Sees records after booking and before counting. It may change their places. */
  onBooked?(booked: Booked): void;
}

export interface Closing {
  /** Whether the clock closed the window. */
  readonly idle: boolean;
  readonly backfill: boolean;
  /** The input stops somewhere inside the window. */
  readonly cutShort?: boolean;
  /** No rows can follow. For files, the engine can tell by itself. */
  readonly isLast?: boolean;
  readonly attestation?: Attestation;
}

export interface Closed {
  readonly verdict: Verdict;
  /** The verdict, then what follows from it. */
  readonly events: SentinelEvent[];
  /** The fingerprints that later windows are compared with. */
  readonly keys: readonly Int32Array[];
}

export class TableEngine {
  readonly bookers: readonly Booker[];
  readonly windows: WindowSet;
  readonly parents = new Map<string, Parent>();
  readonly keys: KeyHistory;
  closedThroughMs: number;
  private readonly judge: Judge;
  /** By partition. A backtest has more partitions than bookers. */
  private readonly carried: Booker['carried'][];
  private judged = 0;
  private ingested = 0;
  /** Kept for files, which may be thousands and move only through `ingest` and `raise`. */
  private fileFrontierMs: number | undefined;

  constructor(
    private readonly contract: Contract,
    readonly table: Table,
    state: EngineState,
    private readonly options: EngineOptions,
  ) {
    this.closedThroughMs = state.closedThroughMs ?? -Infinity;
    this.windows = new WindowSet(table, { fromMs: this.closedThroughMs, toMs: options.untilMs ?? Infinity });
    this.judge = new Judge(table, state.judge);
    this.keys = this.createKeyHistory();
    for (const name of table.parents) {
      const index = new Parent(table, contract.tables.get(name));
      if (state.closedThroughMs !== null) index.advanceTo(table.grid.indexOf(state.closedThroughMs) - 1);
      this.parents.set(name, index);
    }
    this.carried = state.scripts.map(({ cursor }) => cursor.carried);
    this.bookers = state.scripts.map(
      (script, partition) =>
        new Booker(script, {
          source: table.static ? 'static' : options.source,
          timeVector: table.reads.length,
          trusts: options.trusts,
          onBooked: (booked) => {
            options.onBooked?.(booked);
            this.addBooked(partition, booked);
            this.placeEarlyRecords(partition);
          },
        }),
    );
  }

  /** The largest event time seen. */
  get latestMs(): number {
    return this.bookers.reduce((most, each) => Math.max(most, each.latestMs), -Infinity);
  }

  get stance(): Stance {
    return this.judge.stance;
  }

  /** Records that have been read and wait for a verdict. */
  get pending(): number {
    return this.ingested - this.windows.skipped - this.judged;
  }

  /** The earliest of the partitions' frontiers. */
  get frontierMs(): number {
    if (this.bookers.length === 0) return -Infinity;
    const ms =
      this.fileFrontierMs ?? this.bookers.reduce((least, each) => Math.min(least, each.frontierMs), Infinity);
    if (this.options.source === 'file') this.fileFrontierMs = ms;
    return ms;
  }

  ingest(partition: number, block: RowBlock, nowMs: number): void {
    this.ingested += block.count;
    this.fileFrontierMs = undefined;
    this.bookers[partition].book(block, nowMs);
  }

  /** Takes a partition's next records, which have their places. */
  addBooked(partition: number, booked: Booked): void {
    const { followers } = this.table;
    if (followers.length > 0) {
      const carried = this.carried[partition];
      this.carried[partition] = Object.fromEntries(
        followers.map(({ id, follow }) => [id, follow(carried?.[id], booked.block, booked.count)]),
      );
      if (this.bookers[partition]) this.bookers[partition].carried = this.carried[partition];
    }
    this.windows.add(partition, booked);
  }

  /** Rules on the records that wait for neighbours, then moves the partition's frontier up to `toMs`. */
  raise(partition: number, toMs: number, nowMs: number): void {
    this.fileFrontierMs = undefined;
    if (this.bookers[partition].heldRecords > 0) this.bookers[partition].settle(this.latestMs, nowMs);
    this.bookers[partition].raise(toMs);
    this.placeEarlyRecords(partition);
  }

  /** The window that closes next. Before the first close, an earlier one may still turn up. */
  nextWindow(): number | undefined {
    const first = this.windows.firstIndex;
    if (this.closedThroughMs === -Infinity) return first;
    const { grid } = this.table;
    const next = grid.indexOf(this.closedThroughMs);
    const passed = (this.frontierMs - this.closedThroughMs) / grid.sizeMs;
    if (Math.min((first ?? Infinity) - next, passed) <= MAX_EMPTY_WINDOWS) return next;
    return first ?? grid.indexOf(this.frontierMs) - 1;
  }

  /** The next window, if every frontier has passed its end. */
  readyWindow(): number | undefined {
    const next = this.nextWindow();
    return next !== undefined && this.table.grid.startOf(next + 1) <= this.frontierMs ? next : undefined;
  }

  close(index: number, closing: Closing): Closed {
    const window = this.windows.take(index);
    const skipped = this.closedThroughMs > -Infinity && window.startMs > this.closedThroughMs;
    const notices = skipped ? [this.gapNotice(window.startMs)] : [];
    const { verdict, events } = this.judgeWindow(window, this.keys, 0, closing);
    this.closedThroughMs = window.endMs;
    this.judged += recordsIn(verdict);
    return { verdict, events: [...notices, verdict, ...events], keys: this.keys.admittedTo(index) };
  }

  /** Judges a static table as it stands, and leaves it open. */
  revise(revision: number, backfill: boolean, attestation?: Attestation): Closed {
    const window = this.windows.find(0) ?? new OpenWindow(this.table, 0, 0, Infinity);
    const { verdict, events } = this.judgeWindow(window, this.createKeyHistory(), revision, {
      idle: false,
      backfill,
      attestation,
    });
    return { verdict, events: [verdict, ...events], keys: [] };
  }

  /** Returns no events when it changed nothing. */
  interject(interjection: Interjection, backfill: boolean): SentinelEvent[] {
    const { grid, name } = this.table;
    const at = iso(interjection.atMs);
    const voice = this.voice(backfill);
    const id = `${this.contract.name}/${name}/${at}/${interjection.kind}`;
    if (interjection.kind !== 'silence') {
      const occasion = { id: `${id}/${interjection.id}`, at, start: at, end: at, offsets: [] };
      return interjection.kind === 'clear'
        ? this.judge.clear(interjection, occasion, voice)
        : this.judge.accept(interjection, occasion, voice);
    }
    const window = grid.indexOf(interjection.untilMs);
    const occasion = {
      id,
      at,
      start: iso(grid.startOf(window)),
      end: iso(grid.startOf(window + 1)),
      offsets: [],
    };
    return this.judge.watch({ ...interjection, window: this.nextWindow() ?? window }, occasion, voice);
  }

  /** A live view: serialise it before going on. Open windows are left out, to be read again. */
  save(): EngineState {
    const scripts = this.bookers.map((booker, partition) =>
      booker.scriptFrom(this.windows.cursorOf(partition) ?? booker.cursor()),
    );
    const closedThroughMs = this.closedThroughMs > -Infinity ? this.closedThroughMs : null;
    return { closedThroughMs, scripts, judge: this.judge.save() };
  }

  /** Throws unless every record read is in a verdict, in an open window or waiting for its neighbour. */
  tieOut(): { read: number; pending: number } {
    const read = this.ingested - this.windows.skipped;
    const pending =
      this.windows.all().reduce((sum, window) => sum + recordsIn(window.counts), 0) +
      this.bookers.reduce((sum, booker) => sum + booker.heldRecords, 0);
    if (read === this.judged + pending) return { read, pending };
    throw new SentinelError(
      'tie-out',
      `${this.table.name}: ${read} records were read, but ${this.judged} are judged and ${pending} wait. ` +
        'Nothing more is published. This is a fault in the checker; please report it.',
    );
  }

  private judgeWindow(
    open: OpenWindow,
    keys: KeyHistory,
    revision: number,
    { idle, backfill, cutShort = false, attestation, isLast: ends = false }: Closing,
  ) {
    const { index, startMs, endMs, counts } = open;
    const lost =
      this.options.source === 'log' &&
      this.bookers.some(({ resumedMs }) => typeof resumedMs === 'number' && startMs <= resumedMs);
    const partial = lost || cutShort || startMs > this.table.grid.startOf(index);
    const scheduled = this.table.schedule !== undefined;
    const isLast =
      ends || this.table.static || (this.options.source === 'file' && endMs >= this.frontierMs && !cutShort);
    const window = {
      isLast,
      laterOffset: (partition: number) => this.windows.firstOffsetOf(partition),
      index,
      startMs,
      endMs,
      counts,
      partial,
      idle,
      scheduled,
      attestation,
      keys,
      parents: this.parents,
    };
    return this.judge.judge(open, window, revision, this.voice(backfill));
  }

  private placeEarlyRecords(partition: number): void {
    const { startMs } = this.bookers[partition];
    if (startMs !== null) this.windows.place(partition, startMs);
  }

  private createKeyHistory(): KeyHistory {
    return new KeyHistory(this.table.grid, this.table.horizons ?? { withinMs: 0, reloadWithinMs: 0 });
  }

  private voice(backfill: boolean): Voice {
    const { name: table, topic, owner } = this.table;
    return {
      stamp: { name: this.contract.name, table, topic, owner, backfill },
      haltsPartitions: mayTake(this.table.policy, 'halt_partition'),
      showValues: this.table.showValues,
      replayCommand: this.options.replayCommand,
      reach: () => reachOf(this.contract.lineage, table),
    };
  }

  private gapNotice(resumeMs: number): Notice {
    const gap = `${iso(this.closedThroughMs)} to ${iso(resumeMs)}`;
    const message = `No rows from ${gap}. That is over ${amount(MAX_EMPTY_WINDOWS)} windows, so they get no verdicts. Check the times before the gap.`;
    return noticeOf(this.contract, this.table, 'gap', iso(resumeMs), message);
  }
}
