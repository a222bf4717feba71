/** Decides by the clock what the rows cannot: that a partition is quiet, a table idle or a load over. */
import type { Schedule } from '../checks/check.ts';
import { DECODED, type RowBlock } from '../rows.ts';
import { SECOND_MS, YEAR_MS } from '../time/zone.ts';
import { type Arrivals, createArrivals, recordGap, usualMs } from './arrivals.ts';
import type { Interjection } from './decisions.ts';
import { eventTimes } from './neighbours.ts';
import type { TableEngine } from './table-engine.ts';

/** Shorter gaps never matter, and skipping them keeps the loop over rows cheap. */
const LEAST_GAP_MS = SECOND_MS / 10;

export interface CloserState {
  readonly table: Arrivals;
  readonly partitions: Arrivals[];
  /** The table's time at its last arrival, once a silence has needed it. */
  anchorMs: number | null;
  /** Windows that end at or before this were closed by the clock. */
  idleThroughMs: number | null;
}

/** A look at the log: which partitions had nothing unread at a moment that is not before `atMs`. */
export interface Observation {
  readonly atMs: number;
  readonly caughtUp: readonly boolean[];
  /** Partitions that this run will read no further. They hold back no other. */
  readonly ended?: readonly boolean[];
}

export class Closer {
  readonly state: CloserState;
  private seen: Observation;
  /** By partition: the last record timestamp and event time. */
  private readonly trail: { stampMs: number; eventMs: number }[];

  constructor(
    private readonly engine: TableEngine,
    saved: CloserState | null,
    private readonly startedMs: number,
  ) {
    this.state = saved ?? { table: createArrivals(), partitions: [], anchorMs: null, idleThroughMs: null };
    const { partitions } = this.state;
    partitions.length = Math.min(partitions.length, engine.bookers.length);
    while (partitions.length < engine.bookers.length) partitions.push(createArrivals());
    this.seen = { atMs: startedMs, caughtUp: partitions.map(() => false) };
    this.trail = partitions.map(() => ({ stampMs: Number.NaN, eventMs: Number.NaN }));
  }

  /** Feeds the engine, and notes when rows came. */
  ingest(partition: number, block: RowBlock, nowMs: number): void {
    const { engine, state } = this;
    const booker = engine.bookers[partition];
    const before = { signs: booker.signsOfLife, partitionMs: booker.latestMs, tableMs: engine.latestMs };
    engine.ingest(partition, block, nowMs);
    if (booker.signsOfLife === before.signs && booker.heldRecords === 0) return;

    const times = eventTimes(block, engine.table.reads.length);
    if (!this.seen.caughtUp[partition]) this.learnFromBacklog(partition, block, times, nowMs);
    const arrive = (arrivals: Arrivals, waited: boolean, latestMs: number): void => {
      // A gap that spans a restart may be the checker's own absence.
      if (waited && arrivals.lastMs !== null && arrivals.lastMs >= this.startedMs) {
        recordGap(arrivals, nowMs, nowMs - arrivals.lastMs, times[0] - latestMs || 0);
      }
      arrivals.lastMs = nowMs;
    };
    arrive(state.partitions[partition], this.seen.caughtUp[partition], before.partitionMs);
    arrive(state.table, this.caughtUp, before.tableMs);
    state.anchorMs = null;
  }

  /** Raises the frontiers that the clock allows. */
  tick(seen: Observation): void {
    this.seen = seen;
    const { engine } = this;
    if (engine.table.static) return;
    engine.bookers.forEach((_, partition) => {
      if (this.isQuiet(partition)) engine.raise(partition, -Infinity, seen.atMs);
    });
    this.raiseAll(this.progressMs());
    const { schedule, rules, idleMs } = engine.table;
    if (engine.nextWindow() === undefined) {
      if (this.quiet && engine.windows.hasUnplaced) this.placeTimeless(seen.atMs);
    } else if (schedule) {
      if (this.caughtUp)
        this.closeLoads(schedule, this.silentFor(this.state.table) >= (idleMs ?? rules.graceMs));
    } else if (this.caughtUp && this.silentFor(this.state.table) >= (idleMs ?? this.learned('gaps'))) {
      this.state.idleThroughMs =
        this.raiseAll(this.tableTimeMs() - rules.graceMs) ?? this.state.idleThroughMs;
    }
  }

  /** Closes through the last window that holds a record, unless rows could still come for it at `nowMs`. */
  finish(nowMs: number): void {
    const { engine } = this;
    const { grid, rules } = engine.table;
    if (engine.table.static) return;
    for (const partition of engine.bookers.keys()) engine.raise(partition, -Infinity, nowMs);
    const last = engine.windows.lastIndex ?? (engine.windows.hasUnplaced ? engine.nextWindow() : undefined);
    if (last !== undefined) this.raiseAll(Math.min(grid.startOf(last + 1), nowMs - rules.graceMs));
    else if (engine.windows.hasUnplaced) this.placeTimeless(nowMs);
  }

  /** How far event time has come, leaving out partitions that are quiet. */
  progressMs(): number {
    const frontiers = this.engine.bookers.map((booker) => booker.frontierMs);
    const active = frontiers.filter((_, partition) => !this.isQuiet(partition));
    return active.length > 0 ? Math.min(...active) : Math.max(...frontiers);
  }

