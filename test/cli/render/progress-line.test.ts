import { expect, it } from 'vitest';
import { ProgressLine } from '../../../src/cli/render/index.ts';

/** Reports a thousand rows every millisecond, out of 40 million, and then clears the line. */
function writesOver(durationMs, stream, task = 'reading flights') {
  const writes = [];
  let nowMs = 0;
  const line = new ProgressLine({ ...stream, write: (text) => writes.push(text) }, () => nowMs);
  for (; nowMs < durationMs; nowMs++) line.update({ task, done: 1000 * nowMs, total: 40e6, unit: 'rows' });
  line.clear();
  line.clear();
  return writes;
}

it.each([true, false])('writes nothing for work under a second (terminal: %s)', (isTTY) => {
  expect(writesOver(1000, { isTTY })).toEqual([]);
});

it('redraws one line on a terminal, inside its width, and erases it', () => {
  const writes = writesOver(2000, { isTTY: true, columns: 50 }, 'a\nb');
  expect(writes).toHaveLength(11);
  for (const text of writes) expect(text.replace('\r\u001b[K', '')).toMatch(/^\P{Cc}{0,49}$/u);
  expect(writes.at(-1)).toBe('\r\u001b[K');
});

it('writes a plain line every ten seconds elsewhere', () => {
  expect(writesOver(15_000, {})).toEqual([
    'reading flights  2%  1.0M rows  1.0M rows/s  39s left\n',
    'reading flights  27%  11.0M rows  1.0M rows/s  29s left\n',
  ]);
});
