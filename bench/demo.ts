/** The demo's speed, and its accuracy over many seeds. */
import { deepStrictEqual } from 'node:assert';
import { measure, report, SENTINEL } from './measure.ts';
import { print } from './table.ts';

export async function demo(days: number): Promise<void> {
  const measured = await measure([SENTINEL, 'demo', '--days', String(days), '--json']);
  report(
    `demo, ${days} days`,
    JSON.parse(measured.lines[measured.lines.length - 1]).tieOut.produced,
    measured,
  );
}

export async function dailySeeds(): Promise<void> {
  const totals = { tableWindows: 0, injected: 0, pastThreshold: 0, caughtPastThreshold: 0, falseAlarms: 0 };
  for (let seed = 1; seed <= 20; seed++) {
    const flags = [
      '--seed',
      String(seed),
      '--days',
      '60',
      '--cadence',
      'daily',
      '--arrears-scale',
      '0.01',
      '--json',
    ];
    const { lines } = await measure([SENTINEL, 'demo', ...flags]);
    const card = JSON.parse(lines[lines.length - 1]);
    for (const figure of Object.keys(totals) as (keyof typeof totals)[]) totals[figure] += card[figure];
  }
  print(`\nDaily, 60 days, 20 seeds: ${JSON.stringify(totals)}`);
  deepStrictEqual([totals.caughtPastThreshold, totals.falseAlarms], [totals.pastThreshold, 0]);
}
