/** Chooses a table's time column, window and grace. */
import { amount, counted, percent } from '../checks/wording.ts';
import { formatDuration, iso, parseDuration } from '../time/duration.ts';
import { DAY_MS, HOUR_MS, MINUTE_MS, YEAR_MS } from '../time/zone.ts';
import type { Choice, Seen, Timing } from './draft.ts';
import { soundsLikeEventTime, soundsLikeOtherTime } from './names.ts';

const MONTH_MS = 28 * DAY_MS;
/** Each window with the rows that it should hold. Short ones cost more verdicts, so they must earn their place. */
const WINDOWS = Object.entries({
  '1m': 10_000,
  '5m': 5000,
  '15m': 100,
  '1h': 30,
  '1d': 1,
  '7d': 1,
  '1mo': 0,
});
const GRACES = ['5m', '15m', '30m', '1h', '3h', '6h', '12h', '1d', '2d'];
/** A smaller number is a count or a duration, however its column is named. */
const EARLIEST_NUMBER_MS = Date.UTC(1980, 0);
const LEAST_USABLE_SHARE = 0.9;
/** A day of this many hours or fewer is still a day where the clocks change. */
const CLOCK_SLACK = 0.95;

const lengthOf = (window: string): number => parseDuration(window) ?? MONTH_MS;
const quantile = (sorted: Float64Array, share: number): number =>
  sorted[Math.min(sorted.length - 1, Math.floor(sorted.length * share))] ?? 0;

interface Clock {
  readonly column: string | null;
  /** The usable times, ascending. */
  readonly sorted: Float64Array;
  /** The gaps between distinct times, ascending. */
  readonly gaps: Float64Array;
  /** How far 99% of rows are, at most, behind the newest before them in their partition. */
  readonly disorderMs: number;
}

function clockOf({ sample, columns, topic }: Seen, column: string | null, nowMs: number): Clock {
  const earliestMs = column !== null && columns.get(column)?.numbers ? EARLIEST_NUMBER_MS : -Infinity;
  const usable = (time: number): boolean => time >= earliestMs && time !== 0 && time <= nowMs + 5 * MINUTE_MS;
  const times = sample.times(column);
  const sorted = times.filter(usable).sort();
  const gaps = sorted
    .map((time, at) => time - (sorted[at - 1] ?? time))
    .filter(Boolean)
    .sort();
  if (topic === undefined) return { column, sorted, gaps, disorderMs: 0 };
  const partitions = sample.flatten(Int32Array, (block, at) => new Int32Array(block.count).fill(at));
  const newest: number[] = [];
  const behind = times.map((time, row) => {
    if (!usable(time)) return 0;
    newest[partitions[row]] = Math.max(time, newest[partitions[row]] ?? time);
    return newest[partitions[row]] - time;
  });
  return { column, sorted, gaps, disorderMs: quantile(behind.sort(), 0.99) };
}

export function chooseTiming(seen: Seen, nowMs: number): Timing {
  const { sample, topic } = seen;
  const passedOver: string[] = [];
  const fit = [...seen.columns.keys()]
    .filter((column) => sample.has(column, 'time'))
    .map((column) => clockOf(seen, column, nowMs))
    .filter((clock) => {
      const flaw = clock.sorted.length > 0 && flawOf(seen, clock);
      if (flaw) passedOver.push(` Not ${clock.column}: ${flaw}.`);
      return flaw === undefined;
    });
  const merit = ({ column, sorted, gaps, disorderMs }: Clock): number[] => [
    Math.round((100 * sorted.length) / sample.rows),
    -GRACES.indexOf(graceFor(disorderMs)),
    +soundsLikeEventTime(column ?? ''),
    Math.round(Math.log2(gaps.length + 1)),
  ];
  const [best, ...others] = fit.sort(
    (a, b) =>
      merit(b)
        .map((each, at) => each - merit(a)[at])
        .find(Boolean) ?? 0,
  );
  if (best) {
    const [first, last] = [0, 1].map((end) => iso(quantile(best.sorted, end)).slice(0, 16).replace('T', ' '));
    const also = others.length > 0 ? ` Also possible: ${others.map(({ column }) => column).join(', ')}.` : '';
    const why = `A time in ${percent(best.sorted.length / sample.rows)} of rows, from ${first} to ${last} UTC.`;
    return timed(seen, best, why + also + passedOver.join(''));
  }
  const none = `No column holds an event time.${passedOver.join('')}`;
  const whole = (why: string): Timing => ({ static: true, time: { value: null, why: `${none} ${why}` } });
  if (topic === undefined) return whole('So the table is judged whole, in one verdict.');
  if (sample.rows === 0) return { static: false, time: { value: null, why: '' } };
  if (seen.envelope === 'upsert') return whole('The topic holds the latest row of each key: a lookup table.');
  const clock = clockOf(seen, null, nowMs);
  if (isOneLoad(seen) && nowMs - quantile(clock.sorted, 1) > HOUR_MS)
    return whole('Its rows were written at once, over an hour ago: a lookup table.');
  return timed(seen, clock, `${none} So the record's timestamp is used.`);
}

