/**
 * Places each record of one partition in time. A row is placed at its event time or at the partition's
 * frontier, whichever is later; its window is the one that holds that place. The result depends on the
 * records and the recorded decisions alone, never on how they are cut into blocks.
 */
import type { TimeRules } from '../contract/table.ts';
import { BLOCK_ROWS, copyBlockTail, DECODED, type RowBlock } from '../rows.ts';
import { MINUTE_MS, YEAR_MS } from '../time/zone.ts';
import type { Cursor, Decision, Script } from './decisions.ts';
import { eventTimes, isUsableTime, strayByNeighbours } from './neighbours.ts';

const LEAST_CLOCK_SLACK_MS = 5 * MINUTE_MS;

/** The first `count` records of a block. The arrays are by row, and are reused after the call. */
export interface Booked {
  readonly block: RowBlock;
  readonly count: number;
  /** NaN for a bad time, or a record that is no row. */
  readonly times: Float64Array;
  /** NaN while the partition has had no usable time. */
  readonly places: Float64Array;
  /** As it was before the first of them. */
  readonly cursor: Cursor;
}

export interface BookerOptions {
  /** A file has no order, so nothing in it is late. A static table has no time. */
  readonly source: 'log' | 'file' | 'static';
  /** The index of the time vector, in blocks that have one. */
  readonly timeVector: number;
  /** Times that are known not to be strays. */
  trusts?(timeMs: number): boolean;
  onBooked(booked: Booked): void;
}

const times = new Float64Array(BLOCK_ROWS);
const places = new Float64Array(BLOCK_ROWS);
const NO_TIMES = new Float64Array(BLOCK_ROWS);

export class Booker {
  /** The next record to book. */
  offset: number;
  frontierMs: number;
  latestMs: number;
  startMs: number | null;
  resumedMs: Cursor['resumedMs'];
  carried: Cursor['carried'];
  /** Counts new rows that show the feed to be alive: those that are not behind. */
  signsOfLife = 0;
  private previousMs: number;
  private limitMs: number;
  private rules: TimeRules;
  private ruling: { offset: number; stray: boolean } | undefined;
  /** The last time, if a ruling made it a stray. A slow feed that has really jumped confirms it with its next row. */
  private ruledOutMs = Number.NaN;
  private readonly recordedTo: number;
  private decisions: Decision[];
  private applied = 0;
  /** Records from a far-off time on, kept until the rows after it show whether it is a stray. */
  private held: RowBlock[] = [];

  constructor(
    script: Script,
    private readonly options: BookerOptions,
  ) {
    const { cursor } = script;
    this.offset = cursor.offset;
    this.frontierMs = cursor.frontierMs ?? -Infinity;
    this.latestMs = cursor.latestMs ?? -Infinity;
    this.previousMs = cursor.previousMs ?? Number.NaN;
    this.limitMs = cursor.limitMs ?? Infinity;
    this.resumedMs = cursor.resumedMs;
    this.rules = cursor.rules;
    this.carried = cursor.carried;
    this.startMs = script.startMs;
    this.recordedTo = script.recordedTo;
    this.decisions = [...script.decisions];
    this.applyThrough(this.offset);
  }

  get heldRecords(): number {
    return this.held.reduce((sum, block) => sum + block.count, 0);
  }

  cursor(): Cursor {
    const stored = (value: number): number | null => (Number.isFinite(value) ? value : null);
    return {
      offset: this.offset,
      frontierMs: stored(this.frontierMs),
      latestMs: stored(this.latestMs),
      previousMs: stored(this.previousMs),
      limitMs: stored(this.limitMs),
      resumedMs: this.resumedMs,
      rules: this.rules,
      carried: this.carried,
    };
  }

  scriptFrom(cursor: Cursor): Script {
    const decisions = this.decisions.filter(({ offset }) => offset >= cursor.offset);
    return { cursor, decisions, recordedTo: Math.max(this.offset, this.recordedTo), startMs: this.startMs };
  }

