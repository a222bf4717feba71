/** The kinds of value that a contract holds, as zod schemas whose messages say what to write. */
import { closest, distance } from 'fastest-levenshtein';
import { z } from 'zod';
import type { Thresholds } from '../evidence/evidence.ts';
import { parseDuration } from '../time/duration.ts';
import type { WindowSize } from '../time/grid.ts';
import { DAY_MS, Zone } from '../time/zone.ts';

const LISTED_CHOICES = 20;

/** "Did you mean ...?" if a choice is close, else the choices. */
export function suggest(word: string, choices: readonly string[]): string {
  if (choices.length === 0) return '';
  const lower = choices.map((choice) => choice.toLowerCase());
  const best = closest(word.toLowerCase(), lower);
  if (distance(word.toLowerCase(), best) <= Math.max(2, word.length / 3)) {
    return `Did you mean "${choices[lower.indexOf(best)]}"?`;
  }
  const more = choices.length > LISTED_CHOICES ? ', ...' : '';
  return `Choose from: ${choices.slice(0, LISTED_CHOICES).join(', ')}${more}.`;
}

/** A mapping that refuses keys it does not know. */
export function settings<Shape extends z.ZodRawShape>(shape: Shape) {
  return z.strictObject(shape, {
    error: (issue) =>
      issue.code === 'unrecognized_keys'
        ? issue.keys.map((key) => `unknown key "${key}". ${suggest(key, Object.keys(shape))}`).join('\n')
        : undefined,
  });
}

/** A string or number that `read` understands. */
export function scalar<Value>(expected: string, read: (text: string) => Value | undefined) {
  const error = (seen: unknown): string =>
    `expected ${expected}, but found ${JSON.stringify(seen) ?? 'nothing'}.`;
  return z
    .union([z.string(), z.number()], { error: (issue) => error(issue.input) })
    .transform((input, context) => {
      const value = read(String(input).trim());
      if (value === undefined) context.issues.push({ code: 'custom', input, message: error(input) });
      return value ?? z.NEVER;
    });
}

export function readDuration(text: string): number | undefined {
  return text === '0' ? 0 : parseDuration(text);
}

/** A bare number is a fraction, so one above 1 is most likely a percentage that lost its sign. */
function readShare(text: string, most: number): number | undefined {
  const [, number, percent] = /^(\d*\.?\d+(?:e-?\d+)?) ?(%?)$/.exec(text) ?? [];
  const share = Number(number) / (percent ? 100 : 1);
  return share <= (percent ? most : 1) ? share : undefined;
}

export const duration = scalar('a duration such as 30s, 5m, 24h or 2d', readDuration);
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
    if (months) return { months: Number(months) };
    const ms = parseDuration(text);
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
export const thresholdKeys = { warn: share.optional(), critical: share.optional() };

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
