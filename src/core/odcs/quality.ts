/** The standard's library of quality metrics, as assertions. */
import type { Path } from '../checks/check.ts';
import type { Severity } from '../events.ts';
import type { Quality } from './document.ts';
import { type Column, type Draft, quoted } from './draft.ts';
import { type Made, patternOf } from './texts.ts';

const OPERATORS = new Map([
  ['mustBe', '=='],
  ['mustNotBe', '!='],
  ['mustBeGreaterThan', '>'],
  ['mustBeGreaterOrEqualTo', '>='],
  ['mustBeLessThan', '<'],
  ['mustBeLessOrEqualTo', '<='],
]);
/** The names of v3.0's `rule`. */
const OLD_RULES = new Map([
  ['nullCheck', 'nullValues'],
  ['duplicateCount', 'duplicateValues'],
  ['validValues', 'invalidValues'],
]);
const SEVERITIES = new Map<string, Severity>([
  ['info', 'S0'],
  ['warn', 'S1'],
  ['warning', 'S1'],
  ...(['S0', 'S1', 'S2', 'S3'] as const).map((severity) => [severity.toLowerCase(), severity] as const),
]);
const OTHER_TYPES = new Map([
  ['sql', 'SQL needs a database. Write it as an assertion'],
  ['custom', 'it is written for another engine'],
  ['text', 'it is prose'],
]);

export function addQuality(draft: Draft, quality: Quality, at: Path, column?: Column): undefined {
  const given = quality.metric ?? quality.rule;
  const type = quality.type ?? (given ? 'library' : 'text');
  const skip = (why: string): undefined =>
    draft.skip(type === 'library' ? (given ?? type) : `${type} rule`, why, at, column);
  if (type !== 'library') return skip(OTHER_TYPES.get(type) ?? 'the standard has no such type');

  const metric = OLD_RULES.get(given ?? '') ?? given;
  const limits = limitsOf(quality, metric === 'rowCount', metric !== given);
  if ('why' in limits) return skip(limits.why);
  const args = { ...quality, ...quality.arguments };
  const columns = column ? [column] : listOf(args.properties).map((name) => draft.find(String(name)));
  if (!columns.every((each) => each !== undefined)) return skip('it names a property that the object lacks');

  const alternatives = limits.map((limit) => callsOf(draft, metric, columns, args, limit));
  const refused = alternatives.flat().find((made) => typeof made !== 'string');
  if (refused) return skip(refused.why);
  const severity = SEVERITIES.get(quality.severity?.toLowerCase() ?? '') ?? 'S2';
  const texts = alternatives.length > 1 ? [`ANY(${alternatives.join(', ')})`] : alternatives[0];
  for (const text of texts) draft.assert(String(text), columns, at, severity);
}

/** Alternatives, of which one must hold. */
function limitsOf(quality: Quality, isTotal: boolean, isOldRule: boolean): string[] | { why: string } {
  const { unit = 'rows' } = quality;
  if (unit !== 'rows' && (unit !== 'percent' || isTotal))
    return { why: `it cannot be measured in "${unit}"` };
  const term = (operator: string, value: unknown): string =>
    unit === 'percent' ? `${operator}${value}%` : `${isTotal ? '' : 'count'}${operator}${value}`;
  const keys = Object.keys(quality).filter((key) => /^must(Not)?Be/.test(key));
  if (keys.length === 0 && isOldRule) return [term('==', 0)];
  let alternatives: string[][] = [[]];
  for (const key of keys) {
    const [operator, values] = [OPERATORS.get(key), [quality[key]].flat()];
    const isRange = key === 'mustBeBetween' || key === 'mustNotBeBetween';
    if (!operator && !isRange) return { why: `the standard has no operator ${key}` };
    if (values.length !== (isRange ? 2 : 1) || !values.every(Number.isFinite))
      return { why: `${key} needs ${isRange ? 'two numbers' : 'a number'}` };
    const [low, high] = (values as number[]).toSorted((a, b) => a - b);
    // The standard's range excludes both ends.
    const between = [`${term('>', low)}, ${term('<', high)}`];
    const choices = operator
      ? [term(operator, low)]
      : key === 'mustBeBetween'
        ? between
        : [term('<=', low), term('>=', high)];
    alternatives = alternatives.flatMap((terms) => choices.map((choice) => [...terms, choice]));
  }
  return keys.length > 0
    ? alternatives.map((terms) => terms.join(', '))
    : { why: 'it has no operator, such as mustBe' };
}

function callsOf(
  draft: Draft,
  metric: string | undefined,
  columns: readonly Column[],
  args: Record<string, unknown>,
  limit: string,
): Made[] {
  const [column] = columns;
  if (metric === 'rowCount') {
    const why = 'the table is judged in windows, so it has no total. COUNT(...) bounds one window';
    return [draft.settings.static ? `COUNT(${limit})` : { why }];
  }
  if (!['nullValues', 'missingValues', 'invalidValues', 'duplicateValues'].includes(metric ?? ''))
    return [{ why: 'it is not in the library of v3.1' }];
  if (!column || (columns.length > 1 && metric !== 'duplicateValues'))
    return [{ why: 'it names no single property' }];
  if (metric === 'duplicateValues') return [`UNIQUE(${quoted(...columns)}, ${limit})`];
  if (metric === 'nullValues') return [`NOT_NULL(${quoted(column)}, ${limit})`];
  if (metric === 'missingValues') {
    const placeholders = literalsOf(args.missingValues ?? ['']);
    if (placeholders === '[]') return [`NOT_NULL(${quoted(column)}, ${limit})`];
    return [`COVERAGE(${quoted(column)}, ${limit}, mask=false, placeholders=${placeholders})`];
  }
  const { validValues, pattern } = args;
  const allowed = literalsOf(validValues);
  const calls = [
    ...(allowed === '[]' ? [] : [`ALLOWED(${quoted(column)}, ${allowed}, ${limit})`]),
    ...(typeof pattern === 'string' ? [patternOf(column, pattern, `, ${limit}`)] : []),
  ];
  if (calls.length === 0) return [{ why: 'it gives neither validValues nor a pattern' }];
  const isSplittable = calls.length === 1 || /^(count)?[=<]=0%?$/.test(limit);
  return isSplittable
    ? calls
    : [{ why: 'one limit cannot cover both validValues and a pattern. Give a rule for each' }];
}

function listOf(value: unknown): unknown[] {
  return Array.isArray(value) ? value : [];
}

/** Null is left out: it always counts as missing, and never as invalid. */
function literalsOf(values: unknown): string {
  const literals = listOf(values).flatMap((value) =>
    value === null ? [] : [Number.isFinite(value) ? value : String(value)],
  );
  return `[${literals.map((value) => JSON.stringify(value)).join(', ')}]`;
}
