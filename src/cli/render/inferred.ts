/** What `init` chose, or what `check` assumed for want of a contract. */
import { counted, percent } from '../../core/checks/wording.ts';
import type { InferredTable, InitResult } from '../../jobs/init.ts';
import { clean, INDENT, joinSections, type RenderOptions, Style } from './text.ts';

function choicesOf({ topic, time, window, key, references, nulls, drift, ...table }: InferredTable): string {
  const clock = time ?? (topic === null ? 'none' : "the record's timestamp");
  return [
    table.static ? 'static' : `time ${clock}, window ${window ?? '15m'}`,
    key ? `key ${key.join(' + ')}` : 'no key',
    ...references.map(
      ({ columns, to, orphanRate }) =>
        `${columns.join(' + ')} refers to ${to}${orphanRate > 0 ? ` (${percent(orphanRate)} orphans)` : ''}`,
    ),
    nulls.length > 0 && `nulls in ${counted(nulls.length, 'column')}`,
    drift.length > 0 && `drift in ${drift.join(', ')}`,
  ]
    .filter(Boolean)
    .join('; ');
}

export function renderInferred(
  { tables, timezone, unreadable }: InitResult,
  title: string,
  closing: string,
  options: RenderOptions,
): string {
  const style = new Style(options);
  const lines = tables.flatMap((table) => [
    ...style.paragraph(`${style.colors.bold(table.table)}: ${clean(choicesOf(table))}`),
    ...style.paragraph(style.colors.dim(clean(table.notes.join(' '))), INDENT.repeat(2)),
  ]);
  if (unreadable.length > 0)
    lines.push(...style.paragraph(`Left out, as no record could be decoded: ${unreadable.join(', ')}`));
  return joinSections([[style.heading(clean(title), `time zone ${timezone}`), ...lines], [clean(closing)]]);
}
