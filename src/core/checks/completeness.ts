/** A window's row count against a fixed number, another table, or what the producer declares. */
import { z } from 'zod';
import { columnName, settings, share } from '../contract/values.ts';
import { countId, MAX_COUNTED_SEGMENTS } from '../counts/window-counts.ts';
import { lookUpPrinted, printedNumber } from '../segments/printed.ts';
import { scopeKeys } from '../segments/scope.ts';
import { declarations, MAX_DELIVERIES } from '../summaries/declarations.ts';
import { NO_SUMMARY, type SummaryKind } from '../summaries/summary.ts';
import { type Check, type ClosedWindow, checkKind, type Path, partlySeen, type TableSetup } from './check.ts';
import { withinTolerance, withoutReference } from './tolerance.ts';
import { amount, counted } from './wording.ts';

const reference = settings({
  rows: printedNumber(z.number().nonnegative())
    .optional()
    .describe("The rows that a window should have, or with `by` each segment's. Default: none."),
  table: z
    .string()
    .optional()
    .describe('A table that should have as many rows in the same time. Default: none.'),
  count: columnName
    .optional()
    .describe('With `table`: add up this column of it, as of a manifest. Default: its rows.'),
  declared: columnName
    .optional()
    .describe("A column in which rows state their delivery's row count. Default: none."),
  per: columnName
    .optional()
    .describe('With `declared`: the column that tells deliveries apart. Default: one a window.'),
  tolerance: share.optional().describe('CRITICAL when the count is off by more than this. Default 0%.'),
  warn: share.optional().describe('WARN when it is off by more than this. Default: the tolerance.'),
  ...scopeKeys,
})
  .refine(
    ({ rows, table, declared }) => [rows, table, declared].filter((each) => each !== undefined).length === 1,
    {
      error: 'needs one reference: "rows: 2400", "table: name" or "declared: column".',
    },
  )
  .refine(({ warn = 0, tolerance = 0 }) => warn <= tolerance, {
    error: 'warn lies beyond the tolerance. Lower warn or raise the tolerance.',
    path: ['warn'],
  });

export type Completeness = z.output<typeof reference>;

const options = z
  .union([reference, z.array(reference)], {
    error: 'expected settings such as "rows: 2400", or a list of them.',
  })
  .default([])
  .describe("The row count against a number, another table or the producer's declaration. One, or a list.");

/** Each entry with its place in the contract. */
export function completenessEntries(given: z.output<typeof options>): { entry: Completeness; at: Path }[] {
  if (!Array.isArray(given)) return [{ entry: given, at: ['completeness'] }];
  return given.map((entry, index) => ({ entry, at: ['completeness', index] }));
}

export const completeness = checkKind({
  options,
  create: (given, table) => completenessEntries(given).map(({ entry, at }) => create(table, entry, at)),
});

interface Source<Summary = unknown> {
  readonly summary: SummaryKind<Summary>;
  /** Comes before the number: "expected". */
  readonly label: string;
  readonly segments?: readonly string[];
  readonly segmentsIn?: Check['segmentsIn'];
  /** The number, or why there is none. */
  find(summary: Summary, window: ClosedWindow): number | string;
}

function create(table: TableSetup, given: Completeness, at: Path): Check<unknown, object> {
  if (given.count !== undefined && given.table === undefined)
    table.refuse([...at, 'count'], 'is a column of another table. Add "table: name".');
  if (given.per !== undefined && given.declared === undefined)
    table.refuse([...at, 'per'], 'needs a declaration. Add "declared: column".');
  const source = sourceOf(table, given, at);
  const critical = given.tolerance ?? 0;
  const limits = { warn: given.warn ?? critical, critical };
  return {
    name: 'completeness',
    column: given.declared,
    variant: source.label,
    family: 'arrival',
    identity: '',
    exact: true,
    scope: { ...given, at, named: source.segments },
    summary: source.summary,
    segmentsIn: source.segmentsIn,
    createState: () => ({}),
    judge(_state, summary, window) {
      const count = window.counts.rows;
      if (window.partial) return partlySeen(window.counts);
      const text = counted(count, 'row');
      const reference = source.find(summary, window);
      if (typeof reference === 'string') return withoutReference(count, count, `${text}; ${reference}`);
      const against = `${source.label} ${amount(reference)}`;
      return withinTolerance({ count, value: count, reference, text, against }, limits);
    },
  };
}

function sourceOf(table: TableSetup, given: Completeness, at: Path): Source {
  const { declared, per, table: other } = given;
  if (declared !== undefined) {
    const delivery = per === undefined ? undefined : table.read(per, 'key', [...at, 'per']);
    const source: Source<{ byDelivery: Map<number, number> }> = {
      summary: declarations(table.read(declared, 'value', [...at, 'declared']), delivery),
      label: 'the producer declares',
      find({ byDelivery }) {
        if (byDelivery.size > MAX_DELIVERIES)
          return `over ${amount(MAX_DELIVERIES)} deliveries in one window`;
        if (byDelivery.size === 0) return `no row declares a count in ${declared}`;
        return [...byDelivery.values()].reduce((sum, rows) => sum + rows, 0);
      },
    };
    return source;
  }
  if (other !== undefined) return countOf(table, other, given, at);
  const printed = lookUpPrinted(given.rows ?? 0, given, table, [...at, 'rows']);
  return {
    summary: NO_SUMMARY,
    label: 'expected',
    segments: printed.segments,
    find: (_summary, { segment }) => printed.of(segment) ?? 'no number is printed for it',
  };
}

function countOf(table: TableSetup, other: string, { count, by }: Completeness, at: Path): Source {
  table.needCount(other, [...at, 'table']);
  const id = countId(table.name, table.timing, count, by);
  const knownIn = ({ index, parents }: ClosedWindow) => parents.get(other)?.counts.take(id, index);
  return {
    summary: NO_SUMMARY,
    label: count === undefined ? `${other} has` : `${other}.${count} declares`,
    segmentsIn: (window) => [...(knownIn(window)?.bySegment?.keys() ?? [])],
    find(_summary, window) {
      const { startMs, parents, segment } = window;
      const counts = parents.get(other)?.counts;
      if (!counts?.has(id)) return `no reference: ${other} has no rows`;
      if (startMs <= counts.lostThroughMs)
        return `retention removed rows of ${other} before they were counted`;
      const known = knownIn(window);
      if (known?.bySegment === null) return `${other} has over ${amount(MAX_COUNTED_SEGMENTS)} segments`;
      const rows = segment === undefined ? known?.count : known?.bySegment.get(segment);
      return rows ?? (count === undefined ? 0 : `${other} declares nothing for this window`);
    },
  };
}