  /** Caught up, with no sign of life for the grace period. */
  get quiet(): boolean {
    return this.caughtUp && this.silentFor(this.state.table) >= this.engine.table.rules.graceMs;
  }

  /** The table's silence, if it is one that checks should hear of. */
  silence(): Interjection | undefined {
    const { table, latestMs } = this.engine;
    const sinceMs = Math.max(latestMs, this.state.anchorMs ?? -Infinity);
    if (table.static || sinceMs === -Infinity || !this.quiet) return undefined;
    const { atMs } = this.seen;
    if (table.schedule) return { kind: 'silence', atMs, sinceMs, untilMs: atMs };
    const untilMs = this.tableTimeMs() - (table.idleMs ?? this.learned('holdbacks'));
    return untilMs > sinceMs ? { kind: 'silence', atMs, sinceMs, untilMs } : undefined;
  }

  private get caughtUp(): boolean {
    return this.seen.caughtUp.every(Boolean);
  }

  private silentFor({ lastMs }: Arrivals): number {
    return this.seen.atMs - Math.max(lastMs ?? -Infinity, this.startedMs);
  }

  private isQuiet(partition: number): boolean {
    if (this.seen.ended?.[partition]) return true;
    const arrivals = this.state.partitions[partition];
    const patienceMs = Math.max(this.engine.table.rules.graceMs, usualMs(arrivals.gaps));
    return this.seen.caughtUp[partition] && this.silentFor(arrivals) >= patienceMs;
  }

  /** Twice the usual, and at least the grace. A backlog shows only each partition's gaps, which bound the table's. */
  private learned(what: 'gaps' | 'holdbacks'): number {
    const { table, partitions } = this.state;
    const bounds = partitions.filter((each) => each[what].length > 0).map((each) => usualMs(each[what]));
    const usual = table[what].length > 2 || bounds.length === 0 ? usualMs(table[what]) : Math.min(...bounds);
    return Math.max(2 * usual, this.engine.table.rules.graceMs);
  }

  /** Moves on from the last row at the clock's pace. */
  private tableTimeMs(): number {
    const { engine, state } = this;
    state.anchorMs ??= engine.latestMs > -Infinity ? engine.latestMs : engine.closedThroughMs;
    state.table.lastMs ??= this.startedMs;
    return state.anchorMs + this.seen.atMs - state.table.lastMs;
  }

  private closeLoads(schedule: Schedule, quiet: boolean): void {
    const { engine, seen } = this;
    for (let window = engine.nextWindow() ?? 0; ; window++) {
      const landed =
        (engine.windows.find(window)?.counts.rows ?? 0) > 0 && seen.atMs >= schedule.opensAtMs(window);
      const deadlineMs = schedule.criticalAtMs(window);
      // A deadline that had passed before the last row came is history being loaded, so wait for the rest.
      const overdue = seen.atMs > deadlineMs && (quiet || deadlineMs > (this.state.table.lastMs ?? Infinity));
      if (!overdue && !(landed && quiet)) return;
      this.raiseAll(engine.table.grid.startOf(window + 1));
    }
  }

  /** With no usable time in the whole table, its records go to the last window that is over. */
  private placeTimeless(nowMs: number): void {
    const { grid, rules } = this.engine.table;
    const boundaryMs = grid.startOf(grid.indexOf(nowMs - rules.graceMs));
    for (const partition of this.engine.bookers.keys()) this.engine.raise(partition, boundaryMs, nowMs);
    this.state.anchorMs = nowMs;
    this.state.table.lastMs = nowMs;
  }

  /** Raises frontiers to the last window boundary at or before `targetMs`, if that lets a window close. */
  private raiseAll(targetMs: number): number | undefined {
    const { engine } = this;
    const { grid } = engine.table;
    const next = engine.nextWindow();
    if (next === undefined || !(targetMs >= grid.startOf(next + 1))) return undefined;
    const boundaryMs = grid.startOf(grid.indexOf(targetMs));
    engine.bookers.forEach((booker, partition) => {
      if (booker.frontierMs < boundaryMs) engine.raise(partition, boundaryMs, this.seen.atMs);
    });
    return boundaryMs;
  }

  /** Record timestamps tell when a backlog arrived, so that a new checker knows an hourly uploader at once. */
  private learnFromBacklog(
    partition: number,
    { count, timestamps, states }: RowBlock,
    times: Float64Array,
    nowMs: number,
  ): void {
    const trail = this.trail[partition];
    let { stampMs, eventMs } = trail;
    for (let row = 0; row < count; row++) {
      if (states[row] !== DECODED || timestamps[row] > nowMs) continue;
      const gapMs = timestamps[row] - stampMs;
      // A stray timestamp would make decades the usual gap, and the table would never be idle.
      if (gapMs > LEAST_GAP_MS && gapMs <= YEAR_MS)
        recordGap(this.state.partitions[partition], timestamps[row], gapMs, times[row] - eventMs || 0);
      if (!(gapMs <= 0)) stampMs = timestamps[row];
      eventMs = times[row];
    }
    Object.assign(trail, { stampMs, eventMs });
  }
}
