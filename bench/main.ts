/** npm run bench -- [section or peer...] [--rows N] [--runs N] [--json]. See docs/performance.md. */
import { cpus } from 'node:os';
import { parseArgs } from 'node:util';
import { assertions } from './assertions.ts';
import { Bench } from './bench.ts';
import { contest } from './contest.ts';
import { CONTESTS } from './contests.ts';
import { dashboard } from './dashboard.ts';
import { dailySeeds, demo } from './demo.ts';
import { formats } from './formats.ts';
import { init } from './init.ts';
import { latency } from './latency.ts';
import { manyTables } from './many-tables.ts';
import { operations } from './operations.ts';
import { payloads } from './payloads.ts';
import { RATIO_NAMES } from './peers.ts';
import { startUp } from './start-up.ts';
import { print, printHeading } from './table.ts';
import { takeover } from './takeover.ts';
import { wide } from './wide.ts';
import { writing } from './writing.ts';

const { values, positionals } = parseArgs({
  allowPositionals: true,
  options: {
    rows: { type: 'string', default: '10000000' },
    runs: { type: 'string', default: '3' },
    json: { type: 'boolean' },
    via: { type: 'string' },
    shape: { type: 'string' },
  },
});

function refuse(message: string): never {
  console.error(message);
  process.exit(2);
}

function count(flag: 'rows' | 'runs', least: number): number {
  const value = Number(values[flag]);
  if (!Number.isInteger(value) || value < least)
    refuse(`--${flag} must be a whole number from ${least}, not "${values[flag]}".`);
  return value;
}

const bench = new Bench(count('rows', 10_000), count('runs', 1));
const { scratch, rows, runs } = bench;

const ratios = Object.fromEntries(RATIO_NAMES.map((name): [string, number | null] => [name, null]));

/** A contest goes by its own name with all its peers, or by one peer's with that peer alone. */
const contests = Object.entries(CONTESTS).flatMap(([name, each]) => [
  { name, each, peers: each.peers },
  ...(each.headline ? each.peers.map((peer) => ({ name: peer.name, each, peers: [peer] })) : []),
]);

const SECTIONS: Record<string, () => Promise<void> | void> = {
  ...Object.fromEntries(
    contests.map(({ name, each, peers }) => [
      name,
      async () => {
        const found = await contest(bench, each, peers);
        if (each.headline) Object.assign(ratios, found);
      },
    ]),
  ),
  latency: () => latency(bench),
  tables: () => manyTables(bench),
  help: startUp,
  writing: () => writing(bench),
  wide: () => wide(bench, { via: values.via?.split(','), shape: values.shape?.split(',') }),
  assertions: () => assertions(scratch, rows, runs),
  payloads: () => payloads(scratch, rows / 10, runs),
  formats: () => formats(scratch, rows / 10),
  init: () => init(scratch, rows / 10),
  operations: () => operations(scratch, rows / 5),
  demo: () => demo(10),
  async takeover() {
    const { bus, brokers } = await bench.kafka();
    await takeover(bus, brokers, scratch, rows);
  },
  dashboard: () => dashboard(scratch, 30, runs),
  'long-dashboard': () => dashboard(scratch, 90, runs),
  'long-demo': () => demo(60),
  'daily-seeds': dailySeeds,
};

/** With --json, only what the ratios need. */
const DEFAULT = ['kafka', 'json', 'csv', ...(values.json ? [] : ['parquet', 'help'])];

const unknown = positionals.find((name) => !Object.hasOwn(SECTIONS, name));
if (unknown) refuse(`There is no section "${unknown}". Choose from: ${Object.keys(SECTIONS).join(', ')}.`);

// Leaving through exit() runs the hooks that end the broker and the contenders, and delete their data.
for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP']) process.on(signal, () => process.exit(2));
print(`Node ${process.version}, ${cpus().length} x ${cpus()[0].model}; --rows ${rows} --runs ${runs}`);
try {
  for (const name of positionals.length > 0 ? positionals : DEFAULT) {
    printHeading(name);
    await SECTIONS[name]();
  }
} finally {
  await bench.close();
}
if (values.json) console.log(JSON.stringify({ ratios }));
