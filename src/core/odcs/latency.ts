/** Service levels. Only latency can be checked: it becomes the longest silence that the table may keep. */
import { formatDuration, parseDuration } from '../time/duration.ts';
import { DAY_MS, HOUR_MS, MINUTE_MS, SECOND_MS } from '../time/zone.ts';
import type { Document } from './document.ts';
import type { Draft, Unenforced } from './draft.ts';
import { resolve } from './relationships.ts';

const UNITS: [RegExp, number][] = [
  [/^(ms|milliseconds?)$/, 1],
  [/^(s|secs?|seconds?)$/, SECOND_MS],
  [/^(m|mins?|minutes?)$/, MINUTE_MS],
  [/^(h|hrs?|hours?)$/, HOUR_MS],
  [/^(d|days?)$/, DAY_MS],
  [/^(w|weeks?)$/, 7 * DAY_MS],
  [/^(y|yrs?|years?)$/, 365 * DAY_MS],
];

export function addServiceLevels(
  document: Document,
  drafts: readonly Draft[],
  unenforced: Unenforced[],
): void {
  const tightest = new Map<Draft, number>();
  for (const [index, sla] of document.slaProperties.entries()) {
    const skip = (why: string) =>
      unenforced.push({ rule: `SLA ${sla.property}`, why, at: ['slaProperties', index] });
    if (!['latency', 'ly', 'freshness'].includes(sla.property.toLowerCase())) {
      skip('of the service levels, only latency is checked');
      continue;
    }
    const unitMs = UNITS.find(([names]) => names.test(sla.unit?.toLowerCase() ?? ''))?.[1];
    const ms = Math.round(Number(sla.value) * (unitMs ?? Number.NaN));
    if (!(ms > 0 && ms < Infinity)) {
      skip('it needs a number and a unit such as min, h or d');
      continue;
    }
    const elements = (sla.element ?? document.slaDefaultElement)?.split(',').map((each) => each.trim());
    const streams = drafts
      .filter((draft) => isTopic(draft, document))
      .map((draft) => ({ draft, column: undefined }));
    const only = drafts.length === 1 ? `${drafts[0].object.name}.` : '';
    const targets = elements?.map((each) => resolve(each, drafts) ?? resolve(only + each, drafts)) ?? streams;
    if (targets.length === 0) skip('it names no element, so there is no time to measure');
    for (const [at, target] of targets.entries()) {
      const { draft, column } = target ?? {};
      if (!draft) skip(`its element ${elements?.[at]} is not in the schema`);
      else if (column && (draft.settings.time ?? column.name) !== column.name)
        skip(`a table has one time column, and that of ${draft.name} is ${draft.settings.time}`);
      else {
        if (column) draft.settings.time = column.name;
        tightest.set(draft, Math.min(ms, tightest.get(draft) ?? Infinity));
      }
    }
  }
  for (const [{ settings }, ms] of tightest) {
    const short = formatDuration(ms);
    settings.freshness = { critical: parseDuration(short) === ms ? short : `${ms}ms` };
    // Such times are often dates, which smaller windows would only leave empty.
    if (ms >= DAY_MS) settings.window = '1d';
  }
}

export function isTopic({ object }: Draft, { servers }: Document): boolean {
  return object.physicalType
    ? object.physicalType.toLowerCase() === 'topic'
    : servers.some(({ type }) => type === 'kafka');
}
