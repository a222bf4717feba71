/** A broker of its own, so this file is not in the project that shares one. */
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { Socket } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { inspect } from 'node:util';
import { Kafka, logLevel } from 'kafkajs';
import { afterAll, afterEach, beforeAll, describe, expect, onTestFinished, test, vi } from 'vitest';
import { BatchBuilder } from '../../../src/codecs/batch-builder.ts';
import { doctor, pager, produce, release, replay, run, setupCommands, status } from '../../../src/index.ts';
import { keptTopics } from '../../../src/jobs/doctor-needs.ts';
import { connect, loadContract } from '../../../src/jobs/workspace.ts';
import { startWebhook } from '../../sinks/stand-ins.ts';
import { sentinel } from '../../support/cli.ts';
import { hasJava, lacks, succeeds } from '../../support/kafka/java.ts';
import { PASSWORD, startSecuredKafka, unsecuredJwt } from '../../support/kafka/secured.ts';
import { tokenEndpoint } from '../../support/token-endpoint.ts';
import { data, ENV, estate, login, MISTAKES, MUTUAL, ref, TLS, WRONG } from './secured-cases.ts';

const missing = lacks('Java and openssl', hasJava() && succeeds('openssl', 'version'));

describe.skipIf(missing)('a secured cluster', () => {
  let folder: string;
  let kafka: Awaited<ReturnType<typeof startSecuredKafka>>;
  let files = 0;

  const write = (name, text) => {
    writeFileSync(join(folder, name), text);
    return join(folder, name);
  };
  const contractFor = (listener, settings, rest = {}) =>
    write(
      `${files++}.yaml`,
      JSON.stringify({
        kafka: { brokers: [kafka.addresses[listener]], ...settings },
        tables: { t: {} },
        ...rest,
      }),
    );
  const open = async (listener, settings) => {
    const bus = await connect(await loadContract(contractFor(listener, settings)), {});
    onTestFinished(() => bus.close());
    return bus;
  };
  const soon = (check) => vi.waitFor(check, { timeout: 20_000, interval: 100 });

  beforeAll(async () => {
    Object.assign(process.env, ENV);
    folder = mkdtempSync(join(tmpdir(), 'sentinel-secured-'));
    kafka = await startSecuredKafka(folder);
    for (const bits of [256, 512]) await kafka.addScramUser(`SCRAM-SHA-${bits}`, 'root');
    const contract = await loadContract(contractFor('secure', { tls: TLS, sasl: login('SCRAM-SHA-512') }));
    await soon(async () => (await connect(contract, {})).close());
  });
  afterEach(() => vi.restoreAllMocks());
  afterAll(async () => {
    await kafka?.stop();
    rmSync(folder, { recursive: true, force: true });
  });

  test('the command runs over TLS and SCRAM, keeps them under --brokers, and shows no secret', async () => {
    const settings = { brokers: ['unused'], tls: TLS, sasl: login('SCRAM-SHA-512') };
    const contract = contractFor('secure', settings, { ...estate('cli'), events: 'json' });
    const brokers = [kafka.addresses.secure];
    await produce({ contract, brokers, files: data(write) });
    const args = ['-c', contract, '--brokers', brokers[0], '--json'];
    const env = { LOG_LEVEL: 'trace', KAFKAJS_LOG_LEVEL: 'debug', KAFKAJS_DEBUG_PROTOCOL_BUFFERS: '1' };
    const [ran, refused] = await Promise.all([
      sentinel(['run', '--until-end', ...args], { env }),
      sentinel(['run', ...args], { env: { ...env, KAFKA_PASSWORD: WRONG } }),
    ]);
    const verdicts = ran.lines('verdict').filter(({ table }) => table === 'orders');
    expect(
      verdicts.map(({ status, rows }) => `${status} ${rows}`),
      ran.stderr,
    ).toEqual(['CRITICAL 30', 'QUARANTINED 30', 'QUARANTINED 30']);
    expect([ran.status, refused.status]).toEqual([1, 2]);
    expect(refused.stderr).toMatch(/^sentinel: Kafka at \S+ refused the SCRAM-SHA-512 login [^\n]+\n$/);
    const output = [ran, refused].map(({ stdout, stderr }) => stdout + stderr).join('');
    for (const secret of [PASSWORD, WRONG]) expect(output).not.toContain(secret);
  });

  test.each([
    ['PLAIN', 'secure', { tls: TLS, sasl: login('plain') }],
    ['SCRAM-SHA-256', 'secure', { tls: TLS, sasl: login('SCRAM-SHA-256') }],
    ['a client certificate', 'mutual', { tls: MUTUAL }],
    ['a server name', 'mutual', { tls: { ...MUTUAL, serverName: 'broker.test' } }],
    ['a CA given as text', 'mutual', { tls: { ...MUTUAL, ca: ref('file:ca.pem') } }],
    ['verification off', 'secure', { tls: { verify: false }, sasl: login('PLAIN') }],
  ])('with %s, a record larger than any TLS record comes back whole', async (_, listener, settings) => {
    const bus = await open(listener, settings);
    const position = { topic: `round-trip-${files}`, partition: 0, offset: 0 };
    const value = Buffer.alloc(300_000, 'abcdefg');
    const builder = new BatchBuilder();
    builder.add(null, value, Date.now());
    await bus.ensureTopics([{ name: position.topic }]);
    await bus.append([{ ...position, batches: builder.finish() }]);
    const [{ batches }] = await bus.fetch([position], { maxBytes: 2 ** 20, waitMs: 5000 });
    expect(batches[0].records.includes(value)).toBe(true);
  });

  test.each(MISTAKES)('%s gets one message that names the fix', async (_, listener, settings, message) => {
    const error = await open(listener, settings).catch((thrown) => thrown);
    expect(error).toMatchObject({ name: 'SentinelError', message: expect.stringMatching(message) });
    for (const secret of [PASSWORD, WRONG]) expect(inspect(error, { depth: null })).not.toContain(secret);
  });

  test('sessions are renewed on their connections, with the token that is current', async () => {
    const issued: string[] = [];
    const tokenUrl = await tokenEndpoint(() => {
      issued.push(unsecuredJwt('root', 60));
      return [200, { access_token: issued.at(-1), expires_in: 2 }];
    });
    write('token', `${unsecuredJwt('root', 60)}\n`);
    const logins = [
      login('SCRAM-SHA-512'),
      { mechanism: 'OAUTHBEARER', token: ref('file:token') },
      { mechanism: 'OAUTHBEARER', tokenUrl, clientId: 'id', clientSecret: ref('KAFKA_PASSWORD') },
    ];
    const writes = vi.spyOn(Socket.prototype, 'write');
    const buses = await Promise.all(logins.map((sasl) => open('brief', { sasl })));
    const useAll = () => Promise.all(buses.map((bus) => bus.describe(['absent'])));
    // By API key: a Metadata request (3) follows only a login (17) that succeeded.
    const renewedSockets = () =>
      [...new Set(writes.mock.contexts)].filter((socket) => {
        const sent = writes.mock.calls.filter((_, at) => writes.mock.contexts[at] === socket);
        const keys = sent.map(([bytes]) => (Buffer.isBuffer(bytes) ? bytes[5] : ''));
        return /(,17,.*,3\b.*){3}/.test(keys.join());
      });
    await soon(async () => {
      await useAll();
      expect(renewedSockets().length).toBeGreaterThanOrEqual(buses.length);
    });
    expect(issued.length).toBeGreaterThan(1);

    // A broker renews no session under another name, so this takes a new connection.
    write('token', unsecuredJwt('nobody', 60));
    await soon(() => expect(buses[1].describe(['absent'])).rejects.toThrow('lacks Describe on topic absent'));
  });

  describe('where we may create nothing', () => {
    const as = (user, more = {}) => ({
      contract: contractFor(
        'secure',
        { tls: TLS, sasl: login('PLAIN', user), ...more },
        {
          ...estate('locked'),
          notify: [{ webhook: ref('HOOK_URL'), severity: ['S1', 'S2'] }],
          pager: { digest: '00:00' },
        },
      ),
    });
    // Without `notify`, since `run` needs none of the pager's topics.
    const countKept = async () => keptTopics(await loadContract(estate('locked'))).length;
    const problemsOf = async (options) =>
      (await doctor(options)).diagnoses.filter(({ outcome }) => ['warn', 'fail'].includes(outcome));
    const prepare = async (use) => {
      const lines = await setupCommands({ ...as('root'), for: [use], principal: use });
      await kafka.administer(lines.filter((line) => use === 'produce' || line.startsWith('kafka-acls')));
      await soon(async () =>
        expect((await problemsOf({ ...as(use), for: [use] })).filter(({ step }) => step === 'acls')).toEqual(
          [],
        ),
      );
      return as(use);
    };
    const admin = async () => {
      const client = new Kafka({ brokers: [kafka.addresses.open], logLevel: logLevel.NOTHING }).admin();
      await client.connect();
      onTestFinished(() => client.disconnect());
      return client;
    };

    test('the doctor finds topics that it could create, and creates none', async () => {
      await (await open('open', {})).ensureTopics(
        ['locked-shops', 'locked-orders'].map((name) => ({ name, partitions: 2 })),
      );
      const { healthy, diagnoses } = await doctor(as('root'));
      expect(healthy).toBe(true);
      expect(diagnoses.map(({ message }) => message)).toContain(
        `Its own topics: 0 in place, and ${await countKept()} that it can create.`,
      );
      const client = await admin();
      expect((await client.listTopics()).filter((name) => name.startsWith('locked'))).toHaveLength(2);
      expect(JSON.stringify(await client.listGroups())).not.toContain('locked');
      expect(await problemsOf(as('root', { replicationFactor: 3 }))).toMatchObject([
        { step: 'topics', message: expect.stringContaining('Set kafka.replicationFactor') },
      ]);
    });

    test('a missing topic is named, by the command and by the doctor', async () => {
      const options = await prepare('run');
      await expect(run(options)).rejects.toThrow(
        /Topic locked\S+ does not exist, and this client may not create it/,
      );
      const { message, commands } = (await problemsOf({ ...options, for: ['run'] }))[0];
      expect(message).toMatch(/may not create them: .*locked.state.orders/);
      expect(commands).toHaveLength(await countKept());
    });

    test('each command works with the printed topics and its own printed ACLs', async () => {
      await produce({ ...(await prepare('produce')), files: data(write) });
      expect(await problemsOf({ ...as('produce'), for: ['produce'] })).toEqual([]);
      expect(await run({ ...as('run'), untilEnd: true })).toMatchObject({ critical: true });
      const watcher = await prepare('status');
      expect((await status(watcher)).tables[1].gate).toMatchObject({ held: 90 });
      vi.stubEnv('HOOK_URL', (await startWebhook()).url);
      expect(await pager({ ...(await prepare('pager')), untilEnd: true })).toMatchObject({
        sinks: [{ sent: 2, waiting: 0 }],
      });
      const day = '2024-01-01';
      expect(await replay({ ...(await prepare('replay')), day })).toMatchObject({
        windows: 3,
        differences: [],
      });

      const lateRow = write('late.csv', 'id,shop,at\n999,s0,2024-01-01T01:30:00Z');
      await produce({ ...as('produce'), files: { orders: [lateRow] } });
      await run({ ...as('run'), untilEnd: true });
      expect((await replay({ ...(await prepare('revise')), day, revise: true })).revised).toBeGreaterThan(0);

      const decision = { ...(await prepare('release')), who: 'a test', why: 'mended' };
      expect(await release({ ...decision, table: 'shops' })).toMatchObject({ state: 'nothing to do' });
      expect(await release({ ...decision, table: 'orders' })).toMatchObject({ state: 'done' });
      await soon(async () => expect((await status(watcher)).tables[1].gate).toMatchObject({ held: 30 }));
      expect(await problemsOf({ ...(await prepare('doctor')), for: ['doctor'] })).toMatchObject([
        { step: 'times' },
      ]);
    });

    test('a missing ACL is named, and the doctor prints what mends it', async () => {
      const allow = (rest) => `kafka-acls --add --allow-principal=User:partial ${rest}`;
      await kafka.administer([
        allow('--operation=Describe --topic=locked-orders --group=locked'),
        allow('--operation=Write --topic=locked-alert --transactional-id=mine'),
      ]);
      const bus = await open('secure', { tls: TLS, sasl: login('PLAIN', 'partial') });
      const writer = await soon(() => bus.openWriter('mine'));
      const record = (topic) => {
        const builder = new BatchBuilder();
        builder.add(null, null, 0);
        return { topic, partition: 0, batches: builder.finish() };
      };
      const position = { topic: 'locked-orders', partition: 0, offset: 0 };
      const attempts = {
        'lacks Describe on topic locked-shops': () => bus.describe(['locked-orders', 'locked-shops']),
        'lacks Read on topic locked-orders': () => bus.fetch([position], { maxBytes: 1, waitMs: 0 }),
        'lacks DescribeConfigs on topic locked-orders': () => bus.retentionMs('locked-orders'),
        'lacks Write on topic locked-orders': () => bus.append([record('locked-orders')]),
        'of mine: This client lacks Write on topic locked-orders': () =>
          writer.commit([record('locked-alert'), record('locked-orders')]),
        'transactional id yours: .*Write on that transactional id': () => bus.openWriter('yours'),
        'group locked: .*Read on that group': () =>
          bus.join({ group: 'locked', units: [], sessionTimeoutMs: 5000 }),
      };
      for (const [message, attempt] of Object.entries(attempts))
        await expect(attempt()).rejects.toMatchObject({
          code: 'denied',
          message: expect.stringMatching(message),
        });

      const options = { ...as('partial'), for: ['run' as const] };
      const [{ message, commands }] = await problemsOf(options);
      for (const lack of [
        'Read on topic locked-orders',
        'Read on group locked;',
        'Write on transactional-id locked.gate.orders',
      ])
        expect(message).toContain(lack);
      expect(message).not.toContain('locked-alert');
      await kafka.administer(commands);
      await soon(async () => expect((await doctor(options)).healthy).toBe(true));
    });

    test('the doctor leaves a live instance its group and its writer', async () => {
      const bus = await open('open', {});
      const units = [{ id: 'orders', topic: 'locked-orders' }];
      const member = await bus.join({ group: 'locked', units, sessionTimeoutMs: 30_000 });
      const writer = await bus.openWriter('locked.checker.orders');
      expect(await doctor({ ...as('run'), for: ['run'] })).toMatchObject({ healthy: true });
      expect([await member.confirm('orders'), await bus.members('locked')]).toEqual([true, 1]);
      await expect(writer.commit([])).resolves.toBeUndefined();
    });

    test('the doctor finds wrong topic settings, and its commands mend them', async () => {
      const set = (name, setting) =>
        `kafka-configs --alter --entity-type=topics --entity-name=${name} --add-config=${setting}`;
      await kafka.administer([
        set('locked.state.orders', 'cleanup.policy=delete,retention.ms=604800000'),
        set('locked-verdicts', 'cleanup.policy=compact'),
        set('locked.journal.orders', 'max.message.bytes=100000'),
        set('locked-orders.quarantine', 'retention.bytes=1000000000'),
        'kafka-topics --alter --topic=locked-orders --partitions=3',
      ]);
      const aboutTopics = async () => (await problemsOf(as('root'))).filter(({ step }) => step === 'topics');
      await soon(async () => expect(await aboutTopics()).toHaveLength(6));
      const problems = await aboutTopics();
      expect(problems.map(({ outcome, message }) => `${outcome} ${message}`)).toEqual(
        [
          'fail Topic locked-verdicts is compacted',
          'fail Topic locked.state.orders is not compacted, so it loses state after 7d',
          'fail Topic locked.journal.orders takes batches of only 100000',
          'fail Topic locked-orders.clean has 2 partitions, and its input has 3',
          'fail Topic locked-orders.quarantine has 2 partitions',
          'warn Topic locked-orders.quarantine deletes held rows',
        ].map((start) => expect.stringContaining(start)),
      );
      await kafka.administer(problems.flatMap(({ commands }) => commands));
      await soon(async () => expect(await aboutTopics()).toEqual([]));
    });

    test('the doctor tells a failed login from a failed connection', async () => {
      const wrong = await problemsOf(as('root', { sasl: login('PLAIN', 'root', 'WRONG') }));
      expect(wrong).toMatchObject([{ step: 'auth', outcome: 'fail' }]);
      expect(await problemsOf(as('root', { tls: true }))).toMatchObject([
        { step: 'connect', outcome: 'fail' },
      ]);
    });
  });
});
