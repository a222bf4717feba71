/** Where a table's rows come from, and where it stands in the pipeline. No verdict depends on these. */
import { z } from 'zod';
import type { Problem } from './problems.ts';
import { suggest } from './values.ts';

const SOURCES = ['database', 'log', 'service'] as const;
export type SourceKind = (typeof SOURCES)[number];

export const pipelineKeys = {
  source: z
    .enum(SOURCES)
    .optional()
    .describe('The kind of system that writes it, which limits the accidents of a drill. Default: any.'),
  producer: z
    .string()
    .optional()
    .describe(
      'Names what writes it, so that lint can tell a reference that is not independent. Default: none.',
    ),
  from: z
    .string()
    .optional()
    .describe(
      "The table that its rows are made from. A drill passes that table's accidents on. Default: none.",
    ),
  stage: z
    .int()
    .min(0)
    .optional()
    .describe(
      'Its place in the pipeline. Default: one after the tables that it is made from or refers to, else 0.',
    ),
};

export function* pipelineProblems(
  tables: Readonly<Record<string, { from?: string; stage?: number }>>,
): Generator<Problem> {
  for (const [name, { from, stage }] of Object.entries(tables)) {
    if (from === undefined) continue;
    const at = ['tables', name, 'from'];
    if (!Object.hasOwn(tables, from)) {
      yield { at, message: `there is no table "${from}". ${suggest(from, Object.keys(tables))}` };
      continue;
    }
    const above = new Set<string>();
    for (let each: string | undefined = from; each && !above.has(each); each = tables[each]?.from)
      above.add(each);
    if (above.has(name)) yield { at, message: 'leads back to this table. Remove one "from" of the circle.' };
    else if ((stage ?? Infinity) < (tables[from].stage ?? 0))
      yield { at, message: `"${from}" has a later stage than this table. Correct one of the two.` };
  }
}
