/** A card's limits on error rate, latency and freshness age. Each has a limit for any of the severities. */
import { type Check, decodedRows, type Finding, type Path, type TableSetup } from '../checks/check.ts';
import { continuousFreshness } from '../checks/freshness-continuous.ts';
import { amount, counted, percent } from '../checks/wording.ts';
import { SEVERITIES, type Severity } from '../events.ts';
import { compileCondition, TextError, TRUE } from '../expression/index.ts';
import { outcomeAt } from '../policy/severity.ts';
import { NUMERIC_TEXT, PRESENT } from '../rows.ts';
import { formatDuration } from '../time/duration.ts';
import { SECOND_MS } from '../time/zone.ts';
import type { Measures } from './card.ts';

/** In rising order, of severity and of limit. */
type Levels = readonly { severity: Severity; limit: number }[];

export function measureChecks<Name extends keyof Measures>(
  name: Name,
  given: Measures[Name],
  table: TableSetup,
  at: Path,
): Check[] {
  const levels = SEVERITIES.flatMap((severity) =>
    given[severity] === undefined ? [] : { severity, limit: given[severity] },
  );
  if (levels.length === 0) table.refuse(at, 'has no limit. Give one for S1, S2 or S3.');
  else if (levels.some(({ limit }, index) => limit < levels[index - 1]?.limit))
    table.refuse(at, 'has limits that fall as the severity rises. Put them in order.');
  else return MAKERS[name](given, levels, table, at);
  return [];
}

const MAKERS: {
  [Name in keyof Measures]: (given: Measures[Name], levels: Levels, table: TableSetup, at: Path) => Check[];
} = {
  errorRate({ where }, levels, table, at) {
    try {
      return [errorRate(where, levels, table, at)];
    } catch (error) {
      if (!(error instanceof TextError)) throw error;
      table.refuse([...at, 'where'], error.message);
      return [];
    }
  },
  latency: (given, levels, table, at) => [latency(given, levels, table, at)],
  freshnessAge: (_, levels, table) => [freshnessAge(levels, table)],
};

/** The highest level that is exceeded, or else the lowest. */
function grade(levels: Levels, exceeds: (limit: number, index: number) => boolean) {
  const reached = levels.findLast(({ limit }, index) => exceeds(limit, index));
  const { severity, limit } = reached ?? levels[0];
  return { severity, limit, outcome: reached ? outcomeAt(severity) : ('ok' as const) };
}

function unknown(reason: string): Finding {
  return { count: 0, value: null, reference: null, outcome: 'unknown', reason };
}

function errorRate(
  where: string | undefined,
  levels: Levels,
  table: TableSetup,
  at: Path,
): Check<{ errors: number }, null> {
  const isError =
    where === undefined ? undefined : compileCondition(where, (column, as) => table.read(column, as, at));
  return {
    name: 'errors.rate',
    identity: '',
    summary: {
      create: () => ({ errors: 0 }),
      add(summary, selection) {
        if (!isError) return;
        const { rows, from, to, times } = selection;
        const truths = isError(selection);
        // A row with a bad time is counted already.
        for (let index = from; index < to; index++)
          if (truths[rows[index]] === TRUE && !Number.isNaN(times[rows[index]])) summary.errors++;
      },
      merge(into, other) {
        into.errors += other.errors;
      },
    },
    createState: () => null,
    judge(_, { errors }, { counts }) {
      const records = decodedRows(counts) + counts.undecodable;
      if (records === 0) return unknown('no records in this window');
      const count = errors + counts.undecodable + counts.badTime;
      const value = count / records;
      const { limit, ...graded } = grade(levels, (each) => value > each);
      const reason = `${counted(count, 'error')} in ${counted(records, 'record')} (${percent(value)}), limit ${percent(limit)}`;
      return { count, value, reference: limit, ...graded, reason };
    },
  };
}

/** With this many buckets to each doubling, a bucket's middle is within 2.2% of any latency in it, or of 1 ms. */
const BUCKETS_PER_DOUBLING = 16;

