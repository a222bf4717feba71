import { execFileSync } from 'node:child_process';
import { mkdtempSync, readdirSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterEach, beforeEach, expect, test } from 'vitest';
import { openEmbeddedLog } from '../../src/bus/embedded/index.ts';
import { BatchBuilder } from '../../src/codecs/batch-builder.ts';
import { DAY_MS, HOUR_MS, MINUTE_MS } from '../../src/core/time/zone.ts';
import { doctor, produce, setupCommands } from '../../src/index.ts';
import { sentinel } from '../support/cli.ts';
import { freePorts } from '../support/kafka/cluster.ts';
import { tokenEndpoint } from '../support/token-endpoint.ts';

let home: string;
beforeEach(() => {
  home = mkdtempSync(join(tmpdir(), 'sentinel-doctor-'));
});
afterEach(() => rmSync(home, { recursive: true }));

function write(name, text) {
  writeFileSync(join(home, name), text);
  return join(home, name);
}

const contractWith = (table = {}, top = {}) =>
  write(
    'sentinel.yaml',
    JSON.stringify({ ...top, tables: { orders: { time: 'at', key: ['id'], ...table } } }),
  );

async function fill(times = [0, 1, 2].map((hour) => Date.UTC(2024, 0, 1, hour))) {
  const rows = times.map((timeMs, id) => `${id},${new Date(timeMs).toISOString()},note,${id}.5`);
  const files = { orders: [write('orders.csv', ['id,at,text,amount', ...rows].join('\n'))] };
  await produce({ contract: contractWith(), files });
}

async function onLog(act) {
  const log = await openEmbeddedLog(join(home, '.sentinel'));
  await act(log).finally(() => log.close());
}

async function problems(table?, top?) {
  const { diagnoses } = await doctor({ contract: contractWith(table, top) });
  return diagnoses
    .filter(({ outcome }) => outcome === 'warn' || outcome === 'fail')
    .map(({ outcome, step, message }) => `${outcome} ${step}: ${message}`);
}

const like = (...patterns) => patterns.map((pattern) => expect.stringMatching(pattern));
const snapshot = () =>
  readdirSync(home, { recursive: true }).map((name) => [name, statSync(join(home, String(name))).mtimeMs]);

test('a sound set-up has status 0, and is left as it was', async () => {
  await fill();
  const before = snapshot();
  const command = await sentinel(['doctor', '--json'], { cwd: home });
  expect(command.lines('diagnosis').map(({ step, outcome }) => `${step} ${outcome}`)).toEqual([
    'contract ok',
    'connect ok',
    'auth skipped',
    'acls skipped',
    'topics ok',
    'registry skipped',
    'decode ok',
    'columns ok',
    'times ok',
    'retention ok',
  ]);
  expect([command.status, command.lines().at(-1)]).toEqual([0, { type: 'doctor', healthy: true }]);
  expect(snapshot()).toEqual(before);
});

test('a missing topic has status 2, and no log is created', async () => {
  contractWith();
  const { status, stdout } = await sentinel(['doctor'], { cwd: home });
  expect(stdout).toMatch(/FAIL +topics +orders: Topic orders does not exist.*1 problem to fix/s);
  expect([status, readdirSync(home)]).toEqual([2, ['sentinel.yaml']]);
});

test('a faulty contract is the only finding', async () => {
  expect(await problems({ grase: '5m' })).toEqual(like(/^fail contract: .*Did you mean "grace"/));
});

test('a misspelt time column is reported once', async () => {
  await fill();
  expect(await problems({ time: 'att' })).toEqual(
    like(/^fail columns: .*no column "att". Did you mean "at"/),
  );
});

test('a time column that holds no times fails', async () => {
  await fill();
  expect(await problems({ time: 'text' })).toEqual(like(/^fail times: In 3 of 3 rows, "text" is no time/));
});

test('rows from the future point at the time zone', async () => {
  await fill([Date.now() + 3 * HOUR_MS]);
  expect(await problems()).toEqual(like(/^fail times: .*ahead of the clock.*"timezone"/));
});

test('disorder is measured against grace', async () => {
  await onLog(async (log) => {
    const builder = new BatchBuilder();
    for (const minute of [0, 60, 20, 61])
      builder.add(null, Buffer.from([2]), Date.UTC(2024, 0, 1) + minute * MINUTE_MS);
    await log.ensureTopics([{ name: 'orders' }]);
    await log.append([{ topic: 'orders', partition: 0, batches: builder.finish() }]);
  });
  write('row.avsc', JSON.stringify({ type: 'record', name: 'Row', fields: [{ name: 'id', type: 'int' }] }));
  const table = { time: undefined, schema: 'row.avsc' };
  expect(await problems(table)).toEqual(like(/^warn times: 1 of 4 rows would be late.* 40m out of order/));
  expect(await problems({ ...table, grace: '40m' })).toEqual([]);
});

test('an undecodable record is named by its offset', async () => {
  await fill();
  await onLog((log) => {
    const builder = new BatchBuilder();
    builder.add(null, Buffer.from('junk'), Date.now());
    return log.append([{ topic: 'orders', partition: 0, batches: builder.finish() }]);
  });
  expect(await problems()).toEqual(like(/^fail decode: 1 of the newest 4 records .*partition 0, offset 3/));
});

test.each([
  [DAY_MS, { window: '1d' }, [/^fail retention: .*stays open for 1d 5m/]],
  [3 * DAY_MS, {}, [/^warn retention: .*baselines span 7d/, /^warn retention: .*"history" is 14d/]],
  [20 * DAY_MS, { drift: { amount: { days: 30 } } }, [/^warn retention: .*baselines span 30d/]],
  [20 * DAY_MS, { static: true, time: undefined }, [/^warn retention: .*static table/]],
  [14 * DAY_MS, {}, []],
])('a retention of %d ms under %j', async (retentionMs, table, expected) => {
  await onLog((log) => log.ensureTopics([{ name: 'orders', retentionMs }]));
  await fill();
  expect(await problems(table)).toEqual(like(...expected));
});

test('a registry that is down, or refuses us, fails its step', async () => {
  await fill();
  const down = `http://127.0.0.1:${(await freePorts(1))[0]}`;
  expect(await problems({}, { registry: { url: down } })).toEqual(like(/^fail registry: Cannot reach/));
  const refusing = await tokenEndpoint(() => [401, {}]);
  expect(await problems({}, { registry: { url: refusing } })).toEqual(like(/^fail registry: .* 401/));
});

test('printed commands hand their values to the tools unchanged', async () => {
  const principal = `User:CN=O'Neil $(echo x) "q",O=a b`;
  const contract = contractWith(
    { topic: '-odd' },
    { kafka: { brokers: ['kafka:9092'], replicationFactor: 3 } },
  );
  const lines = await setupCommands({ contract, principal, for: ['run'] });
  const shims = ['kafka-topics', 'kafka-acls'].map((tool) => `${tool}() { printf '%s\\n' "$@"; }`);
  const words = execFileSync('bash', ['-ec', [...shims, ...lines].join('\n')], { encoding: 'utf8' }).split(
    '\n',
  );
  for (const word of [`--allow-principal=${principal}`, '--topic=-odd', '--replication-factor=3'])
    expect(words).toContain(word);
});
