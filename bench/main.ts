/** npm run bench -- [section...] [--rows N] [--runs N]. See docs/performance.md. */
import { deepStrictEqual } from 'node:assert';
import { mkdtempSync, rmSync } from 'node:fs';
import { cpus, tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { parseArgs } from 'node:util';
import { openEmbeddedLog } from '../src/bus/embedded/index.ts';
import { connectKafka } from '../src/bus/kafka/index.ts';
import type { Bus } from '../src/bus/port.ts';
import { startKafka } from '../test/support/kafka/cluster.ts';
import { Dataset } from './dataset.ts';
import { formats } from './formats.ts';
import { init } from './init.ts';
import {
  countsOf,
  type Measured,
  measure,
  medianOf,
  mediansOf,
  printRow,
  report,
  SENTINEL,
} from './measure.ts';
import { payloads } from './payloads.ts';
import { SHAPES, type Shape, START_MS } from './shapes.ts';
import { takeover } from './takeover.ts';

const { values, positionals } = parseArgs({
  allowPositionals: true,
  options: { rows: { type: 'string', default: '10000000' }, runs: { type: 'string', default: '3' } },
});
const rows = Number(values.rows);
const runs = Number(values.runs);
const scratch = mkdtempSync(join(tmpdir(), 'sentinel-bench-'));
const PLAIN_KAFKAJS = fileURLToPath(new URL('peers/plain-kafkajs.mjs', import.meta.url));

const untilEnd = (contract: string, ...flags: string[]): string[] => [
  SENTINEL,
  'run',
  '-c',
  contract,
  '--until-end',
  '--json',
  ...flags,
];
const megabytesPerSecond = (data: Dataset, { seconds }: Measured): string =>
  `${(data.bytes / seconds / 1e6).toFixed(0)} MB/s`;

async function onEmbeddedLog(
  name: string,
  shape: Shape,
  size: number,
  options: { batchRows?: number; startMs?: number } = {},
): Promise<Dataset> {
  const data = new Dataset(scratch, name, shape, Math.ceil(size), options.startMs);
  const log = await openEmbeddedLog(join(data.folder, '.sentinel'), { sync: false });
  await data.writeTo(log, options.batchRows);
  await log.close();
  return data;
}

async function timeChecker(label: string, data: Dataset): Promise<void> {
  const measured = await medianOf(runs, () => untilEnd(data.contract()));
  const { tables } = JSON.parse(measured.lines[measured.lines.length - 1]);
  deepStrictEqual(tables[0].rows + tables[1].rows, data.records);
  report(label, data.records, measured, megabytesPerSecond(data, measured));
  rmSync(data.folder, { recursive: true });
}

async function onKafka(job: (bus: Bus, brokers: string) => Promise<void>): Promise<void> {
  const kafka = await startKafka({ jvm: ['-Xmx1g'] });
  try {
    const bus = await connectKafka({ brokers: kafka.brokers, clientId: 'bench' });
    await job(bus, kafka.brokers.join()).finally(() => bus.close());
  } finally {
    await kafka.stop();
  }
}

async function demo(days: number): Promise<void> {
  const measured = await measure([SENTINEL, 'demo', '--days', String(days), '--json']);
  report(
    `demo, ${days} days`,
    JSON.parse(measured.lines[measured.lines.length - 1]).tieOut.produced,
    measured,
  );
}

const SECTIONS: Record<string, () => Promise<void>> = {
  embedded: async () => timeChecker('run, embedded log', await onEmbeddedLog('plain', SHAPES.plain, rows)),

  kafka: () =>
    onKafka(async (bus, brokers) => {
      const data = new Dataset(scratch, `bench-${process.pid}`, SHAPES.plain, rows);
      await data.writeTo(bus);
      const [plain, ours] = await mediansOf(runs, [
        () => ['--max-old-space-size=8192', PLAIN_KAFKAJS, brokers, data.folder, data.name],
        () => untilEnd(data.contract(), '--brokers', brokers),
      ]);
      deepStrictEqual(countsOf(ours), JSON.parse(plain.lines[0]));
      const theirs = report('plain kafkajs + avsc + Set, Kafka', data.records, plain);
      report(
        'run, Kafka',
        data.records,
        ours,
        `${(data.records / ours.seconds / theirs).toFixed(1)}x the line above; counts agree`,
      );
    }),

  async shapes() {
    await timeChecker('run, 1,000 rows', await onEmbeddedLog('small', SHAPES.plain, 1000));
    await timeChecker('run, 200 columns, 55 checked', await onEmbeddedLog('wide', SHAPES.wide, rows / 20));
    await timeChecker(
      'run, nested, composite UUID key',
      await onEmbeddedLog('nested', SHAPES.nested, rows / 4),
    );
    await timeChecker(
      'run, one record a batch',
      await onEmbeddedLog('single', SHAPES.plain, rows / 10, { batchRows: 1 }),
    );
    const startMs = START_MS - (rows / 200) * SHAPES.sparse.stepMs();
    await timeChecker(
      'run, one row a window',
      await onEmbeddedLog('sparse', SHAPES.sparse, rows / 200, { startMs }),
    );
  },

  async files() {
    for (const format of ['csv', 'jsonl'] as const) {
      const data = new Dataset(scratch, format, SHAPES.plain, rows / 10);
      const files = await data.writeFiles(format);
      for (const command of ['check', 'produce']) {
        report(
          `${command}, ${format}`,
          data.records,
          await medianOf(runs, () => [SENTINEL, command, '-c', data.contract(), ...files, '--json']),
        );
      }
    }
  },

  async operations() {
    const data = await onEmbeddedLog('gated', SHAPES.plain, rows / 5);
    // A volume far below the expected one makes every window CRITICAL, so that there is much to release.
    const contract = data.contract({ gate: true, volume: { expected: rows } });
    const sentinel = (command: string, ...args: string[]) =>
      measure([SENTINEL, command, '-c', contract, '--json', ...args]);
    const { rows: orders } = countsOf(await measure(untilEnd(contract, '--only', 'checker')));
    report('gate', orders, await measure(untilEnd(contract, '--only', 'gate')));
    report('status', orders, await sentinel('status'));
    report(
      'release --all',
      orders,
      await sentinel('release', 'orders', '--all', '--who', 'bench', '--why', 'timing'),
    );
    const day = new Date(START_MS).toISOString().slice(0, 10);
    const replayed = await sentinel('replay', '--day', day);
    report('replay --day', countsOf(replayed).rows, replayed);
  },

  payloads: () => payloads(scratch, rows / 10, runs),
  formats: () => formats(scratch, rows / 10),
  init: () => init(scratch, rows / 10),
  demo: () => demo(10),
  takeover: () => onKafka((bus, brokers) => takeover(bus, brokers, scratch, rows)),
  'long-demo': () => demo(60),

  async 'daily-seeds'() {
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
    printRow('demo, daily, 60 days, 20 seeds', [], JSON.stringify(totals));
    deepStrictEqual([totals.caughtPastThreshold, totals.falseAlarms], [totals.pastThreshold, 0]);
  },
};

const QUICK = ['embedded', 'kafka', 'shapes', 'payloads', 'files', 'formats', 'init', 'operations', 'demo'];

try {
  const unknown = positionals.find((name) => !Object.hasOwn(SECTIONS, name));
  if (unknown)
    throw new Error(`There is no section "${unknown}". Choose from: ${Object.keys(SECTIONS).join(', ')}.`);
  console.log(
    `Node ${process.version}, ${cpus().length} x ${cpus()[0].model}; whole processes, start-up included\n`,
  );
  printRow('', ['rows', 'seconds', 'rows/s', 'CPU s', 'peak MB']);
  for (const name of positionals.length > 0 ? positionals : QUICK) await SECTIONS[name]();
} finally {
  rmSync(scratch, { recursive: true, force: true });
}
