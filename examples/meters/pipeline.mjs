// Three kinds of source, and the five stages that turn their readings into each region's mean consumption.

/** @typedef {import('./readings.mjs').Row} Row */

export const REQUIRED = ['subscriber', 'period', 'region', 'index', 'unit'];

/** @param {Row} row */
const keyOf = ({ subscriber, period }) => `${subscriber} ${period}`;

/** @param {Row[]} rows */
const onePerKey = (rows) => [...new Map(rows.map((row) => [keyOf(row), row])).values()];

/** @param {string} period Such as 2024-07. */
const monthBefore = (period) => new Date(Date.parse(period) - 1).toISOString().slice(0, 7);

/** The lenient parser. @param {Row} row */
const withNumbers = (row) => (/^\d+$/.test(row.index) ? { ...row, index: Number(row.index) } : row);

/** @param {Row} row */
const withFixedFields = (row) => Object.fromEntries(REQUIRED.map((field) => [field, row[field]]));

/** @type {Record<string, { adapt(rows: Row[]): Row[], cannot: string[], expectsRows: boolean }>} */
export const SOURCES = {
  database: { adapt: onePerKey, cannot: ['late_arrival', 'duplicated', 'type_drift'], expectsRows: true },
  log: {
    adapt: (rows) => rows.map(withFixedFields).map(withNumbers),
    cannot: ['schema_changed'],
    expectsRows: false,
  },
  service: { adapt: (rows) => rows.map(withNumbers), cannot: [], expectsRows: true },
};

/**
 * @param {Row[]} rows
 * @param {(row: Row) => string} nameOf
 */
function groupsOf(rows, nameOf) {
  /** @type {Map<string, Row[]>} */
  const groups = new Map(rows.map((row) => [nameOf(row), []]));
  for (const row of rows) groups.get(nameOf(row))?.push(row);
  return [...groups.values()].map((group) => ({
    first: group[0],
    size: group.length,
    m3: group.reduce((sum, row) => sum + row.m3, 0),
  }));
}

/** Returns what each stage puts out. @param {Row[]} delivery */
export function runPipeline(delivery) {
  const screen = delivery.filter((row) => REQUIRED.every((field) => (row[field] ?? null) !== null));
  const dedupe = onePerKey(screen);
  const byKey = new Map(dedupe.map((row) => [keyOf(row), row]));
  const consumption = dedupe.flatMap((row) => {
    const before = byKey.get(keyOf({ ...row, period: monthBefore(row.period) }));
    return before ? [{ ...row, m3: row.index - before.index }] : [];
  });
  const summary = groupsOf(consumption, ({ region, period }) => `${region} ${period}`).map(
    ({ first: { region, period }, m3 }) => ({ region, period, m3 }),
  );
  const serve = groupsOf(summary, ({ region }) => region).map(({ first: { region }, size, m3 }) => ({
    region,
    mean: Number((m3 / size).toFixed(2)),
  }));
  return { screen, dedupe, consumption, summary, serve };
}
