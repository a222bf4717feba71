/** Assertions whose limits every value meets, or none does. */
import { textOf } from '../assertions/declarations.ts';
import { callName } from '../assertions/kind.ts';
import { ASSERTIONS } from '../assertions/library.ts';
import { type Bound, holds } from '../assertions/limits.ts';
import { type Call, parseAssertion, type Value } from '../assertions/syntax.ts';
import type { LintRule } from './rule.ts';

/** The least and greatest that an assertion's bare limits are compared with. */
function rangeOf(name: string): [number, number] {
  if (['aggregate.count', 'aggregate.distinct', 'aggregate.stddev', 'outlier.drift'].includes(name))
    return [0, Infinity];
  return name.startsWith('aggregate.') || name === 'path.length' ? [-Infinity, Infinity] : [0, 1];
}

/** Those that must each hold. A member of ANY need not. */
function callsIn(value: Value, tags: readonly string[]): Call[] {
  if (value.kind === 'if') return tags.includes(value.tag) ? callsIn(value.body, tags) : [];
  if (value.kind !== 'call') return [];
  return value.name === 'ALL' ? value.args.flatMap((each) => callsIn(each.value, tags)) : [value];
}

/** Undefined unless every limit is a bare comparison with a plain number. */
function boundsOf({ args }: Call): Bound[] | undefined {
  const limits = args.filter(({ name, operator }) => operator || /count|max/.test(name ?? ''));
  const bounds = limits.flatMap(({ name, operator, value }) =>
    !name && operator && value.kind === 'number' && (value.unit ?? '%') === '%'
      ? [{ operator, limit: value.number / (value.unit ? 100 : 1) }]
      : [],
  );
  return bounds.length > 0 && bounds.length === limits.length ? bounds : undefined;
}

export const assertionLimits: LintRule = function* ({ table: { settings } }) {
  for (const [at, entry] of settings.assert.entries()) {
    for (const call of callsIn(parseAssertion(textOf(entry)), settings.tags)) {
      const kind = ASSERTIONS.find(
        (each) => callName(each) === call.name.toUpperCase() || each.name === call.name,
      );
      const bounds = boundsOf(call);
      if (!kind || !bounds) continue;
      // The answer changes only at a limit, so those and a value between each two stand for all.
      const [low, high] = rangeOf(kind.name).map((end) => Math.max(-1e300, Math.min(1e300, end)));
      const edges = [
        low,
        high,
        ...bounds.map(({ limit }) => limit).filter((limit) => limit > low && limit < high),
      ].sort((a, b) => a - b);
      const answers = edges
        .flatMap((edge, next) => [edge, (edge + (edges[next + 1] ?? edge)) / 2])
        .map((value) => holds(bounds, value));
      const place = { check: kind.name, at: ['assert', at] };
      if (!answers.includes(false))
        yield {
          kind: 'never-fires',
          ...place,
          message: `Every possible value meets the limits of ${call.name}. Tighten them.`,
        };
      else if (!answers.includes(true))
        yield {
          kind: 'always-red',
          ...place,
          message: `No possible value meets the limits of ${call.name}. Correct them.`,
        };
    }
  }
};
