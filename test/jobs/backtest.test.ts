import { existsSync, readdirSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, it } from 'vitest';
import { parse } from 'yaml';
import { renderBacktest } from '../../src/cli/render/backtest.ts';
import { PLAIN } from '../../src/cli/render/text.ts';
import { backtest, check, produce, run } from '../../src/index.ts';
import { eventsOf, sales, shops } from './history-support.ts';
import { scratch } from './init-support.ts';

const contract = {
  window: '1h',
  tables: {
    shops: { static: true, key: ['id'] },
    sales: {
      time: 'at',
      key: ['id'],
      nulls: { note: '0%' },
      references: [{ columns: 'shop', to: 'shops' }],
      drift: ['amount'],
      assert: ['MONOTONE("id", severity=S0)', 'PATH_LENGTH("id", >=1e9, path="region", severity=S0)'],
    },
  },
};
const troubled = () =>
  sales(168, 40, (hour) =>
    hour === 100 || hour === 101
      ? null
      : hour === 30 || hour === 60
        ? { note: null }
        : hour === 140
          ? { shop: 99 }
          : {},
  );

describe('a backtest', () => {
  it('gives the events of check, from files in any order, and counts pages a week', async () => {
    const { jsonl } = scratch();
    const rows = troubled();
    const [odd, even] = [1, 0].map((rest) => rows.filter(({ id }) => id % 2 === rest));
    const files = {
      shops: jsonl('shops', shops()),
      sales: [jsonl('odd', [{ ...odd[0], id: -1, at: 'never' }, ...odd.reverse()]), jsonl('even', even)],
    };
    const { result, events } = await eventsOf(backtest, { contract, files });
    expect(events).toEqual((await eventsOf(check, { contract, files })).events);
    const table = result.tables.find((each) => each.table === 'sales');
    expect(table).toMatchObject({ days: 7, windows: 168, rows: rows.length + 1 });
    expect(table.checks.find((each) => each.check === 'nulls')).toMatchObject({
      pages: 2,
      pagesPerWeek: 2,
      critical: 2,
    });
    expect(result.pages).toBe(events.filter(({ state }) => state === 'opened').length);
  });

  it('gives the events of run from topics, and writes nothing', async () => {
    const { folder: home, jsonl } = scratch();
    const folder = join(home, 'log');
    await produce({
      contract,
      folder,
      partitions: 3,
      files: { shops: jsonl('shops', shops()), sales: jsonl('sales', troubled()) },
    });
    const listing = () =>
      readdirSync(folder, { recursive: true }).map((name) => [name, statSync(join(folder, name)).size]);
    const before = listing();
    const { result, events } = await eventsOf(backtest, { contract, folder });
    expect(listing()).toEqual(before);
    expect(result.pages).toBeGreaterThanOrEqual(4);
    expect(events).toEqual((await eventsOf(run, { contract, folder, untilEnd: true })).events);
  });

  it('does not let an incident that waits for a person hide the pages after it', async () => {
    const files = { sales: scratch().jsonl('sales', troubled()) };
    const table = {
      time: 'at',
      window: '1h',
      volume: false,
      freshness: false,
      nulls: { note: '0%' },
      clearAfter: 'never',
    };
    const { tables } = await backtest({ contract: { tables: { sales: table } }, files });
    expect(tables).toMatchObject([{ pages: 2, quarantined: 8, assumesClearing: true }]);
  });

  it("gives the events of check under a card's rolling window, and says when a halt began", async () => {
    const rows = sales(6, 240, (hour, at) => (at === 300 ? { id: 0 } : hour === 4 ? { amount: -1 } : {}));
    const table = {
      time: 'at',
      card: 'SC-Stream-Topic',
      clearAfter: 4,
      bind: { tau_mono: 'id', fields: ['amount'] },
      assert: ['WITHIN("amount", 0, inf, severity=S3)'],
    };
    const options = {
      contract: { tables: { sales: table } },
      files: { sales: scratch().jsonl('sales', rows) },
    };
    const { result, events } = await eventsOf(backtest, options);
    expect(events).toEqual((await eventsOf(check, options)).events);
    // The row that goes back is the first of its window.
    expect(events.find(({ type }) => type === 'alert')).toMatchObject({
      check: 'time.monotone',
      start: rows[300].at,
    });
    expect(renderBacktest(result, PLAIN)).toContain('An S3 halted it at 2024-03-04 04:05 UTC');
  });

  it('refuses when there is no history, and creates no log', async () => {
    const folder = join(scratch().folder, 'log');
    await expect(backtest({ contract, folder })).rejects.toThrow(/no history to read.*TABLE=PATH/);
    expect(existsSync(folder)).toBe(false);
  });
});

