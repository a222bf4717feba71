/** What `mesh certify` and `mesh explain` both take, and the checks on it. */
import { z } from 'zod';
import { parseTime } from '../codecs/time-text.ts';
import { SentinelError } from '../core/errors.ts';
import { METRICS, type MetricName } from '../core/mesh/metrics.ts';
import type { Resolution } from '../core/mesh/noise.ts';
import { parseDuration } from '../core/time/duration.ts';
import type { Zone } from '../core/time/zone.ts';
import type { ModelOptions } from '../mesh/model.ts';
import type { FilesOptions } from './files.ts';
import type { BusOptions, ContractOptions, Listeners } from './workspace.ts';

/** For a model that predicts, whose feeds the probe degrades. */
export interface ProbeOptions {
  /** The column to predict. */
  readonly label?: string;
  /** The table that has it. Default: the only one, or the only one that is no feed. */
  readonly holdout?: string;
  /** Default: accuracy. */
  readonly metric?: MetricName;
  /** The columns that match rows across tables and days. Default: each table's key, less its time. */
  readonly key?: readonly string[];
  /** With no contract: the files' time column. */
  readonly time?: string;
  /** How much earlier the earlier values are. Default: 24h. */
  readonly lag?: string;
  readonly from?: string;
  readonly to?: string;
  /** Cuts the holdout into periods of this length, such as 30d. */
  readonly every?: string;
}

export interface MeshOptions
  extends Partial<ContractOptions>,
    Partial<FilesOptions>,
    BusOptions,
    ModelOptions,
    ProbeOptions,
    Resolution,
    Pick<Listeners, 'onProgress'> {
  /** A model or feature view. Results are kept under this name, and written onto its node in the graph. */
  readonly model?: string;
  /** Default: the model's upstreams in the graph. */
  readonly feeds?: readonly string[];
  /** Default to the upstreams at every depth, and not only the nearest. */
  readonly deep?: boolean;
  /** For a model that scores: names of periods, oldest first, which are passed on to it. */
  readonly periods?: readonly string[];
  /** For each answer. Default: 60s. */
  readonly timeout?: string;
  readonly signal?: AbortSignal;
}

export const flagOf = (key: string): string =>
  `--${key.replace(/[A-Z]/g, (letter) => `-${letter.toLowerCase()}`)}`;

export function usage(message: string): SentinelError {
  return new SentinelError('usage', message);
}

const names = z
  .array(z.string().min(1))
  .refine((list) => list.length > 0 && new Set(list).size === list.length);
const size = [z.number().min(0), 'a number, from 0'] as const;
const RULES = {
  feeds: [names, 'names that differ, such as a,b,c'],
  periods: [names, 'names that differ'],
  key: [names, 'columns that differ'],
  floor: size,
  noise: size,
  minImpact: size,
  impacts: [z.array(z.number()), 'numbers'],
  lasts: [z.int().min(1), 'a whole number, from 1'],
  seed: [z.int(), 'a whole number'],
  samples: [z.int().min(8).max(10_000), 'a whole number from 8 to 10000'],
  metric: [z.enum(Object.keys(METRICS)), Object.keys(METRICS).join(', ')],
} as const;
const FOR_THE_PROBE = ['holdout', 'metric', 'key', 'lag', 'from', 'to', 'every', 'baseline'];

export function checkOptions(options: MeshOptions): void {
  const given: Record<string, unknown> = { ...options };
  for (const [key, [rule, expected]] of Object.entries(RULES)) {
    if (!rule.optional().safeParse(given[key]).success)
      throw usage(`${flagOf(key)} is "${given[key]}". It takes ${expected}.`);
  }
  if (options.floor !== undefined && options.noise !== undefined)
    throw usage('Both --floor and --noise were given. Keep one.');
  const stray = options.label === undefined && FOR_THE_PROBE.find((key) => given[key] !== undefined);
  if (stray) throw usage(`${flagOf(stray)} is for a model that predicts. Add --label, or drop it.`);
  if (options.label !== undefined && options.periods)
    throw usage('--periods is for a model that scores. With --label, use --every.');
}

export function durationOf(key: string, text: string): number {
  const durationMs = parseDuration(/^[\d.]+$/.test(text) && key === 'timeout' ? `${text}s` : text);
  if (durationMs) return durationMs;
  throw usage(`${flagOf(key)} is "${text}". It takes a duration, such as 30s, 24h or 7d.`);
}

export function timeOf(key: string, text: string | undefined, zone: Zone): number | undefined {
  const timeMs = text === undefined ? undefined : parseTime(text, zone);
  if (!Number.isNaN(timeMs)) return timeMs;
  throw usage(`${flagOf(key)} is "${text}". It takes a time, such as 2024-03-01T12:00.`);
}
