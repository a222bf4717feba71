import { createRequire } from 'node:module';
import { DAY_MS } from '../../src/core/time/zone.ts';
import type { DriftReferences } from './reference.ts';
import type { Settings } from './settings.ts';
import { byTable, expectedRows, TABLES, type TableName } from './tables.ts';

export type EstateContract = ReturnType<typeof buildContract>;

/** The estate's `sentinel.yaml`, as an object. */
export function buildContract(settings: Settings, references: DriftReferences) {
  return {
    name: 'demo',
    timezone: 'UTC',
    window: settings.cadence === 'daily' ? '1d' : '15m',
    grace: '5m',
    tables: byTable((table) => tableContract(settings, table, references)),
  };
}

function tableContract(settings: Settings, table: TableName, references: DriftReferences) {
  const { owner, time, key, nulls, amounts } = TABLES[table];
  const daily = settings.cadence === 'daily';
  const expected = Array.from({ length: DAY_MS / settings.windowMs }, (_, slot) =>
    Number(expectedRows(settings, table, slot * settings.windowMs).toFixed(1)),
  );
  return {
    // The package's own name finds schemas/ from the sources and from dist/ alike.
    schema: createRequire(import.meta.url).resolve(`stream-sentinel/schemas/${table}.avsc`),
    owner,
    time,
    key: [...key],
    idle: '5m',
    clearAfter: daily ? ('never' as const) : 4,
    volume: { expected: daily ? expected[0] : expected, warn: percent(settings.volumeWarn) },
    nulls: Object.fromEntries(nulls.map(({ column, rate }) => [column, percent(rate)])),
    ...(table === 'payments' && { references: [{ columns: ['invoice_id'], to: 'invoices' }] }),
    ...(amounts && { drift: { [amounts.column]: references[table] } }),
    ...(daily && { freshness: { warn: '07:00', critical: '09:00' } }),
  };
}

function percent(fraction: number): string {
  return `${Number((100 * fraction).toFixed(4))}%`;
}
