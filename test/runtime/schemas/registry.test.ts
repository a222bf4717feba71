import { expect, it } from 'vitest';
import { confluentPrefix } from '../../../src/runtime/schemas/framing.ts';
import { batchesOf, outcomesOf, planOf, record, scanAll, schemaFileOf } from '../../codecs/avro/support.ts';
import { startRegistry } from './registry-stand-in.ts';
import { catalogOf, framed, openBus, PLAN, scanWith, V1, V2 } from './support.ts';

const topic = 'payments';
const v1Row = (schemaId, id = 1) => framed(confluentPrefix(schemaId), V1, { id });

async function setUp() {
  const registry = await startRegistry();
  return { registry, catalog: catalogOf(await openBus(), { url: registry.url }) };
}

it('registers under the value subject, and reads many versions with one request each', async () => {
  const { registry, catalog } = await setUp();
  const first = await catalog.publish({ topic }, V1);
  const second = await catalog.publish({ topic }, V2);
  expect([...second]).toEqual([0, 0, 0, 0, 2]);
  expect(registry.entries.map(({ subject }) => subject)).toEqual(['payments-value', 'payments-value']);
  const rows = [framed(first, V1, { id: 1 }), framed(second, V2, { id: 2, currency: 'EUR' })];
  const scan = await scanWith(catalog, { schemaFile: schemaFileOf(V2) });
  expect((await scan([...rows, ...rows])).join(' ')).toBe('1,GBP 2,EUR 1,GBP 2,EUR');
  await scan(rows);
  expect(registry.requests.slice(2)).toEqual(['/api/schemas/ids/1', '/api/schemas/ids/2']);
});

it('follows references, each once', async () => {
  const { registry, catalog } = await setUp();
  const refer = (...subjects) => ({
    references: subjects.map((subject) => ({ name: subject, subject, version: 1 })),
  });
  registry.add('a/b?', record('x.Money', { amount: 'int' }));
  registry.add('line', record('x.Line', { price: 'Money' }), refer('a/b?'));
  const id = registry.add(
    'order',
    record('Order', { line: 'x.Line', tax: 'x.Money' }),
    refer('line', 'a/b?'),
  );
  const scan = await scanWith(catalog, {}, planOf(['value:line.price.amount', 'value:tax.amount']));
  expect(await scan([Buffer.of(...confluentPrefix(id), 20, 4)])).toEqual([[10, 2]]);
  expect(registry.requests).toHaveLength(3);
});

it('gives a reason for a schema that cannot be used', async () => {
  const { registry, catalog } = await setUp();
  registry.add('a', 'syntax = "proto3";', { schemaType: 'PROTOBUF' });
  registry.add('b', '{');
  registry.add('c', '"Missing"');
  registry.add('d', { ...V1, doc: 'x'.repeat(5e6) });
  const outcomes = await (await scanWith(catalog))([1, 2, 3, 4, 5].map((id) => v1Row(id)));
  const reasons = ['PROTOBUF, not Avro', 'not JSON', '"Missing"', 'over the limit', 'no schema 5'];
  expect(outcomes).toEqual(reasons.map((words) => expect.stringContaining(words)));
});

it.each([
  [401, 'denied'],
  [403, 'denied'],
  [404, 'unreachable'],
  [429, 'unreachable'],
  [500, 'unreachable'],
  [200, 'unreachable'],
])(
  'on an error body with status %d, throws %s after a clean prefix, and then recovers',
  async (status, code) => {
    const { registry, catalog } = await setUp();
    const scanner = await catalog.scanner({ topic }, PLAN);
    const [known, fresh] = [registry.add('a', V1), registry.add('b', V1)];
    await scanAll(scanner, PLAN, batchesOf([v1Row(known)]));
    registry.failWith = status;
    const batches = batchesOf([v1Row(known, 1), v1Row(fresh, 2), v1Row(known, 3)]);
    const delivered = [];
    const scan = scanner.scan(batches, 0, 3, (block) => delivered.push(...outcomesOf(block, PLAN)));
    await expect(scan).rejects.toMatchObject({ code, message: expect.stringContaining(registry.url) });
    expect(delivered).toEqual([[1, null]]);
    registry.failWith = undefined;
    expect((await scanAll(scanner, PLAN, batches, 1)).map(([id]) => id)).toEqual([2, 3]);
  },
);

it('throws when the registry is down, refuses a schema, or has a bad URL', async () => {
  const { registry, catalog } = await setUp();
  registry.failWith = 409;
  await expect(catalog.publish({ topic }, V1)).rejects.toMatchObject({ code: 'schema' });
  registry.stop();
  await expect((await scanWith(catalog))([v1Row(1)])).rejects.toMatchObject({ code: 'unreachable' });
  expect(() => catalogOf(undefined, { url: registry.url.replace('http://', '') })).toThrow('http or https');
});

it('makes few requests for garbage ids, and still finds real ones after them', async () => {
  const { registry, catalog } = await setUp();
  const id = ['a', 'b', 'c', 'd', 'e'].map((subject) => registry.add(subject, V1)).at(-1);
  const garbage = Array.from({ length: 20_000 }, (_, index) => v1Row(100 + index));
  const outcomes = await (await scanWith(catalog))([...garbage, v1Row(id)]);
  expect(outcomes.pop()).toEqual([1, null]);
  expect(outcomes.every((reason, index) => reason.includes(`no schema ${100 + index};`))).toBe(true);
  expect(registry.requests.length).toBeLessThan(40);
});

it('asks once for each id where the registry does not list them', async () => {
  const { registry, catalog } = await setUp();
  registry.lists = false;
  const garbage = Array.from({ length: 400 }, (_, index) => v1Row(100 + (index % 40)));
  const outcomes = await (await scanWith(catalog))([...garbage, v1Row(registry.add('a', V1))]);
  expect(outcomes.at(-1)).toEqual([1, null]);
  expect(registry.requests).toHaveLength(43);
});

it('does not hold an earlier miss against an id that is registered later', async () => {
  const { registry, catalog } = await setUp();
  const scan = await scanWith(catalog);
  expect(await scan([v1Row(1)])).toEqual([expect.stringContaining('no schema 1')]);
  expect(await scan([v1Row(registry.add('a', V1))])).toEqual([[1, null]]);
});

it('keeps overlapping scans apart', async () => {
  const { registry, catalog } = await setUp();
  const scan = await scanWith(catalog);
  const partitions = [0, 10, 20].map((base) =>
    [1, 2, 3].map((n) => v1Row(registry.add(`s${base + n}`, V1), base + n)),
  );
  const results = await Promise.all(partitions.map(scan));
  expect(results.map((rows) => rows.map(([id]) => id).join())).toEqual(['1,2,3', '11,12,13', '21,22,23']);
});

it('never reads an unframed row that starts with zero as nulls', async () => {
  const { catalog } = await setUp();
  const source = { schemaFile: schemaFileOf(V2) };
  const row = framed(Buffer.of(), V2, { id: 0, currency: 'EUR' });
  expect(await (await scanWith(catalog, source))([row])).toEqual([
    expect.stringContaining('`framing: none`'),
  ]);
  expect(await (await scanWith(catalog, { ...source, framing: 'none' }))([row])).toEqual([[0, 'EUR']]);
});