  forgetBefore(offset: number): void {
    const kept = this.decisions.filter((decision) => decision.offset >= offset);
    this.applied -= this.decisions.length - kept.length;
    this.decisions = kept;
  }

  /** The rules by which to scan from `offset` on, and the offset at which they change. */
  rulesAt(offset: number): { rules: TimeRules; until: number } {
    let { rules } = this;
    for (const decision of this.decisions.slice(this.applied)) {
      if (decision.kind !== 'rules') continue;
      if (decision.offset > offset) return { rules, until: decision.offset };
      rules = decision.rules;
    }
    return { rules, until: Infinity };
  }

  /** The block must start at or after `offset`. */
  book(block: RowBlock, nowMs: number): void {
    if (this.held.length > 0) {
      this.held.push(copyBlockTail(block, 0));
      this.bookHeld(nowMs);
    } else {
      const stop = this.run(block, [], nowMs);
      if (stop < block.count) this.held.push(copyBlockTail(block, stop));
    }
  }

  /** Says that the log has no further record before `offset`. */
  reach(offset: number): void {
    if (this.held.length > 0 || offset < this.offset) return;
    this.offset = offset;
    this.applyThrough(offset);
  }

  /** Stops waiting for the next neighbour. The table's newest time, if it has one, stands in for it. */
  settle(tableLatestMs: number, nowMs: number): void {
    while (this.held.length > 0) {
      const [block] = this.held;
      const timeMs = eventTimes(block, this.options.timeVector)[0];
      const neighbours = [tableLatestMs, this.ruledOutMs];
      const stray = tableLatestMs > -Infinity && !neighbours.some((ms) => Math.abs(timeMs - ms) <= YEAR_MS);
      this.decide({ kind: 'ruling', offset: block.offsets[0], stray });
      this.bookHeld(nowMs);
    }
  }

  /** Moves the frontier without a row. Call `settle` first. */
  raise(toMs: number): void {
    if (!(toMs > this.frontierMs)) return;
    // Of a run of raises only the first and the last matter, so a partition that stays quiet stores two.
    const run = this.decisions
      .slice(-2)
      .filter(({ kind, offset }) => kind === 'raise' && offset === this.offset);
    if (run.length === 2) this.applied = --this.decisions.length;
    this.decide({ kind: 'raise', offset: this.offset, toMs });
  }

  private bookHeld(nowMs: number): void {
    while (this.held.length > 0) {
      const [block, ...ahead] = this.held;
      const stop = this.run(block, ahead, nowMs);
      this.held = stop === block.count ? ahead : [stop > 0 ? copyBlockTail(block, stop) : block, ...ahead];
      if (stop < block.count) return;
    }
  }

  /** Books rows until one has to wait for its neighbours, and returns how many it booked. */
  private run(block: RowBlock, ahead: readonly RowBlock[], nowMs: number): number {
    const { source, timeVector } = this.options;
    const { offsets, states, count } = block;
    const given = source === 'static' ? NO_TIMES : eventTimes(block, timeVector);
    const cursor = this.cursor();
    let row = 0;
    while (row < count) {
      this.applyThrough(offsets[row]);
      const clockLimitMs = nowMs + Math.max(this.rules.graceMs, LEAST_CLOCK_SLACK_MS);
      const time = states[row] === DECODED ? given[row] : Number.NaN;
      let bad: boolean | undefined = false;
      if (!(time <= Math.min(this.limitMs, clockLimitMs) && Math.abs(time - this.previousMs) <= YEAR_MS)) {
        bad = source === 'static' ? Number.isNaN(time) : this.isBad(time, block, row, ahead, clockLimitMs);
        if (bad === false) this.startAt(time);
      }
      if (bad === undefined) break;
      if (bad) {
        times[row] = Number.NaN;
        places[row++] = this.frontierMs > -Infinity ? this.frontierMs : this.placeWithoutFrontier();
      } else {
        row = this.bookUsual(block, given, row, Math.min(this.limitMs, clockLimitMs));
      }
    }
    if (row > 0) {
      this.offset = offsets[row - 1] + 1;
      this.options.onBooked({ block, count: row, times, places, cursor });
    }
    return row;
  }

