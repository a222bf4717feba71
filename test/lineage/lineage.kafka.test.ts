import { randomUUID } from 'node:crypto';
import { expect, it } from 'vitest';
import { certify, digest, publishLineage, run } from '../../src/index.ts';
import { RISING } from '../mesh/support.ts';
import { feed, settingsOf } from '../sinks/feed.ts';
import { deskOf } from '../sinks/support.ts';
import { kafkaBrokers } from '../support/kafka/index.ts';
import { startDataHub } from './datahub-stand-in.ts';

const brokers = kafkaBrokers();

it.skipIf(!brokers)('carries the graph, check results and a change of order through Kafka', async () => {
  const name = `lineage-${randomUUID()}`;
  const hub = await startDataHub();
  const desk = await deskOf({
    ...settingsOf(`${name}.orders`),
    name,
    kafka: { brokers },
    topics: Object.fromEntries(
      ['verdicts', 'alert', 'quarantine', 'notices'].map((each) => [each, `${name}.${each}`]),
    ),
    lineage: { datahub: hub.settings, models: { churn: { reads: 'orders', owner: 'ml' } } },
  });
  const contract = desk.file;
  await feed(desk, 0, 12);
  const events = [];
  await run({ contract, untilEnd: true, onEvent: (event) => events.push(event) });
  expect(events.find(({ type }) => type === 'alert').downstream).toMatchObject([{ name: 'churn' }]);

  const publish = async () => (await publishLineage({ contract, untilEnd: true })).catalogs;
  expect([await publish(), await publish()]).toMatchObject([[{ verdicts: 12 }], [{ verdicts: 0 }]]);
  expect(hub.violations).toEqual([]);

  await certify({ contract, model: 'churn', ...RISING });
  expect(await digest({ contract })).toMatchObject({
    flagged: [{ name: 'churn' }],
    orderChanges: [{ table: 'churn', owner: 'ml' }],
  });
});
