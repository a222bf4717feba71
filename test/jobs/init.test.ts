import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { check, init } from '../../src/index.ts';
import { sentinel } from '../support/cli.ts';
import { hasSharedData, sharedData } from '../support/shared-data.ts';
import { customers, iso, MINUTE_MS, orders, rowsOf, START_MS, scratch } from './init-support.ts';

const DAY_MS = 1440 * MINUTE_MS;

/** Infers a contract for tables of rows, and judges them under it. */
async function infer(tables, options = {}) {
  const { jsonl } = scratch();
  const files = Object.fromEntries(Object.entries(tables).map(([name, rows]) => [name, jsonl(name, rows)]));
  const { contract, text } = await init({ files });
  const fired = new Set();
  const onEvent = ({ checks = [] }) => {
    for (const { check, outcome } of checks)
      if (outcome === 'warn' || outcome === 'critical') fired.add(check);
  };
  await check({ contract, files, onEvent, ...options });
  return { ...contract.tables, text, fired: [...fired] };
}

describe('on files', () => {
  it('finds time, window, keys, references and drift, and is quiet', async () => {
    const found = await infer({ orders: orders(), customers: customers() });
    expect(found.orders).toMatchObject({ time: 'placed_at', window: '15m', key: ['order_id'] });
    // Quantities lie among the customers' ids too.
    expect(found.orders.references).toEqual([{ columns: ['customer_id'], to: 'customers', baseline: '0%' }]);
    expect(found.orders.drift).toEqual(['quantity', 'amount']);
    expect(found.customers).toMatchObject({ static: true, key: ['id'] });
    expect(found.fired).toEqual([]);
  });

  it('prints a steady null rate, learns usual orphans, and leaves out what trends', async () => {
    const found = await infer({
      customers: customers(),
      orders: orders(6000, (at, random) => ({
        customer_id: 1 + random.below(330),
        coupon: at % 4 === 0 ? null : 'SAVE',
        total: at * 2.5,
        wave: Math.floor(at / 2000) * 100 + random.below(50),
      })),
    });
    expect(found.orders.nulls.coupon).toBe('25%');
    expect(found.orders.references[0].baseline).toBe('learn');
    expect(found.orders.drift).toEqual(['quantity', 'amount']);
    expect(found.text).toMatch(/not watched: wave/);
    expect(found.fired).toEqual([]);
  });

  it('learns repeats that are usual, and still finds a single burst of them', async () => {
    const usual = await infer({
      orders: orders(6000, (at) => ({ order_id: `o-${at - +(at % 20 === 19)}` })),
    });
    expect(usual.orders.duplicates).toEqual({ baseline: 'learn' });
    expect(usual.fired).toEqual([]);
    const burst = await infer({ orders: [...orders(), ...orders().slice(3000, 3020)] });
    expect(burst.orders.key).toEqual(['order_id']);
    expect(burst.fired).toEqual(['duplicates']);
  });

  it('finds a composite key, and a window no shorter than the times resolve', async () => {
    const rows = rowsOf(6000, (at, random) => ({
      level: random.below(1e9),
      site: `site ${at % 500}`,
      day: iso(START_MS + Math.floor(at / 500) * DAY_MS).slice(0, 10),
    })).map(({ level, ...rest }) => ({ ...rest, level }));
    expect((await infer({ rows })).rows).toMatchObject({ time: 'day', window: '1d', key: ['site', 'day'] });
  });

  it('takes no key that is unique by chance, and no birthday or duration for the time', async () => {
    const rows = rowsOf(200, (at, random) => ({
      colour: ['red', 'blue'][at % 2],
      cents: random.below(1e9),
      wait_time: random.below(500),
      birth_date: iso(START_MS - at * DAY_MS).slice(0, 10),
    }));
    const found = (await infer({ rows })).rows;
    expect(found.static).toBe(true);
    expect(found.key).toBeUndefined();
  });

  it('takes the end of a file for a drop in volume, unless the check is open-ended', async () => {
    const rows = rowsOf(288 * 10 + 30, (at) => ({ at: iso(START_MS + at * 5 * MINUTE_MS) }));
    expect((await infer({ rows })).fired).toContain('volume');
    expect((await infer({ rows }, { openEnded: true })).fired).toEqual([]);
  });

  it('allows for times that are usually missing, in a table named like one of our topics', async () => {
    const found = await infer({ alert: orders(3000, (at) => (at % 25 === 9 ? { placed_at: null } : {})) });
    expect(found.alert).toMatchObject({ time: 'placed_at', readable: { warn: expect.any(String) } });
    expect(found.fired).toEqual([]);
  });

  it('keeps any column name as text', async () => {
    const piece = fc.constantFrom(
      ...'a1 #:-"\'\\\n\r{[,&*!|>%\u0085\u2028\u202e\u001b',
      'null',
      '<<',
      `\${HOME}`,
    );
    const name = fc.array(piece, { minLength: 1, maxLength: 4 }).map((pieces) => pieces.join(''));
    const names = fc.uniqueArray(
      name.filter((each) => each === each.trim() && !each.endsWith('*')),
      { minLength: 1 },
    );
    const property = fc.asyncProperty(names, async (columns) => {
      const row = Object.fromEntries(
        columns.flatMap((column) => [
          [column, 1],
          [`${column}?`, null],
        ]),
      );
      const found = await infer({ rows: [row] });
      expect(Object.keys(found.rows)).toEqual(['static', 'nulls']);
      expect(Object.keys(found.rows.nulls).sort()).toEqual(columns.toSorted());
      expect(found.text).not.toMatch(/[^\P{Cc}\n]|[\u2028\u202e]/u);
    });
    await fc.assert(property, { seed: 1, numRuns: 40 });
  });

  it('counts NA among numbers as null, and says which setting an ambiguous date needs', async () => {
    const lines = rowsOf(20, (at) => `${at},${at % 5 === 0 ? 'NA' : at},0${1 + (at % 9)}/02/2024`);
    const { contract, text } = await init({
      files: { t: scratch().write('t.csv', `id,size,date\n${lines.join('\n')}`) },
    });
    expect(contract.tables.t).toMatchObject({ file: { nullValues: ['NA'] }, nulls: { size: '20%' } });
    expect(text).toContain('file.dateOrder');
  });

  it.each([['id,at\n'], ['id,at\n1,2024-03-04T10:03:00Z\n']])(
    'writes a contract that runs for %j',
    async (text) => {
      const files = { t: scratch().write('t.csv', text) };
      const summary = await check({ contract: (await init({ files })).contract, files });
      expect(summary).toMatchObject({ critical: false, tables: [{ rows: text.split('\n').length - 2 }] });
    },
  );

  it('overwrites only when forced', async () => {
    const { write, jsonl } = scratch();
    const options = { files: { customers: jsonl('c', customers()) }, output: write('sentinel.yaml', 'mine') };
    await expect(init(options)).rejects.toThrow(/exists.*--force/);
    expect(readFileSync(options.output, 'utf8')).toBe('mine');
    const { text } = await init({ ...options, force: true });
    expect(readFileSync(options.output, 'utf8')).toBe(text);
  });

  it('copies connection settings with their secrets unread, and their paths still right', async () => {
    const { folder, write, jsonl } = scratch();
    const sasl = { mechanism: 'PLAIN', username: 'u', password: `\${file:secret.txt}` };
    const kafka = { brokers: [`\${BROKERS}`], tls: { ca: 'ca.pem' }, sasl };
    const contract = write('old.yaml', JSON.stringify({ kafka, tables: { other: {} } }));
    const files = { customers: jsonl('c', customers()) };
    const output = join(scratch().folder, 'new.yaml');
    const home = join('..', folder.split(/[\\/]/).at(-1));
    expect((await init({ files, contract, output })).contract.kafka).toEqual({
      brokers: [`\${BROKERS}`],
      tls: { ca: join(home, 'ca.pem') },
      sasl: { ...sasl, password: `\${file:${join(home, 'secret.txt')}}` },
    });
    await expect(init({ files, registry: 'http://u:secret@localhost' })).rejects.toThrow(/holds a password/);
  });
});

