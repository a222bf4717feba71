import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { pino } from 'pino';
import { expect, it, onTestFinished, vi } from 'vitest';
import { openEmbeddedLog } from '../../../src/bus/embedded/index.ts';
import { BatchBuilder } from '../../../src/codecs/batch-builder.ts';
import { run } from '../../../src/jobs/run.ts';
import { confluentPrefix } from '../../../src/runtime/schemas/framing.ts';
import { record, tempFolder } from '../../codecs/avro/support.ts';
import { sentinel } from '../../support/cli.ts';
import { startRegistry } from './registry-stand-in.ts';
import { framed } from './support.ts';

const SECRET = 'open-sesame';
const START_MS = Date.parse('2024-03-01T12:00:00Z');
const ROW = record('Row', { id: 'long', at: 'long' });
const eventually = (probe) => vi.waitFor(probe, { timeout: 60_000, interval: 20 });

/** Four windows of 50 rows in a parent and its child. The parent's rows 75 to 149 need a second schema. */
async function setUp() {
  const [registry, folder] = [await startRegistry(), tempFolder()];
  const [known, withheld] = ['a', 'b'].map((subject) => confluentPrefix(registry.add(subject, ROW)));
  registry.spares = '/api/schemas/ids/1';
  const bus = await openEmbeddedLog(join(folder, '.sentinel'));
  for (const topic of ['orders', 'lines']) {
    const builder = new BatchBuilder();
    for (let id = 0; id < 200; id++) {
      const prefix = topic === 'orders' && id >= 75 && id < 150 ? withheld : known;
      const atMs = START_MS + id * 10;
      builder.add(null, framed(prefix, ROW, { id: BigInt(id), at: BigInt(atMs) }), atMs);
    }
    await bus.ensureTopics([{ name: topic, partitions: 1, retentionMs: Infinity }]);
    await bus.append([{ topic, partition: 0, batches: builder.finish() }]);
  }
  await bus.close();
  const contract = join(folder, 'sentinel.yaml');
  writeFileSync(join(folder, 'password'), SECRET);
  const settings = {
    registry: { url: registry.url, username: 'app', password: `\${file:password}` },
    window: '500ms',
    grace: '100ms',
    idle: '200ms',
    tables: {
      orders: { time: 'at', key: ['id'] },
      lines: { time: 'at', references: [{ columns: ['id'], to: 'orders' }] },
    },
  };
  writeFileSync(contract, JSON.stringify(settings));
  return { registry, contract };
}

it('a live run waits for the registry, closing nothing by the clock, and then goes on', async () => {
  const { registry, contract } = await setUp();
  const [events, logs, stop] = [[], [], new AbortController()];
  const log = pino({}, { write: (line) => logs.push(JSON.parse(line)) });
  registry.failWith = 401;
  const running = run({ contract, log, signal: stop.signal, onEvent: (event) => events.push(event) });
  onTestFinished(async () => {
    stop.abort();
    await running;
  });
  // The pauses between these attempts add up to several times `idle`.
  for (const status of [401, 403, 429, 500, 503]) {
    registry.failWith = status;
    await eventually(() =>
      expect(logs.map(({ msg }) => msg).join('\n')).toMatch(RegExp(`with ${status}.*table waits`)),
    );
  }
  expect(events.filter(({ type }) => type === 'verdict' || type === 'alert')).toEqual([]);

  registry.failWith = undefined;
  for (const table of ['orders', 'lines']) {
    const verdicts = () =>
      events.filter((event) => event.type === 'verdict' && event.table === table).slice(0, 4);
    await eventually(() => expect(verdicts()).toHaveLength(4));
    expect(verdicts()).toMatchObject(Array(4).fill({ rows: 50, late: 0, undecodable: 0, status: 'OK' }));
  }
  expect(logs.filter(({ msg, table }) => msg === 'taking up the table' && table === 'orders')).toHaveLength(
    2,
  );
  expect(JSON.stringify([logs, events])).not.toContain(SECRET);
});

it('--until-end exits with 2, and says why without the password', async () => {
  const { registry, contract } = await setUp();
  registry.authorization = 'Basic other';
  const { status, stdout, stderr } = await sentinel(['run', '-c', contract, '--until-end', '--json'], {
    env: { LOG_LEVEL: 'trace' },
  });
  expect(status).toBe(2);
  expect(stderr).toMatch(/schema registry at .* with 401.*registry\.password/s);
  expect(stdout).not.toContain('"verdict"');
  for (const form of [SECRET, btoa(`app:${SECRET}`)]) expect(stdout + stderr).not.toContain(form);
});
