/** `npm run chaos [-- --short] [--seed N]`. The seed fixes the rows and the choices, but not the machine's timing. */
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { parseArgs } from 'node:util';
import { Random } from '../../producers/estate/random.ts';
import type { EstateStatus } from '../../src/jobs/status.ts';
import { FaultProxy } from '../bus/kafka/proxy.ts';
import { sentinel } from '../support/cli.ts';
import { freePorts, startCluster } from '../support/kafka/cluster.ts';
import { audit } from './audit.ts';
import { PARTITIONS, TABLES, writeContract } from './estate.ts';
import { Faults, REQUESTS, type Rig } from './faults.ts';
import { Feed } from './feed.ts';
import { Fleet } from './fleet.ts';
import { until } from './wait.ts';
import { Witness } from './witness.ts';

const { values } = parseArgs({
  options: { short: { type: 'boolean', default: false }, seed: { type: 'string', default: '1' } },
});
const { short } = values;
/** Several times what a quiet machine needs. */
const LIMIT_MINUTES = short ? 6 : 25;
const random = new Random(Number(values.seed));
const fleets: Fleet[] = [];

function say(line: string): void {
  console.log(`${`${Math.round(process.uptime())} s`.padStart(6)}  ${line}`);
}

/** Leaving through exit() runs the hooks that end every child process and delete the data. */
function fail(error: unknown): never {
  for (const { role, live } of fleets)
    for (const { stderr } of live) console.error(`The log of a ${role} ends:\n${stderr.slice(-2000)}`);
  console.error(error);
  say(`FAILED with seed ${values.seed}`);
  process.exit(1);
}

async function setUp(): Promise<{ rig: Rig; contract: string }> {
  const folder = mkdtempSync(join(tmpdir(), 'sentinel-chaos-'));
  process.once('exit', () => rmSync(folder, { recursive: true, force: true }));
  const ports = await freePorts(6);
  const advertisedPorts = ports.splice(3);
  const proxies = ports.map((port, id) => new FaultProxy(advertisedPorts[id], port));
  await Promise.all(proxies.map((proxy) => proxy.open()));
  const cluster = await startCluster({ brokers: 3, ports, advertisedPorts });
  // The feed has clients of its own, so that it flows on while the others wait for a broker.
  const [witness, feeder] = await Promise.all([0, 1].map(() => Witness.start(cluster.brokers)));
  for (const table of TABLES) await witness.ask('create', table, PARTITIONS);
  const contract = writeContract(folder, cluster.brokers);
  const [checkers, gates] = (['checker', 'gate'] as const).map((role) => new Fleet(role, contract, fail));
  fleets.push(checkers, gates);
  const feed = new Feed(feeder, new Random(random.seed()));
  return { rig: { cluster, proxies, witness, feed, checkers, gates }, contract };
}

async function wreakHavoc(rig: Rig, faults: Faults): Promise<void> {
  const step = async (...jobs: Promise<string>[]) => {
    await Promise.all(jobs.map((job) => job.then(say)));
    await faults.progress();
  };
  const kills = (times: number) =>
    fleets.map((fleet) => faults.kill(fleet, new Random(random.seed()), times));
  const scale = async (size: number) => {
    await Promise.all(fleets.map((fleet) => fleet.scale(size)));
    return `running ${size} of each role`;
  };
  const dropReplies = async () => {
    const requests = (Object.keys(REQUESTS) as (keyof typeof REQUESTS)[]).slice(0, short ? 2 : undefined);
    for (const request of requests) await step(faults.dropReply(request));
  };

  await step(scale(1));
  await faults.hastenCompaction();
  await step(...kills(short ? 2 : 9));
  for (const fleet of short ? [rig.checkers] : fleets) await step(faults.freeze(fleet));
  await dropReplies();
  await step(scale(3));
  await step(faults.moveLeaders(), ...kills(short ? 1 : 7));
  await step(scale(1));
  if (short) await step(faults.restartBroker(random.below(3), 'stop'));
  else {
    for (const id of [0, 1, 2]) await step(faults.restartBroker(id, id === 1 ? 'stop' : 'kill'), ...kills(3));
    await step(faults.restartBroker(random.below(3), 'kill'));
    await step(faults.moveLeaders());
    await step(faults.cutNetwork());
  }
  await step(faults.restoreFromCompacted());
}

async function drain({ feed }: Rig, contract: string): Promise<void> {
  await feed.stop();
  await until('every row to be judged and gated', async () => {
    const [estate]: EstateStatus[] = (await sentinel(['status', '-c', contract, '--json'])).lines();
    return estate?.tables.every(({ lag, gate }) => lag === 0 && gate?.awaiting === 0);
  });
  for (const fleet of fleets) await fleet.scale(0);
  // The checker may have cleared a table as it stopped.
  const last = await sentinel(['run', '-c', contract, '--only', 'gate', '--until-end']);
  if (last.status !== 0) throw new Error(`The last gate ended with ${last.status}:\n${last.stderr}`);
}

process.on('uncaughtException', fail);
for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP']) process.on(signal, () => process.exit(2));
if (!/^\d+$/.test(values.seed)) fail('--seed takes a whole number.');
setTimeout(() => fail(`Not done after ${LIMIT_MINUTES} minutes.`), LIMIT_MINUTES * 60_000);

say(`starting three brokers for the ${short ? 'short' : 'full'} form, with seed ${values.seed}`);
const { rig, contract } = await setUp();
const faults = new Faults(rig);
rig.feed.flow().catch(fail);
await wreakHavoc(rig, faults);
await drain(rig, contract);
const { kills } = faults;
const { commits, aborts, abortedRecords } = rig.feed.counts;
say(
  `killed ${kills.checker} checkers and ${kills.gate} gates; ${kills.inTransaction} left a transaction open`,
);
say(
  `fed ${rig.feed.committed.length} records in ${commits} commits, and ${abortedRecords} in ${aborts} aborts`,
);
for await (const finding of audit(rig, contract)) say(finding);
await rig.cluster.stop();
say('PASSED');
process.exit(0);
