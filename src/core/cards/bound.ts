import type { Check, Finding } from '../checks/check.ts';
import { NULL } from '../rows.ts';
import type { Selection } from '../summaries/summary.ts';

/** A column that a card names, and that the table may or may not have. */
export interface Wanted {
  readonly column: string;
  /** Any reading of it. */
  readonly vector: number;
}

export const UNBOUND = 'not bound';

export function unbound(why: string): Finding {
  return { count: 0, value: null, reference: null, outcome: 'unknown', reason: `${UNBOUND}: ${why}` };
}

interface Guarded<Inner> {
  /** The wanted columns that have shown themselves. */
  seen: string[];
  inner: Inner;
}

/** The check says `unknown` until the table has shown each column. From then on, a column that vanishes is null. */
export function onceBound(
  check: Check,
  wanted: readonly Wanted[],
): Check<Guarded<unknown>, Guarded<unknown>> {
  const { summary, accept } = check;
  const union = (a: readonly string[], b: readonly string[]): string[] => [...new Set([...a, ...b])].sort();
  return {
    ...check,
    identity: `${check.identity} once bound`,
    summary: {
      ...summary,
      create: () => ({ seen: [], inner: summary.create() }),
      add({ seen, inner }, selection) {
        for (const each of wanted)
          if (!seen.includes(each.column) && shows(selection, each)) seen.push(each.column);
        summary.add(inner, selection);
      },
      merge(into, other) {
        into.seen = union(into.seen, other.seen);
        summary.merge(into.inner, other.inner);
      },
    },
    createState: () => ({ seen: [], inner: check.createState() }),
    judge(state, { seen, inner }, window) {
      state.seen = union(state.seen, seen);
      const lacking = wanted.find(({ column }) => !state.seen.includes(column));
      if (!lacking) return check.judge(state.inner, inner, window);
      return unbound(`no row has had a column "${lacking.column}". Name the one to use under "bind"`);
    },
    watch: undefined,
    accept: accept && ((state) => accept(state.inner)),
  };
}

function shows({ block, rows, from, to }: Selection, { column, vector }: Wanted): boolean {
  const { kinds } = block.vectors[vector];
  let known: unknown;
  for (let at = from; at < to; at++) {
    const shape = block.shapes[rows[at]];
    if (kinds[rows[at]] !== NULL || (shape !== known && shape?.fields.has(column))) return true;
    known = shape;
  }
  return false;
}
