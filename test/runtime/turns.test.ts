import { afterEach, beforeEach, expect, test, vi } from 'vitest';
import { checker } from '../../consumers/checker.ts';
import { HEARTBEAT_MS } from '../../src/core/contract/notify.ts';
import { Turns } from '../../src/runtime/turns.ts';
import { workersFor } from '../../src/runtime/worker.ts';
import { rowsOf } from './support/runner.ts';
import { stageOf } from './support/stage.ts';

beforeEach(() => void vi.useFakeTimers({ toFake: ['setTimeout', 'clearTimeout', 'performance'] }));
afterEach(() => vi.useRealTimers());

function allTaken() {
  const stop = new AbortController();
  const turns = new Turns(stop.signal);
  return { stop, turns, held: [turns.ask(), turns.ask(), turns.ask()] };
}

test('a turn is up only when it has lasted and another table waits, which then gets it', async () => {
  const { turns, held } = allTaken();
  vi.advanceTimersByTime(5000);
  expect(held[0].isUp).toBe(false);

  const [gone, fourth, fifth] = [turns.ask(), turns.ask(), turns.ask()];
  const woken = fourth.wait();
  expect(held[0].isUp).toBe(true);
  gone.end();
  expect(fourth.hasCome).toBe(false);
  held[0].end();
  await woken;
  expect([fourth.hasCome, fourth.isUp, fifth.hasCome]).toEqual([true, false, false]);
  held[1].end();
  expect(fifth.hasCome).toBe(true);
});

test('a table that gets no turn still steps within each heartbeat, keeps its place, and stops at once', async () => {
  const { stop, turns, held } = allTaken();
  const stage = await stageOf({ window: '1h', tables: { orders: { time: 'at' } } });
  for (let hour = 0; hour < 5; hour++) await stage.send('orders', rowsOf(hour, hour + 1));
  await stage.tick(5, []);
  const onStep = vi.fn();
  const [worker] = workersFor(stage.context({ turns, onStep, fetchBytes: 1 }), [checker]);
  await worker.step(0);

  const second = worker.step(0);
  const later = turns.ask();
  await vi.advanceTimersByTimeAsync(HEARTBEAT_MS - 1);
  await second;
  const third = worker.step(0);
  stop.abort();
  await third;
  expect(onStep).toHaveBeenCalledTimes(3);

  held[0].end();
  expect(later.hasCome).toBe(false);
  await worker.drop();
  expect(later.hasCome).toBe(true);
});