it('checks a file with no contract, says what it assumed, and pages for what a kept contract allows', async () => {
  const { folder, jsonl } = scratch();
  jsonl('My customers', [...customers(), ...customers().slice(0, 9)]);
  const run = (command) => sentinel([command, 'My customers.jsonl'], { cwd: folder });
  const guessed = await run('check');
  expect(guessed.stdout).toMatch(/assumed[\s\S]*My_customers: static; key id[\s\S]*9 surplus rows/);
  expect(guessed.status).toBe(1);
  expect((await run('init')).stdout).toContain('Wrote sentinel.yaml');
  const kept = await run('check');
  expect(kept.stdout).not.toContain('assumed');
  expect(kept.status).toBe(0);
}, 60_000);

it.skipIf(!hasSharedData)(
  'finds the times, keys and references of nycflights13',
  async () => {
    const names = ['flights', 'planes', 'airports', 'airlines', 'weather'];
    const files = Object.fromEntries(names.map((name) => [name, sharedData(`nycflights13/${name}.csv.gz`)]));
    const { contract, tables } = await init({ files });
    expect(tables.map(({ time, key }) => [time, key])).toEqual([
      ['sched_dep', ['carrier', 'flight', 'sched_dep']],
      [null, ['tailnum']],
      [null, ['faa']],
      [null, ['carrier']],
      ['time_hour', ['origin', 'time_hour']],
    ]);
    expect(tables[0].references.map(({ columns, to }) => `${columns} ${to}`)).toEqual([
      'tailnum planes',
      'origin airports',
      'dest airports',
      'carrier airlines',
      'origin,time_hour weather',
    ]);
    const summary = await check({ contract, files });
    expect(summary.tables.find(({ table }) => table === 'flights').rows).toBe(336_776);
  },
  120_000,
);
