import { randomUUID } from 'node:crypto';
import { expect, it } from 'vitest';
import { connectKafka } from '../../../src/bus/kafka/index.ts';
import { save } from '../../codecs/files/support.ts';
import { kafkaBrokers } from '../../support/kafka/index.ts';
import { fileRows, openLog, sortedText, tableOf } from './support.ts';

const brokers = kafkaBrokers();

it.skipIf(!brokers)('writes a file with old event times to Kafka, where it reads the same', async () => {
  const name = `files-${randomUUID()}`;
  const log = await openLog(await connectKafka({ brokers, clientId: name }), `${name}-schemas`);
  const lines = Array.from({ length: 200_000 }, (_, row) => `A${row},${1.4e9 - row},${row / 8}`);
  const path = save(`Order ID,at,größe\n${lines.join('\n')}\nragged\n`);
  const settings = { name, key: ['Order ID'], stampWithEventTime: true };
  const table = tableOf(path, ['Order ID:key', 'at:time', 'größe:value'], settings);
  await log.produce([table], { partitions: 3, now: Date.now });

  expect(await log.bus.retentionMs(name)).toBe(Infinity);
  const partitions = await Promise.all([0, 1, 2].map((partition) => log.scan(table, partition)));
  expect(sortedText(partitions.flat())).toEqual(sortedText(await fileRows(table)));
  const stamps = (await log.records(name, 1)).map(({ timestamp }) => timestamp);
  expect(stamps).toEqual(partitions[1].map((row) => row[1]).sort((a, b) => a - b));
});
