import { expect, onTestFinished, test } from 'vitest';
import { FaultProxy } from '../bus/kafka/proxy.ts';
import { freePorts, startCluster } from '../support/kafka/cluster.ts';
import { hasJava, lacks } from '../support/kafka/java.ts';
import { BY_ROWS, eventually, expectStatus, ORDERS, Project, rowsOf, windowStart } from './support.ts';

test.skipIf(lacks('Java', hasJava()))(
  'SIGTERM does not wait out an outage, and nothing is lost',
  async () => {
    const [port, advertised] = await freePorts(2);
    const cluster = await startCluster({ ports: [port], advertisedPorts: [advertised] });
    const proxy = new FaultProxy(advertised, port);
    onTestFinished(async () => void (await Promise.all([cluster.stop(), proxy.close()])));
    await proxy.open();
    const project = new Project(cluster.brokers, { ...BY_ROWS, tables: { orders: ORDERS } });
    await project.produce({ orders: rowsOf(0, 3) }, 1);
    const instance = project.start();
    await eventually(() => expect(instance.lines('verdict')).toHaveLength(2));

    await proxy.close();
    await eventually(() => expect(instance.stderr).toContain('still trying'));
    expect(expectStatus(await instance.stop(), 0).stderr).toContain('stopping without a last commit');
    expect(instance.logs().filter(({ code }) => code === 'unreachable')).toEqual([]);

    await proxy.open();
    const run = expectStatus(await project.runToEnd(), 0);
    expect(run.lines('verdict')).toMatchObject([{ start: windowStart(2), rows: 50 }]);
  },
);
