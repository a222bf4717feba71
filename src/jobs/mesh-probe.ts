/** Cuts the labelled rows into periods, each with its feeds' values now and earlier. */
import { counted } from '../core/checks/wording.ts';
import { upTo } from '../core/mesh/game.ts';
import { type Holdout, holdoutOf, usableRows } from '../core/mesh/holdout.ts';
import { formatDuration, iso } from '../core/time/duration.ts';
import { DAY_MS } from '../core/time/zone.ts';
import { durationOf, timeOf, usage } from './mesh-options.ts';
import type { Setup } from './mesh-setup.ts';
import { readSources, type SourceOptions } from './mesh-sources.ts';

export interface Period {
  /** Its start. */
  readonly name: string;
  readonly startMs: number;
  readonly endMs: number;
  readonly holdout: Holdout;
  readonly caveats: string[];
}

/** How far before `from` a feed's last value is looked for, beyond the lag. */
const LOOK_BACK_MS = 7 * DAY_MS;
/** Fewer say nothing of their own noise. */
const LEAST_ROWS = 2;
const MOST_PERIODS = 1000;

/**
 * With `incident`, the feeds are taken to have been broken since then (default: the start of the period), and
 * earlier values are taken whole lags back until they lie before that.
 */
export async function periodsOf(
  { contract, feeds, zone }: Setup,
  options: SourceOptions,
  incident?: { readonly sinceMs: number | undefined },
): Promise<Period[]> {
  if (!contract) throw usage('--label needs rows to read. Give a file as TABLE=PATH, or a contract with -c.');
  const lagMs = durationOf('lag', options.lag ?? '24h');
  const everyMs = options.every === undefined ? undefined : durationOf('every', options.every);
  const sinceMs = incident?.sinceMs;
  const fromMs = timeOf('from', options.from, zone) ?? (everyMs ? undefined : sinceMs);
  const toMs = timeOf('to', options.to, zone) ?? Infinity;
  const oldestMs = Math.min(fromMs ?? -Infinity, sinceMs ?? Infinity) - lagMs - LOOK_BACK_MS;
  const sources = await readSources(contract, feeds, { fromMs: oldestMs, toMs }, options);
  const { times } = sources.labelled;
  const lastMs = times.reduce((a, b) => Math.max(a, b));
  const firstMs = (each: readonly number[]): number => each.reduce((a, b) => Math.min(a, b));

  const fedMs = Math.max(...sources.feeds.map(({ timeline }) => firstMs(timeline.rows.times))) + lagMs;
  // On a round time, so that periods keep their names from one run to the next.
  const roundMs = Math.min(everyMs ?? 1, DAY_MS);
  const usableMs = Math.floor(Math.max(fedMs, firstMs(times)) / roundMs) * roundMs;
  const originMs = fromMs ?? (incident && !everyMs ? lastMs + 1 - lagMs : usableMs);
  const rowsByPeriod = new Map<number, number[]>();
  for (const row of upTo(times.length).filter((each) => times[each] >= originMs)) {
    const startMs = everyMs ? times[row] - ((times[row] - originMs) % everyMs) : originMs;
    rowsByPeriod.get(startMs)?.push(row) ?? rowsByPeriod.set(startMs, [row]);
  }
  if (rowsByPeriod.size > MOST_PERIODS)
    throw usage(
      `There are ${rowsByPeriod.size} periods, and the limit is ${MOST_PERIODS}. Lengthen --every, or give --from.`,
    );

  const periods = [...rowsByPeriod]
    .sort(([a], [b]) => a - b)
    .flatMap(([startMs, rows]) => {
      const brokenMs = incident ? Math.min(sinceMs ?? Infinity, startMs) : Infinity;
      const earlierOf = (timeMs: number): number =>
        timeMs - lagMs * Math.max(1, Math.floor((timeMs - brokenMs) / lagMs) + 1);
      const usable = usableRows(sources, rows, earlierOf);
      if (usable.length < LEAST_ROWS) return [];
      const left = rows.length - usable.length;
      const caveats =
        left > 0
          ? [`Left out: ${counted(left, 'row')} with no label, or no earlier value of some feed.`]
          : [];
      const endMs = Math.min(toMs, startMs + (everyMs ?? Infinity));
      const holdout = holdoutOf(sources, usable, earlierOf);
      const name = iso(everyMs ? startMs : times[usable[0]]);
      return [{ name, startMs, endMs, holdout, caveats: [...sources.caveats, ...caveats] }];
    });
  if (periods.length > 0) return periods;
  throw usage(
    `No period has labelled rows whose feeds have a value ${formatDuration(lagMs)} earlier under the same key. ` +
      'Give more history, a shorter --lag, or with --key the columns that stay the same from day to day.',
  );
}
