/** Finds columns whose values are another table's keys. */
import { counted, percent } from '../checks/wording.ts';
import { KeyList } from '../keys/key-list.ts';
import { KeyTable } from '../keys/key-table.ts';
import { DECODED } from '../rows.ts';
import type { Draft, FoundReference } from './draft.ts';
import { isNamedAfter, soundsLikeId, wordsOf } from './names.ts';
import type { Sample } from './sample.ts';
import { isOneLoad } from './timing.ts';

/** The share of rows that must find a parent: with a name that agrees, and on the values alone. */
const LEAST_FOUND = { named: 0.5, unnamed: 0.8 };
const LEAST_UNNAMED_VALUES = 3;

export interface Parent {
  readonly draft: Draft;
  readonly key: readonly string[];
  /** Its key and time columns, over more rows than the draft's sample if that is not the whole table. */
  readonly sample: Sample;
}

export function addReferences(drafts: readonly Draft[], parents: readonly Parent[]): void {
  const best = new Map(drafts.map((child) => [child, new Map<string, FoundReference & { merit: number }>()]));
  for (const parent of parents) {
    const to = parent.draft.seen.name;
    const known = new KeyTable();
    known.markAll(keysIn(parent.sample, parent.key), 0);
    for (const [child, found] of best) {
      for (const { columns, named } of candidates(child, parent)) {
        const { rows, orphans, enoughValues } = match(keysIn(child.seen.sample, columns), known);
        const share = 1 - orphans / rows;
        if (named && share < LEAST_FOUND.named && isNamedAfter(columns[0], to))
          child.remarks.push(
            `By its name ${columns.join(', ')} refers to ${to}, but ${percent(1 - share)} of its values are not there.`,
          );
        if (!(named ? share >= LEAST_FOUND.named : share >= LEAST_FOUND.unnamed && enoughValues)) continue;
        const merit = share + +named;
        if (merit <= (found.get(columns.join())?.merit ?? 0)) continue;
        const why =
          orphans === 0
            ? `All of ${counted(rows, 'value')} are in ${to}.`
            : `${percent(orphans / rows)} of ${counted(rows, 'value')} are not in ${to}.`;
        const isSure = orphans === 0 && parent.sample.complete && parent.sample.tombstones === 0;
        found.set(columns.join(), {
          value: { columns, to, baseline: isSure ? '0%' : 'learn' },
          why,
          rate: orphans / rows,
          merit,
        });
      }
    }
  }
  for (const [child, found] of best) child.references = [...found.values()];
  for (const { draft } of parents) {
    const { seen, timing } = draft;
    const isReferredTo = drafts.some(({ references }) =>
      references.some(({ value }) => value.to === seen.name),
    );
    if (!isReferredTo || timing.static || timing.time.value !== null || !isOneLoad(seen)) continue;
    const why = 'Its rows were written at once, and others refer to them: a lookup table.';
    draft.timing = { static: true, time: { value: null, why } };
  }
}

/** Whether anything could refer to the table, going by names and kinds alone. */
export function mayBeParent(draft: Draft, drafts: readonly Draft[]): boolean {
  const key = draft.key.value;
  return key !== undefined && drafts.some((child) => candidates(child, { draft, key }).length > 0);
}

function candidates(
  child: Draft,
  { draft, key }: Omit<Parent, 'sample'>,
): { columns: string[]; named: boolean }[] {
  const { sample, columns } = child.seen;
  const keyed = [...columns.keys()].filter((column) => sample.has(column, 'key'));
  const spelling = (column: string): string => wordsOf(column.replace(/^\$key\./, '')).join('');
  const alike = (part: string) => keyed.find((column) => spelling(column) === spelling(part));
  const isOwnKey = (parts: readonly string[]): boolean =>
    child.key.value?.map(spelling).join() === parts.map(spelling).join();
  if (key.length > 1) {
    const parts = key.flatMap((part) => alike(part) ?? []);
    return parts.length === key.length && !isOwnKey(parts) ? [{ columns: parts, named: true }] : [];
  }
  if (key[0] === draft.timing.time.value) return [];
  const isTextKey = (draft.seen.columns.get(key[0])?.kind ?? 'text') === 'text';
  return keyed.flatMap((column) => {
    const byTable = child !== draft && isNamedAfter(column, draft.seen.name);
    // Two tables with one key are siblings, unless the name says which is the parent.
    if (isOwnKey([column]) && !byTable) return [];
    const isToItself = child === draft && soundsLikeId(column) && wordsOf(column).includes('parent');
    const named = byTable || isToItself || (column === alike(key[0]) && spelling(column) !== 'id');
    // Any small numbers lie among ids that count from 1, so numbers need a name.
    const byValues = isTextKey && columns.get(column)?.kind === 'text' && !sample.has(column, 'time');
    return named || (byValues && (child !== draft || soundsLikeId(column)))
      ? [{ columns: [column], named }]
      : [];
  });
}

function keysIn(sample: Sample, columns: readonly string[]): Int32Array {
  const list = new KeyList(sample.rows);
  const reads = columns.map((column) => ({ column, as: 'key' as const }));
  const parts = [...columns.keys()];
  for (const { block } of sample.parts) {
    const view = sample.view(block, reads);
    for (let row = 0; row < block.count; row++)
      if (block.states[row] === DECODED) list.addRow(view, parts, row);
  }
  return list.view();
}

function match(words: Int32Array, known: KeyTable) {
  const values = new Set<number>();
  let orphans = 0;
  for (let at = 0; at < words.length; at += 2) {
    if (known.lookUp(words[at], words[at + 1]) === 0) orphans++;
    else if (values.size < LEAST_UNNAMED_VALUES) values.add(words[at]);
  }
  return { rows: words.length / 2, orphans, enoughValues: values.size >= LEAST_UNNAMED_VALUES };
}
