/** The commands that follow a run, on the embedded log. */
import { Dataset } from './dataset.ts';
import { countsOf, measure, report, SENTINEL, untilEnd } from './measure.ts';
import { SHAPES, START_MS } from './shapes.ts';

export async function operations(scratch: string, rows: number): Promise<void> {
  const data = new Dataset(scratch, 'gated', SHAPES.plain, rows);
  await data.writeLog();
  // A volume far below the expected one makes every window CRITICAL, so that there is much to release.
  const contract = data.contract({ gate: true, volume: { expected: rows } });
  const sentinel = (command: string, ...args: string[]) =>
    measure([SENTINEL, command, '-c', contract, '--json', ...args]);
  const { rows: orders } = countsOf(await measure(untilEnd(contract, '--only', 'checker')));
  await measure(untilEnd(contract, '--only', 'gate'));
  report('status', orders, await sentinel('status'));
  report(
    'release --all',
    orders,
    await sentinel('release', 'orders', '--all', '--who', 'bench', '--why', 'timing'),
  );
  const day = new Date(START_MS).toISOString().slice(0, 10);
  const replayed = await sentinel('replay', '--day', day);
  report('replay --day', countsOf(replayed).rows, replayed);
}
