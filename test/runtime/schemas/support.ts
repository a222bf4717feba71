import { onTestFinished } from 'vitest';
import { openEmbeddedLog } from '../../../src/bus/embedded/index.ts';
import { createAvroType } from '../../../src/codecs/avro/index.ts';
import { BatchBuilder } from '../../../src/codecs/batch-builder.ts';
import { parseBatch } from '../../../src/codecs/record-batch.ts';
import { SchemaCatalog } from '../../../src/runtime/schemas/index.ts';
import { batchesOf, planOf, record, scanAll, tempFolder } from '../../codecs/avro/support.ts';

export const V1 = record('Payment', { id: 'long' });
export const V2 = { ...V1, fields: [...V1.fields, { name: 'currency', type: 'string', default: 'GBP' }] };
export const PLAN = planOf(['value:id', 'value:currency']);

export function framed(prefix, schema, row) {
  return Buffer.concat([prefix, createAvroType(schema).toBuffer(row)]);
}

export async function openBus() {
  const bus = await openEmbeddedLog(tempFolder());
  onTestFinished(() => bus.close());
  return bus;
}

export function catalogOf(bus, registry) {
  return new SchemaCatalog({ bus, topic: 'schemas', registry });
}

/** A function from records to outcomes, which keeps one scanner across calls. */
export async function scanWith(catalog, source = {}, plan = PLAN) {
  const scanner = await catalog.scanner({ topic: 'payments', ...source }, plan);
  return (records) => scanAll(scanner, plan, batchesOfRecords(records));
}

/** Each is a value, or `{ key, value, headers }`. */
function batchesOfRecords(records) {
  if (!records.some((each) => each?.value)) return batchesOf(records);
  const builder = new BatchBuilder();
  for (const { key = null, value, headers } of records) builder.add(key, value, 0, headers);
  return builder.finish().map(parseBatch);
}
