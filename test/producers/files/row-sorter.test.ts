import { readdirSync } from 'node:fs';
import fc from 'fast-check';
import { afterEach, expect, it, vi } from 'vitest';
import { RowSorter } from '../../../producers/files/row-sorter.ts';
import { folder, refusal } from '../../codecs/files/support.ts';

afterEach(() => vi.unstubAllEnvs());

function put(sorter, timeMs, bytes) {
  sorter.begin();
  sorter.entries.copy(bytes);
  sorter.end(timeMs);
}

it('sorts stably, whatever the size of a run', () => {
  const time = fc.oneof(fc.integer({ min: -5, max: 5 }), fc.constant(-Infinity));
  const length = fc.oneof({ arbitrary: fc.nat(40), weight: 9 }, { arbitrary: fc.nat(200_000), weight: 1 });
  const runBytes = fc.constantFrom(1, 100, 400_000, 1e9);
  fc.assert(
    fc.property(fc.array(fc.tuple(time, length), { size: 'medium' }), runBytes, (entries, limit) => {
      const rows = entries.map(([timeMs, size], at) => ({ timeMs, text: `${at}`.padEnd(size, 'abc') }));
      const sorter = new RowSorter(limit);
      for (const { timeMs, text } of rows) put(sorter, timeMs, Buffer.from(text));
      const sorted = Array.from(sorter.sorted(), ({ timeMs, bytes, from, to }) => ({
        timeMs,
        text: bytes.toString('utf8', from, to),
      }));
      sorter.close();
      expect(sorted).toEqual(rows.toSorted((a, b) => a.timeMs - b.timeMs));
    }),
    { seed: 5 },
  );
});

function spill() {
  const sorter = new RowSorter(1);
  for (const timeMs of [2, 1]) put(sorter, timeMs, Buffer.of(timeMs));
  return sorter;
}

it('has nothing in the temporary folder for a crash to leave behind', () => {
  const temporary = folder();
  vi.stubEnv('TMPDIR', temporary);
  const sorter = spill();
  expect(readdirSync(temporary)).toEqual([]);
  sorter.close();
});

it('says so when it has nowhere to spill', () => {
  vi.stubEnv('TMPDIR', `${folder()}/missing`);
  expect(spill).toThrow(expect.objectContaining(refusal(/set TMPDIR/, 'storage')));
});

it('drops what was added since the mark, whether or not it has gone to disk', () => {
  const times = fc.array(fc.nat(5));
  fc.assert(
    fc.property(times, times, times, fc.constantFrom(1, 50, 1e6), (before, dropped, after, limit) => {
      const sorter = new RowSorter(limit);
      const add = (list, tag) => list.map((timeMs) => put(sorter, timeMs, Buffer.of(tag)) ?? [timeMs, tag]);
      const kept = add(before, 0);
      sorter.mark();
      add(dropped, 1);
      sorter.dropSinceMark();
      kept.push(...add(after, 2));
      const sorted = Array.from(sorter.sorted(), ({ timeMs, bytes, from }) => [timeMs, bytes[from]]);
      sorter.close();
      expect(sorted).toEqual(kept.toSorted(([a], [b]) => a - b));
    }),
    { seed: 5 },
  );
});
