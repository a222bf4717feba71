/** Tells a stray time, such as a lone 1970, from a real jump. */
import { DECODED, type RowBlock } from '../rows.ts';
import { YEAR_MS } from '../time/zone.ts';

/** How many records to search for a neighbour that has a time. */
const SEARCH_RECORDS = 1000;
/** The years 1 and 10000: what lies outside cannot be written as a date. */
const EARLIEST_MS = -62_135_596_800_000;
const LATEST_MS = 253_402_300_800_000;

export function isUsableTime(timeMs: number): boolean {
  // Kafka writes -1 for a record that has no timestamp.
  return timeMs > EARLIEST_MS && timeMs < LATEST_MS && timeMs !== -1;
}

export function eventTimes(block: RowBlock, timeVector: number): Float64Array {
  return block.vectors[timeVector]?.numbers ?? block.timestamps;
}

/**
 * For a time that is over a year from the row before it: whether it is as far from the row after it.
 * A first row has no row before it, so it takes two rows running that agree with each other to overrule it.
 * Undefined if they have not come.
 */
export function strayByNeighbours(
  timeMs: number,
  first: boolean,
  blocks: readonly RowBlock[],
  fromRow: number,
  timeVector: number,
): boolean | undefined {
  let previousMs = Number.NaN;
  let searched = 0;
  for (const block of blocks) {
    const times = eventTimes(block, timeVector);
    for (let row = block === blocks[0] ? fromRow : 0; row < block.count; row++) {
      if (block.states[row] === DECODED && isUsableTime(times[row])) {
        if (Math.abs(times[row] - timeMs) <= YEAR_MS) return false;
        if (!first || Math.abs(times[row] - previousMs) <= YEAR_MS) return true;
        previousMs = times[row];
      }
      if (++searched === SEARCH_RECORDS) return !first;
    }
  }
  return undefined;
}
