import { eventTimes, isUsableTime } from '../engine/neighbours.ts';
import { type RowBlock, TOMBSTONE, UNDECODABLE } from '../rows.ts';
import { KeyList } from './key-list.ts';
import type { ParentKeys } from './parent-index.ts';

/** A partition's newest event time so far, and that row's record timestamp. */
export interface Trail {
  latestMs: number;
  stampMs: number;
}

export function createTrail(): Trail {
  return { latestMs: -Infinity, stampMs: Number.NaN };
}

/** The keys of a block's rows from `fromOffset` on. With no `timeVector`, they count at all times. */
export function parentKeysOf(
  block: RowBlock,
  parts: readonly number[],
  timeVector?: number,
  fromOffset = 0,
  trail = createTrail(),
): ParentKeys {
  const { count, states, offsets, timestamps } = block;
  const keys = new KeyList(count);
  const times = new Float64Array(count).fill(-Infinity);
  const given = timeVector === undefined ? undefined : eventTimes(block, timeVector);
  let deleted: Uint8Array | undefined;
  for (let row = 0; row < count; row++) {
    if (states[row] === UNDECODABLE || offsets[row] < fromOffset || !keys.addRow(block, parts, row)) continue;
    const at = keys.length - 1;
    if (states[row] === TOMBSTONE) {
      deleted ??= new Uint8Array(count);
      deleted[at] = 1;
      if (given) times[at] = deletionTime(trail, timestamps[row], given[row]);
    } else if (given && isUsableTime(given[row])) {
      times[at] = given[row];
      if (given[row] < trail.latestMs) continue;
      trail.latestMs = given[row];
      trail.stampMs = timestamps[row];
    }
  }
  return {
    words: keys.view(),
    times: times.subarray(0, keys.length),
    deleted: deleted?.subarray(0, keys.length),
  };
}

/** A deletion has no event time, or only that of the row it deletes. So time runs on from the newest row. */
function deletionTime({ latestMs, stampMs }: Trail, timestampMs: number, ownMs: number): number {
  const estimateMs =
    latestMs === -Infinity ? timestampMs : Math.min(latestMs + timestampMs - stampMs, timestampMs);
  return Math.max(...[estimateMs, ownMs].filter(isUsableTime));
}
