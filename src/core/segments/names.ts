/** A segment goes by its name, such as `region=north, type=shop`. Different values give different names. */
import { z } from 'zod';

/** Names are stored with the baselines, so free text is cut. */
const MAX_VALUE_LENGTH = 100;
const NEEDS_QUOTES = /^(null)?$|^\s|\s$|[,="\p{Cc}]/u;

export type SegmentValue = string | number | boolean | null;

export function nameOfValue(column: string, value: SegmentValue): string {
  if (typeof value !== 'string') return `${column}=${value}`;
  const text = value.slice(0, MAX_VALUE_LENGTH);
  return `${column}=${NEEDS_QUOTES.test(text) ? JSON.stringify(text) : text}`;
}

export function joinNames(first: string, second: string): string {
  return `${first}, ${second}`;
}

const value = z.union([z.string(), z.number(), z.boolean(), z.null()]);

/** A segment as a contract writes it. */
export const declaredSegment = z.union([value, z.array(value)], {
  error: 'expected a value, or a list with one value for each column of "by".',
});

/** A mapping's keys are always text, and YAML hands over a key of `null` as an empty one. */
export function valueOfText(text: string): SegmentValue {
  return text === '' || text === 'null' ? null : text;
}

/** Undefined unless there is one value a column. Text holds several with commas between, as a mapping's key must. */
export function nameOfDeclared(
  by: readonly string[],
  given: SegmentValue | SegmentValue[],
): string | undefined {
  const several = typeof given === 'string' && by.length > 1;
  const values = several ? given.split(',').map((each) => valueOfText(each.trim())) : [given].flat();
  if (values.length !== by.length) return undefined;
  return values.map((each, at) => nameOfValue(by[at], each)).reduce(joinNames);
}

export function wrongArity(by: readonly string[], given: unknown): string {
  return `${JSON.stringify(given)} is no segment of [${by.join(', ')}]. Give one value for each column, in that order.`;
}

const LISTED_NAMES = 3;

export function listNames(names: readonly string[]): string {
  const more = names.length - LISTED_NAMES;
  return names.slice(0, LISTED_NAMES).join('; ') + (more > 0 ? ` and ${more} more` : '');
}
