import { describe, expect, test } from 'vitest';
import { kafkaBrokers } from '../support/kafka/index.ts';
import { hasJava, lacks, runJava, succeeds, TOOL } from '../support/kafka/java.ts';
import { BY_ROWS, eventually, expectStatus, ORDERS, Project, rowsOf, windowStart } from './support.ts';

const brokers = kafkaBrokers();
const gated = { ...BY_ROWS, tables: { orders: { ...ORDERS, gate: true, clearAfter: 1 } } };

describe.skipIf(!brokers || lacks('kcat', succeeds('kcat', '-V')))('with kcat', () => {
  test('an undecodable record is counted, reported with its offset, and quarantined', async () => {
    const project = new Project(brokers, gated);
    await project.produce({ orders: rowsOf(0, 2) }, 1);
    project.kcat(['-P', '-t', project.topic('orders'), '-p', '0'], Buffer.from('not Avro\n'));
    await project.produce({ orders: rowsOf(2, 4) }, 1);
    const run = expectStatus(await project.runToEnd(), 1);
    expect(run.lines('summary')[0].tables).toMatchObject([{ read: 201, rows: 200, undecodable: 1 }]);

    const events = await eventually(() => {
      const found = project.consume(project.topic('quarantine')).map(({ payload }) => JSON.parse(payload));
      expect(found).toEqual(run.lines('quarantine'));
      return found;
    });
    expect(events.filter(({ action }) => action === 'undecodable')).toMatchObject([
      { records: [{ partition: 0, offset: '100' }] },
    ]);
    const source = `${project.topic('orders')}:0:100`;
    await eventually(() =>
      expect(project.consume(project.topic('orders.quarantine'))).toContainEqual({
        key: null,
        payload: 'not Avro',
        headers: expect.objectContaining({ 'sentinel.source': source, 'sentinel.reason': 'UNDECODABLE' }),
      }),
    );
  });

  test('a reader of the clean topic sees every row but those of the bad window, unchanged', async () => {
    const project = new Project(brokers, gated);
    await project.produce({ orders: rowsOf(0, 5, [1]) }, 3);
    expectStatus(await project.runToEnd(), 1);
    const rowsOn = (suffix: string) =>
      project
        .kcat(['-C', '-t', project.topic(suffix), '-e', '-f', '%k %p %T %s<end>'])
        .split('<end>')
        .filter(Boolean)
        .sort();
    const isBad = (row: string) => Math.floor(Number.parseInt(row, 10) / 50) === 1;
    const input = rowsOn('orders');
    expect(input).toHaveLength(250);
    await eventually(() => expect(rowsOn('orders.clean')).toEqual(input.filter((row) => !isBad(row))));
    expect(rowsOn('orders.quarantine')).toEqual(input.filter(isBad));
    expect(project.consume(project.topic('orders.quarantine'))[0].headers).toMatchObject({
      'sentinel.window': windowStart(1),
      'sentinel.reason': 'CRITICAL',
    });
  });
});

test.skipIf(!brokers || lacks('Java', hasJava()))('kafka-consumer-groups shows offsets and lag', async () => {
  const project = new Project(brokers, gated);
  await project.produce({ orders: rowsOf(0, 2) }, 1);
  expectStatus(await project.runToEnd(), 0);
  await project.produce({ orders: rowsOf(2, 3) }, 1);
  const groups = [project.name, `${project.name}.gate`];
  const args = ['--bootstrap-server', String(brokers), '--describe', ...groups.map((id) => `--group=${id}`)];
  const table = (await runJava(TOOL.consumerGroups, args)).replace(/ +/g, ' ');
  for (const group of groups) expect(table).toContain(`${group} ${project.topic('orders')} 0 100 150 50 `);
});
