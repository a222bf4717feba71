import { describe, expect, it } from 'vitest';
import { Rig, resultOf, times } from '../../support/engine.ts';

const SHAPE = { version: 'schema 1', fields: new Map([['id', 'long']]) };

function keyed(key = ['id']) {
  const rig = new Rig({ window: '1h', key, volume: false, freshness: false });
  const ingest = rig.engine.ingest.bind(rig.engine);
  rig.engine.ingest = (partition, block, nowMs) =>
    ingest(partition, { ...block, shapes: Array(block.count).fill(SHAPE) }, nowMs);
  let next = 0;
  const window = (rows, isNull = (_at) => false) =>
    rig.window(times(rows, (at) => ({ shop: next++, id: isNull(at) ? null : next })));
  return { rig, window };
}

describe('a key column that is wholly null', () => {
  it.each([[['id']], [['shop', 'id']]])('pages once, until %j is back', (key) => {
    const { rig, window } = keyed(key);
    for (let at = 0; at < 5; at++) window(50);
    for (let at = 0; at < 8; at++) {
      const verdict = window(50, () => true);
      expect(resultOf(verdict, 'duplicates').outcome).toBe('unknown');
      expect(resultOf(verdict, 'schema')).toMatchObject({
        outcome: 'critical',
        reason: 'the key is lost: id is null in all of 50 rows',
      });
    }
    for (let at = 0; at < 4; at++) window(50);
    expect(rig.eventsOf('alert').map(({ state }) => state)).toEqual(['opened', 'resolved']);
    expect(window(50, () => true).status).toBe('CRITICAL');
  });

  it('takes several windows to page in a thin table', () => {
    const { window } = keyed();
    for (let at = 0; at < 200; at++) window(1);
    expect(times(3, () => window(1, () => true).status)).toEqual(['OK', 'OK', 'CRITICAL']);
  });

  it('only warns if it never had a value', () => {
    const { window } = keyed();
    expect(times(4, () => window(50, () => true).status)).toEqual(['WARN', 'WARN', 'WARN', 'WARN']);
  });

  it('is no news where it is often null', () => {
    const { window } = keyed();
    for (let at = 0; at < 5; at++) window(50, (row) => row < 10);
    expect(window(50, () => true).status).toBe('OK');
  });
});