interface Latencies {
  count: number;
  /** By level: how many lie above its limit. The outcome rests on these, so it is exact. */
  above: number[];
  buckets: Record<number, number>;
}

function latency(
  { column, quantile = 0.99 }: Measures['latency'],
  levels: Levels,
  table: TableSetup,
  at: Path,
): Check<Latencies, null> {
  const vector = column === undefined ? undefined : table.read(column, 'value', at);
  const limits = levels.map(({ limit }) => limit);
  return {
    name: 'latency.quantile',
    column,
    identity: String(limits),
    summary: {
      create: () => ({ count: 0, above: limits.map(() => 0), buckets: {} }),
      add(summary, { block, rows, from, to, times }) {
        const cells = vector === undefined ? undefined : block.vectors[vector];
        for (let index = from; index < to; index++) {
          const row = rows[index];
          if (cells && cells.kinds[row] !== PRESENT && cells.kinds[row] !== NUMERIC_TEXT) continue;
          const ms = cells ? cells.numbers[row] : block.timestamps[row] - times[row];
          if (Number.isNaN(ms)) continue;
          summary.count++;
          for (let level = 0; level < limits.length && ms > limits[level]; level++) summary.above[level]++;
          const bucket = ms < 1 ? 0 : 1 + Math.floor(Math.min(Math.log2(ms), 60) * BUCKETS_PER_DOUBLING);
          summary.buckets[bucket] = (summary.buckets[bucket] ?? 0) + 1;
        }
      },
      merge(into, other) {
        into.count += other.count;
        for (const [level, count] of other.above.entries()) into.above[level] += count;
        for (const [bucket, count] of Object.entries(other.buckets))
          into.buckets[+bucket] = (into.buckets[+bucket] ?? 0) + count;
      },
    },
    createState: () => null,
    judge(_, { count, above, buckets }) {
      if (count === 0)
        return unknown(
          column ? 'no values in this window' : 'no record has both a timestamp and an event time',
        );
      const rank = Math.max(1, Math.ceil(quantile * count - 1e-9));
      const { limit, ...graded } = grade(levels, (_, level) => above[level] > count - rank);
      let below = 0;
      const [bucket] = Object.entries(buckets).find(([, size]) => {
        below += size;
        return below >= rank;
      }) ?? [0];
      const ms = +bucket === 0 ? 0 : 2 ** ((+bucket - 0.5) / BUCKETS_PER_DOUBLING);
      const slow = above[limits.indexOf(limit)];
      const reason = `P${amount(quantile * 100)} is about ${formatDuration(ms)}; ${amount(slow)} of ${counted(count, 'row')} took over ${formatDuration(limit)}`;
      return { count: slow, value: ms / SECOND_MS, reference: limit / SECOND_MS, ...graded, reason };
    },
  };
}

/** The built-in measure of silence, with a limit for each severity. */
function freshnessAge(levels: Levels, table: TableSetup): Check {
  const paging = levels.find(({ severity }) => outcomeAt(severity) === 'critical');
  const silence: Check = continuousFreshness(table, {
    warn: levels[0].limit,
    critical: paging?.limit ?? Infinity,
  });
  const graded = (finding: Finding): Finding => {
    const { count, value, outcome } = finding;
    if (value === null) return finding;
    // The value is in whole seconds, so the finding's own outcome settles the limits that it was given.
    const reached = outcome === 'critical' ? paging : outcome === 'warn' ? levels[0] : undefined;
    const { limit, ...level } = grade(
      levels,
      (each, index) => levels[index] === reached || value * SECOND_MS > each,
    );
    const reason = `the newest row is ${formatDuration(value * SECOND_MS)} old, limit ${formatDuration(limit)}`;
    return { count, value, reference: limit / SECOND_MS, ...level, reason };
  };
  return {
    ...silence,
    name: 'freshness.age',
    limits: undefined,
    judge: (...args) => graded(silence.judge(...args)),
    watch(...args) {
      const finding = silence.watch?.(...args);
      return finding && graded(finding);
    },
  };
}
