import { describe, expect, test } from 'vitest';
import { sentinel } from '../support/cli.ts';
import { freePorts } from '../support/kafka/cluster.ts';
import { BY_ROWS, expectStatus, ORDERS, Project, rowsOf, windowStart } from './support.ts';

const project = new Project(undefined, { ...BY_ROWS, tables: { orders: ORDERS } });
const healthy = project.file('orders', rowsOf(0, 3));

describe('exit status', () => {
  test('is 0 with nothing CRITICAL, and --json prints JSON Lines alone', async () => {
    const check = expectStatus(await project.run('check', healthy, '--json'), 0);
    expect(check.lines().map(({ type }) => type)).toEqual(['verdict', 'verdict', 'verdict', 'summary']);
    expect(check.stdout).toMatch(/}\n$/);
  });

  test('is 1 with something CRITICAL, and the report says what fired', async () => {
    const check = await project.run('check', project.file('orders', rowsOf(0, 3, [1])));
    expect(expectStatus(check, 1).stdout).toMatch(/100% null \(50 of 50\)/);
  });

  test.each([
    ['an unknown flag', ['check', healthy, '--jsno'], /unknown option '--jsno'/],
    ['a missing contract', ['run', '-c', 'absent.yaml'], /absent\.yaml: there is no such file/],
    ['a missing file', ['check', 'orders=absent.csv'], /absent\.csv/],
    ['a table that the contract lacks', ['check', `x${healthy}`], /Did you mean "orders"/],
    ['a fraction of a partition', ['produce', healthy, '--partitions', '1.5'], /whole number/],
  ])('is 2 for %s, with nothing on standard output', async (_, [command, ...args], message) => {
    const { stdout, stderr } = expectStatus(await project.run(command, ...args, '--json'), 2);
    expect(stderr).toMatch(message);
    expect(stderr).not.toContain('unexpected fault');
    expect(stdout).toBe('');
  });

  test('is 0 for --help', async () => {
    expect(expectStatus(await sentinel(['--help']), 0).stdout).toContain('Exit status');
  });
});

test.each([
  ['run'],
  ['run', '--until-end'],
  ['produce', healthy],
  ['status'],
  ['replay', '--day', windowStart(0).slice(0, 10)],
])('an unreachable broker gives %s one message and status 2', async (command, ...args) => {
  const address = `127.0.0.1:${await freePorts(1)}`;
  const { stdout, stderr } = expectStatus(await project.run(command, ...args, '--brokers', address), 2);
  expect(stderr).toMatch(new RegExp(`^sentinel: Cannot reach Kafka \\(${address}: [^\\n]+\\n$`));
  expect(stdout).toBe('');
});
