/** From samples to drafts: what looks worth checking, before any of it is tried out. */
import { counted, percent } from '../checks/wording.ts';
import { MOST_CATEGORIES } from './columns.ts';
import type { Draft, Seen } from './draft.ts';
import { chooseKey } from './key.ts';
import { soundsLikeCalendar, soundsLikeId } from './names.ts';
import type { Sample } from './sample.ts';
import { chooseTiming } from './timing.ts';

const MOST_NULL_COLUMNS = 50;
const MOST_DRIFT_TRIED = 20;
/** The critical limit is 15 points above the usual rate, which a higher one leaves no room for. */
const HIGHEST_NULL_RATE = 0.85;
const ROWS_TO_GO_BY = 100;
const RISES_FOR_EACH_FALL = 20;
const LISTED_NAMES = 10;

export function listed(names: readonly string[]): string {
  const more = names.length - LISTED_NAMES;
  return names.slice(0, LISTED_NAMES).join(', ') + (more > 0 ? ` and ${more} more` : '');
}

export function draftOf(seen: Seen, nowMs: number): Draft {
  const timing = chooseTiming(seen, nowMs);
  const key = chooseKey(seen, timing.time.value);
  const draft: Draft = { seen, timing, key, nulls: new Map(), references: [], drift: new Map(), remarks: [] };
  if (seen.sample.rows > 0) proposeNulls(draft);
  const counts = [...seen.columns].filter(
    ([column, { kind }]) => kind === 'integer' && column !== timing.time.value,
  );
  if (counts.length === 1 && key.value?.join() === timing.time.value)
    draft.remarks.push(
      `There is one row for each time. If ${counts[0][0]} counts events, name it as volume.count.`,
    );
  return draft;
}

function proposeNulls({ seen: { sample, columns }, timing, key, nulls, remarks }: Draft): void {
  const rates = [...columns.keys()]
    .filter((column) => column !== timing.time.value && !column.startsWith('$key'))
    .map((column) => ({ column, rate: sample.nulls(column) / sample.rows }));
  const empty = rates.filter(({ rate }) => rate > HIGHEST_NULL_RATE).map(({ column }) => column);
  if (empty.length > 0) remarks.push(`Nearly always null, so not watched: ${listed(empty)}.`);
  const isKey = (column: string): number => +(key.value?.includes(column) ?? false);
  const watched = rates
    .filter(({ rate }) => rate <= HIGHEST_NULL_RATE)
    .sort((a, b) => isKey(b.column) - isKey(a.column));
  for (const { column, rate } of watched.slice(0, MOST_NULL_COLUMNS)) {
    // A static table has one verdict, and so nothing to learn from.
    const isPrinted = timing.static || sample.rows >= ROWS_TO_GO_BY;
    const why = isPrinted ? '' : `${percent(rate)} in only ${counted(sample.rows, 'row')}.`;
    nulls.set(column, { value: isPrinted ? percent(rate) : 'learn', why });
  }
  const rest = watched.slice(MOST_NULL_COLUMNS).map(({ column }) => column);
  if (rest.length > 0)
    remarks.push(`Nulls are watched in ${MOST_NULL_COLUMNS} columns. Add any of: ${listed(rest)}.`);
}

/** Measures and categories: not ids, times or parts of dates. Call it once the references are known. */
export function proposeDrift({ seen: { sample, columns }, timing, key, references, drift }: Draft): void {
  if (timing.static || sample.rows < ROWS_TO_GO_BY) return;
  const identifying = [
    key.value?.length === 1 ? key.value : [],
    ...references.map(({ value }) => value.columns),
  ].flat();
  for (const [column, { kind, varies, labels }] of columns) {
    if (drift.size === MOST_DRIFT_TRIED) break;
    if (!sample.has(column, 'value') || !varies || column === timing.time.value) continue;
    if (identifying.includes(column) || column.startsWith('$key') || soundsLikeCalendar(column)) continue;
    if (sample.has(column, 'time') || sample.nulls(column) > sample.rows * HIGHEST_NULL_RATE) continue;
    if (kind !== 'text') {
      if (!soundsLikeId(column) && !key.value?.includes(column) && !onlyGrows(sample, column))
        drift.set(column, 'Numbers');
    } else if (labels.size <= Math.min(MOST_CATEGORIES, sample.rows / 10)) {
      drift.set(column, `${labels.size} categories`);
    }
  }
}

/** A counter never has the distribution that it had, which a short sample may not get to show. */
function onlyGrows(sample: Sample, column: string): boolean {
  const numbers = sample.flatten(Float64Array, (block) => sample.vector(block, column, 'value').numbers);
  let [rises, falls] = [0, 0];
  for (let at = 1; at < numbers.length; at++) {
    if (numbers[at] > numbers[at - 1]) rises++;
    else if (numbers[at] < numbers[at - 1]) falls++;
  }
  return rises > falls * RISES_FOR_EACH_FALL;
}
