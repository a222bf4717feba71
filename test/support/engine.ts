/** Drives one table's engine from plain objects, with an in-memory log and a clock that tests move. */
import { buildContract, tableOf } from '../../src/core/contract/contract.ts';
import { planOf } from '../../src/core/contract/table.ts';
import { Closer } from '../../src/core/engine/closer.ts';
import { freshScript, withRules } from '../../src/core/engine/decisions.ts';
import { TableEngine } from '../../src/core/engine/table-engine.ts';
import { fingerprintNumber, fingerprintText } from '../../src/core/fingerprint.ts';
import { parentKeysOf } from '../../src/core/keys/parent-keys.ts';
import * as rows from '../../src/core/rows.ts';

export const MINUTE = 60_000;
export const HOUR = 60 * MINUTE;
export const DAY = 24 * HOUR;
/** A Monday. */
export const START = Date.parse('2024-01-01T00:00:00Z');
const FAR_CLOCK = Date.parse('2100-01-01T00:00:00Z');

/** Values of records that are no rows. */
export const GARBAGE = 'garbage';
export const TOMBSTONE = 'tombstone';

/** `records` are { offset, value, stampMs }. */
export function blockOf(plan, records) {
  const block = rows.createBlock(plan, records.length);
  block.count = records.length;
  records.forEach(({ offset, value, stampMs }, row) => {
    block.offsets[row] = offset;
    block.timestamps[row] = stampMs ?? Number.NaN;
    if (value === GARBAGE) block.states[row] = rows.UNDECODABLE;
    else if (value === TOMBSTONE) block.states[row] = rows.TOMBSTONE;
    else
      for (const [at, read] of plan.columns.entries())
        put(block.vectors[at], row, read.as, value[read.column]);
  });
  return block;
}

function put(vector, row, reading, cell) {
  const isNull = cell === null || cell === undefined || Number.isNaN(cell);
  const isText = typeof cell === 'string';
  vector.kinds[row] = isNull ? rows.NULL : rows.PRESENT;
  if (reading === 'time') vector.numbers[row] = isNull || isText ? Number.NaN : cell;
  if (isNull) return;
  if (reading === 'key') (isText ? fingerprintText : fingerprintNumber)(cell, vector.keys, row * 2);
  if (!['value', 'text', 'flag', 'instant'].includes(reading)) return;
  if (isText) vector.kinds[row] = rows.LABEL;
  if (isText && !vector.labels.includes(cell)) vector.labels.push(cell);
  vector.numbers[row] = isText ? vector.labels.indexOf(cell) : cell;
}

/** The table is called "orders", and its time column "at". */
export class Rig {
  events = [];
  /** Each closed window's start and fingerprints, as a journal keeps them. */
  keptKeys = [];
  private parentKeys = [];

  constructor(settings = {}, { partitions = 1, others = {}, nowMs = FAR_CLOCK, ...engineOptions } = {}) {
    Object.assign(this, { settings, others, nowMs, engineOptions });
    this.logs = Array.from({ length: partitions }, () => []);
    this.open(null);
  }

  get verdicts() {
    return this.eventsOf('verdict');
  }

  eventsOf(type) {
    return this.events.filter((event) => event.type === type);
  }

  /** Writes to the log without reading. `stride` leaves gaps in the offsets, as transactions do. */
  append(values, partition = 0, stride = 1) {
    const log = this.logs[partition];
    for (const value of values) {
      log.push({ offset: (log.at(-1)?.offset ?? -1) + stride, value, stampMs: this.nowMs });
    }
  }

  /** Reads up to `most` records, in one block unless the time rules change among them. */
  read(partition = 0, most = Infinity) {
    const log = this.logs[partition];
    const booker = this.engine.bookers[partition];
    const stop = Math.min(log.length, this.positions[partition] + most);
    while (this.positions[partition] < stop) {
      const from = this.positions[partition];
      const { rules, until } = booker.rulesAt(log[from].offset);
      const records = log.slice(from, Math.min(stop, from + rows.BLOCK_ROWS)).filter((r) => r.offset < until);
      this.closer.ingest(partition, blockOf(planOf(this.table.reads, rules), records), this.nowMs);
      this.positions[partition] += records.length;
      booker.reach(records.at(-1).offset + 1);
    }
  }

  send(values, partition = 0) {
    this.append(values, partition);
    this.read(partition);
    this.closeReady();
  }

