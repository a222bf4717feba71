/** Seeded feeds with the habits of real ones, judged from their summaries so that months take milliseconds. */
import { Random } from '../../producers/estate/random.ts';
import { idOf } from '../../src/core/checks/check.ts';
import { CHECK_KINDS } from '../../src/core/checks/registry.ts';
import { buildContract, tableOf } from '../../src/core/contract/contract.ts';
import { Judge } from '../../src/core/engine/judge.ts';
import { OpenWindow } from '../../src/core/engine/open-window.ts';
import { localTime } from '../../src/core/time/grid.ts';
import { HOUR, START } from './engine.ts';

const VOICE = { stamp: { name: 'sentinel', table: 'orders' }, replayCommand: () => '' };

/** Its checks lack the wrappers that trace rows, so that their summaries can be filled in directly. */
function bareTable(orders) {
  const table = tableOf(buildContract({ tables: { orders } }), 'orders');
  const setup = { ...table, calendar: table.settings.calendar, timing: '', read: () => 0 };
  const kinds = ['volume', 'nulls', 'freshness', 'drift'];
  return { ...table, checks: kinds.flatMap((key) => CHECK_KINDS[key].create(table.settings[key], setup)) };
}

/**
 * One table. A window is { rows, nulls, values }: its count, the nulls of its watched columns, and the
 * numbers or labels of its drift column. Freshness is off unless the settings say otherwise.
 */
export class Feed {
  events = [];
  verdicts = [];

  constructor(settings = {}, seed = 1, startMs = START) {
    this.table = bareTable({ freshness: false, ...settings });
    this.judge = new Judge(this.table, null);
    this.random = new Random(seed);
    this.index = this.table.grid.indexOf(startMs);
    this.firstDay = localTime(this.table.zone, this.table.grid.startOf(this.index)).day;
  }

  /** The starts of the windows that paged. */
  get pages() {
    return this.events.filter(({ state }) => state === 'opened').map(({ start }) => start);
  }

  /** Of the next window, in local time. `day` counts from 0, with a fraction. */
  get when() {
    const startMs = this.table.grid.startOf(this.index);
    const { day, weekday, timeOfDayMs } = localTime(this.table.zone, startMs);
    const hour = timeOfDayMs / HOUR;
    return { day: day - this.firstDay + hour / 24, hour, weekend: weekday === 2 || weekday === 3, startMs };
  }

  /** Judges `days` of windows, and returns their verdicts. `make` gives a window, or only its rows. */
  play(days, make) {
    const from = this.verdicts.length;
    for (const until = this.when.day + days - 1e-9; this.when.day < until; ) {
      const made = make(this.when, this.random);
      this.window(typeof made === 'number' ? { rows: made } : made);
    }
    return this.verdicts.slice(from);
  }

  window({ values = [], rows = values.length, nulls = 0 }) {
    const { table } = this;
    const index = this.index++;
    const [startMs, endMs] = [table.grid.startOf(index), table.grid.startOf(index + 1)];
    const open = new OpenWindow(table, index, startMs, endMs);
    open.counts.rows = rows;
    table.checks.forEach(({ name }, at) => {
      const summary = open.summaries[at];
      if (name === 'nulls') summary.total = nulls;
      if (name === 'freshness' && rows > 0) this.spread(summary, rows, startMs, endMs);
      if (name !== 'drift') return;
      for (const value of values)
        if (typeof value === 'string') summary.addLabel(value, 1);
        else summary.addNumber(value);
    });
    const closed = { index, startMs, endMs, counts: open.counts };
    const { verdict, events } = this.judge.judge(open, closed, 0, VOICE);
    this.verdicts.push(verdict);
    this.events.push(...events);
    return verdict;
  }

  /** Also passes the state through JSON, as a restart does. */
  accept() {
    this.judge = new Judge(this.table, JSON.parse(JSON.stringify(this.judge.save())));
    const occasion = { id: 'accept', at: '', start: '', end: '', offsets: [] };
    this.events.push(
      ...this.judge.accept(
        { id: '1', who: 'me', why: 'meant', checks: this.table.checks.map(idOf) },
        occasion,
        VOICE,
      ),
    );
  }

  private spread(latest, rows, startMs, endMs) {
    for (let row = 0; row < Math.min(rows, 400); row++) {
      const atMs = Math.floor(this.random.between(startMs, endMs));
      const step = Math.floor((atMs - startMs) / (HOUR / 4));
      latest[step] = Math.max(atMs, latest[step] ?? atMs);
    }
  }
}

export function binomial(random, rows, rate) {
  let count = 0;
  for (let row = 0; row < rows; row++) count += +random.chance(rate);
  return count;
}

const wave = (hour, swing) => 1 + swing * Math.cos(((hour - 14) / 24) * 2 * Math.PI);
const jitter = (random, size) => Math.exp(size * random.normal());

/** A level that strays by `size` and forgets over about `windows`. */
function wander(size, windows) {
  const kept = Math.exp(-1 / windows);
  let level = 0;
  return (random) => {
    level = kept * level + size * Math.sqrt(1 - kept * kept) * random.normal();
    return Math.exp(level);
  };
}

/** About three bursts a day, of Pareto size, that die away. */
function bursts(tail) {
  let extra = 0;
  return (random) => {
    extra = extra / 2 + (random.chance(1 / 32) ? (1 - random.next()) ** (-1 / tail) - 1 : 0);
    return 1 + extra;
  };
}

/** Healthy feeds. Each makes a function from a window's time to its mean count. */
export const HABITS = {
  'daily rhythm': () => (at) => 400 * wave(at.hour, 0.6),
  'thin counts': () => (at) => 21 * wave(at.hour, 0.6),
  'very thin counts': () => (at) => 2 * wave(at.hour, 0.6),
  'quiet nights': () => (at) => (at.hour >= 7 && at.hour < 20 ? 300 : 0.05),
  'quiet weekends': () => (at) => 500 * wave(at.hour, 0.7) * (at.weekend ? 0.3 : 1),
  'noise in proportion': () => (at, random) => 20_000 * wave(at.hour, 0.95) * jitter(random, 0.05),
  'wandering level': () => {
    const level = wander(0.08, 24);
    return (at, random) => 3000 * wave(at.hour, 0.6) * level(random);
  },
  'growth of 2% a day': () => (at) => 400 * wave(at.hour, 0.6) * (at.weekend ? 0.5 : 1) * 1.02 ** at.day,
  'decline of 1% a day': () => (at) => 900 * wave(at.hour, 0.6) * (at.weekend ? 0.5 : 1) * 0.99 ** at.day,
  bursts: () => {
    const burst = bursts(2.5);
    return (at, random) => 400 * wave(at.hour, 0.5) * burst(random);
  },
  'heavy tails': () => (at, random) => 100 * wave(at.hour, 0.5) * jitter(random, 0.5),
};
