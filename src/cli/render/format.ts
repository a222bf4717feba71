import type { OffsetRange } from '../../core/events.ts';
import { clean } from './text.ts';

export function formatCount(count: number): string {
  return count.toLocaleString('en-US');
}

/** Such as 2013-02-08 17:15, in UTC. Seconds show when there are any. */
export function formatTime(time: string | number): string {
  return new Date(time)
    .toISOString()
    .replace('T', ' ')
    .replace(/(:00)?\.\d+Z$/, '');
}

export function checkName({ check, column }: { check: string; column?: string }): string {
  return clean(column === undefined ? check : `${check}(${column})`);
}

export function formatOffsets(ranges: readonly OffsetRange[]): string {
  const parts = ranges.map(({ partition, from, to }) =>
    from === to ? `partition ${partition} offset ${from}` : `partition ${partition} offsets ${from}-${to}`,
  );
  return clean(parts.join(', '));
}
