import { eventTimes, isUsableTime } from '../engine/neighbours.ts';
import { DECODED, type RowBlock } from '../rows.ts';
import { KeyList } from './key-list.ts';
import type { ParentKeys } from './parent-index.ts';

/** The keys of a block's rows from `fromOffset` on. With no `timeVector`, they count at all times. */
export function parentKeysOf(
  block: RowBlock,
  parts: readonly number[],
  timeVector?: number,
  fromOffset = 0,
): ParentKeys {
  const keys = new KeyList(block.count);
  const times = new Float64Array(block.count).fill(-Infinity);
  const given = timeVector === undefined ? undefined : eventTimes(block, timeVector);
  for (let row = 0; row < block.count; row++) {
    if (block.states[row] !== DECODED || block.offsets[row] < fromOffset || !keys.addRow(block, parts, row))
      continue;
    if (given && isUsableTime(given[row])) times[keys.length - 1] = given[row];
  }
  return { words: keys.view(), times: times.subarray(0, keys.length) };
}
