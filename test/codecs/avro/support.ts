import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { onTestFinished } from 'vitest';
import { BlockWriter } from '../../../src/codecs/avro/block-writer.ts';
import { compileReader } from '../../../src/codecs/avro/compile.ts';
import { parseSchema } from '../../../src/codecs/avro/parse-schema.ts';
import { BatchBuilder } from '../../../src/codecs/batch-builder.ts';
import { parseBatch } from '../../../src/codecs/record-batch.ts';
import { fingerprintText } from '../../../src/core/fingerprint.ts';
import { LABEL, NULL, NUMERIC_TEXT, TOMBSTONE, UNDECODABLE } from '../../../src/core/rows.ts';

export const ZONE = 'America/New_York';

export function record(name, fields) {
  return { type: 'record', name, fields: Object.entries(fields).map(([name, type]) => ({ name, type })) };
}

/** From requests such as `key:id`. */
export function planOf(requests) {
  const columns = requests.map((request) => {
    const colon = request.indexOf(':');
    return { as: request.slice(0, colon), column: request.slice(colon + 1) };
  });
  return { columns, timezone: ZONE };
}

export function keyOf(text) {
  const out = new Int32Array(2);
  fingerprintText(text, out, 0);
  return out.join();
}

export function cellsOf(block, plan, row) {
  return plan.columns.map(({ as }, index) => {
    const { kinds, numbers, keys, labels } = block.vectors[index];
    if (kinds[row] === NULL) return as === 'time' && !Number.isNaN(numbers[row]) ? 'a stale time' : null;
    if (as === 'presence') return true;
    if (as === 'key') return keys.subarray(row * 2, row * 2 + 2).join();
    if (kinds[row] === NUMERIC_TEXT) return { numericText: numbers[row] + 0 };
    return kinds[row] === LABEL ? labels[numbers[row]] : numbers[row] + 0;
  });
}

/** Reads one body at a time: its cells, or why it is undecodable. */
export function readerOf(schema, requests, declared) {
  const plan = planOf(requests);
  const output = new BlockWriter(plan);
  const read = compileReader(parseSchema(schema), output.columns, declared && parseSchema(declared));
  return (body) => {
    output.reset(1);
    const bytes = Buffer.from(body);
    return read(bytes, 0, bytes.length, 0) ?? cellsOf(output.block, plan, 0);
  };
}

/** Each record's cells, or why it is undecodable, or null for a tombstone. */
export function outcomesOf(block, plan) {
  return Array.from({ length: block.count }, (_, row) => {
    if (block.states[row] === TOMBSTONE) return null;
    return block.states[row] === UNDECODABLE ? block.faults.get(row) : cellsOf(block, plan, row);
  });
}

export async function scanAll(scanner, plan, batches, from = 0, to = Infinity) {
  const outcomes = [];
  await scanner.scan(batches, from, to, (block) => outcomes.push(...outcomesOf(block, plan)));
  return outcomes;
}

/** Offsets count from 0, and each timestamp is 1000 more than its offset. */
export function batchesOf(values, endsBatch = () => false) {
  const builder = new BatchBuilder();
  const buffers = values.flatMap((value, index) => {
    builder.add(null, value, 1000 + index);
    return endsBatch(index) ? builder.finish() : [];
  });
  let next = 0;
  return [...buffers, ...builder.finish()].map(parseBatch).map((batch) => {
    next += batch.count;
    return { ...batch, baseOffset: next - batch.count, lastOffset: next - 1 };
  });
}

export function tempFolder() {
  const folder = mkdtempSync(join(tmpdir(), 'sentinel-avro-'));
  onTestFinished(() => rmSync(folder, { recursive: true, force: true }));
  return folder;
}

export function schemaFileOf(schema) {
  const path = join(tempFolder(), 'schema.avsc');
  writeFileSync(path, typeof schema === 'string' ? schema : JSON.stringify(schema));
  return path;
}
