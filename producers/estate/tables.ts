import { DAY_MS } from '../../src/core/time/zone.ts';
import type { Random } from './random.ts';
import type { Settings } from './settings.ts';

/** Parents come before their children. */
export const TABLE_NAMES = ['customers', 'invoices', 'payments', 'arrears_snapshot'] as const;
export type TableName = (typeof TABLE_NAMES)[number];

export interface Amounts {
  readonly column: string;
  readonly logMean: number;
  readonly logDeviation: number;
}

interface TableSpec {
  readonly owner: string;
  readonly time: string;
  readonly key: readonly string[];
  readonly rowsPerDay: number;
  /** In the order of the schema's fields. */
  readonly nulls: readonly [NullRate, NullRate];
  readonly amounts?: Amounts;
}

type NullRate = { readonly column: string; readonly rate: number };

export const TABLES: Readonly<Record<TableName, TableSpec>> = {
  customers: {
    owner: 'crm',
    time: 'created_at',
    key: ['customer_id'],
    rowsPerDay: 2000,
    nulls: [
      { column: 'email', rate: 0.04 },
      { column: 'gstin', rate: 0.12 },
    ],
  },
  invoices: {
    owner: 'billing',
    time: 'issued_at',
    key: ['invoice_id'],
    rowsPerDay: 45_000,
    nulls: [
      { column: 'po_ref', rate: 0.06 },
      { column: 'due_date', rate: 0.005 },
    ],
    amounts: { column: 'amount', logMean: 9.2, logDeviation: 0.8 },
  },
  payments: {
    owner: 'treasury',
    time: 'paid_at',
    key: ['payment_id'],
    rowsPerDay: 30_000,
    nulls: [
      { column: 'invoice_id', rate: 0.01 },
      { column: 'utr', rate: 0.03 },
    ],
    amounts: { column: 'amount', logMean: 9, logDeviation: 0.8 },
  },
  arrears_snapshot: {
    owner: 'collections',
    time: 'captured_at',
    key: ['snapshot_date', 'account_id'],
    rowsPerDay: 850_000,
    nulls: [
      { column: 'segment', rate: 0.02 },
      { column: 'balance', rate: 0 },
    ],
    amounts: { column: 'balance', logMean: 8.5, logDeviation: 0.8 },
  },
};

export function byTable<T>(make: (table: TableName) => T): Record<TableName, T> {
  return Object.fromEntries(TABLE_NAMES.map((table) => [table, make(table)])) as Record<TableName, T>;
}

const PEAK_SHARE_OF_DAY = 13 / 24;
const RHYTHM_SWING = 0.6;

/** The rows of a healthy window, before the day's own variation. */
export function expectedRows(settings: Settings, table: TableName, windowStartMs: number): number {
  const daily = TABLES[table].rowsPerDay * (table === 'arrears_snapshot' ? settings.arrearsScale : 1);
  if (settings.cadence === 'daily') return daily;
  const middle = ((windowStartMs % DAY_MS) + settings.windowMs / 2) / DAY_MS;
  const rhythm = 1 + RHYTHM_SWING * Math.cos(2 * Math.PI * (middle - PEAK_SHARE_OF_DAY));
  return (daily * rhythm * settings.windowMs) / DAY_MS;
}

export function drawDayFactor(random: Random): number {
  return random.between(0.97, 1.03);
}

export function drawAmount(random: Random, amounts: Amounts, logShift: number): number {
  return (
    Math.round(100 * Math.exp(amounts.logMean + logShift + amounts.logDeviation * random.normal())) / 100
  );
}
