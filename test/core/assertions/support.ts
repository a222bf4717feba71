import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { onTestFinished } from 'vitest';
import { check } from '../../../src/jobs/check.ts';

export const START = Date.parse('2024-03-04T10:00:00Z');
export const minute = (count: number) => new Date(START + count * 60_000).toISOString();

export function scratch(): string {
  const folder = mkdtempSync(join(tmpdir(), 'sentinel-assert-'));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  return folder;
}

/** Rows become JSON Lines, and text is taken for CSV. Gives the assertions' results of `child`, by window. */
export async function checkFiles(tables: object, data: Record<string, readonly object[] | string>) {
  const folder = scratch();
  const files = Object.entries(data).map(([name, rows]) => {
    const path = join(folder, `${name}.${typeof rows === 'string' ? 'csv' : 'jsonl'}`);
    writeFileSync(path, typeof rows === 'string' ? rows : rows.map((row) => JSON.stringify(row)).join('\n'));
    return [name, path];
  });
  const windows = [];
  await check({
    contract: { tables },
    files: Object.fromEntries(files),
    onEvent(event) {
      if (event.type === 'verdict' && event.table === 'child') windows.push(asserted(event));
    },
  });
  return windows;
}

export const asserted = ({ checks }) => checks.filter(({ check }) => check.includes('.'));
