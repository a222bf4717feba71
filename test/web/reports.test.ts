import { readFileSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { describe, expect, it } from 'vitest';
import { backtest, check, drill } from '../../src/index.ts';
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

  it('hold the error, and no older result, when the contract or the history cannot be read', async () => {
    const files = { sales: scratch().jsonl('sales', sales(1, 5)) };
    const [html, junit] = ['report.html', 'junit.xml'].map((name) => join(dirname(files.sales), name));
    await check({ contract, files, html, junit });
    await expect(check({ contract: 'absent.yaml', files, html, junit })).rejects.toThrow(/absent/);
    for (const path of [html, junit]) expect(readFileSync(path, 'utf8')).toContain('absent.yaml');
    for (const job of [backtest, drill]) {
      writeFileSync(html, 'older');
      await expect(job({ contract, files: { sales: 'absent.csv' }, html })).rejects.toThrow(/absent/);
      expect(readFileSync(html, 'utf8')).toContain('absent.csv');
    }
  });

  it('JUnit has a case for each of two like checks, and no name turns its text backwards', async () => {
    const files = {
      sales: scratch().jsonl(
        'sales',
        sales(2, 5, () => ({ size: 5, shop: 'a\u202eb' })),
      ),
    };
    const junit = join(dirname(files.sales), 'junit.xml');
    const assert = ['WITHIN("size", 0, 9)', { that: 'WITHIN("size", 0, 1, severity=S2)', by: ['shop'] }];
    await check({
      contract: { tables: { sales: { time: 'at', window: '1h', assert } } },
      files,
      junit,
    });
    const xml = readFileSync(junit, 'utf8');
    expect(xml).toContain('name="range.within(size)"/>');
    expect(xml).toMatch(/name="range.within\(size\) #2"><failure [^>]*"CRITICAL in 2 of 2 windows/);
    expect(xml).toContain('shop=a\\u202eb');
  });

  it('refuse to overwrite an input, or to start with nowhere to write', async () => {
    const path = scratch().jsonl('sales', sales(1, 5));
    const files = { sales: path };
    await expect(check({ contract, files, html: path })).rejects.toThrow(/--html would overwrite/);
    await expect(check({ contract, files, junit: dirname(path) })).rejects.toThrow(/Cannot write the report/);
    const both = join(dirname(path), 'report');
    await expect(check({ contract, files, html: both, junit: both })).rejects.toThrow(/both name/);
    expect((await check({ contract, files })).tables[0].read).toBe(5);
  });
});
