import { expect, test } from 'vitest';
import { startRegistry } from '../runtime/schemas/registry-stand-in.ts';
import { kafkaBrokers } from '../support/kafka/index.ts';
import { besideTests, pythonPackages, run } from './install.ts';
import { expectJudged, ordersProject, SCHEMAS } from './orders.ts';

const brokers = kafkaBrokers();
const packages = brokers && (await pythonPackages());

test.skipIf(!packages)(
  "judges what Confluent's Python client wrote, by prefix and by header GUID",
  async () => {
    const registry = await startRegistry();
    registry.authorization = `Basic ${btoa('app:secret')}`;
    const url = registry.url.replace('//', '//app:secret@');
    const codecs = { prefix: 'snappy', header: 'zstd' };
    const names = Object.keys(codecs);
    const project = await ordersProject(brokers, { url }, names);
    const jobs = names.map((name) => [project.topic(name), codecs[name], name].join());
    await run('python3', [besideTests('orders.py'), String(brokers), url, ...SCHEMAS, ...jobs], {
      env: { ...process.env, PYTHONPATH: packages },
    });
    registry.requests.length = 0;
    await expectJudged(project, names);
    expect(registry.requests.filter((path) => path.includes('/guids/'))).toHaveLength(2);
  },
);
