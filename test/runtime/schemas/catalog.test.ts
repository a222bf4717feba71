import { readFileSync } from 'node:fs';
import { describe, expect, it, vi } from 'vitest';
import { BatchBuilder } from '../../../src/codecs/batch-builder.ts';
import { recordsOf } from '../../../src/codecs/record-batch.ts';
import { BLOCK_ROWS } from '../../../src/core/rows.ts';
import { confluentPrefix } from '../../../src/runtime/schemas/framing.ts';
import { batchesOf, outcomesOf, planOf, record, schemaFileOf } from '../../codecs/avro/support.ts';
import { hasSharedData, sharedData } from '../../support/shared-data.ts';
import { catalogOf, framed, openBus, PLAN, scanWith, V1, V2 } from './support.ts';

const topic = 'payments';
const NONE = Buffer.of();
const saying = (words) => expect.stringContaining(words);
const timed = (unit) => record('R', { at: { type: 'long', logicalType: `timestamp-${unit}` } });

describe('single-object encoding', () => {
  it('stores a schema once, where another process finds it, also after a miss', async () => {
    const bus = await openBus();
    const prefix = await catalogOf(bus).publish({ topic: 'other' }, V1);
    const scan = await scanWith(catalogOf(bus));
    const row = framed(prefix, V1, { id: 7 });
    expect(await scan([row])).toEqual([saying('schemas has no schema with fingerprint')]);
    for (const _ of [1, 2]) expect(await catalogOf(bus).publish({ topic }, V1)).toEqual(prefix);
    expect(await scan([row])).toEqual([[7, null]]);
    const [{ batches }] = await bus.fetch([{ topic: 'schemas', partition: 0, offset: 1 }], {
      maxBytes: 1e6,
      waitMs: 0,
    });
    expect([...recordsOf(batches, 1)].map(({ value }) => JSON.parse(value))).toEqual([
      { version: 1, topic, fingerprint: prefix.toString('hex', 2), schema: V1 },
    ]);
  });

  it("keeps each topic's logical types, and refuses to change them within one", async () => {
    const catalog = catalogOf(await openBus());
    const prefix = await catalog.publish({ topic: 'a' }, timed('millis'));
    expect(await catalog.publish({ topic: 'b' }, timed('micros'))).toEqual(prefix);
    const rows = [framed(prefix, timed('millis'), { at: 5000 })];
    const read = async (source) => (await scanWith(catalog, source, planOf(['time:at'])))(rows);
    expect([await read({ topic: 'a' }), await read({ topic: 'b' })]).toEqual([[[5000]], [[5]]]);
    expect(await read({ topic: 'b', schemaFile: schemaFileOf(timed('millis')) })).toEqual([[5]]);
    await expect(catalog.publish({ topic: 'a' }, timed('micros'))).rejects.toThrow(
      'only in its logical types',
    );
  });

  it('lets one of two rival schemas win a race', async () => {
    const bus = await openBus();
    const race = ['millis', 'micros'].map((unit) => catalogOf(bus).publish({ topic }, timed(unit)));
    expect((await Promise.allSettled(race)).map(({ status }) => status).sort()).toEqual([
      'fulfilled',
      'rejected',
    ]);
  });

  it('reads the schema topic once for any number of garbage fingerprints', async () => {
    const bus = await openBus();
    const prefix = await catalogOf(bus).publish({ topic }, V1);
    const describeTopics = vi.spyOn(bus, 'describe');
    const garbage = Array.from({ length: 5000 }, (_, i) =>
      Buffer.of(0xc3, 1, i, i >> 8, 0, 0, 0, 0, 0, 0, 2),
    );
    const outcomes = await (await scanWith(catalogOf(bus)))([...garbage, framed(prefix, V1, { id: 7 })]);
    expect(outcomes).toEqual([...garbage.map(() => saying('no schema with fingerprint')), [7, null]]);
    expect(describeTopics).toHaveBeenCalledTimes(1);
  });

  it('stops at an entry of another format version, and makes no row bad', async () => {
    const bus = await openBus();
    const prefix = await catalogOf(bus).publish({ topic }, V1);
    const builder = new BatchBuilder();
    builder.add(Buffer.from('key'), Buffer.from('{"version":2}'), Date.now());
    await bus.append([{ topic: 'schemas', partition: 0, batches: builder.finish() }]);
    const scan = await scanWith(catalogOf(bus));
    await expect(scan([framed(prefix, V1, { id: 7 })])).rejects.toThrow('Offset 1 of schemas');
  });

  it.skipIf(!hasSharedData)("reads and reproduces Apache Avro's own message", async () => {
    const catalog = catalogOf(await openBus());
    const schemaFile = sharedData('avro/apache/messageV1/test_schema.avsc');
    const message = readFileSync(sharedData('avro/apache/messageV1/test_message.bin'));
    const scan = await scanWith(catalog, { schemaFile }, planOf(['value:id', 'value:name']));
    expect(await scan([message])).toEqual([[42, 'Bill']]);
    const schema = JSON.parse(readFileSync(schemaFile, 'utf8'));
    const row = { id: 42, name: 'Bill', tags: ['dog_lover', 'cat_hater'] };
    expect(framed(await catalog.publish({ topic }, schema), schema, row)).toEqual(message);
  });
});

