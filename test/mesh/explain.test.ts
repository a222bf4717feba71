import { readdirSync, readFileSync } from 'node:fs';
import { dirname } from 'node:path';
import { describe, expect, it } from 'vitest';
import { renderExplanation } from '../../src/cli/render/mesh.ts';
import { PLAIN } from '../../src/cli/render/text.ts';
import { sumOf } from '../../src/core/mesh/game.ts';
import { explain, produce, run } from '../../src/index.ts';
import { folder, save } from '../codecs/files/support.ts';
import { feedsUpTo, losing, shops, verdict } from './support.ts';

const feeds = ['a', 'b', 'c', 'd'];

describe('attribution', () => {
  it('is exact up to 12 feeds, and leaves a minor feed out of the culprits', async () => {
    const asked = [];
    const score = (question) =>
      asked.push(String(question.degraded)) && losing({ 'f1+f5+f9': 0.3, f2: 0.02 })(question);
    expect(await explain({ feeds: feedsUpTo(12), score })).toMatchObject({
      method: 'exact',
      culprits: ['f1', 'f5', 'f9'],
      shapley: { f1: expect.closeTo(-0.1, 9), f2: expect.closeTo(-0.02, 9), f3: 0 },
      culpritChangeType: 'not isolated',
    });
    expect([asked.length, new Set(asked).size]).toEqual([4096, 4096]);
  });

  it('names nobody if the metric has not fallen, whatever has drifted', async () => {
    const found = await explain({
      feeds,
      score: losing({ a: -0.1 }),
      verdicts: [verdict('a', 'drift')],
      impacts: [0, 0, 0, 0],
    });
    expect(found).toMatchObject({ culprits: [], retrainRecommended: false });
    expect(found.document).toBeUndefined();
    expect((await explain({ feeds, score: losing({ a: -0.1 }), lowerIsBetter: true })).culprits).toEqual([
      'a',
    ]);
  });

  it('keeps feeds that have no solo impact either way, in a wide lineage', async () => {
    // Either triple causes the whole fall, so neither breaking nor restoring one feed moves the metric.
    const either = losing({ 'f3+f17+f70': 0.3, 'f8+f21+f66': 0.3, 'f3+f17+f70+f8+f21+f66': -0.3 });
    const options = { feeds: feedsUpTo(80), score: either };
    const found = await explain(options);
    expect(found.culprits.toSorted()).toEqual(['f17', 'f21', 'f3', 'f66', 'f70', 'f8']);
    expect([found.method, found.setAside.feeds.length]).toEqual(['sampled', 74]);
    for (const feed of found.culprits)
      expect(Math.abs(found.shapley[feed] + 0.05)).toBeLessThan(2 * found.errors[feed]);
    expect(sumOf(Object.values(found.shapley)) + found.setAside.value).toBeCloseTo(-0.3, 9);
    expect((await explain(options)).shapley).toEqual(found.shapley);
    expect((await explain({ ...options, seed: 2 })).shapley).not.toEqual(found.shapley);
    expect(renderExplanation(found, PLAIN).join('\n')).toMatch(/f70 +-0\.0\d+ ± 0\.0\d+/);
  });

  it.each([5, 20])('orders and groups %d feeds by the graph', async (count) => {
    const contract = {
      tables: Object.fromEntries(feedsUpTo(count).map((name) => [name, name === 'f1' ? { from: 'f0' } : {}])),
      lineage: { jobs: { load: { writes: ['f2', 'f3'] } }, models: { m: { reads: feedsUpTo(count) } } },
    };
    const score = losing({ f0: 0.4, f1: 0.4, 'f0+f1': -0.4, 'f2+f3+f4': 0.06 });
    const found = await explain({ contract, folder: folder(), model: 'm', score, rankBy: 'asymmetric' });
    expect(found).toMatchObject({
      culprits: ['f0'],
      shapley: { f0: expect.closeTo(-0.2), f1: expect.closeTo(-0.2) },
      asymmetric: { values: { f0: expect.closeTo(-0.4), f1: expect.closeTo(0) } },
      owen: { groups: { load: expect.closeTo(-0.03), f4: expect.closeTo(-0.03) } },
    });
  });
});

