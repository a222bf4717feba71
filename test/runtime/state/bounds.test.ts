import { describe, expect, test } from 'vitest';
import type { Bus } from '../../../src/bus/port.ts';
import { readGateState } from '../../../src/runtime/gate/state.ts';
import { BlobAssembler, packBlob, STATE_FORMAT } from '../../../src/runtime/state/blob.ts';
import { readTableState } from '../../../src/runtime/state/checkpoint.ts';
import { readTopic } from '../support/log.ts';
import { checkOf, isoAt, rowsOf } from '../support/runner.ts';
import { stageOf } from '../support/stage.ts';

const orders = { time: 'at', key: ['id'], window: '6h', gate: true };

/** How many records compaction would leave. */
async function liveRecords(bus: Bus, topic: string): Promise<number> {
  const [records] = await readTopic(bus, topic);
  return [...new Map(records.map(({ key, value }) => [String(key), value])).values()].filter(Boolean).length;
}

describe('stored state', () => {
  test('is bounded by history, and what is left still replays', async () => {
    const lines = { time: 'at', window: '6h', references: [{ columns: ['ref'], to: 'orders' }] };
    const stage = await stageOf({ history: '2d', tables: { orders: { ...orders, keepKeys: '1d' }, lines } });
    const sizes: number[][] = [];
    for (let day = 0; day < 24; day++) {
      const rows = rowsOf(day * 24, day * 24 + 24, ({ id }) => ({ ref: id }), 2);
      for (const topic of ['orders', 'lines']) await stage.send(topic, rows);
      await stage.runToEnd(day * 24 + 25);
      const topics = ['sentinel.journal.orders', 'sentinel.journal.lines', 'sentinel.keys.orders'];
      if (day % 12 === 11)
        sizes.push(await Promise.all(topics.map((topic) => liveRecords(stage.bus, topic))));
    }
    expect(sizes[1]).toEqual(sizes[0]);
    const recent = await stage.replay({ from: isoAt(22 * 24), to: isoAt(24 * 24) });
    expect(recent).toMatchObject({ windows: 16, differences: [] });
    expect((await stage.verdicts('lines')).filter((verdict) => checkOf(verdict, 'orphans')?.count)).toEqual(
      [],
    );
    const old = stage.replay({ day: '2024-03-06' });
    await expect(old).rejects.toMatchObject({ code: 'gone', message: expect.stringContaining('"history"') });
  });

  test('does not grow with the windows that an empty partition sits through', async () => {
    const stage = await stageOf({ tables: { orders } }, { orders: 2 });
    for (let hour = 0; hour < 240; hour += 6) {
      await stage.send('orders', rowsOf(hour, hour + 6, undefined, 2));
      await stage.runToEnd(hour + 7);
    }
    const [table] = stage.contract.tables.values();
    const { checkpoint } = await readTableState(stage.bus, stage.contract, table, false);
    const gate = await readGateState(stage.bus, stage.contract, table, false);
    expect(gate.passed).toBe(480);
    for (const { decisions } of [...(checkpoint?.engine.scripts ?? []), ...gate.scripts])
      expect(decisions.length).toBeLessThan(5);
  });

  test.each(['state.orders', 'journal.orders', 'gate.orders', 'commands'])(
    'of a newer format on sentinel.%s is refused, with advice',
    async (suffix) => {
      const stage = await stageOf({ tables: { orders } });
      await stage.send('orders', rowsOf(0, 6));
      await stage.runToEnd(7);
      const [blob] = packBlob('{}');
      blob[0] = STATE_FORMAT + 1;
      const value = suffix === 'commands' ? Buffer.from(JSON.stringify({ format: STATE_FORMAT + 1 })) : blob;
      await stage.send(`sentinel.${suffix}`, [
        { key: Buffer.from('orders'), value, timestamp: 0, headers: [] },
      ]);
      const message = expect.stringMatching(new RegExp(`sentinel.${suffix}, offset \\d+.*upgrade`));
      await expect(stage.runToEnd(7)).rejects.toMatchObject({ code: 'corrupt', message });
    },
  );

  test('is cut into records that a broker takes, and a blob that lost its first part is passed over', () => {
    const payload = Int32Array.from({ length: 300_000 }, (_, at) => at);
    const parts = packBlob('{"a":1}', [payload]);
    expect(parts.map(({ length }) => length < 500_000)).toEqual([true, true, true]);
    const assembler = new BlobAssembler('state');
    const blobs = [...parts.slice(1), ...parts].flatMap(
      (value, offset) => assembler.add({ key: null, value, offset, timestamp: 0, headers: [] }) ?? [],
    );
    expect(blobs.map((blob) => [blob.header(), blob.next])).toEqual([[{ a: 1 }, 5]]);
    expect(Buffer.from(blobs[0].payload()).equals(Buffer.from(payload.buffer))).toBe(true);
  });
});
