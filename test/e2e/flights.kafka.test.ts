import { describe, expect, test } from 'vitest';
import { kafkaBrokers } from '../support/kafka/index.ts';
import { lacks, succeeds } from '../support/kafka/java.ts';
import { hasSharedData } from '../support/shared-data.ts';
import { testFlightsOn } from './flights.ts';

const brokers = kafkaBrokers();

describe.skipIf(!brokers || !hasSharedData)('a year of flights on Kafka', () => {
  const firstRun = testFlightsOn(brokers, 6);

  test.skipIf(lacks('kcat', succeeds('kcat', '-V'))).each([
    ['alert', 'alert'],
    ['topic_quarantine', 'quarantine'],
  ])('kcat reads each event on %s once, with CloudEvents headers', (topic, type) => {
    const { project, lines } = firstRun();
    const source = `/stream-sentinel/${project.name}`;
    const records = project.consume(topic).filter(({ headers }) => headers.ce_source === source);
    const events = lines.filter((line) => line.type === type);
    expect(events).not.toEqual([]);
    expect(records.map(({ payload }) => JSON.parse(payload))).toEqual(events);
    expect(records.map(({ headers }) => headers)).toEqual(
      events.map(({ id }) => ({
        ce_specversion: '1.0',
        ce_id: id,
        ce_source: source,
        ce_type: `stream-sentinel.${type}`,
        ce_subject: 'flights',
        ce_time: expect.stringMatching(/^\d{4}-\d\d-\d\dT[\d:.]+Z$/),
        'content-type': 'application/json',
      })),
    );
  });
});
