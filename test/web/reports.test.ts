import { readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { describe, expect, it } from 'vitest';
import { check } from '../../src/index.ts';
import { sales } from '../jobs/history-support.ts';
import { scratch } from '../jobs/init-support.ts';

const contract = { tables: { sales: { time: 'at', window: '1h', nulls: { note: '0%' } } } };

describe('report files', () => {
  it('JUnit has an error when the check could not finish', async () => {
    const junit = join(dirname(scratch().jsonl('sales', [])), 'new/junit.xml');
    await expect(check({ contract, files: { sales: 'absent.csv' }, junit })).rejects.toThrow(/absent/);
    expect(readFileSync(junit, 'utf8')).toMatch(
      /<testsuites [^>]*errors="1".*<error message="[^"]*absent\.csv/s,
    );
  });

  it('refuse to overwrite an input, or to start with nowhere to write', async () => {
    const path = scratch().jsonl('sales', sales(1, 5));
    const files = { sales: path };
    await expect(check({ contract, files, html: path })).rejects.toThrow(/--html would overwrite/);
    await expect(check({ contract, files, junit: dirname(path) })).rejects.toThrow(/Cannot write the report/);
    expect((await check({ contract, files })).tables[0].read).toBe(5);
  });
});