describe('verdicts', () => {
  it('settle a simple case in four scores, or with no model', async () => {
    const lines = [verdict('b', 'drift'), verdict('b', 'freshness'), { type: 'summary' }];
    const verdicts = save(lines.map((line) => JSON.stringify(line)).join('\n'));
    const settled = { method: 'verdicts', culprits: ['b'], culpritChangeType: 'freshness lag' };
    expect(await explain({ feeds, verdicts, score: losing({ b: 0.2 }) })).toMatchObject({
      ...settled,
      scored: 4,
    });
    expect(await explain({ feeds, verdicts })).toMatchObject({ ...settled, scored: 0 });
    await expect(explain({ feeds, verdicts: save('{}\nnonsense') })).rejects.toThrow(
      /line 2: this is no verdict/,
    );
    await expect(explain({ feeds, verdicts: 'absent.jsonl' })).rejects.toThrow(/Cannot read absent.jsonl/);
  });

  it('do not convict a feed that drifted and did no harm', async () => {
    const verdicts = [verdict('a', 'drift', '2024-03-05T00:00:00.000Z'), verdict('c', 'freshness')];
    expect(await explain({ feeds, verdicts, score: losing({ c: 0.2 }) })).toMatchObject({
      method: 'exact',
      culprits: ['c'],
      culpritChangeType: 'not isolated',
    });
  });

  it('are read as they were published', async () => {
    const { files, options } = shops((row) => ({ ...row, price: row.price * 100 }));
    const { contract, folder } = options;
    contract.tables.prices = { ...contract.tables.prices, drift: ['price'] };
    await produce({ contract, folder, files });
    await run({ contract, folder, untilEnd: true });
    expect(await explain({ contract, folder, model: 'sizer' })).toMatchObject({
      culprits: ['prices'],
      culpritChangeType: 'scale shift',
    });
  });
});

describe('the probe', () => {
  const since = '2024-03-04';

  it.each([
    ['scale shift', (row) => ({ ...row, price: row.price * 100 })],
    ['freshness lag', () => undefined],
    ['join coverage drop', (row) => (row.shop < 8 ? { ...row, price: null } : row)],
    ['join coverage drop', (row) => (row.shop < 8 ? undefined : row)],
    ['not isolated', (row) => ({ ...row, price: 3 - row.price })],
  ])('names a %s against a backfill', async (change, spoil) => {
    const { files, backfill, options } = shops(spoil);
    expect(
      await explain({ ...options, files, since, verdicts: [], baseline: { prices: backfill } }),
    ).toMatchObject({
      baseline: 1,
      culprits: ['prices'],
      culpritChangeType: change,
      recovered: 1,
    });
  });

  it.each([
    [['prices'], 'scale shift', (row) => ({ ...row, price: row.price * 100 })],
    [['prices'], 'freshness lag', () => undefined],
    [[], 'not isolated', (row) => row],
  ])('finds %j with a %s from history alone', async (culprits, culpritChangeType, spoil) => {
    const { files, options } = shops(spoil);
    expect(await explain({ ...options, files })).toMatchObject({ culprits, culpritChangeType });
  });
});

it('gives a second model with the same culprit the same document', async () => {
  const options = { feeds: ['a', '<b>'], folder: folder(), score: losing({ '<b>': 0.2 }) };
  const { document: first } = await explain({
    ...options,
    model: 'churn',
    verdicts: [verdict('<b>', 'drift')],
  });
  await explain({ ...options, model: 'fraud' });
  const { document: second, culpritChangeType } = await explain({ ...options, model: 'fraud' });
  expect(first.inheritedFrom).toBeUndefined();
  expect(second).toMatchObject({ id: first.id, inheritedFrom: 'churn', models: ['churn', 'fraud'] });
  expect(culpritChangeType).toBe('scale shift');
  expect(readFileSync(first.path, 'utf8')).toMatch(/^# Root cause: \\<b\\> \(scale shift\).*churn.*fraud/s);
  expect(readdirSync(dirname(first.path))).toHaveLength(2);
  expect((await explain({ ...options, model: 'other', score: losing({ a: 0.2 }) })).document.models).toEqual([
    'other',
  ]);
});

it('recommends retraining once the impact has lasted, counting each period once', async () => {
  const options = {
    feeds,
    model: 'm',
    folder: folder(),
    score: (asked) => losing({ a: asked.period < '5' ? 0 : 0.1 })(asked),
  };
  const decisions = [];
  for (const periods of ['1234', '5', '6', '6', '7'])
    decisions.push((await explain({ ...options, periods: [...periods] })).retrainRecommended);
  expect(decisions).toEqual([false, false, false, false, true]);
  const look = async (costs) => (await explain({ ...options, score: losing(costs) })).retrainRecommended;
  expect([await look({ a: 0.1 }), await look({})]).toEqual([true, false]);
});