describe('framings without a registry', () => {
  const row = { id: 7, currency: 'EUR' };
  const good = [7, 'EUR'];

  it.each([
    ['auto', true, [good, good, good]],
    ['auto', false, [saying('set `schema`'), good, saying('set `registry`')]],
    ['none', true, [good, expect.any(String), expect.any(String)]],
    ['none', false, Array(3).fill(saying('set `schema`'))],
    ['single-object', true, [saying('no single-object header'), good, saying('no single-object header')]],
    ['confluent', true, [saying('no Confluent prefix'), saying('no Confluent prefix'), good]],
  ])('%s, with a schema file: %s', async (framing, hasFile, expected) => {
    const catalog = catalogOf(await openBus());
    const prefixes = [NONE, await catalog.publish({ topic }, V2), confluentPrefix(9)];
    const scan = await scanWith(catalog, { framing, schemaFile: hasFile ? schemaFileOf(V2) : undefined });
    expect(await scan(prefixes.map((prefix) => framed(prefix, V2, row)))).toEqual(expected);
  });

  it('reads unframed rows that happen to start like a prefix', async () => {
    const scan = await scanWith(catalogOf(await openBus()), { schemaFile: schemaFileOf(V2) });
    const rows = [0, -98].map((id) => framed(NONE, V2, { id, currency: 'long enough' }));
    expect([rows[0][0], rows[1].toString('hex', 0, 2)]).toEqual([0, 'c301']);
    expect((await scan(rows)).join(' ')).toBe('0,long enough -98,long enough');
  });

  it('refuses to write rows that could not be read back', async () => {
    const catalog = catalogOf(await openBus());
    const schemaFile = schemaFileOf(V2);
    expect(await catalog.publish({ topic, schemaFile }, { ...V2, doc: 'same' })).toHaveLength(0);
    await expect(catalog.publish({ topic, schemaFile }, V1)).rejects.toThrow('another schema');
    await expect(catalog.publish({ topic, framing: 'none' }, V1)).rejects.toThrow('needs `schema`');
    await expect(catalog.publish({ topic, framing: 'confluent' }, V1)).rejects.toThrow('needs `registry`');
  });
});

describe('blocks', () => {
  const scannerOf = async () =>
    catalogOf(await openBus()).scanner({ topic, schemaFile: schemaFileOf(V2) }, PLAN);

  it('carry offsets, timestamps and exactly the labels of their own decoded rows', async () => {
    const label = (id) => (id % 2 ? `c${id % 7}` : `c${id}`);
    const ids = Array.from({ length: BLOCK_ROWS * 3 }, (_, id) => id);
    const body = (id) =>
      Buffer.of(0, label(id).length * 2, ...Buffer.from(label(id)), ...(id % 5 ? [] : [0]));
    const seen = [];
    await (await scannerOf()).scan(batchesOf(ids.map(body)), 3, ids.length - 2, (block) => {
      const outcomes = outcomesOf(block, PLAN).map((cells) => (Array.isArray(cells) ? cells[1] : undefined));
      expect(block.vectors[1].labels).toEqual([...new Set(outcomes.filter(Boolean))]);
      expect(block.faults.size).toBe(outcomes.filter((label) => !label).length);
      seen.push(...outcomes.map((label, row) => [block.offsets[row], block.timestamps[row], label]));
    });
    expect(seen).toEqual(ids.slice(3, -2).map((id) => [id, 1000 + id, id % 5 ? label(id) : undefined]));
  });

  it('start clean after a receiver has thrown', async () => {
    const scanner = await scannerOf();
    const batches = batchesOf([framed(NONE, V2, { id: 1 })]);
    await expect(scanner.scan(batches, 0, 1, () => JSON.parse('{'))).rejects.toThrow(SyntaxError);
    const counts = [];
    await scanner.scan(batches, 0, 1, ({ count }) => counts.push(count));
    expect(counts).toEqual([1]);
  });

  it('have no timestamp where Kafka has none', async () => {
    const [batch] = batchesOf([null]);
    const times = [];
    await (await scannerOf()).scan([{ ...batch, baseTimestamp: -1 }], 0, 1, (block) =>
      times.push(block.timestamps[0]),
    );
    expect(times).toEqual([Number.NaN]);
  });
});

it('lists the columns of the declared schema, else of the last record whose schema is found', async () => {
  const bus = await openBus();
  const rows = [];
  for (const schema of [V1, V2])
    rows.push(framed(await catalogOf(bus).publish({ topic }, schema), schema, { id: 1 }));
  const batches = batchesOf([...rows, null, Buffer.from('garbage')], (index) => index === 2);
  const scanner = await catalogOf(bus).scanner({ topic }, PLAN);
  expect(await scanner.columns(batches)).toEqual(['id', 'currency']);
  expect(await scanner.columns(batches.slice(1))).toBeUndefined();
  const declared = await catalogOf(bus).scanner({ topic, schemaFile: schemaFileOf(V1) }, PLAN);
  expect(await declared.columns(batches)).toEqual(['id']);
});
