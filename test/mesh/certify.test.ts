import { describe, expect, it } from 'vitest';
import { additiveWorld } from '../../bench/mesh/worlds.ts';
import { Random } from '../../src/core/random.ts';
import { certify, produce } from '../../src/index.ts';
import { loadContract } from '../../src/jobs/workspace.ts';
import { resultsIn } from '../../src/lineage/record.ts';
import { folder, save } from '../codecs/files/support.ts';
import { feedsUpTo, losing, shops } from './support.ts';

const one = async (options) => (await certify(options)).certificates[0];
const feeds = ['a', 'b', 'c', 'd'];

describe('the order', () => {
  const score = losing({ a: 0.2, 'a+b': 0.05, 'c+d': -0.1, 'a+b+c': 0.01 });

  it('is the largest size above the floor, and the set is the strongest of that size', async () => {
    expect(await one({ feeds, score, floor: 0.02 })).toMatchObject({
      order: 2,
      minimalFailureSet: ['c', 'd'],
      blindAblations: [1],
      hidden: [{ feeds: ['a', 'b', 'c'], value: expect.closeTo(-0.01) }],
      orderWithoutFloor: 3,
    });
  });

  it('takes neither rounding nor a dividend that equals the floor as above it', async () => {
    expect((await one({ feeds, score, floor: 0 })).order).toBe(3);
    expect((await one({ feeds, score, floor: 0.01 })).order).toBe(2);
    expect(await one({ feeds, score, floor: 0.2 })).toMatchObject({ order: 0, minimalFailureSet: [] });
  });

  it('breaks a tie by the order of the feeds, whatever rounding says', async () => {
    for (let step = 1; step < 20; step++) {
      const tied = losing({ 'b+c': 0.1, 'a+d': 0.1, 'c+d': -0.1, a: step / 97, c: step / 31 });
      expect((await one({ feeds, score: tied, floor: 0.05 })).minimalFailureSet).toEqual(['a', 'd']);
    }
  });

  it('compares a period that is run late with the one before it in time', async () => {
    const costs = {
      '2024-01': { a: 0.1 },
      '2024-02': { a: 0.1 },
      '2024-03': { 'a+b': 0.1 },
      '2024-04': { 'a+b': 0.1 },
    };
    const options = {
      feeds,
      model: 'm',
      folder: folder(),
      score: (asked) => losing(costs[asked.period])(asked),
    };
    const changes = async (...periods) => (await certify({ ...options, periods })).changes;
    expect(await changes('2024-01', '2024-03')).toHaveLength(1);
    expect([await changes('2024-02'), await changes('2024-04')]).toEqual([[], []]);
  });

  it('is compared with the last run when the holdout is not cut into periods', async () => {
    const { files, options } = shops();
    await certify({ ...options, files, predict: (rows) => rows.map(() => 1) });
    expect((await certify({ ...options, files })).changes).toMatchObject([{ from: 0, to: 2 }]);
    expect((await certify({ ...options, files })).changes).toEqual([]);
  });

  it('has a floor that grows with the size of the set', async () => {
    const { floors, order } = await one({ feeds, score, noise: 0.002 });
    expect(floors).toEqual(floors.toSorted((a, b) => a - b));
    // Sizes 1 and 3 have four sets each, and one has four times the scores of the other.
    expect([floors[2] / floors[0], order]).toEqual([expect.closeTo(2), 2]);
  });

  it('is 1 for an additive model on a noisy holdout', async () => {
    const found = [];
    for (let seed = 0; seed < 100; seed++)
      found.push(await one(additiveWorld({ feeds: 4, rows: 200, noise: 1 }, 0, new Random(seed))));
    expect(found.filter(({ order }) => order === 1).length).toBeGreaterThanOrEqual(95);
    expect(found.every(({ orderWithoutFloor }) => orderWithoutFloor > 1)).toBe(true);
  });

  it('is reported when it changes, within a run and between runs', async () => {
    const byPeriod = { may: { a: 0.1 }, june: { a: 0.2 }, july: { 'a+b': 0.1 }, august: { 'a+b+c': 0.1 } };
    const options = {
      feeds,
      model: 'm',
      folder: folder(),
      score: (asked) => losing(byPeriod[asked.period])(asked),
    };
    const { changes } = await certify({ ...options, periods: ['may', 'june', 'july'] });
    expect(changes).toMatchObject([{ type: 'order-change', period: 'july', from: 1, to: 2 }]);
    for (const _ of ['once', 'again'])
      expect((await certify({ ...options, periods: ['august'] })).changes).toMatchObject([
        { previousPeriod: 'july', to: 3 },
      ]);
  });
});

describe('the probe', () => {
  it('gives a degraded feed the value that its key had 24 hours earlier', async () => {
    const text =
      'at,id,x,y,label\n2024-03-02T10:00Z,p,3,30,1\n2024-03-01T10:00Z,q,2,20,1\n2024-03-01T10:00Z,p,1,10,1\n2024-03-01T11:00Z,p,9,90,1\n2024-03-02T10:00Z,q,4,40,1\n2024-03-02T10:00Z,new,5,50,1';
    const seen = [];
    const predict = (rows) => {
      seen.push(rows);
      return rows.map(() => 1);
    };
    const { caveats } = await one({
      files: { t: save(text) },
      time: 'at',
      key: ['id'],
      label: 'label',
      feeds: ['x', 'y'],
      predict,
    });
    expect(seen[1]).toEqual([
      { id: 'p', x: 1, y: 30 },
      { id: 'q', x: 2, y: 40 },
    ]);
    expect(caveats).toEqual([expect.stringContaining('1 row')]);
  });

  it("takes the graph's feeds from files or topics alike, and writes onto the model", async () => {
    const { files, options } = shops();
    const fromFiles = await one({ ...options, files });
    expect(fromFiles).toMatchObject({
      feeds: ['prices', 'stocks'],
      rows: 1440,
      healthy: 1,
      floorSource: 'holdout',
    });
    // Either feed alone makes a third of the predictions wrong, and both make half.
    expect(fromFiles.dividends[0]).toMatchObject({
      feeds: ['prices', 'stocks'],
      value: expect.closeTo(1 / 6, 1),
    });

    await produce({ contract: options.contract, folder: options.folder, files });
    const fromTopics = await one(options);
    expect(fromTopics).toEqual({ ...fromFiles, at: fromTopics.at });
    expect(await resultsIn(await loadContract(options.contract), options).all()).toMatchObject([
      { model: 'sizer', order: 2 },
    ]);
  });

  it.each([
    [{ label: 'larg' }, /no column "larg". Did you mean "large"/],
    [{ lag: '9d' }, /have a value 9d earlier/],
    [{ key: ['store'] }, /no column "store".*--key/],
    [{ model: 'size' }, /Did you mean "sizer"/],
    [{ predict: () => [1] }, /1 predictions. It must answer a list of 1440/],
    [{ predict: (rows) => rows.map(() => null) }, /predicted null/],
    [{ feeds: feedsUpTo(17) }, /limit is 16/],
    [{ feeds: ['prices', 'prices'] }, /names that differ/],
    [{ floor: -1 }, /--floor is "-1"/],
  ])('refuses %j', async (wrong, message) => {
    const { files, options } = shops();
    await expect(certify({ ...options, files, ...wrong })).rejects.toThrow(message);
  });
});