  closeReady(most = Infinity) {
    const { engine, closer, table } = this;
    for (let closed = 0; closed < most && engine.readyWindow() !== undefined; closed++) {
      const window = engine.readyWindow();
      const idle = table.grid.startOf(window + 1) <= (closer.state.idleThroughMs ?? -Infinity);
      const { verdict, events, keys } = engine.close(window, { idle, backfill: false });
      this.events.push(...events);
      this.keptKeys.push(...keys.map((words) => ({ startMs: Date.parse(verdict.start), words })));
    }
    engine.tieOut();
  }

  closeThrough(endMs) {
    for (const partition of this.logs.keys()) this.engine.raise(partition, endMs, this.nowMs);
    this.closeReady();
  }

  /** Spreads rows evenly over the window after the last, closes it, and returns its verdict. */
  window(values) {
    const { grid } = this.table;
    const index = grid.indexOf(Math.max(this.engine.closedThroughMs, START));
    const [startMs, endMs] = [grid.startOf(index), grid.startOf(index + 1)];
    const at = (row) => startMs + Math.floor(((row + 0.5) * (endMs - startMs)) / values.length);
    this.send(values.map((value, row) => (typeof value === 'string' ? value : { at: at(row), ...value })));
    this.closeThrough(endMs);
    return this.events.findLast(({ type }) => type === 'verdict');
  }

  /** Moves the clock to `toMs` a minute at a time, and looks at the log as a running checker does. */
  waitUntil(toMs) {
    do {
      this.nowMs = Math.min(toMs, this.nowMs + MINUTE);
      const caughtUp = this.logs.map((log, partition) => this.positions[partition] === log.length);
      this.closer.tick({ atMs: this.nowMs, caughtUp });
      this.closeReady();
      const silence = this.closer.silence();
      if (silence) this.events.push(...this.engine.interject(silence, false));
    } while (this.nowMs < toMs);
  }

  addParents(name, values) {
    const parent = tableOf(this.contract, name);
    const records = values.map((value, offset) => ({ offset, value }));
    const block = blockOf(planOf(parent.reads, parent.rules), records);
    const keys = parentKeysOf(block, parent.asParent.parts, parent.static ? undefined : parent.reads.length);
    this.parentKeys.push([name, keys]);
    this.engine.parents.get(name).add(keys);
  }

  /** Starts again from stored state, and reads back to where it was, under another clock. */
  restart(changes = {}) {
    const { positions, nowMs } = this;
    this.settings = { ...this.settings, ...changes };
    const saved = JSON.parse(JSON.stringify({ engine: this.engine.save(), closer: this.closer.state }));
    this.open(saved);
    for (const [partition, { recordedTo }] of saved.engine.scripts.entries()) {
      this.nowMs = FAR_CLOCK;
      this.read(partition, this.positionOf(partition, recordedTo) - this.positions[partition]);
      this.nowMs = nowMs;
      this.read(partition, positions[partition] - this.positions[partition]);
    }
  }

  private open(saved) {
    this.contract = buildContract({ tables: { orders: { time: 'at', ...this.settings }, ...this.others } });
    this.table = tableOf(this.contract, 'orders');
    const { rules, grid } = this.table;
    const scripts =
      saved?.engine.scripts.map((script) => withRules(script, rules)) ??
      this.logs.map(() => freshScript(0, rules, null, false));
    const state = { closedThroughMs: null, judge: null, ...saved?.engine, scripts };
    const replayCommand = (start, end) => `replay ${start} ${end}`;
    const options = { source: 'log', replayCommand, ...this.engineOptions };
    this.engine = new TableEngine(this.contract, this.table, state, options);
    this.closer = new Closer(this.engine, saved?.closer ?? null, this.nowMs);
    this.positions = scripts.map(({ cursor }, partition) => this.positionOf(partition, cursor.offset));
    for (const { startMs, words } of this.keptKeys) {
      this.engine.keys.restore(grid.indexOf(startMs), words, grid.indexOf(state.closedThroughMs));
    }
    for (const [name, keys] of this.parentKeys) this.engine.parents.get(name).add(keys);
  }

  private positionOf(partition, offset) {
    return this.logs[partition].filter((record) => record.offset < offset).length;
  }
}

export function times(count, make = () => ({})) {
  return Array.from({ length: count }, (_, at) => make(at));
}

export function resultOf(verdict, check, column) {
  return verdict.checks.find(
    (each) => each.check === check && (column === undefined || each.column === column),
  );
}

/** Uniform on [0, 1), and the same for the same seed. */
export function randomOf(seed) {
  const draws = new Int32Array(2);
  let drawn = 0;
  return () => {
    fingerprintNumber(seed * 2 ** 32 + drawn++, draws, 0);
    return (draws[0] >>> 0) / 2 ** 32;
  };
}
