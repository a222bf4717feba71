import { readFileSync } from 'node:fs';
import { beforeAll, describe, expect, it } from 'vitest';
import { SOURCES } from '../../examples/meters/pipeline.mjs';
import { ACCIDENTS, generateReadings } from '../../examples/meters/readings.mjs';
import { recommended, rowCounts, summaryOf, trial, trials } from '../../examples/meters/study.mjs';
import { hasSharedData, sharedData } from '../support/shared-data.ts';

const FIRST_CHECKS = {
  late_arrival: 'completeness',
  duplicated: 'duplicates',
  schema_changed: 'nulls',
  unit_changed: 'mean',
  missing_partition: 'segments',
  type_drift: 'schema.type',
};

async function expectAllCaught(intact, deliveries) {
  expect(await recommended(intact)).toEqual([]);
  for (const [accident, check] of Object.entries(FIRST_CHECKS)) {
    const alerts = await recommended(deliveries[accident]);
    expect(new Set(alerts.map(({ start }) => start)), accident).toEqual(
      new Set([`${intact[0].period.slice(0, 4)}-07-01T00:00:00.000Z`]),
    );
    expect(alerts.flatMap((alert) => [alert, ...(alert.related ?? [])]).map((each) => each.check)).toContain(
      check,
    );
    if (accident === 'missing_partition') expect(alerts).toMatchObject([{ segments: ['region=north'] }]);
    if (accident === 'schema_changed') expect(alerts).toHaveLength(1);
  }
}

const mapValues = (record, map) =>
  Object.fromEntries(Object.entries(record).map(([key, value]) => [key, map(value, key)]));

it("catches all six accidents in the example's own readings before stage 1", async () => {
  const intact = generateReadings();
  expect(intact).toHaveLength(2400);
  await expectAllCaught(
    intact,
    mapValues(ACCIDENTS, (befall) => befall(intact)),
  );
});

describe.skipIf(!hasSharedData)('the published meter readings', () => {
  const NAMES = { 'app database': 'database', log: 'log', 'external service': 'service' };
  const read = (name) => readFileSync(sharedData(`meters/${name}`), 'utf8');
  const rowsOf = (name) =>
    read(`${name}.jsonl`)
      .trim()
      .split('\n')
      .map((line) => JSON.parse(line));
  const expected = hasSharedData ? JSON.parse(read('expected.json')) : {};
  const intact = hasSharedData ? rowsOf('intact') : [];
  const deliveries = hasSharedData ? mapValues(ACCIDENTS, (_, name) => rowsOf(name)) : {};
  const all = [];
  const find = (accident, source) =>
    all.find((each) => each.accident === accident && each.source === NAMES[source]);

  beforeAll(async () => {
    all.push(...(await trials(intact, deliveries)));
  });

  it('gives the profile table', () => {
    const profile = mapValues(deliveries, (_, accident) =>
      mapValues(NAMES, (_, source) => {
        const found = find(accident, source);
        return found ? { carried: true, detector: found.detector, lag: found.lag } : { carried: false };
      }),
    );
    expect(profile).toEqual(expected.published.profile);
  });

  it('gives the summary table', () => {
    expect(mapValues(NAMES, (source) => summaryOf(all, source))).toEqual(expected.published.summary);
  });

  it('gives the row-count table', async () => {
    for (const [accident, row] of Object.entries(expected.published.row_count))
      expect(await rowCounts(intact, deliveries[accident])).toEqual(row);
  });

  it('agrees on every check that fires, every stage and what is served', () => {
    for (const [accident, sources] of Object.entries(expected.derived.profile_detail)) {
      for (const [source, detail] of Object.entries(sources)) {
        const { fired, enabled, stages } = find(accident, source);
        expect(fired, `${accident}, ${source}`).toEqual(detail.all_checks_that_fire);
        expect(enabled).toEqual(expected.sources[source].enabled_checks);
        expect(Object.values(stages).map((rows) => rows.length)).toEqual(detail.stages.map(({ out }) => out));
        expect(Object.fromEntries(stages.serve.map(({ region, mean }) => [region, mean]))).toEqual(
          detail.served,
        );
      }
    }
  });

  it('is quiet on intact readings, and sees type drift once the lenient parser is gone', async () => {
    expect((await trial(intact, intact, SOURCES.service)).fired).toEqual([]);
    const raw = { adapt: (rows) => rows, expectsRows: true };
    expect((await trial(intact, deliveries.type_drift, raw)).fired).toEqual(['type']);
  });

  it('catches all six before stage 1 with the recommended contract', () =>
    expectAllCaught(intact, deliveries));
});