  /** Books a row with a good time, and those after it until one needs a closer look. Returns that one. */
  private bookUsual(
    { offsets, states, count }: RowBlock,
    given: Float64Array,
    from: number,
    limitMs: number,
  ): number {
    const nextDecision = this.decisions[this.applied]?.offset ?? Infinity;
    const lagMs = this.options.source === 'log' ? this.rules.graceMs : Infinity;
    // The unary plus has the compiler keep these as bare doubles.
    const recordedTo = +this.recordedTo;
    let frontierMs = +this.frontierMs;
    let latestMs = +this.latestMs;
    let signs = 0;
    let row = from;
    let time = given[row];
    for (;;) {
      times[row] = time;
      places[row] = Math.max(time, frontierMs);
      if ((time >= frontierMs || time > latestMs) && offsets[row] >= recordedTo) signs++;
      if (time > latestMs) latestMs = time;
      if (time - lagMs > frontierMs) frontierMs = time - lagMs;
      if (++row === count || states[row] !== DECODED || offsets[row] >= nextDecision) break;
      if (!(given[row] <= limitMs && Math.abs(given[row] - time) <= YEAR_MS)) break;
      time = given[row];
    }
    this.frontierMs = frontierMs;
    this.latestMs = latestMs;
    this.previousMs = time;
    this.ruledOutMs = Number.NaN;
    this.signsOfLife += signs;
    return row;
  }

  private placeWithoutFrontier(): number {
    if (this.options.source === 'static') return 0;
    return Number.isNaN(this.previousMs) ? (this.startMs ?? Number.NaN) : this.previousMs;
  }

  /** Undefined while that depends on rows that have not come. */
  private isBad(
    time: number,
    block: RowBlock,
    row: number,
    ahead: readonly RowBlock[],
    clockLimitMs: number,
  ): boolean | undefined {
    if (!isUsableTime(time)) return true;
    const offset = block.offsets[row];
    // The clock is recorded only when it would rule otherwise than its last record does.
    if (offset >= this.recordedTo && time > clockLimitMs !== time > this.limitMs) {
      this.decide({ kind: 'limit', offset, limitMs: time > clockLimitMs ? clockLimitMs : null });
    }
    if (time > this.limitMs) return true;
    if (Math.abs(time - this.previousMs) <= YEAR_MS || this.options.trusts?.(time)) return false;
    if (this.ruling?.offset === offset) {
      if (this.ruling.stray) this.ruledOutMs = time;
      return this.ruling.stray;
    }
    const first = Number.isNaN(this.previousMs);
    return strayByNeighbours(time, first, [block, ...ahead], row + 1, this.options.timeVector);
  }

  private startAt(timeMs: number): void {
    this.startMs ??= timeMs;
    if (this.resumedMs === 'pending') this.resumedMs = timeMs;
  }

  private decide(decision: Decision): void {
    // While records are read again, recorded decisions may lie ahead of this one.
    const earlier = this.decisions.findLastIndex(({ offset }) => offset <= decision.offset);
    this.decisions.splice(Math.max(earlier + 1, this.applied), 0, decision);
    this.applyThrough(decision.offset);
  }

  private applyThrough(offset: number): void {
    for (; this.decisions[this.applied]?.offset <= offset; this.applied++) {
      const decision = this.decisions[this.applied];
      if (decision.kind === 'limit') this.limitMs = decision.limitMs ?? Infinity;
      else if (decision.kind === 'ruling') this.ruling = decision;
      else if (decision.kind === 'rules') this.rules = decision.rules;
      else {
        this.frontierMs = Math.max(this.frontierMs, decision.toMs);
        // The window that this closes, not the one that it opens, which might never get a row.
        this.startAt(decision.toMs - 1);
      }
    }
  }
}
