/** The thresholds that a backtest may raise, and the edits to a contract that raise them. */
import { stringify } from 'yaml';
import type { Limits, Path } from '../checks/check.ts';
import type { Table } from '../contract/table.ts';
import { baselineOf, valueAt } from '../lint/settings.ts';
import { formatDuration } from '../time/duration.ts';
import { MINUTE_MS } from '../time/zone.ts';
import { type CheckName, nameOfCheck } from './conduct.ts';

const FACTORS = [1.25, 1.5, 2, 2.5, 3, 4, 5, 7, 10, 20, 50, 100, 1000];
/** Higher limits would let a total loss pass, which is switching the check off. */
const CEILINGS = { rate: 0.9, change: 0.9, psi: 5 };
/** What a rate's limit of zero is raised from. */
const LEAST_RATE = 0.001;

export interface Setting {
  readonly warn: string | number;
  readonly critical: string | number;
}

export interface Knob extends CheckName {
  readonly at: Path;
  /** Null where the limits are learned. */
  readonly now: Setting | null;
  /** Ever more lenient. */
  readonly steps: readonly Setting[];
}

/** `silenceMs` is the shortest silence that has paged. */
export function knobsOf(table: Table, silenceMs: number | undefined): Knob[] {
  const knobs = table.checks.flatMap((check): Knob[] => {
    const { limits } = check;
    if (!limits) return [];
    const baseline = limits.of === 'rate' ? baselineOf(table, check) : 0;
    const ceiling = CEILINGS[limits.of] * (1 - (baseline === 'learn' ? 0 : baseline));
    const raise = (limit: number, factor: number): number =>
      Math.max(limit, Math.min(ceiling, Number((Math.max(limit, LEAST_RATE) * factor).toPrecision(2))));
    const write = (limit: number): string | number => written(limit, limits.of);
    const now = { warn: write(limits.warn), critical: write(limits.critical) };
    const steps = FACTORS.map((factor) => ({
      warn: write(raise(limits.warn, factor)),
      critical: write(raise(limits.critical, factor)),
    }));
    const isNew = (step: Setting, at: number): boolean =>
      JSON.stringify(step) !== JSON.stringify(steps[at - 1] ?? now);
    return [
      {
        ...nameOfCheck(check),
        at: limits.at,
        now,
        steps: steps.filter(isNew),
      },
    ];
  });
  return silenceMs === undefined || table.schedule ? knobs : [...knobs, silenceKnob(table, silenceMs)];
}

function written(limit: number, of: Limits['of']): string | number {
  return of === 'psi' ? limit : `${Number((limit * 100).toPrecision(6))}%`;
}

function silenceKnob({ settings }: Table, silenceMs: number): Knob {
  const { warn, critical } = settings.freshness || {};
  const write = (ms: number): string => formatDuration(ms).replace(' ', '');
  const warnMs = warn?.ms ?? critical?.ms;
  const now =
    warnMs === undefined ? null : { warn: write(warnMs), critical: write(critical?.ms ?? 2 * warnMs) };
  const unitMs = silenceMs >= 5 * MINUTE_MS ? MINUTE_MS : 1000;
  const steps = FACTORS.filter((factor) => factor <= 8).map((factor) => {
    const ms = Math.max(1, Math.ceil((silenceMs * factor) / unitMs)) * unitMs;
    return { warn: write(ms), critical: write(Math.max(2 * ms, critical?.ms ?? 0)) };
  });
  return { check: 'freshness', at: ['freshness'], now, steps };
}

export type Edit = readonly [knob: Knob, to: Setting];
type Mapping = Record<string | number, unknown>;

/** The keys of the table that the edits change, each with its whole new value. */
export function editedKeys(input: unknown, table: string, edits: readonly Edit[]): Mapping {
  const keys: Mapping = {};
  for (const [{ at }, setting] of edits) {
    const [key, ...below] = at;
    const given = valueAt(input, ['tables', table, key]);
    // A column in a list takes no settings, so the list becomes a mapping.
    const listed =
      Array.isArray(given) && given.every((each) => typeof each !== 'object') ? given : undefined;
    keys[key] ??= listed ? Object.fromEntries(listed.map((column) => [column, {}])) : copyOf(given ?? {});
    const path = listed ? [key, listed[Number(below[0])]] : at;
    const holder = valueAt(keys, path.slice(0, -1)) as Mapping;
    const old = holder[path[path.length - 1]];
    holder[path[path.length - 1]] = { ...(typeof old === 'object' ? old : { baseline: old }), ...setting };
  }
  return keys;
}

/** Unlike structuredClone, it parts the values that YAML aliases share. */
function copyOf(value: unknown): unknown {
  return JSON.parse(JSON.stringify(value));
}

export function withKeys(input: unknown, table: string, keys: Mapping): unknown {
  const tables = valueAt(input, ['tables']) as Record<string, Mapping | null>;
  return { ...(input as Mapping), tables: { ...tables, [table]: { ...tables[table], ...keys } } };
}

/** Lines to stand in a table's place under `tables:`, instead of the keys of the same names. */
export function contractLines(table: string, keys: Mapping): string[] {
  const isLeaf = (value: unknown): boolean =>
    Object.values(value ?? {}).every((each) => typeof each !== 'object');
  const flow = (value: unknown): string => stringify(value, { collectionStyle: 'flow', lineWidth: 0 }).trim();
  const lines = Object.entries(keys).flatMap(([key, value]) => {
    if (isLeaf(value)) return [`    ${key}: ${flow(value)}`];
    const entries = Array.isArray(value)
      ? value.map((each) => `- ${flow(each)}`)
      : Object.entries(value as Mapping).map(([name, each]) => `${flow(name)}: ${flow(each)}`);
    return [`    ${key}:`, ...entries.map((entry) => `      ${entry}`)];
  });
  return [`  ${flow(table)}:`, ...lines];
}
