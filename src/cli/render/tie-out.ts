import { type RecordCounts, STATUSES, type Status } from '../../core/events.ts';
import { formatCount } from './format.ts';
import type { Style } from './text.ts';

const RECORD_KINDS = {
  rows: 'on time',
  late: 'late',
  badTime: 'with a bad time',
  undecodable: 'undecodable',
  tombstones: 'tombstones',
} satisfies Record<keyof RecordCounts, string>;

export type Term = readonly [count: number, label: string];

export function recordTerms(count: (kind: keyof RecordCounts) => number): Term[] {
  return Object.entries(RECORD_KINDS).map(([kind, label]) => [count(kind as keyof RecordCounts), label]);
}

export function statusTerms(count: (status: Status) => number): Term[] {
  return STATUSES.map((status) => [count(status), status]);
}

export function formatTerm([count, label]: Term): string {
  return `${formatCount(count)} ${label}`;
}

/** Such as "✓ 10 read = 9 on time + 1 late". The sum is worked out here, not taken on trust. */
export function renderEquation(style: Style, total: Term, terms: readonly Term[]): string[] {
  const holds = total[0] === terms.reduce((sum, [count]) => sum + count, 0);
  const shown = terms.filter(([count], at) => at === 0 || count > 0).map(formatTerm);
  const mark = holds ? style.status('OK', '✓') : style.status('CRITICAL', '✗ Does not tie out:');
  return style.paragraph(`${mark} ${formatTerm(total)} ${holds ? '=' : '≠'} ${shown.join(' + ')}`);
}
