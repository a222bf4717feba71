import { SentinelError } from '../../src/core/errors.ts';
import { DAY_MS } from '../../src/core/time/zone.ts';
import { STREAM_WINDOW_MS } from './time.ts';

export const INCIDENT_KINDS = ['partial', 'schema', 'double', 'outage', 'price', 'orphans'] as const;
export type IncidentKind = (typeof INCIDENT_KINDS)[number];

/** The chance of each kind on any one day. */
export const DEFAULT_PROBABILITIES: Readonly<Record<IncidentKind, number>> = {
  partial: 0.05,
  schema: 0.04,
  double: 0.03,
  outage: 0.06,
  price: 0.04,
  orphans: 0.05,
};

export interface EstateOptions {
  readonly seed: number;
  readonly days: number;
  readonly cadence: 'stream' | 'daily';
  readonly storm: boolean;
  readonly probabilities?: Partial<Record<IncidentKind, number>>;
  /** A fraction. */
  readonly volumeWarn?: number;
  readonly arrearsScale?: number;
  /** A UTC midnight. */
  readonly startMs?: number;
  /** Of each topic. */
  readonly partitions?: number;
}

export interface Settings extends Required<EstateOptions> {
  readonly probabilities: Record<IncidentKind, number>;
  readonly endMs: number;
  readonly windowMs: number;
}

const DEFAULT_START_MS = Date.UTC(2024, 0, 1);
const MAX_DAYS = 1000;
const MAX_ARREARS_SCALE = 10;

export function resolveSettings(options: EstateOptions): Settings {
  const { seed, days, cadence, storm } = options;
  const { volumeWarn = 0.15, arrearsScale = 1, startMs = DEFAULT_START_MS, partitions = 1 } = options;
  demand('The seed', seed, isWhole(seed, 0, 2 ** 32 - 1), 'a whole number from 0 to 4294967295');
  demand('The number of days', days, isWhole(days, 1, MAX_DAYS), `a whole number from 1 to ${MAX_DAYS}`);
  demand('The cadence', cadence, cadence === 'stream' || cadence === 'daily', 'stream or daily');
  demand('The volume threshold', volumeWarn, volumeWarn > 0 && volumeWarn < 1, 'above 0 and below 1 (100%)');
  demand(
    'The arrears scale',
    arrearsScale,
    arrearsScale >= 0.001 && arrearsScale <= MAX_ARREARS_SCALE,
    `a number from 0.001 to ${MAX_ARREARS_SCALE}`,
  );
  demand('The start', startMs, isWhole(startMs / DAY_MS, 0, 1e6), 'a UTC midnight in epoch milliseconds');
  demand(
    'The number of partitions',
    partitions,
    isWhole(partitions, 1, 1000),
    'a whole number from 1 to 1000',
  );

  const probabilities = { ...DEFAULT_PROBABILITIES };
  for (const kind of INCIDENT_KINDS) {
    const chance = options.probabilities?.[kind] ?? probabilities[kind];
    demand(`The probability of "${kind}"`, chance, chance >= 0 && chance <= 1, 'a number from 0 to 1');
    probabilities[kind] = chance;
  }
  const endMs = startMs + days * DAY_MS;
  const windowMs = cadence === 'daily' ? DAY_MS : STREAM_WINDOW_MS;
  const given = { seed, days, cadence, storm, probabilities, volumeWarn, arrearsScale, startMs, partitions };
  return { ...given, endMs, windowMs };
}

function isWhole(value: number, low: number, high: number): boolean {
  return Number.isInteger(value) && value >= low && value <= high;
}

function demand(what: string, value: unknown, holds: boolean, wanted: string): void {
  if (!holds) throw new SentinelError('usage', `${what} is ${value}. Give ${wanted}.`);
}
