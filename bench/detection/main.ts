/** `npm run bench:detection`: how right the default thresholds' pages are. docs/detection.md has the method. */
import { parseArgs } from 'node:util';
import { hasSharedData } from '../../test/support/shared-data.ts';
import { ARREARS_SCALE, DAYS, estate } from './estate.ts';
import { flights } from './flights.ts';
import { taxi, tweets } from './nab.ts';
import { synthetic } from './synthetic.ts';

const { values, positionals } = parseArgs({
  options: { seeds: { type: 'string', default: '20' } },
  allowPositionals: true,
});
const seeds = Number(values.seeds);
const SYNTHETIC_SEEDS = Math.min(seeds, 5);

function report(what: string, figure: unknown, goal: string, met: boolean): void {
  console.log(`  ${what}: ${figure} (goal: ${goal}${met ? '' : '; NOT MET'})`);
  if (!met) process.exitCode = 1;
}

const PARTS: Record<string, () => Promise<void>> = {
  async taxi() {
    console.log('NAB taxi, 30-minute windows');
    const { found, labelled, outside } = await taxi();
    report(
      'labelled windows in which volume is CRITICAL',
      `${found} of ${labelled}`,
      'all',
      found === labelled,
    );
    report('incidents outside them', outside.length, 'at most 2', outside.length <= 2);
    for (const start of outside) console.log(`    ${start}`);
  },
  async tweets() {
    console.log('NAB tweets, 5-minute windows');
    const { score, series } = await tweets();
    report('standard score', score.toFixed(1), "over Numenta HTM's 71.7", score > 71.7);
    console.table(series.map(({ raw, ...rest }) => ({ ...rest, raw: Number(raw.toFixed(2)) })));
  },
  async flights() {
    console.log('nycflights13, 15-minute windows');
    const { wave, paged, minutes, incidents } = await flights();
    report(
      `minutes from the blizzard's first wave (${wave}) to the page (${paged})`,
      minutes,
      'at most 120',
      minutes >= 0 && minutes <= 120,
    );
    const { volume = 0, ...others } = incidents;
    report('incidents that volume opens in the year', volume, 'at most 12', volume <= 12);
    console.log(`  incidents of other checks: ${JSON.stringify(others)}`);
  },
  async demo() {
    console.log(`Stream demo, ${DAYS} days, seeds 1 to ${seeds}, arrears scaled by ${ARREARS_SCALE}`);
    const { caughtShare, tables } = await estate(seeds);
    const slowest = Math.max(
      ...tables.filter(({ table }) => table !== 'customers').map((each) => each.medianMinutes),
    );
    const most = Math.max(...tables.map((each) => each.mostFalsePages));
    report(
      'incidents past a threshold that were caught',
      `${(100 * caughtShare).toFixed(1)}%`,
      'at least 95%',
      caughtShare >= 0.95,
    );
    report(
      'median minutes to detect, on the slowest of the three larger tables',
      slowest.toFixed(1),
      'at most 30',
      slowest <= 30,
    );
    report('false pages of one table in its worst run', most, 'at most 1', most <= 1);
    console.table(tables);
  },
  async synthetic() {
    console.log(`Synthetic feeds, 60 days of 15-minute windows, ${SYNTHETIC_SEEDS} seeds`);
    console.log(
      '  False pages in a healthy run; then the share of 4-hour faults that page, and their median window',
    );
    console.table(synthetic(SYNTHETIC_SEEDS));
  },
};

const wanted = positionals.length > 0 ? positionals : Object.keys(PARTS);
if (!Number.isInteger(seeds) || seeds < 1 || wanted.some((part) => !Object.hasOwn(PARTS, part))) {
  console.error(`Usage: npm run bench:detection -- [${Object.keys(PARTS).join(' ')}] [--seeds N]`);
  process.exit(2);
}
for (const part of wanted) {
  if (hasSharedData || part === 'demo' || part === 'synthetic') await PARTS[part]();
  else console.log(`${part}: SKIPPED, since its data is not in ../shared/data.`);
}
