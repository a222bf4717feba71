/** What ten assertions add to the six built-in checks, and what one call of assertContract costs. */
import { deepStrictEqual } from 'node:assert';
import { assertContract } from '../src/jobs/assert-contract.ts';
import { Dataset } from './dataset.ts';
import { countsOf, type Measured, measure, middleOf, report, untilEnd } from './measure.ts';
import { SHAPES } from './shapes.ts';
import { print } from './table.ts';

const TEN = [
  'UNIQUE(order_id, <=0.1%)',
  'FK(orders.account_id -> accounts.account_id, <=1%)',
  'MONOTONE("at")',
  'COVERAGE("email", <=0.05)',
  'WITHIN("amount", 0, 1e6)',
  'ALLOWED("channel", ["web", "app", "store", "phone"])',
  'TYPE("quantity", integer)',
  'EXPR(amount * quantity < 1e7)',
  'QUANTILE("amount", 0.99, <=1e5)',
  'OUTLIER_RATE(method="MAD", fields=["amount"], <=0.2)',
];

/** Each of these reads or keeps something for every row that the six checks do not. */
const COSTLY = ['PATTERN("email", "^[^@]+@[^@]+$")', 'DEDUP_RESOLVED(keys=["order_id"], conflicts_max=100)'];

export async function assertions(scratch: string, rows: number, runs: number): Promise<void> {
  const data = new Dataset(scratch, 'assertions', SHAPES.plain, rows);
  await data.writeLog();
  const cases = [
    { label: 'six checks', assert: [] },
    { label: 'and ten assertions', assert: TEN },
    ...COSTLY.map((text) => ({ label: `and ${text.split('(')[0]} alone`, assert: [text] })),
  ].map((each) => ({ ...each, measured: [] as Measured[] }));
  for (let run = 0; run < runs; run++) {
    for (const { assert, measured } of cases)
      measured.push(await measure(untilEnd(data.contract({ assert }))));
  }
  const base = middleOf(cases[0].measured);
  for (const { label, assert, measured } of cases) {
    const own = middleOf(measured);
    deepStrictEqual(countsOf(own), countsOf(base));
    const loss = (figure: 'seconds' | 'cpuSeconds') =>
      `${Math.round(100 * (1 - base[figure] / own[figure]))}%`;
    const note =
      assert.length > 0 ? `costs ${loss('seconds')} of the rows a second, ${loss('cpuSeconds')} by CPU` : '';
    report(label, data.records, own, note);
  }
  timeCalls();
}

function timeCalls(): void {
  const tests = TEN.slice(3, 8);
  const orderOf = (index: number) => ({
    email: `user${index}@example.com`,
    amount: index,
    channel: 'web',
    quantity: 2,
  });
  for (const [size, calls] of [
    [1, 100_000],
    [100_000, 10],
  ]) {
    const orders = Array.from({ length: size }, (_, index) => orderOf(index));
    const before = process.cpuUsage();
    for (let call = 0; call < calls; call++) deepStrictEqual(assertContract(orders, tests).ok, true);
    const { user, system } = process.cpuUsage(before);
    print(
      `assertContract, ${tests.length} assertions on ${size} rows: ${((user + system) / calls).toFixed(1)} µs of CPU a call`,
    );
  }
}
