/** Rows without a key are passed over by `duplicates`, so a key column that goes wholly null would blind it unseen. */
import { NULL } from '../rows.ts';
import type { SummaryKind } from '../summaries/summary.ts';
import { type Check, decodedRows, type Finding, type TableSetup } from './check.ts';
import { counted } from './wording.ts';

/** A run of nulls this unlikely, as a negative natural logarithm, is no chance: about one in a million. */
const SURPRISE = 14;
/** A column that is null this often is optional, and may be so for whole windows. */
const OPTIONAL = 0.05;

/** One column's rows and nulls before its present run of windows that are wholly null, and the rows of that run. */
type Past = [rows: number, nulls: number, run: number];

interface Watched<Summary> {
  readonly inner: Summary;
  /** By column of the key. */
  readonly nulls: number[];
}

export function watchingKey<Summary, State extends object>(
  check: Check<Summary, State>,
  table: TableSetup,
): Check {
  const { key } = table;
  if (!key) return check;
  const vectors = key.map((column, at) => table.read(column, 'key', ['key', at]));
  const watching: Check<Watched<Summary>, State & { keyNulls?: Record<string, Past> }> = {
    ...check,
    summary: withNulls(check.summary, vectors),
    judge(state, { inner, nulls }, window) {
      const finding = check.judge(state, inner, window);
      const rows = decodedRows(window.counts);
      if (rows === 0) return finding;
      const before = new Map(Object.entries(state.keyNulls ?? {}));
      const pasts = key.map((column, at) => follow(before.get(column) ?? [0, 0, 0], rows, nulls[at]));
      state.keyNulls = Object.fromEntries(key.map((column, at) => [column, pasts[at]]));
      const lost = key.filter((_, at) => isLost(pasts[at]));
      if (lost.length === 0 || finding.outcome === 'critical') return finding;
      const hadValues = pasts.some((past) => isLost(past) && past[0] > 0);
      return accuse(finding, lost, rows, hadValues);
    },
  };
  return watching;
}

function follow([seen, seenNulls, run]: Past, rows: number, nulls: number): Past {
  if (nulls === rows) return [seen, seenNulls, run + rows];
  const past: Past = [seen, seenNulls, run];
  // An accident's rows, and those of the window in which it ends, are not the norm.
  return isLost(past) ? [seen, seenNulls, 0] : [seen + run + rows, seenNulls + run + nulls, 0];
}

function isLost([rows, nulls, run]: Past): boolean {
  return nulls <= OPTIONAL * rows && run * Math.log((rows + 2) / (nulls + 1)) >= SURPRISE;
}

/** A key that has never had a value is more likely a mistake in the contract than an accident, so it only warns. */
function accuse(finding: Finding, columns: readonly string[], rows: number, hadValues: boolean): Finding {
  const what = `the key is lost: ${columns.join(', ')} is null in all of ${counted(rows, 'row')}`;
  return {
    ...finding,
    count: rows,
    value: (finding.value ?? 0) + columns.length,
    outcome: hadValues ? 'critical' : 'warn',
    reason: finding.outcome === 'warn' ? `${what}; ${finding.reason}` : what,
  };
}

function withNulls<Summary>(
  kind: SummaryKind<Summary>,
  vectors: readonly number[],
): SummaryKind<Watched<Summary>> {
  return {
    create: () => ({ inner: kind.create(), nulls: vectors.map(() => 0) }),
    add({ inner, nulls }, selection) {
      kind.add(inner, selection);
      const { block, rows, from, to } = selection;
      for (const [part, vector] of vectors.entries()) {
        const { kinds } = block.vectors[vector];
        let found = 0;
        for (let at = from; at < to; at++) found += +(kinds[rows[at]] === NULL);
        nulls[part] += found;
      }
    },
    merge(into, other) {
      kind.merge(into.inner, other.inner);
      for (const [part, count] of other.nulls.entries()) into.nulls[part] += count;
    },
  };
}
