/** The tables of a chaos run: one parent and two children, so that three instances each have one. */
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import avro from 'avsc';
import { generateKeys } from '../../src/runtime/audit/keys.ts';

export const NAME = 'chaos';
export const PARENT = 'invoices';
export const TABLES = [PARENT, 'payments', 'refunds'];
export const PARTITIONS = 3;
export const WINDOW_MS = 2000;
export const SESSION_MS = 3000;

const SCHEMA: avro.Schema = {
  type: 'record',
  name: 'Row',
  fields: [
    { name: 'id', type: 'string' },
    { name: 'at', type: { type: 'long', logicalType: 'timestamp-millis' } },
    { name: 'invoice', type: 'string' },
    { name: 'amount', type: ['null', 'int'] },
  ],
};

export const ROW = avro.Type.forSchema(SCHEMA);

/** Returns the contract's path. */
export function writeContract(folder: string, brokers: readonly string[]): string {
  const tables = TABLES.map((table) => [
    table,
    {
      schema: 'row.avsc',
      framing: 'none',
      time: 'at',
      key: ['id'],
      nulls: { amount: '1%' },
      freshness: { warn: '3s', critical: '6s' },
      references: table === PARENT ? [] : [{ columns: ['invoice'], to: PARENT }],
    },
  ]);
  const contract = {
    name: NAME,
    kafka: { brokers, sessionTimeout: `${SESSION_MS / 1000}s` },
    window: `${WINDOW_MS / 1000}s`,
    grace: '1s',
    // Short enough that every stall of the feed has the clock close windows.
    idle: '3s',
    clearAfter: 2,
    gate: true,
    audit: { sealEvery: '10s' },
    tables: Object.fromEntries(tables),
  };
  generateKeys(join(folder, 'sentinel-keys'));
  writeFileSync(join(folder, 'row.avsc'), JSON.stringify(SCHEMA));
  writeFileSync(join(folder, 'sentinel.yaml'), JSON.stringify(contract));
  return join(folder, 'sentinel.yaml');
}
