// Which check catches each accident from each source, and how many stages late.
import { fileURLToPath } from 'node:url';
import { isDeepStrictEqual } from 'node:util';
import { judge, SEVEN_CHECKS, sevenChecks } from './checks.mjs';
import { runPipeline, SOURCES } from './pipeline.mjs';

/** @typedef {import('./readings.mjs').Row} Row */
/** @typedef {Record<string, Row[]>} Deliveries Each accident's rows, as the producer made them. */

/**
 * Takes one delivery through a source's adapter, the pipeline and the seven checks.
 * @param {Row[]} intact
 * @param {Row[]} produced
 * @param {Pick<(typeof SOURCES)[string], 'adapt' | 'expectsRows'>} source
 */
export async function trial(intact, produced, { adapt, expectsRows }) {
  const delivery = adapt(produced);
  const [stages, baseline] = [runPipeline(delivery), runPipeline(intact)];
  const contract = sevenChecks(expectsRows ? intact.length : undefined, baseline.summary);
  const events = await judge(contract, { delivery, periods: delivery, summary: stages.summary });
  const results = events.flatMap((event) =>
    event.type === 'verdict' ? event.checks.map((result) => ({ table: event.table, ...result })) : [],
  );
  /** @param {(typeof SEVEN_CHECKS)[number]} one */
  const resultsOf = ({ table, check }) =>
    results.filter((each) => each.table === table && each.check === check);
  const fired = SEVEN_CHECKS.filter((one) => resultsOf(one).some(({ outcome }) => outcome === 'critical'));
  return {
    delivery,
    stages,
    enabled: SEVEN_CHECKS.filter((one) => resultsOf(one).length > 0).map(({ name }) => name),
    fired: fired.map(({ name }) => name),
    detector: fired.at(0)?.name ?? null,
    lag: fired.at(0)?.lag ?? null,
    servingUnchanged: isDeepStrictEqual(stages.serve, baseline.serve),
  };
}

/** Rows lost, added or changed. @param {Row[]} intact @param {Row[]} produced */
function corruptedRows(intact, produced) {
  const originals = new Set(intact.map((row) => JSON.stringify(row)));
  const untouched = produced.filter((row) => originals.delete(JSON.stringify(row))).length;
  return Math.max(intact.length, produced.length) - untouched;
}

/** One trial for each accident that each source can produce. @param {Row[]} intact @param {Deliveries} deliveries */
export async function trials(intact, deliveries) {
  const all = [];
  for (const [accident, produced] of Object.entries(deliveries)) {
    for (const [source, kind] of Object.entries(SOURCES)) {
      if (kind.cannot.includes(accident)) continue;
      all.push({
        accident,
        source,
        corrupted: corruptedRows(intact, produced),
        ...(await trial(intact, produced, kind)),
      });
    }
  }
  return all;
}

/** @param {Awaited<ReturnType<typeof trials>>} all @param {string} source */
export function summaryOf(all, source) {
  const own = all.filter((each) => each.source === source);
  return {
    classes: own.length,
    corrupted_rows: own.reduce((sum, { corrupted }) => sum + corrupted, 0),
    total_lag: own.reduce((sum, { lag }) => sum + (lag ?? 0), 0),
    not_caught: own.filter(({ detector }) => detector === null).length,
    fell_to_stage_4: own.filter(({ lag }) => lag === 4).length,
    serving_unchanged: own.filter(({ servingUnchanged }) => servingUnchanged).length,
  };
}

/** The row count alone, under three references. @param {Row[]} intact @param {Row[]} produced */
export async function rowCounts(intact, produced) {
  const rows = intact.length;
  const references = [{ rows, tolerance: '5%' }, { rows, tolerance: '1%' }, { declared: 'delivered' }];
  // A producer counts what it sends, accident and all.
  const delivery = produced.map((row) => ({ ...row, delivered: produced.length }));
  const results = [];
  for (const completeness of references) {
    const events = await judge({ tables: { delivery: { static: true, completeness } } }, { delivery });
    const checks = events.flatMap((event) => (event.type === 'verdict' ? event.checks : []));
    results.push(...checks.filter(({ check }) => check === 'completeness'));
  }
  const [loose, tight, own] = results.map(({ outcome }) => (outcome === 'critical' ? 'catches' : 'misses'));
  const difference = Math.abs(results[0].count - rows);
  return {
    row_diff: difference,
    ratio: (difference / rows).toFixed(4),
    'tolerance_0.05': loose,
    'tolerance_0.01': tight,
    reference_producer: own,
  };
}

/** The incidents that sentinel.yaml opens on rows as they were produced, before any adapter. @param {Row[]} readings */
export async function recommended(readings) {
  const events = await judge(fileURLToPath(new URL('sentinel.yaml', import.meta.url)), { readings });
  return events.flatMap((event) => (event.type === 'alert' && event.state === 'opened' ? [event] : []));
}
