/** The kinds of value that a contract holds, as zod schemas whose messages say what to write. */
import { closest, distance } from 'fastest-levenshtein';
import { z } from 'zod';
import type { Thresholds } from '../evidence/evidence.ts';
import { parseDuration } from '../time/duration.ts';
import type { WindowSize } from '../time/grid.ts';
import { DAY_MS, YEAR_MS, Zone } from '../time/zone.ts';

const LISTED_CHOICES = 60;
const SHOWN_CHARACTERS = 60;
/** Longer lengths lead to times that cannot be written as dates. */
const MOST_YEARS = 100;

/** The end of a message about a wrong value. */
export function butFound(value: unknown): string {
  if (value === undefined || value === null) return 'but found nothing.';
  const text = typeof value === 'object' || typeof value === 'string' ? JSON.stringify(value) : String(value);
  return `but found ${text.slice(0, SHOWN_CHARACTERS)}${text.length > SHOWN_CHARACTERS ? '..' : ''}.`;
}

/** "Did you mean ...?" if a choice is close, else the choices. */
export function suggest(word: string, choices: readonly string[]): string {
  if (choices.length === 0) return '';
  const lower = choices.map((choice) => choice.toLowerCase());
  const best = closest(word.toLowerCase(), lower);
  if (distance(word.toLowerCase(), best) <= Math.min(word.length - 1, Math.max(2, word.length / 3))) {
    return `Did you mean "${choices[lower.indexOf(best)]}"?`;
  }
  const more = choices.length > LISTED_CHOICES ? ` and ${choices.length - LISTED_CHOICES} more` : '';
  return `Choose from: ${choices.slice(0, LISTED_CHOICES).join(', ')}${more}.`;
}

/** A mapping that refuses keys it does not know. `advice` is for likely mistakes that are no misspellings. */
export function settings<Shape extends z.ZodRawShape>(shape: Shape, advice?: ReadonlyMap<string, string>) {
  const known = Object.keys(shape);
  return z.strictObject(shape, {
    error: (issue) =>
      issue.code === 'unrecognized_keys'
        ? issue.keys
            .map((key) => `unknown key ${JSON.stringify(key)}. ${advice?.get(key) ?? suggest(key, known)}`)
            .join('\n')
        : `expected "key: value" settings (${known.join(', ')}), ${butFound(issue.input)}`,
  });
}

/** A string or number that `read` understands. */
export function scalar<Value>(expected: string, read: (text: string) => Value | undefined) {
  const error = (seen: unknown): string => `expected ${expected}, ${butFound(seen)}`;
  return z
    .union([z.string(), z.number()], { error: (issue) => error(issue.input) })
    .transform((input, context) => {
      const value = read(String(input).trim());
      if (value === undefined) context.issues.push({ code: 'custom', input, message: error(input) });
      return value ?? z.NEVER;
    })
    .meta({ title: expected });
}

export function readDuration(text: string): number | undefined {
  const ms = text === '0' ? 0 : parseDuration(text);
  return ms !== undefined && ms <= MOST_YEARS * YEAR_MS ? ms : undefined;
}

/** A bare number is a fraction, so one above 1 is most likely a percentage that lost its sign. */
function readShare(text: string, most: number): number | undefined {
  const [, number, percent] = /^(\d*\.?\d+(?:e-?\d+)?) ?(%?)$/.exec(text) ?? [];
  const share = Number(number) / (percent ? 100 : 1);
  return share <= (percent ? most : 1) ? share : undefined;
}

export const duration = scalar(
  `a duration such as 30s, 5m, 24h or 2d (up to ${MOST_YEARS} years)`,
  readDuration,
);
export const share = scalar('a percentage such as 15% or a fraction such as 0.15', (text) =>
  readShare(text, Infinity),
);
export const rateOrLearn = scalar('a rate such as 4% or 0.04, or learn', (text) =>
  text === 'learn' ? ('learn' as const) : readShare(text, 1),
);

export const windowSize = scalar<WindowSize>(
  'a length under a day, whole days or whole months (15m, 1d, 1mo)',
  (text) => {
    const [, months] = /^([1-9]\d*)mo$/.exec(text) ?? [];
    if (months) return Number(months) <= MOST_YEARS * 12 ? { months: Number(months) } : undefined;
    const ms = readDuration(text);
    return ms && (ms < DAY_MS || ms % DAY_MS === 0) ? { ms } : undefined;
  },
);

export const timezone = scalar('an IANA time zone such as UTC or America/New_York', (text) =>
  Zone.isValid(text) ? text : undefined,
);

export const columnName = scalar('a column name', (text) => text || undefined);

export const columnList = z.union([columnName.transform((name) => [name]), z.array(columnName).min(1)], {
  error: 'expected a column name or a list of them.',
});

/** The `warn` and `critical` keys of a check. */
export function thresholdKeys(measure: string, defaults: Thresholds) {
  const key = (outcome: keyof Thresholds) =>
    share
      .optional()
      .describe(
        `${outcome.toUpperCase()} when ${measure} exceeds this. Default ${Number((defaults[outcome] * 100).toFixed(6))}%.`,
      );
  return { warn: key('warn'), critical: key('critical') };
}

/** A default gives way to the other threshold when only one is set. */
export function thresholdsOf(given: Partial<Thresholds>, defaults: Thresholds): Thresholds {
  const warn = given.warn ?? Math.min(defaults.warn, given.critical ?? Infinity);
  return { warn, critical: given.critical ?? Math.max(defaults.critical, warn) };
}

export function inOrder(given: Partial<Thresholds>): boolean {
  return (given.warn ?? 0) <= (given.critical ?? Infinity);
}

export const OUT_OF_ORDER = {
  error: 'warn lies beyond critical. Lower warn or raise critical.',
  path: ['warn'],
};
