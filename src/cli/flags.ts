/** Parsers for the values of flags. */
import { InvalidArgumentError } from 'commander';
import { SentinelError } from '../core/errors.ts';
import type { OffsetRange } from '../core/events.ts';

export function number(text: string): number {
  const value = text.trim() === '' ? Number.NaN : Number(text);
  if (Number.isFinite(value)) return value;
  throw new InvalidArgumentError('Give a number.');
}

export function count(text: string): number {
  if (/^[1-9]\d{0,8}$/.test(text)) return Number(text);
  throw new InvalidArgumentError('Give a whole number, from 1.');
}

/** "15%", 0.15 or 15. */
export function share(text: string): number {
  const value = number(text.replace(/%$/, ''));
  return text.endsWith('%') || value > 1 ? value / 100 : value;
}

export function brokerList(text: string): string[] {
  return text.split(',');
}

export function collect(text: string, earlier: readonly string[] = []): string[] {
  return [...earlier, text];
}

export function offsetRanges(text: string): OffsetRange[] {
  return text.split(',').map((range) => {
    const [, partition, from, to] = /^(\d+):(\d+)(?:-(\d+))?$/.exec(range.trim()) ?? [];
    if (partition === undefined) throw new InvalidArgumentError('Write ranges like 0:100-114,1:80-97.');
    return { partition: Number(partition), from, to: to ?? from };
  });
}

export function filesByTable(pairs: readonly string[]): Record<string, string[]> {
  const files = new Map<string, string[]>();
  for (const pair of pairs) {
    const [, table, path] = /^([^=]+)=(.+)$/s.exec(pair) ?? [];
    if (!table) throw new SentinelError('usage', `"${pair}" names no table. Write it as TABLE=PATH.`);
    files.set(table, [...(files.get(table) ?? []), path]);
  }
  return Object.fromEntries(files);
}
