import type { Alert, OffsetRange } from '../../core/events.ts';
import { reachText } from '../../core/lineage/impact.ts';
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

/** Where an incident's cause lies, beyond the segments that its reason names, and what it reaches. */
export function whereIn(alert: Alert): string[] {
  const { partitions, examples, related, downstream } = alert;
  return [
    related && `with: ${related.map(checkName).join(', ')}`,
    partitions && `partitions: ${partitions.join(', ')}`,
    examples && `examples: ${examples.map(({ partition, offset }) => `${partition}:${offset}`).join(', ')}`,
    downstream && `downstream: ${reachText(alert)}`,
  ].filter((part) => part !== undefined);
}
