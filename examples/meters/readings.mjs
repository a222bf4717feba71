// A year of water-meter readings, and six accidents that a producer can have with one month of them.

/** @typedef {Record<string, any>} Row */

export const REGIONS = ['central', 'north', 'east', 'west', 'south'];
const PERIODS = Array.from({ length: 12 }, (_, month) => `2024-${String(month + 1).padStart(2, '0')}`);
const SUBSCRIBERS = 200;
const BAD_PERIOD = '2024-07';

/** 200 subscribers × 12 months. A meter's index only rises. The same seed gives the same readings. */
export function generateReadings(seed = 1) {
  let state = seed;
  /** @param {number} below */
  const draw = (below) => {
    state = (state * 48_271) % 2_147_483_647;
    return state % below;
  };
  return Array.from({ length: SUBSCRIBERS }, (_, at) => {
    const subscriber = `S${String(at + 1).padStart(3, '0')}`;
    const region = REGIONS[draw(REGIONS.length)];
    let index = 10_000 + draw(80_000);
    return PERIODS.map((period) => {
      index += 5 + draw(45);
      return { subscriber, period, region, index, unit: 'm3' };
    });
  }).flat();
}

/**
 * Each row of the bad month becomes the rows that `change` returns.
 * @param {(row: Row, nth: number) => Row[]} change
 * @returns {(rows: Row[]) => Row[]}
 */
function inBadPeriod(change) {
  return (rows) => {
    let nth = 0;
    return rows.flatMap((row) => (row.period === BAD_PERIOD ? change(row, nth++) : [row]));
  };
}

export const ACCIDENTS = {
  late_arrival: inBadPeriod((row, nth) => (nth < 40 ? [] : [row])),
  duplicated: inBadPeriod((row, nth) => (nth < 60 ? [row, row] : [row])),
  schema_changed: inBadPeriod(({ index, ...rest }) => [{ ...rest, index_value: index }]),
  // Litres, still labelled m3.
  unit_changed: inBadPeriod((row) => [{ ...row, index: row.index * 1000 }]),
  missing_partition: inBadPeriod((row) => (row.region === 'north' ? [] : [row])),
  type_drift: inBadPeriod((row) => [{ ...row, index: String(row.index) }]),
};
