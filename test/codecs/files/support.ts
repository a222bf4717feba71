import { mkdirSync, mkdtempSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import fc from 'fast-check';
import { expect } from 'vitest';
import { openTableFile } from '../../../src/codecs/files/index.ts';
import { fingerprintText } from '../../../src/core/fingerprint.ts';
import { DECODED, LABEL, NULL } from '../../../src/core/rows.ts';

const root = mkdtempSync(join(tmpdir(), 'sentinel-files-test-'));
let made = 0;

export function folder() {
  const path = join(root, String(made++));
  mkdirSync(path);
  return path;
}

export function save(content, name = 'table.csv') {
  const path = join(folder(), name);
  writeFileSync(path, content);
  return path;
}

/** From entries such as "id:key". */
export function planOf(entries, timezone = 'UTC') {
  const columns = entries.map((entry) => entry.split(':')).map(([column, as]) => ({ column, as }));
  return { columns, timezone };
}

export function keyOf(text) {
  const words = new Int32Array(2);
  fingerprintText(text, words, 0);
  return words.join();
}

/** Each row as a list of plain values, or the word "undecodable". */
export function rowsOf(block, plan) {
  return Array.from({ length: block.count }, (_, row) => {
    if (block.states[row] !== DECODED) return 'undecodable';
    return block.vectors.map(({ kinds, numbers, keys, labels }, at) => {
      const { as } = plan.columns[at];
      if (as === 'time') return numbers[row];
      if (kinds[row] === NULL) return null;
      if (as === 'value') return kinds[row] === LABEL ? labels[numbers[row]] : numbers[row];
      return as === 'key' ? `${keys[2 * row]},${keys[2 * row + 1]}` : true;
    });
  });
}

export async function read(path, plan, options = {}) {
  const file = await openTableFile(path, { wanted: plan.columns.map(({ column }) => column), ...options });
  const result = { columns: file.columns, rows: [], lines: [], faults: [] };
  await file.scan(plan, (block) => {
    result.rows.push(...rowsOf(block, plan));
    result.lines.push(...block.offsets.subarray(0, block.count));
    result.faults.push(...block.faults.values());
  });
  return result;
}

export const refusal = (message, code = 'file') => ({ code, message: expect.stringMatching(message) });

export async function shapesOf(path) {
  const shapes = [];
  const file = await openTableFile(path, { wanted: [] });
  await file.scan(planOf([]), (block) => shapes.push(...block.shapes.slice(0, block.count)));
  return shapes;
}

/** With any byte changed, reading gives rows or an error of ours that names the file. */
export async function expectSurvivesDamage(bytes, plan, numRuns = 200) {
  const path = save('');
  let refused = 0;
  const damage = fc.tuple(fc.noBias(fc.nat(bytes.length - 1)), fc.integer({ min: 1, max: 255 }));
  await fc.assert(
    fc.asyncProperty(damage, async ([at, bits]) => {
      writeFileSync(path, bytes.with(at, bytes[at] ^ bits));
      await read(path, plan).catch((error) => {
        refused++;
        expect(error).toMatchObject({ name: 'SentinelError', message: expect.stringContaining(path) });
      });
    }),
    { seed: 11, numRuns },
  );
  expect(refused).toBeGreaterThan(numRuns / 10);
}
