/** What `run`, `status` and `release` do on either bus. */
import { expect, test } from 'vitest';
import type { Command } from '../support/cli.ts';
import {
  BY_ROWS,
  eventually,
  expectStatus,
  ORDERS,
  Project,
  ROWS_PER_WINDOW,
  rowsOf,
  windowStart,
} from './support.ts';

const WHO = ['--who', 'the owner', '--why', 'checked at the source', '--json'];

const verdictsOf = (table: string, ...commands: Command[]) =>
  commands.flatMap((command) => command.lines('verdict')).filter((verdict) => verdict.table === table);
const starts = (verdicts) => verdicts.map(({ start }) => start);
const windows = (count: number) => Array.from({ length: count }, (_, window) => windowStart(window));

export function testRunningOn(brokers: string[] | undefined): void {
  test("a column that is not in the topic's schema is refused, with its line and a suggestion", async () => {
    const project = new Project(brokers, { ...BY_ROWS, tables: { orders: ORDERS } });
    await project.produce({ orders: rowsOf(0, 2) });
    project.configure({ ...BY_ROWS, tables: { orders: { ...ORDERS, nulls: ['amuont'] } } });
    for (const command of [await project.runToEnd(), await project.start().ended]) {
      expect(expectStatus(command, 2).stderr).toMatch(/sentinel\.yaml:\d+.*"amuont".*Did you mean "amount"/);
      expect(command.stdout).toBe('');
    }
  });

  test('missing topics: all is an error, and one is a notice', async () => {
    const project = new Project(brokers, { ...BY_ROWS, tables: { orders: ORDERS, returns: ORDERS } });
    expect(expectStatus(await project.runToEnd(), 2).stderr).toContain(project.topic('orders'));
    await project.produce({ orders: rowsOf(0, 2) });
    const run = expectStatus(await project.runToEnd(), 0);
    expect(run.lines('notice')).toMatchObject([{ table: 'returns', code: 'topic-missing' }]);
    expect(starts(verdictsOf('orders', run))).toEqual(windows(2));
  });

  test('a live run waits for its topic, closes windows by the clock, and pages when the feed stops', async () => {
    const orders = { ...ORDERS, volume: false, freshness: { warn: '2s', critical: '3s' } };
    const project = new Project(brokers, { window: '2s', grace: '1s', tables: { orders } });
    const instance = project.start();
    await eventually(() => expect(instance.lines('notice')).toMatchObject([{ code: 'topic-missing' }]));
    await project.produce({ orders: rowsOf(0, 3) });
    await eventually(() => expect(starts(verdictsOf('orders', instance))).toContain(windowStart(3)));
    await eventually(() => expect(instance.lines('alert')).not.toEqual([]));
    expect(instance.lines('alert')[0]).toMatchObject({ check: 'freshness', state: 'opened' });

    expectStatus(await instance.stop(), 1);
    const rows = verdictsOf('orders', instance).map((verdict) => verdict.rows);
    expect(rows.slice(0, 4)).toEqual([ROWS_PER_WINDOW, ROWS_PER_WINDOW, ROWS_PER_WINDOW, 0]);
    expect(instance.lines().at(-1)).toMatchObject({ type: 'summary', tables: [{ read: 150, pending: 0 }] });
    expect(await project.status()).toMatchObject({ instances: 0, critical: true, tables: [{ lag: 0 }] });
  });

  test('two instances share a parent and its child, and one takes over when the other stops', async () => {
    const lines = { ...ORDERS, references: [{ columns: ['order'], to: 'orders' }] };
    const project = new Project(brokers, { ...BY_ROWS, tables: { orders: ORDERS, lines } });
    const feed = (from: number, to: number) => {
      const children = rowsOf(from, to).map((row) => ({ ...row, order: row.id % 10 ? row.id : -1 }));
      return project.produce({ orders: rowsOf(from, to), lines: children }, 1);
    };
    const instances = [project.start(), project.start()];
    await eventually(() =>
      expect(instances.map((each) => each.tables()).sort()).toEqual([['lines'], ['orders']]),
    );
    const [child, parent] = instances[0].tables()[0] === 'lines' ? instances : instances.toReversed();
    await feed(0, 4);
    await eventually(() => expect(starts(verdictsOf('lines', child))).toEqual(windows(3)));
    await eventually(() => expect(starts(verdictsOf('orders', parent))).toEqual(windows(3)));

    expectStatus(await child.stop(), 0, 1);
    await feed(4, 7);
    await eventually(() => expect(starts(verdictsOf('lines', child, parent))).toEqual(windows(6)));
    const orphans = verdictsOf('lines', child, parent).map(
      ({ checks }) => checks.find(({ check }) => check === 'orphans').count,
    );
    expect(orphans).toEqual([5, 5, 5, 5, 5, 5]);
  });

  test('--until-end leaves a live instance alone, and takes over from a killed one', async () => {
    const project = new Project(brokers, { ...BY_ROWS, tables: { orders: ORDERS } });
    await project.produce({ orders: rowsOf(0, 4) }, 1);
    const instance = project.start();
    await eventually(() => expect(verdictsOf('orders', instance)).toHaveLength(3));
    const refused = expectStatus(await project.runToEnd(), 2);
    expect(refused.stderr).toContain(`A live instance named "${project.name}"`);
    expect(refused.stdout).toBe('');
    expect(instance.logs().map(({ msg }) => msg)).toEqual(['taking up the table']);

    const interrupted = project.start('--until-end');
    await eventually(() => expect(interrupted.stderr).toContain('waiting to see whether it is alive'));
    expect(expectStatus(await interrupted.stop('SIGINT'), 2).stderr).toContain('stopped before the end');

    await instance.stop('SIGKILL');
    const run = expectStatus(await project.runToEnd(), 0);
    expect(starts(verdictsOf('orders', instance, run))).toEqual(windows(4));
  });

  test.each(['no', 'a running'])('status and release, with %s instance', async (which) => {
    const orders = { ...ORDERS, gate: true, clearAfter: 'never' };
    const project = new Project(brokers, { ...BY_ROWS, tables: { orders } });
    await project.produce({ orders: rowsOf(0, 4, [1, 2]) });
    expectStatus(await project.runToEnd(), 1);
    if (which !== 'no') {
      const instance = project.start();
      await eventually(() => expect([...instance.tables(), ...instance.tables('gate')]).toHaveLength(2));
    }
    const release = async (...args: string[]) =>
      expectStatus(await project.run('release', 'orders', ...WHO, ...args), 0).lines('release')[0];

    expect(await release('--dry-run')).toMatchObject({ action: 'clear', state: 'dry run' });
    expect(await project.status()).toMatchObject({
      instances: which === 'no' ? 0 : 1,
      tables: [{ status: 'QUARANTINED', incidents: [{ check: 'nulls' }], gate: { passed: 50, held: 150 } }],
    });
    expect(await release()).toMatchObject({ state: 'done', windows: [{ start: windowStart(3) }] });
    expect(await release('--window', windowStart(1))).toMatchObject({ action: 'release', state: 'done' });
    expect(await release('--window', windowStart(1))).toMatchObject({ state: 'nothing to do' });
    expect(await release('--all', '--discard')).toMatchObject({ action: 'discard', state: 'done' });
    const gate = { rowsIn: 200, passed: 150, held: 0, discarded: 50, awaiting: 0 };
    expect(await project.status()).toMatchObject({ critical: false, tables: [{ status: 'OK', gate }] });
  });
}