describe('a budget', () => {
  /** Thirty days, in which `share(day)` of the notes are null at noon. */
  async function budgeted(share, budget = '1/10d', nulls = { note: '0%', region: '0%' }) {
    const rows = sales(30 * 24, 20, (hour, at) =>
      hour % 24 === 12 && at % 20 < 20 * share(Math.floor(hour / 24)) ? { note: null } : {},
    );
    const files = { sales: scratch().jsonl('sales', rows) };
    const table = { time: 'at', window: '1h', volume: false, freshness: false, nulls };
    const result = await backtest({ contract: { tables: { sales: table } }, files, budget });
    return {
      proposal: result.proposals[0],
      text: renderBacktest(result, PLAIN).replace(/\s+/g, ' '),
      table,
      files,
    };
  }

  it('proposes lines that, once pasted, give the pages that it promised', async () => {
    const { proposal, table, files, text } = await budgeted((day) => (day === 5 || day === 25 ? 1 : 0.25));
    expect(proposal).toMatchObject({
      outcome: 'met',
      tuning: { days: 20, allowed: 2, before: 20, after: 1 },
      heldOut: { days: 10, allowed: 1, before: 10, after: 1 },
      changes: [
        { check: 'nulls', column: 'note', from: { critical: '15%' }, to: { warn: '10%', critical: '30%' } },
      ],
    });
    expect(proposal.silenced).toHaveLength(28);
    expect(text).toContain('note: { baseline: 0%, warn: 10%, critical: 30% } region: 0%');
    const pasted = { tables: { sales: { ...table, ...parse(proposal.lines.join('\n')).sales } } };
    expect((await check({ contract: pasted, files })).incidents).toBe(2);
  });

  it('counts the pages of missing segments under a where, which no threshold ends', async () => {
    const rows = sales(30 * 24, 20, (hour, at) =>
      hour % 240 === 100 && at % 10 < 4 ? null : hour % 24 === 12 && at % 20 === 0 ? { note: null } : {},
    );
    const nulls = { note: { baseline: '0%', critical: '10%', by: 'region', where: 'amount > 0' } };
    const { proposals } = await backtest({
      contract: { tables: { sales: { time: 'at', window: '1h', volume: false, freshness: false, nulls } } },
      files: { sales: scratch().jsonl('sales', rows) },
      budget: '1/10d',
    });
    expect(proposals[0]).toMatchObject({
      tuning: { after: 2 },
      heldOut: { after: 1 },
      stillPaging: [{ check: 'segments', pages: 3 }],
    });
  });

  it('reads the right columns when a list of them becomes a mapping, which puts numbers first', async () => {
    const rows = sales(30 * 24, 20, (hour) => ({ 2024: 1, ...(hour % 61 === 60 && { note: null }) }));
    const { proposals, pages } = await backtest({
      contract: { tables: { sales: { time: 'at', window: '1h', volume: false, nulls: ['note', '2024'] } } },
      files: { sales: scratch().jsonl('sales', rows) },
      budget: '1/10d',
    });
    expect(proposals[0].stillPaging).toEqual([{ check: 'nulls', column: 'note', pages }]);
  });

  it('does not tune on the held-out days, and says when they go over', async () => {
    const { proposal, text } = await budgeted((day) => (day < 20 ? 0.25 : 0.5));
    expect(proposal).toMatchObject({
      outcome: 'missed',
      changes: [{ to: { critical: '30%' } }],
      heldOut: { after: 10 },
    });
    expect(text).toContain('NOT on the held-out days');
  });

  it('will not switch a check off to meet it', async () => {
    const { proposal, text } = await budgeted(() => 1);
    expect(proposal).toMatchObject({
      outcome: 'unreachable',
      changes: [],
      stillPaging: [{ column: 'note', pages: 30 }],
    });
    expect(text).toContain('No threshold meets the budget');
  });

  it('proposes nothing from a history that is too short', async () => {
    const { proposal, text } = await budgeted(() => 0.25, '1/month');
    expect(proposal).toMatchObject({ outcome: 'too-short', daysNeeded: 60, lines: [] });
    expect(text).toContain('it has 30 days, and this budget needs 60');
  });

  it.each(['1', '0/month', '1/fortnight', '-1/week'])('refuses %s', async (budget) => {
    await expect(backtest({ contract, budget })).rejects.toThrow(/Write it like 1\/month/);
  });
});