/** Whether all of a topic's rows were written within a minute. */
export function isOneLoad({ sample }: Seen): boolean {
  const times = sample.times(null).sort();
  return sample.complete && times.length > 1 && quantile(times, 1) - times[0] < MINUTE_MS;
}

function flawOf({ sample }: Seen, { column, sorted, disorderMs }: Clock): string | undefined {
  if (sorted.length < sample.rows * LEAST_USABLE_SHARE)
    return `${percent(1 - sorted.length / sample.rows)} of its times are missing, unreadable or in the future`;
  if (soundsLikeOtherTime(column ?? '')) return 'by its name, it is not when the row happened';
  if (disorderMs > DAY_MS) return `rows arrive up to ${formatDuration(disorderMs)} out of its order`;
  const years = (quantile(sorted, 0.95) - quantile(sorted, 0.05)) / YEAR_MS;
  if (years > 5 && sorted.length < years * 10) return 'its times are too far apart to fill windows';
  return undefined;
}

function graceFor(disorderMs: number): string {
  return GRACES.find((grace) => lengthOf(grace) >= 2 * disorderMs) ?? GRACES[GRACES.length - 1];
}

function timed({ topic }: Seen, clock: Clock, why: string): Timing {
  const { column, disorderMs } = clock;
  const order =
    disorderMs === 0
      ? 'At least 99% of rows came in time order within their partition.'
      : `99% of rows were at most ${formatDuration(disorderMs)} behind the newest of their partition.`;
  return {
    static: false,
    time: { value: column, why },
    window: windowFor(clock),
    grace: topic === undefined ? undefined : { value: graceFor(disorderMs), why: order },
  };
}

function windowFor({ sorted, gaps }: Clock): Choice<string> {
  if (gaps.length === 0) {
    const isDate = quantile(sorted, 0) % (15 * MINUTE_MS) === 0;
    return { value: isDate ? '1d' : '15m', why: 'A guess: only one time was seen.' };
  }
  const stepMs = quantile(gaps, 0.5);
  const [value] =
    WINDOWS.find(
      ([window, wanted]) =>
        lengthOf(window) >= stepMs * CLOCK_SLACK && rowsPerWindow(sorted, lengthOf(window)) >= wanted,
    ) ?? WINDOWS[WINDOWS.length - 1];
  // Windows of 28 days would cut through months.
  const rows = value === '1mo' ? sorted.length / monthsIn(sorted) : rowsPerWindow(sorted, lengthOf(value));
  const step = stepMs >= MINUTE_MS ? ` Times are usually ${formatDuration(stepMs)} apart.` : '';
  return { value, why: `About ${counted(Math.round(rows), 'row')} a window.${step}` };
}

function monthsIn(sorted: Float64Array): number {
  return Math.round(((quantile(sorted, 1) - sorted[0]) * 12) / YEAR_MS) + 1;
}

/** The median of the windows that have rows. A sample of a busy topic is too short for that, and gives a rate. */
function rowsPerWindow(sorted: Float64Array, windowMs: number): number {
  const spanMs = quantile(sorted, 1) - sorted[0];
  if (spanMs < 3 * windowMs && sorted.length >= 1000)
    return (sorted.length * windowMs) / Math.max(spanMs, 1000);
  const counts = [0];
  for (let at = 0; at < sorted.length; at++) {
    if (at > 0 && Math.floor(sorted[at] / windowMs) > Math.floor(sorted[at - 1] / windowMs)) counts.push(0);
    counts[counts.length - 1]++;
  }
  return quantile(Float64Array.from(counts).sort(), 0.5);
}

/** The next window up to a day, for a table whose shorter ones proved too uneven. */
export function widerWindow(window: string, pages: number): Choice<string> | undefined {
  const wider = WINDOWS.find(([each]) => lengthOf(each) > lengthOf(window) && lengthOf(each) <= DAY_MS);
  const why = `With ${window} windows, volume would have paged ${amount(pages)} times in the sample.`;
  return wider && { value: wider[0], why };
}
