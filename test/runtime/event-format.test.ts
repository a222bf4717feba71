import { readFileSync } from 'node:fs';
import avsc from 'avsc';
import { describe, expect, it } from 'vitest';
import { openEmbeddedLog } from '../../src/bus/embedded/index.ts';
import { crc64 } from '../../src/codecs/avro/canonical.ts';
import { BatchBuilder } from '../../src/codecs/batch-builder.ts';
import { buildContract } from '../../src/core/contract/contract.ts';
import { produce, replay, run } from '../../src/index.ts';
import { decodeEvent } from '../../src/runtime/event-format.ts';
import { recordsToEnd } from '../../src/runtime/read.ts';
import { folder, save } from '../codecs/files/support.ts';
import { startRegistry } from './schemas/registry-stand-in.ts';

const tables = {
  shops: { static: true, key: ['id'] },
  orders: { time: 'at', key: ['id'], owner: 'café', volume: false, freshness: false, clearAfter: 1 },
};
const ordersAt = (...rows) =>
  save(`id,at\n${rows.map(([id, time]) => `${id},2024-01-01T${time}Z`).join('\n')}\n`);
const shippedSchema = (kind) =>
  JSON.parse(readFileSync(new URL(`../../schemas/events/${kind}.avsc`, import.meta.url), 'utf8'));
const headerOf = ({ headers }, wanted) => String(headers.find(([name]) => name === wanted)[1]);
const withoutNulls = (event) => JSON.parse(JSON.stringify(event, (_, part) => part ?? undefined));

async function withLog(path, job) {
  const bus = await openEmbeddedLog(path);
  try {
    return await job(bus);
  } finally {
    await bus.close();
  }
}

/** A duplicate, a recovery, a bad record, a late row and a long gap: every kind and optional field of event. */
async function play(settings) {
  const events = [];
  const contract = { ...settings, window: '1m', tables };
  const options = { contract, folder: folder(), onEvent: (event) => events.push(event) };
  const shops = save('id\n1\n');
  await produce({ ...options, files: { shops, orders: ordersAt([1, '00:00'], [1, '00:00'], [2, '00:20']) } });
  await withLog(options.folder, (bus) => {
    const builder = new BatchBuilder();
    builder.add(null, Buffer.from('junk'), Date.now());
    return bus.append([{ topic: 'orders', partition: 0, batches: builder.finish() }]);
  });
  await produce({ ...options, files: { orders: ordersAt([3, '00:40']) } });
  await produce({ ...options, files: { orders: ordersAt([4, '00:21'], [5, '00:55']) } });
  const monthsLater = save('id,at\n6,2024-12-01T00:00Z\n');
  await produce({ ...options, files: { orders: monthsLater } });
  await run({ ...options, untilEnd: true });
  return { options, events };
}

function published({ contract, folder }) {
  const { schemas, ...topics } = buildContract(contract).topics;
  return withLog(folder, async (bus) => {
    const records = [];
    for (const topic of Object.values(topics))
      for await (const record of recordsToEnd(bus, { topic, partition: 0, offset: 0 })) records.push(record);
    return records;
  });
}

const byId = (events) => events.toSorted((a, b) => a.id.localeCompare(b.id));

describe('Avro events', () => {
  it('round-trip through plain avsc, in single-object encoding', async () => {
    const { options, events } = await play({ events: 'avro' });
    expect(new Set(events.map(({ type }) => type)).size).toBe(4);
    for (const optional of ['static', 'detail', 'column', 'resolution', 'records'])
      expect(JSON.stringify(events)).toContain(`"${optional}":`);

    const records = await published(options);
    const decoded = records.map((record) => {
      expect(headerOf(record, 'content-type')).toBe('application/avro');
      expect(record.value.toString('hex', 0, 2)).toBe('c301');
      const type = avsc.Type.forSchema(shippedSchema(headerOf(record, 'ce_type').split('.')[1]));
      expect(record.value.toString('hex', 2, 10)).toBe(crc64(JSON.stringify(type.schema())));
      const event = type.fromBuffer(record.value.subarray(10));
      expect(type.toBuffer(event)).toEqual(record.value.subarray(10));
      return event;
    });
    expect(withoutNulls(byId(decoded))).toEqual(withoutNulls(byId(events)));
    expect(byId(records.map(decodeEvent))).toEqual(byId(events));
  });

  it("carry a registry's id, with the record's name as the subject", async () => {
    const registry = await startRegistry();
    const { options, events } = await play({ events: 'avro', registry: { url: registry.url } });
    const records = await published(options);
    const decoded = records.map(({ value }) => {
      expect(value[0]).toBe(0);
      const { subject, schema } = registry.entries[value.readInt32BE(1) - 1];
      const type = avsc.Type.forSchema(JSON.parse(schema));
      expect(subject).toBe(type.name);
      return type.fromBuffer(value.subarray(5));
    });
    expect(withoutNulls(byId(decoded))).toEqual(withoutNulls(byId(events)));
    expect(byId(records.map(decodeEvent))).toEqual(byId(events));
  });

  it('are refused when cut short or written with another schema', async () => {
    const [record] = await published((await play({ events: 'avro' })).options);
    const otherSchema = Buffer.from(record.value).fill(7, 2, 10);
    for (const value of [record.value.subarray(0, -3), otherSchema])
      expect(() => decodeEvent({ ...record, value })).toThrow(/Cannot read event sentinel\/.* at offset 0/);
  });
});

it('writes JSON by default', async () => {
  const { options, events } = await play({});
  const records = await published(options);
  expect(new Set(records.map((record) => headerOf(record, 'content-type')))).toEqual(
    new Set(['application/json']),
  );
  expect(byId(records.map(({ value }) => JSON.parse(value)))).toEqual(byId(events));
});

it.each([
  ['avro', 'json'],
  ['json', 'avro'],
])('finds a revision written as %s once the contract says %s', async (first, second) => {
  const { options } = await play({ events: first });
  const revise = (events) =>
    replay({
      ...options,
      contract: { ...options.contract, events },
      from: '2024-01-01T00:00Z',
      to: '2024-01-01T00:50Z',
      revise: true,
    });
  expect((await revise(first)).revised).toBeGreaterThan(0);
  expect((await revise(second)).revised).toBe(0);
});
