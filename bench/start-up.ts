/** How long `sentinel --help` takes, beside Node doing nothing. */
import { execFileSync } from 'node:child_process';
import { SENTINEL } from './measure.ts';
import { printRow, whole } from './table.ts';

const RUNS = 21;

export function startUp(): void {
  for (const [name, args] of Object.entries({
    'sentinel --help': [SENTINEL, '--help'],
    'node -e 0': ['-e', '0'],
  })) {
    const times = Array.from({ length: RUNS }, () => {
      const startedMs = performance.now();
      execFileSync(process.execPath, args);
      return performance.now() - startedMs;
    }).sort((a, b) => a - b);
    printRow(name, { 'Median ms': whole(times[RUNS >> 1]), 'Least ms': whole(times[0]) });
  }
}
