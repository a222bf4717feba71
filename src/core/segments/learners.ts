/** The kinds of check that follow a table's `by`. A printed reference is the whole table's, so segments learn theirs. */
import type { TableSettings } from '../contract/schema.ts';

type Learners = { readonly [Key in keyof TableSettings]?: (given: TableSettings[Key]) => TableSettings[Key] };

function mapValues<Value>(given: Record<string, Value>, map: (value: Value) => Value): Record<string, Value> {
  return Object.fromEntries(Object.entries(given).map(([column, value]) => [column, map(value)]));
}

export const LEARNERS: Learners = {
  volume: (given) => given && { ...given, expected: undefined },
  nulls: (given) =>
    Array.isArray(given) ? given : mapValues(given, (each) => ({ ...each, baseline: 'learn' as const })),
  drift: (given) =>
    Array.isArray(given)
      ? given
      : mapValues(
          given,
          (each) => each && { ...each, edges: undefined, shares: undefined, categories: undefined },
        ),
  aggregates: (given) => given.map((each) => ({ ...each, expected: undefined })),
};
