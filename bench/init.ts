/** `init` reads a bounded sample, so its cost should level off as a table grows. */
import { deepStrictEqual } from 'node:assert';
import { Dataset } from './dataset.ts';
import { measure, report, SENTINEL } from './measure.ts';
import { SHAPES } from './shapes.ts';

async function timeInit(label: string, data: Dataset, args: readonly string[]): Promise<void> {
  const measured = await measure([SENTINEL, 'init', '-o', '-', '--json', ...args]);
  const { orders } = JSON.parse(measured.lines[0]).contract.tables;
  deepStrictEqual([orders.time, orders.key, orders.references[0].to], ['at', ['order_id'], 'accounts']);
  report(label, data.records, measured, 'time, key and reference found');
}

export async function init(scratch: string, rows: number): Promise<void> {
  const cases = [
    ['csv', SHAPES.plain, rows / 10],
    ['csv, 10x', SHAPES.plain, rows],
    ['csv, 200 columns', SHAPES.wide, rows / 20],
  ] as const;
  for (const [at, [label, shape, size]] of cases.entries()) {
    const data = new Dataset(scratch, `init-${at}`, shape, Math.ceil(size));
    await timeInit(`init, ${label}`, data, await data.writeFiles('csv'));
  }
  for (const [label, size] of [
    ['topics', rows],
    ['topics, 10x', rows * 10],
  ] as const) {
    const data = new Dataset(scratch, `init-of-${size}`, SHAPES.plain, Math.ceil(size));
    await data.writeLog();
    await timeInit(`init, ${label}`, data, ['-c', data.contract(), '--topic', data.topic('*')]);
  }
}
