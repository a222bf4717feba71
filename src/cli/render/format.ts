import type { OffsetRange } from '../../core/events.ts';
import { clean } from './text.ts';

export const MINUTE_MS = 60_000;
export const HOUR_MS = 60 * MINUTE_MS;
export const DAY_MS = 24 * HOUR_MS;

export function formatCount(count: number): string {
  return count.toLocaleString('en-US');
}

export function plural(count: number, noun: string): string {
  return `${formatCount(count)} ${noun}${count === 1 ? '' : 's'}`;
}

/** Such as 2013-02-08 17:15, in UTC. Seconds show when there are any. */
export function formatTime(time: string | number): string {
  return new Date(time)
    .toISOString()
    .replace('T', ' ')
    .replace(/(:00)?\.\d+Z$/, '');
}

/** Its two largest units, such as 2h 15m. */
export function formatDuration(ms: number): string {
  const seconds = Math.round(ms / 1000);
  const parts = [
    [Math.floor(seconds / 86_400), 'd'],
    [Math.floor(seconds / 3600) % 24, 'h'],
    [Math.floor(seconds / 60) % 60, 'm'],
    [seconds % 60, 's'],
  ] as const;
  const first = parts.findIndex(([amount]) => amount > 0);
  if (first < 0) return '0s';
  return parts
    .slice(first, first + 2)
    .filter(([amount]) => amount > 0)
    .map(([amount, unit]) => `${amount}${unit}`)
    .join(' ');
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
