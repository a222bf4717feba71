import { AclOperationTypes, AclPermissionTypes, AclResourceTypes, ResourcePatternTypes } from 'kafkajs';
import { afterEach, beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import { connectKafka } from '../../../src/bus/kafka/index.ts';
import { freePorts, startCluster, type TestCluster } from '../../support/kafka/cluster.ts';
import { hasJava } from '../../support/kafka/java.ts';
import { at, eventually, NOW, readValues, settled, unique, useClients, write } from './fixtures.ts';
import { API, FaultProxy } from './proxy.ts';

describe.skipIf(!hasJava())('with a broker of its own, behind a proxy', () => {
  let cluster: TestCluster;
  let proxy: FaultProxy;

  beforeAll(async () => {
    const [port, front] = await freePorts(2);
    proxy = new FaultProxy(front, port);
    await proxy.open();
    const settings = {
      'authorizer.class.name': 'org.apache.kafka.metadata.authorizer.StandardAuthorizer',
      'allow.everyone.if.no.acl.found': true,
    };
    cluster = await startCluster({ ports: [port], advertisedPorts: [front], settings });
    return () => Promise.all([proxy.close(), cluster.stop()]);
  });
  afterEach(() => {
    proxy.before = undefined;
  });
  const clients = useClients(() => cluster.brokers);

  async function connect(retryForMs?: number) {
    const bus = await connectKafka({ brokers: cluster.brokers, clientId: 'test', retryForMs });
    onTestFinished(() => bus.close());
    return bus;
  }

  test('a lost answer to a write or a commit repeats nothing', async () => {
    const { bus, newTopic } = clients;
    const topic = await newTopic();
    const writer = await bus.openWriter(unique('writer'));
    const losing = async (apiKey: number, call: () => Promise<void>) => {
      proxy.loseAnswerTo = apiKey;
      await call();
      expect(proxy.loseAnswerTo).toBeUndefined();
    };
    await losing(API.produce, () => bus.append([write(topic, ['a'])]));
    await losing(API.produce, () => writer.commit([write(topic, ['b'])]));
    await losing(API.endTxn, () => writer.commit([write(topic, ['c'])]));
    await writer.commit([write(topic, ['d'])]);
    await settled(bus, topic);
    expect(await readValues(bus, topic)).toEqual(['a', 'b', 'c', 'd']);
  });

  test('a commit request that arrives late does not end the next transaction halfway', async () => {
    const { bus, newTopic } = clients;
    const topic = await newTopic();
    const writer = await bus.openWriter(unique('writer'));
    proxy.holdBack = API.endTxn;
    await writer.commit([write(topic, ['a'])]);
    let writes = 0;
    proxy.before = (apiKey) => apiKey === API.produce && ++writes === 2 && proxy.release?.();
    await writer.commit([write(topic, ['b']), write(topic, ['c'])]);
    expect(await settled(bus, topic)).toBe(5); // three records and two markers
    expect(await readValues(bus, topic)).toEqual(['a', 'b', 'c']);
  });

  test('a writer that is fenced halfway through a commit says so, and leaves nothing', async () => {
    const { bus, newTopic } = clients;
    const [topic, id, rival] = [await newTopic(), unique('writer'), await connect()];
    const writer = await bus.openWriter(id);
    let writes = 0;
    proxy.before = (apiKey) => apiKey === API.produce && ++writes === 2 && rival.openWriter(id);
    const commit = writer.commit([write(topic, ['a']), write(topic, ['b'])]);
    await expect(commit).rejects.toMatchObject({ code: 'fenced' });
    expect(await settled(bus, topic)).toBe(2);
    expect(await readValues(bus, topic)).toEqual([]);
  });

  test('what the ACLs forbid is denied', async () => {
    const { bus, admin, newTopic } = clients;
    const name = await newTopic();
    const acl = [AclResourceTypes.TOPIC, AclResourceTypes.GROUP, AclResourceTypes.TRANSACTIONAL_ID].map(
      (resourceType) => ({
        resourceType,
        resourceName: name,
        resourcePatternType: ResourcePatternTypes.LITERAL,
        principal: 'User:ANONYMOUS',
        host: '*',
        operation: AclOperationTypes.ALL,
        permissionType: AclPermissionTypes.DENY,
      }),
    );
    await admin.createAcls({ acl });
    await eventually(() => expect(bus.committed(name)).rejects.toThrow());
    for (const call of [
      () => bus.fetch([at(name)], NOW),
      () => bus.append([write(name, ['a'])]),
      () => bus.describe([name]),
      () => bus.ensureTopics([{ name }]),
      () => bus.openWriter(name),
      () => bus.join({ group: name, units: [], sessionTimeoutMs: 3000 }),
    ]) {
      await expect(call()).rejects.toMatchObject({ code: 'denied', message: expect.stringContaining(name) });
    }
  });

  test('an outage is retried for a while, costs a member its units, and is survived', async () => {
    const { bus, newTopic } = clients;
    const [topic, impatient] = [await newTopic(), await connect(200)];
    const member = await bus.join({
      group: unique('group'),
      units: [{ id: 'a', topic }],
      sessionTimeoutMs: 1000,
    });
    await proxy.close();
    const appending = bus.append([write(topic, ['patient'])]);
    await expect(impatient.fetch([at(topic)], NOW)).rejects.toMatchObject({
      code: 'unreachable',
      message: expect.stringContaining(`${cluster.brokers[0]}: connection refused`),
    });
    await eventually(() => expect(member.assigned().size).toBe(0));
    await proxy.open();
    await appending;
    expect(await readValues(impatient, topic)).toEqual(['patient']);
    expect(await member.confirm('a')).toBe(true);
    await member.leave();
  });

  test('a member that stalls loses its units to another, and confirms none of them on waking', async () => {
    const [topic, group] = [await clients.newTopic(), unique('group')];
    const options = { group, units: [{ id: 'a', topic }], sessionTimeoutMs: 1500 };
    const stalled = await (await connect()).join(options);
    let wake = () => {};
    const awake = new Promise<void>((resolve) => {
      wake = resolve;
    });
    proxy.before = (apiKey) => apiKey === API.heartbeat && awake;
    const heir = await (await connect()).join(options);
    expect([...stalled.assigned(), '|', ...heir.assigned()]).toEqual(['|', 'a']);
    wake();
    expect([await stalled.confirm('a'), await heir.confirm('a')]).toEqual([false, true]);
  });

  test('an advertised address that leads nowhere is named', async () => {
    await proxy.close();
    onTestFinished(() => proxy.open());
    const direct = connectKafka({ brokers: [`127.0.0.1:${cluster.nodes[0].port}`], clientId: 'test' });
    await expect(direct).rejects.toMatchObject({
      code: 'unreachable',
      message: expect.stringMatching(new RegExp(`${cluster.brokers[0]}.*advertised.listeners`)),
    });
  });
});
