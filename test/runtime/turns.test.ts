import { afterEach, expect, test, vi } from 'vitest';
import { Turns } from '../../src/runtime/turns.ts';

afterEach(() => vi.useRealTimers());

test('a turn is up only when it has lasted and another table waits, which then gets it', async () => {
  vi.useFakeTimers();
  const turns = new Turns();
  const [first, second] = await Promise.all([turns.take(), turns.take(), turns.take()]);
  vi.advanceTimersByTime(5000);
  expect(first.isUp).toBe(false);

  const served: string[] = [];
  const [fourth] = ['fourth', 'fifth'].map((name) => turns.take().finally(() => served.push(name)));
  expect(first.isUp).toBe(true);
  first.end();
  expect((await fourth).isUp).toBe(false);
  expect(served).toEqual(['fourth']);
  second.end();
  await vi.waitFor(() => expect(served).toEqual(['fourth', 'fifth']));
});
